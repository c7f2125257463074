"""The value of an `x-file` field: the file's data without its secrets, or only its keys if Git ignores it."""

from typing import Any

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import word
from coherency_hooks.derive import redact
from coherency_hooks.derive.facts import leaves
from coherency_hooks.derive.findings import Derived, cause
from coherency_hooks.manifest.view import View


def parsed(view: View, path: str) -> Any:
    """The data as it is written. Raises BadInput."""
    if path not in view:
        raise BadInput(f"{word(path)} does not exist; create it")
    try:
        return view.parsed(path)
    except BadInput as error:
        if view.is_private(path):
            raise BadInput(f"{word(path)}: {cause(error, path)}") from None
        raise


def derived(view: View, path: str, field: str, data: Any) -> Derived:
    value = redact.names_only(data) if view.is_private(path) else redact.data(data)
    found = leaves(field, value, data)
    return Derived(value, {("", name, ""): raw for name, shown, raw in found if redact.HIDDEN in name + repr(shown)})
