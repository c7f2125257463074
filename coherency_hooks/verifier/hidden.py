"""Keyed digests of what a value hides, so that a change to a secret counts although no secret is stored.

They are kept in the sealed cache by version. They are no part of a value's id and are never synced, so two users
derive one value, and each makes the digests again with their own key.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from coherency_hooks.base import files
from coherency_hooks.base.cache import CacheFile
from coherency_hooks.base.digests import canonical
from coherency_hooks.schema import Field
from coherency_hooks.store import Store
from coherency_hooks.verifier.live import LiveField
lazy from coherency_hooks.derive import Label

FILES: CacheFile[Digests] = CacheFile("hidden", format=1)
MOST_KEPT = 1000

type Digests = Mapping[Label, str]
"""For each fact that has a hidden part, the part's digest; "" if there is no key to make it."""


def applies(field: Field) -> bool:
    return field.shipped or bool(field.file)


def load(store: Store, version: str) -> Digests | None:
    """None if there is no record. A value that hides nothing has an empty one."""
    found = store.shared.get(FILES / version)
    return store.local.get(FILES / version) if found is None else found


def record(store: Store, live: LiveField, parts: Mapping[Label, Any]) -> Digests:
    """Keep the digests of the hidden parts of a value that was just derived."""
    key, cache = store.key, store.shared_or_local
    digests = {
        label: key.seal(b"hidden", canonical([label, part])).hex()[:32] if key else "" for label, part in parts.items()
    }
    if applies(live.field) and cache.save(FILES / live.version, digests):
        files.keep_newest(cache.folder(FILES), MOST_KEPT)
    return digests


def differing(old: Digests | None, new: Digests) -> dict[Label, bool]:
    """The facts whose hidden part is not known to be the same, and for each whether it is known to differ."""
    if old is None:
        return dict.fromkeys(new, False)
    return {label: bool(now) and old.get(label) != "" for label, now in new.items() if not now or old.get(label) != now}


def forget(store: Store, versions: Iterable[str]) -> None:
    """Remove the records of these versions."""
    for version in versions:
        for cache in (store.shared, store.local):
            files.remove(cache.path(FILES / version))
