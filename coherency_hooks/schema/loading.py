"""Turns the shipped schemas, a repository's own and its settings into definitions."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any
lazy from urllib.parse import unquote

from coherency_hooks.base import files, formats, package
from coherency_hooks.base.digests import canonical, digest
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import quoted, word
from coherency_hooks.schema import model, patterns
from coherency_hooks.schema.model import NOTES, Definitions, Field, NotePatterns, Selector, Settings
lazy from coherency_hooks.schema import validation

FOLDER = ".coherency"
SETTINGS = FOLDER + "/config.toml"
REMOTE_SECONDS = 10
SHIPPED = ("profile", "capabilities")
SETS = ["stack", "dependencies", "topology", "conventions", "vocabulary", "capabilities"]
MAX_SCHEMAS = 100
DERIVER_FOLDERS = ("base", "ecosystems", "manifest", "derive")
_SCHEMA_FILE = re.compile(r"(.*)\.schema\.json", re.IGNORECASE | re.DOTALL)


def load(names: Iterable[str], read: Callable[[str], bytes], notes: NotePatterns) -> Definitions:
    """`names` are the files in `.coherency`. Errors are returned by schema, so that the others still work."""
    names = sorted(name for name in names if not name.startswith("."))
    own = {match[1]: f"{FOLDER}/{name}" for name in names if (match := _SCHEMA_FILE.fullmatch(name))}
    if len(own) > MAX_SCHEMAS:
        return Definitions(errors={"": f"{FOLDER} holds more than the limit of {MAX_SCHEMAS} schemas; merge some"})
    found, documents, errors, chosen = dict[str, Field](), {}, {}, Settings()
    for schema in SHIPPED:
        if schema not in own:
            document = package.shipped_schema(schema)
            made = [_field(schema, name, document, deriver_revision()) for name in document["properties"]]
            found |= {field.key: field for field in made}
            documents[schema] = json.dumps(document)
    for schema, path in own.items():
        try:
            if schema == NOTES or not re.fullmatch(r"\w[\w-]{0,63}", schema):
                raise BadInput(f"{word(path)}: rename it, with letters, digits, - and _, and not to `{NOTES}`")
            document = formats.parse(path, read(path))
            found |= {field.key: field for field in _checked_fields(path, schema, document)}
            documents[schema] = json.dumps(document)
        except BadInput as error:
            errors[schema] = str(error)
    try:
        for name in names:
            if name.lower() == "config.toml":
                chosen = _settings(read(f"{FOLDER}/{name}"), found, set(errors))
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
        with suppress(BadInput):  # a peer's note may be malformed; without a version it is never current
            found[f"{NOTES}.{name}"] = note_field(name, inputs)
    return Definitions(found, chosen, documents, errors)


def _settings(data: bytes, fields: dict[str, Field], broken: set[str]) -> Settings:
    """Checks `config.toml`. Names under the `broken` schemas cannot be checked, and are left out."""
    written = formats.parse(SETTINGS, data)
    validation.check(SETTINGS, written, package.shipped_schema("settings"))

    def keys(path: str, *names: str) -> list[str]:
        found = []
        for name in names:
            matches = [key for key, field in fields.items() if name in (key, field.schema)]
            if not matches and name.partition(".")[0] not in broken:
                known = sorted({*fields, *(field.schema for field in fields.values())})
                remedy = validation.nearest(f"profile.{name}" if f"profile.{name}" in known else name, known)
                raise validation.problem(SETTINGS, path, f"{quoted(name)} is not a schema or a field; {remedy}")
            found += matches
        return found

    def duration(path: str, value: str | float) -> float:
        try:
            return model.seconds(value)
        except BadInput as error:
            raise validation.problem(SETTINGS, path, str(error)) from None

    tolerances: dict[str, str | float] = {}
    for name, value in written.get("tolerance", {}).items():
        # Without quotes, TOML reads profile.stack as a table and a key.
        tolerances |= {f"{name}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {name: value}
    tolerance: dict[str, float] = {}
    for name in sorted(tolerances, key=lambda name: "." in name):  # a field's tolerance overrides its schema's
        value = duration(f"$.tolerance.{name}", tolerances[name])
        tolerance |= dict.fromkeys(keys("$.tolerance", name), value)
    enforce, brief = (keys(f"$.{name}", *written.get(name, ())) for name in ("enforce", "brief"))
    if origin := written.get("origin"):
        timeout = duration("$.origin.timeout", origin.get("timeout", REMOTE_SECONDS))
        scope = keys("$.origin.scope", *origin.get("scope", ()))
        origin = model.OriginSettings(origin["remote"], origin["branch"], timeout, scope)
    return Settings(origin or None, tolerance, enforce, brief, written.get("deny", {}).get("stale_overwrite", True))


def _checked_fields(source: str, schema: str, document: Any) -> list[Field]:
    """The fields of a repository's schema. Raises BadInput."""
    validation.check(source, document, package.shipped_schema("meta"))
    for path, ref in _refs(document, "$"):
        if not ref.startswith("#"):
            raise validation.problem(source, path, "only a $ref inside this file is followed; copy it into $defs")
        if ref.startswith("#/") and _ref_target(document, ref) is None:
            raise validation.problem(source, path, f"{quoted(ref)} does not exist; point it into $defs")
    fields = []
    for name in document["properties"]:
        try:
            fields.append(_field(schema, name, document))
        except BadInput as error:
            raise validation.problem(source, f"$.properties.{name}", str(error)) from None
    return fields


