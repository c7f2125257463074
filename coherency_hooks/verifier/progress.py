"""The digests of a look that has not ended yet. If it is killed, the next call goes on from them."""

import os

from coherency_hooks.base import files
from coherency_hooks.base.clock import Instant
from coherency_hooks.store.cache import Cache
from coherency_hooks.tree.watch import Hashed

_FOLDER = "hashed"


class Progress:
    def __init__(self, cache: Cache, identity: tuple[str, ...]) -> None:
        self._cache, self._identity = cache, identity

    def keep(self, hashed: Hashed, began: Instant) -> None:
        self._cache.save(f"{_FOLDER}/{os.urandom(8).hex()}", (self._identity, began[:], hashed))

    def load(self, now: Instant, seconds: float) -> tuple[Hashed, Instant]:
        """The digests that are younger than `seconds`, and the time of the oldest, or else `now`."""
        found: Hashed = {}
        oldest = now
        for name in files.names(self._cache.path(_FOLDER)):
            saved = self._cache.get(f"{_FOLDER}/{name}")
            if saved and saved[0] == self._identity and now.since(began := Instant(*saved[1])) <= seconds:
                found |= saved[2]
                oldest = min(oldest, began)
        return found, oldest

    def clear(self) -> None:
        files.keep_newest(self._cache.path(_FOLDER), 0)
