"""Turns a schema document into fields."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from coherency_hooks.base import formats
from coherency_hooks.base.digests import canonical, digest
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.formats import Json
from coherency_hooks.base.text import quoted
from coherency_hooks.schema import patterns
from coherency_hooks.schema.model import NOTES, Field, Selector
lazy from coherency_hooks.schema import validation

SETS = ["stack", "dependencies", "topology", "conventions", "vocabulary", "capabilities"]


def checked(source: str, schema: str, document: Any) -> list[Field]:
    """The fields of a repository's schema. Raises BadInput."""
    validation.check(source, document, validation.published("meta"))
    for path, ref in _refs(document, "$"):
        if not ref.startswith("#"):
            raise validation.problem(source, path, "only a $ref inside this file is followed; copy it into $defs")
        if ref.startswith("#/") and _pointed(document, ref) is None:
            raise validation.problem(source, path, f"{quoted(ref)} leads nowhere; point it into $defs")
    fields = []
    for name in document["properties"]:
        try:
            fields.append(field(schema, name, document))
        except BadInput as error:
            raise validation.problem(source, f"$.properties.{name}", str(error)) from None
    return fields


def field(schema: str, name: str, document: Json, deriver: str = "") -> Field:
    spec = document["properties"][name]
    file = spec.get("x-file", "").removeprefix("./")
    if file and (not formats.kind_of(file) or {"", ".", "..", ".git", "~"} & set(file.lower().split("/"))):
        raise BadInput("x-file must be the path, from the root, of a .json, .toml or .yaml file in the repository")
    return Field(
        schema,
        name,
        digest(canonical([schema, name, _with_definitions(document, spec), deriver])),
        selectors_of(spec.get("x-inputs", [])),
        selectors_of(spec.get("x-listing", [])),
        file,
        spec.get("x-cache", True),
        spec.get("x-scope") == "origin",
        bool(deriver),
    )


def note_field(name: str, inputs: list[str]) -> Field:
    """What follows a slash in `name` tells apart the fields of one note, and is no part of their versions."""
    own = name.partition("/")[0]
    return field(NOTES, own, {"properties": {own: {"x-inputs": inputs}}})._replace(name=name)


def selectors_of(written: list[str]) -> list[Selector]:
    found: list[Selector] = []
    for text in written:
        include, pattern = not text.startswith("!"), text.removeprefix("!")
        if re.fullmatch(r"@\w+", pattern):
            if pattern[1:] not in SETS:
                raise BadInput(f"there is no set {pattern}; use one of @{', @'.join(SETS)}")
            found.append(Selector(include, pattern[1:], "", []))
            continue
        pattern = pattern[1:] if pattern.startswith("./") else pattern
        for each in patterns.alternatives(pattern):
            found.append(Selector(include, "", patterns.translate(each), patterns.segments(each)))
    if found and not any(selector.include for selector in found):
        raise BadInput("every pattern excludes, so nothing is an input; add one without `!`")
    return found


def _with_definitions(document: Json, spec: object) -> dict[str, object]:
    """A field's part of the schema: its own, and whatever that reaches by `$ref`."""
    parts, pending = {"": spec}, [spec]
    while pending:
        for _, ref in _refs(pending.pop(), ""):
            if ref not in parts:
                parts[ref] = _pointed(document, ref) if ref.startswith("#/") else document
                pending.append(parts[ref])
    return parts


def _refs(node: object, path: str) -> Iterator[tuple[str, str]]:
    items = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, value in items:
        if key in ("$ref", "$dynamicRef") and isinstance(value, str):
            yield f"{path}.{key}", value
        elif key not in ("const", "enum", "default", "examples") or path.endswith("properties"):
            yield from _refs(value, f"{path}.{key}")


def _pointed(document: Any, ref: str) -> object:
    try:
        for part in unquote(ref[2:]).split("/"):
            part = part.replace("~1", "/").replace("~0", "~")
            document = document[int(part) if isinstance(document, list) else part]
    except LookupError, ValueError, TypeError:
        return None
    return document
