"""The values that this package derives, kept in the sealed cache by version.

`verify` and the Git hooks derive too, but sign no entry: loading Ed25519 takes longer than most derivations, and
an entry would take the place of the value that a caller's own deriver gives at the next `get`.
"""

import json
from contextlib import suppress
from typing import Any
lazy import zlib

from coherency_hooks.base import files
from coherency_hooks.base.cache import CacheFile
from coherency_hooks.base.digests import canonical
from coherency_hooks.base.errors import CoherencyError
from coherency_hooks.store import Store, value_id
from coherency_hooks.verdict import Holding, stands_for
from coherency_hooks.verifier import hidden
from coherency_hooks.verifier.live import LiveField
lazy from coherency_hooks.derive import derive_package, derive_value
lazy from coherency_hooks.tree.nodes import InputChanged

FILES: CacheFile[tuple[str, str], bytes] = CacheFile("derived", format=1)
"""The value's id and the version of its field, which differs for one package's value; then the value, compressed."""
MOST_KEPT = 400
TOPOLOGY = "profile.topology"
_MOST_BYTES = 256 << 10  # compressed. A larger value is derived each time that it is needed, but its id is kept


def derive(store: Store, live: LiveField) -> tuple[Any, hidden.Digests]:
    """The value, and the digests of its hidden parts. Raises BadInput and InputChanged."""
    if (value := kept(store, live.version)) is not None and (digests := hidden.load(store, live.version)) is not None:
        return value, digests
    view = live.versions.view(live.key)
    if live.package is None:
        value, parts = derive_value(live.field, live.document, view)
    else:
        value, parts = derive_package(live.field, view, live.versions.view(TOPOLOGY), *live.package)
    if live.field.shipped:
        cache, packed = store.shared_or_local, zlib.compress(canonical(value), 1)
        about = (value_id(value), live.versions.fields[live.key])
        if cache.save(FILES / live.version, about, packed if len(packed) <= _MOST_BYTES else b""):
            files.keep_newest(cache.folder(FILES), MOST_KEPT)
    return value, hidden.record(store, live, parts)


def kept(store: Store, version: str) -> Any:
    """The shipped value that was derived for a version, or None."""
    _, packed = store.shared.get_both(FILES / version) or store.local.get_both(FILES / version) or ((), b"")
    return json.loads(zlib.decompress(packed)) if packed else None


def about(store: Store, version: str) -> tuple[str, str]:
    """That value's id and the version of its field. Both are "" if it is not kept."""
    return store.shared.get(FILES / version) or store.local.get(FILES / version) or ("", "")


def hidden_digests(store: Store, live: LiveField) -> hidden.Digests | None:
    """None if they are not kept, and the inputs have changed since the look."""
    if (digests := hidden.load(store, live.version)) is None:
        with suppress(InputChanged, CoherencyError):
            _, digests = derive(store, live)
    return digests


def is_same_value(store: Store, live: LiveField, held: Holding, stored: str) -> bool:
    """Whether `get` would return the held value at the live version. `stored` is the id of the entry there, if any.

    Where it cannot be shown that the hidden parts are the same too, the answer is no.
    """
    now, digests = stored or about(store, live.version)[0], None
    if not now:
        with suppress(InputChanged, CoherencyError):
            value, digests = derive(store, live)
            now = value_id(value)
    if not now or not stands_for(held.value, now):
        return False
    digests = hidden_digests(store, live) if digests is None else digests
    return digests is not None and not (digests and hidden.differing(hidden.load(store, held.version), digests))