def _field(schema: str, name: str, document: formats.Json, deriver: str = "") -> Field:
    spec = document["properties"][name]
    file = spec.get("x-file", "").removeprefix("./")
    if file and (not formats.kind_of(file) or {"", ".", "..", ".git", "~"} & set(file.lower().split("/"))):
        raise BadInput("x-file must be the path, from the root, of a .json, .toml or .yaml file in the repository")
    return Field(
        schema,
        name,
        digest(canonical([schema, name, _with_ref_targets(document, spec), deriver])),
        selectors_of(spec.get("x-inputs", [])),
        selectors_of(spec.get("x-listing", [])),
        file,
        spec.get("x-cache", True),
        spec.get("x-scope") == "origin",
        bool(deriver),
    )


def note_field(name: str, inputs: list[str]) -> Field:
    """What follows a slash in `name` distinguishes the fields of one note, and is not part of their versions."""
    own = name.partition("/")[0]
    return _field(NOTES, own, {"properties": {own: {"x-inputs": inputs}}})._replace(name=name)


def selectors_of(written: list[str]) -> list[Selector]:
    found: list[Selector] = []
    for text in written:
        include, pattern = not text.startswith("!"), text.removeprefix("!")
        if re.fullmatch(r"@\w+", pattern):
            if pattern[1:] not in SETS:
                raise BadInput(f"there is no set {pattern}; use one of @{', @'.join(SETS)}")
            found.append(Selector(include, pattern[1:], "", []))
            continue
        for each in patterns.alternatives(pattern[1:] if pattern.startswith("./") else pattern):
            found.append(Selector(include, "", patterns.translate(each), patterns.segments(each)))
    if found and not any(selector.include for selector in found):
        raise BadInput("every pattern excludes, so nothing is an input; add one without `!`")
    return found


def _with_ref_targets(document: formats.Json, spec: object) -> dict[str, object]:
    """A field's part of the schema: its own, and whatever that reaches by `$ref`."""
    parts, pending = {"": spec}, [spec]
    while pending:
        for _, ref in _refs(pending.pop(), ""):
            if ref not in parts:
                parts[ref] = _ref_target(document, ref) if ref.startswith("#/") else document
                pending.append(parts[ref])
    return parts


def _refs(node: object, path: str) -> Iterator[tuple[str, str]]:
    items = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, value in items:
        if key in ("$ref", "$dynamicRef") and isinstance(value, str):
            yield f"{path}.{key}", value
        elif key not in ("const", "enum", "default", "examples") or path.endswith("properties"):
            yield from _refs(value, f"{path}.{key}")


def _ref_target(document: Any, ref: str) -> object:
    try:
        for part in unquote(ref[2:]).split("/"):
            part = part.replace("~1", "/").replace("~0", "~")
            document = document[int(part) if isinstance(document, list) else part]
    except LookupError, ValueError, TypeError:
        return None
    return document


@cache
def deriver_revision() -> str:
    """The digest of the code and tables behind the shipped derivers, so that it changes whenever they do."""
    found = [entry for name in DERIVER_FOLDERS for entry in package.sources(os.path.join(package.ROOT, name))]
    return digest(b"\0".join(without_comments(files.read(entry.path) or b"") for entry in found))


def without_comments(source: bytes) -> bytes:
    """Without comments, docstrings, blank lines and the release's number. A test checks that no code is lost."""
    return re.sub(rb'\n(?: *+(?:#.*|"""(?s:.*?)"""|__version__ = .*|)(?=\n))|  # [^"\'\n]*(?=\n)', b"", b"\n" + source)
