"""The value last handed out in this worktree, to anyone. `peers` and the agent hooks read it; no verdict does."""

from coherency_hooks.base.clock import Instant
from coherency_hooks.store.cache import Cache
from coherency_hooks.verdict.ticket import Holding, Match


def load(cache: Cache, key: str) -> Holding | None:
    saved = cache.get("held/" + key)
    return Holding._make([*saved[0], Match(Instant(*saved[1]), *saved[2])]) if saved else None


def save(cache: Cache, key: str, held: Holding) -> None:
    old = load(cache, key)
    if old is None or old[:5] != held[:5] or old.match.seq != held.match.seq:
        cache.save("held/" + key, (held[:-1], held.match.at[:], held.match[1:]))
