"""Collects the shipped schemas, a repository's own and its settings into one set of definitions."""

import json
import os
import re
from collections.abc import Callable, Iterable
from functools import cache

from coherency_hooks.base import files, formats, package
from coherency_hooks.base.digests import digest
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import word
from coherency_hooks.schema import fields, settings
from coherency_hooks.schema.model import FOLDER, NOTES, SETTINGS, SHIPPED, Definitions, Notes

MAX_SCHEMAS = 100
_SCHEMA_FILE = re.compile(r"(.*)\.schema\.json", re.IGNORECASE | re.DOTALL)


def is_definition(name: str) -> bool:
    return name.lower() == "config.toml" or bool(_SCHEMA_FILE.fullmatch(name) and name[0] != ".")


def load(names: Iterable[str], read: Callable[[str], bytes], notes: Notes) -> Definitions:
    """`names` are the files in `.coherency`. A broken schema spoils only itself, so nothing is raised."""
    found = Definitions({}, {}, settings.defaults(), {})
    names = sorted(filter(is_definition, names))
    own = {match[1]: f"{FOLDER}/{name}" for name in names if (match := _SCHEMA_FILE.fullmatch(name))}
    if len(own) > MAX_SCHEMAS:
        found.errors[""] = f"{FOLDER} holds more than the limit of {MAX_SCHEMAS} schemas; merge some"
        return found
    for schema in SHIPPED:
        if schema not in own:
            document = json.loads(files.read(package.shipped("schemas", f"{schema}.schema.json")) or b"")
            made = [fields.field(schema, name, document, deriver_revision()) for name in document["properties"]]
            found.fields.update({field.key: field for field in made})
            found.documents[schema] = json.dumps(document)
    for schema, path in own.items():
        try:
            if schema == NOTES or not re.fullmatch(r"\w[\w-]{0,63}", schema):
                raise BadInput(f"{word(path)}: rename it, with letters, digits, - and _, and not to `{NOTES}`")
            document = formats.parse(path, read(path))
            found.fields.update({field.key: field for field in fields.checked(path, schema, document)})
            found.documents[schema] = json.dumps(document)
        except BadInput as error:
            found.errors[schema] = str(error)
    try:
        for name in names:
            if name.lower() == "config.toml":
                found.settings.update(settings.load(read(f"{FOLDER}/{name}"), found.fields, set(found.errors)))
    except BadInput as error:
        found.errors[""] = str(error)
    _scope(found)
    for name, inputs in sorted(notes.items()):
        try:
            found.fields[f"{NOTES}.{name}"] = fields.note(name, inputs)
        except BadInput:
            continue  # a peer's note; without a version it is never current
    return found


def _scope(found: Definitions) -> None:
    origin = found.settings["origin"]
    for key, field in found.fields.items():
        if origin and key in origin["scope"]:
            found.fields[key] = field._replace(origin=True)
        elif field.origin and not origin and "" not in found.errors:
            found.errors[field.schema] = (
                f'{key} is origin-scoped, but {SETTINGS} names no origin; add [origin] with remote = "origin" '
                'and branch = "main"'
            )


@cache
def deriver_revision() -> str:
    """The digest of all that the shipped derivers are made of, so that nobody has to remember to raise it."""
    folders = (os.path.join(package.ROOT, name) for name in ("derive", "manifest", "ecosystems"))
    paths = [entry.path for folder in folders for entry in package.sources(folder)] + [formats.__file__]
    return digest(b"\0".join(files.read(path) or b"" for path in paths))
