"""The derivers of the shipped schemas. Each is a pure function of a view, and runs no project code."""

from collections.abc import Callable
from importlib import import_module

from coherency_hooks.derive.facts import Fact, facts
lazy from coherency_hooks.derive.findings import Derived
lazy from coherency_hooks.manifest.view import View

__all__ = ["FIELDS", "Fact", "derive", "facts"]

FIELDS = {
    "profile": ("stack", "dependencies", "topology", "conventions", "vocabulary"),
    "capabilities": ("mcp_servers", "skills", "subagents", "commands"),
}


def derive(schema: str, field: str, view: View) -> Derived:
    """The value, and what is hidden in it. Raises KeyError for a field that is not in `FIELDS`."""
    if field not in FIELDS[schema]:
        raise KeyError(field)
    function: Callable[[View], Derived] = getattr(import_module(f"{__name__}.{schema}"), field)
    return function(view)
