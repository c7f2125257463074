"""Views of files held in a dict, built from the real tables and references."""

import json
from hashlib import sha1
from pathlib import Path

from jsonschema import Draft202012Validator

from coherency_hooks.derive import deriver, facts
from coherency_hooks.manifest import references, rules
from coherency_hooks.manifest.view import View

SCHEMAS = Path(__file__).parents[2] / "schemas"


def view_of(files, name):
    files = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    tables = rules.builtin()
    kinds = {path: tables.kind(path) for path in files}
    inputs = {path for path in files if name in kinds[path].feeds}
    queue = [(path, reader) for path in inputs for reader in kinds[path].readers]
    links = {}
    for path, reader in queue:
        for target, next_reader in references.find(reader, path, files[path]):
            links.setdefault(path, []).append(target)
            if target in files:
                inputs.add(target)
                if next_reader and (target, next_reader) not in queue:
                    queue.append((target, next_reader))
    return View(
        {path: sha1(files[path]).hexdigest() for path in inputs},
        [path for path in files if name in kinds[path].lists],
        [fact for path in files for owner, fact in tables.shape(path, kinds[path]) if owner == name],
        links,
        files.__getitem__,
    )


def validator(schema):
    return Draft202012Validator(json.loads((SCHEMAS / f"{schema}.schema.json").read_text()))


def derive(field, files, schema="profile"):
    value = deriver(schema, field)(view_of(files, field if schema == "profile" else schema))
    validator(schema).validate({field: value})
    return value


def said(field, files, group, schema="profile"):
    """One group of a field's facts, as {name: value}."""
    found = facts(schema, field, derive(field, files, schema))
    return {fact.name: fact.value for fact in found if fact.group == group}
