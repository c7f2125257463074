"""A field's value, from a shipped deriver, from its `x-file`, or as the list of its paths."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from coherency_hooks.base import formats
from coherency_hooks.base.digests import canonical
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.secrets import redact
from coherency_hooks.base.text import HIDDEN, word
from coherency_hooks.derive.facts import Derived, leaves
from coherency_hooks.ecosystems import why_unreadable
from coherency_hooks.manifest import View
from coherency_hooks.schema import Field
lazy from coherency_hooks.derive import shipped
lazy from coherency_hooks.derive.narrowing import view_of_package
lazy from coherency_hooks.schema import validation

MAX_VALUE_BYTES = 4 << 20


def derive_value(field: Field, document: str, view: View) -> Derived:
    """For a field that is `derivable`. `document` is its schema. Raises BadInput and InputChanged."""
    if field.shipped:
        return _as_json((shipped.profile if field.schema == "profile" else shipped.capabilities)(view, field.name))
    return _from_file(field, document, view) if field.file else Derived(view.listed, {})


def derive_package(field: Field, view: View, topology: View, folder: str, folders: Collection[str]) -> Derived:
    """A field of the profile for the package in this folder. `topology` is that field's view."""
    return _as_json(shipped.profile(view_of_package(view, topology, folder, folders), field.name, folder))


def _as_json(found: Derived) -> Derived:
    return found._replace(value=json.loads(canonical(found.value)))


def _from_file(field: Field, document: str, view: View) -> Derived:
    """The file's data without its secrets, or only its keys if Git ignores it."""
    path = field.file
    if path not in view:
        raise BadInput(f"{word(path)} does not exist; create it")
    try:
        data = view.parsed(path)
    except BadInput as error:
        raise BadInput(f"{word(path)}: {why_unreadable(error, path)}") if view.is_private(path) else error from None
    try:  # the schema describes the file as it is written, so secrets are hidden after the check
        data = validated(path, {field.name: data}, document)[field.name]
    except BadInput as error:
        raise BadInput(redact.text(str(error))) from None  # it names keys, and a key can be a token
    value = redact.names_only(data) if view.is_private(path) else redact.data(data)
    found = leaves(field.name, value, data)
    return Derived(value, {("", name, ""): raw for name, shown, raw in found if HIDDEN in name + repr(shown)})


def validated(source: str, values: Mapping[str, Any], document: str) -> dict[str, Any]:
    """A plain JSON copy of `{field: value}`. Raises BadInput."""
    try:
        encoded = canonical(formats.bounded(dict(values)))
    except ValueError as error:
        raise BadInput(f"{source} cannot be stored: {error}") from None
    if len(encoded) > MAX_VALUE_BYTES:
        raise BadInput(f"{source} is larger than the limit of {MAX_VALUE_BYTES >> 20} MiB; store less")
    plain: dict[str, Any] = json.loads(encoded)
    validation.check(source, plain, json.loads(document), partial=True)
    return plain
