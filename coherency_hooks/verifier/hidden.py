"""Keyed digests of what a value hides, so that a change to a secret counts although no secret is stored.

They lie in the sealed cache by version. They are no part of a value's id and are never synced, so two users
derive one value, and each makes the digests again with their own key.
"""

from collections.abc import Iterable
from typing import Any

from coherency_hooks.base import files
from coherency_hooks.base.digests import canonical
from coherency_hooks.base.errors import CoherencyError
from coherency_hooks.schema.model import Field
from coherency_hooks.store.store import Store
from coherency_hooks.verifier.survey import Source
lazy from coherency_hooks.derive.facts import Label
lazy from coherency_hooks.tree.nodes import InputChanged
lazy from coherency_hooks.verifier.deriving import derived

FOLDER = "hidden"
MOST_KEPT = 1000

type Digests = dict[Label, str]
"""For each fact that has a hidden part, the part's digest; "" if there is no key to make it."""


def applies(field: Field) -> bool:
    return field.shipped or bool(field.file)


def load(store: Store, version: str) -> Digests | None:
    """None if there is no record. A value that hides nothing has an empty one."""
    found = store.shared.load(f"{FOLDER}/{version}") or store.local.load(f"{FOLDER}/{version}")
    return found[0] if found else None


def save(store: Store, version: str, hidden: dict[Label, Any]) -> Digests:
    key = store.key
    digests = {
        label: key.seal(b"hidden", canonical([label, part])).hex()[:32] if key else "" for label, part in hidden.items()
    }
    if (cache := store.shared_or_local).save(f"{FOLDER}/{version}", digests):
        files.keep_newest(cache.path(FOLDER), MOST_KEPT)
    return digests


def current(store: Store, source: Source) -> Digests | None:
    """Those of the source's version, derived again if there is no record. None if the inputs have moved on."""
    if (found := load(store, source.version)) is not None:
        return found
    try:
        return save(store, source.version, derived(source).hidden)
    except InputChanged, CoherencyError:
        return None


def keep(store: Store, source: Source) -> None:
    """For a value that is handed out. A peer's entry, or one that was `put`, comes without a record."""
    if applies(source.field) and store.shared_or_local.writable():
        current(store, source)


def differing(old: Digests | None, new: Digests) -> dict[Label, bool]:
    """The facts whose hidden part is not known to be the same, and for each whether it is known to differ."""
    if old is None:
        return dict.fromkeys(new, False)
    return {label: bool(now) and old.get(label) != "" for label, now in new.items() if not now or old.get(label) != now}


def forget(store: Store, versions: Iterable[str]) -> None:
    """Remove the records of these versions."""
    for version in versions:
        for cache in (store.shared, store.local):
            files.remove(cache.path(f"{FOLDER}/{version}"))
