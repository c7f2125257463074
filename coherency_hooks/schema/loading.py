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
from coherency_hooks.schema.model import FOLDER, NOTES, SETTINGS, SHIPPED, Definitions, Field, NotePatterns, Settings

MAX_SCHEMAS = 100
DERIVER_FOLDERS = ("base", "ecosystems", "manifest", "derive")
_SCHEMA_FILE = re.compile(r"(.*)\.schema\.json", re.IGNORECASE | re.DOTALL)


def is_definition(name: str) -> bool:
    return name.lower() == "config.toml" or bool(_SCHEMA_FILE.fullmatch(name) and name[0] != ".")


def load(names: Iterable[str], read: Callable[[str], bytes], notes: NotePatterns) -> Definitions:
    """`names` are the files in `.coherency`. A broken schema spoils only itself, so nothing is raised."""
    names = sorted(filter(is_definition, names))
    own = {match[1]: f"{FOLDER}/{name}" for name in names if (match := _SCHEMA_FILE.fullmatch(name))}
    if len(own) > MAX_SCHEMAS:
        return Definitions(errors={"": f"{FOLDER} holds more than the limit of {MAX_SCHEMAS} schemas; merge some"})
    found, documents, errors, chosen = dict[str, Field](), {}, {}, Settings()
    for schema in SHIPPED:
        if schema not in own:
            document = json.loads(files.read(package.shipped("schemas", f"{schema}.schema.json")) or b"")
            made = [fields.field(schema, name, document, deriver_revision()) for name in document["properties"]]
            found |= {field.key: field for field in made}
            documents[schema] = json.dumps(document)
    for schema, path in own.items():
        try:
            if schema == NOTES or not re.fullmatch(r"\w[\w-]{0,63}", schema):
                raise BadInput(f"{word(path)}: rename it, with letters, digits, - and _, and not to `{NOTES}`")
            document = formats.parse(path, read(path))
            found |= {field.key: field for field in fields.checked(path, schema, document)}
            documents[schema] = json.dumps(document)
        except BadInput as error:
            errors[schema] = str(error)
    try:
        for name in names:
            if name.lower() == "config.toml":
                chosen = settings.load(read(f"{FOLDER}/{name}"), found, set(errors))
    except BadInput as error:
        errors[""] = str(error)
    for key, field in found.items():
        if chosen.origin and key in chosen.origin.scope:
            found[key] = field._replace(origin=True)
        elif field.origin and not chosen.origin and "" not in errors:
            errors[field.schema] = (
                f'{key} is origin-scoped, but {SETTINGS} names no origin; add [origin] with remote = "origin" '
                'and branch = "main"'
            )
    for name, inputs in sorted(notes.items()):
        try:
            found[f"{NOTES}.{name}"] = fields.note_field(name, inputs)
        except BadInput:
            continue  # a peer's note; without a version it is never current
    return Definitions(found, chosen, documents, errors)


@cache
def deriver_revision() -> str:
    """The digest of the code and tables behind the shipped derivers, so that nobody has to remember to raise it."""
    found = [entry for name in DERIVER_FOLDERS for entry in package.sources(os.path.join(package.ROOT, name))]
    return digest(b"\0".join(without_comments(files.read(entry.path) or b"") for entry in found))


def without_comments(source: bytes) -> bytes:
    """Without comments, docstrings, blank lines and the release's number. A test checks that no code is lost."""
    return re.sub(rb'\n(?: *+(?:#.*|"""(?s:.*?)"""|__version__ = .*|)(?=\n))|  # [^"\'\n]*(?=\n)', b"", b"\n" + source)
