"""Compares the values of two commits, for the main branch and for the line that a Git hook prints."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from coherency_hooks.base.errors import BadInput
from coherency_hooks.changes.change import DETAIL, Change
from coherency_hooks.index import Versions
from coherency_hooks.manifest import changed_paths
from coherency_hooks.store import Store, value_id
from coherency_hooks.verdict import Thing
from coherency_hooks.verifier import LiveField, derived, hidden
lazy from coherency_hooks.changes.facts import between_values, with_correction


class _Value(NamedTuple):
    value: Any
    hidden: hidden.Digests
    is_stored: bool
    """A caller stored it in place of the one that a shipped deriver gives."""


def between_commits(store: Store, old: Versions, new: Versions, keys: Iterable[str]) -> Iterator[Change]:
    """For fields of the old commit. One that the package cannot derive gives only the cause "inputs changed"."""
    for key in keys:
        field, paths = old.definitions.fields[key], changed_paths(old.inputs(key), new.inputs(key))
        if not ((before := _value(store, old, key)) and (after := _value(store, new, key))):
            yield Change(Thing.value(key), "inputs changed", paths=tuple(paths))
            continue
        differing = {} if before.is_stored else hidden.differing(before.hidden, after.hidden)
        parts = [label for label, is_certain in differing.items() if is_certain]
        if parts or value_id(before.value) != value_id(after.value):
            found = between_values(field, before.value, after.value, paths, parts)
            found = [change for change in found if change.group != DETAIL]
            yield from with_correction(found, was_stored=before.is_stored, is_stored=after.is_stored)


def _value(store: Store, versions: Versions, key: str) -> _Value | None:
    """What `get` would return in a clean checkout. None unless the package can derive the field."""
    if not ((field := versions.definitions.fields.get(key)) and field.derivable):
        return None
    entry = store.served(store.read_ledger(), key, versions.fields[key]) if field.shipped else None
    if entry and not entry.derived:
        return _Value(entry.value, {}, is_stored=True)
    try:
        return _Value(*derived.derive(store, LiveField(field, key, versions.fields[key], versions, "", 0)), False)
    except BadInput:
        return None
