"""This worktree's last `get` or `put`, which stands in for a caller who brings no ticket.

One file a field, and renewals in files apart from those, so that no writer needs a lock and a renewal
can never bury a later `get`.
"""

from coherency_hooks.base.clock import Instant
from coherency_hooks.store.cache import Cache
from coherency_hooks.verdict.ticket import Holding, Match
from coherency_hooks.verifier.survey import Source


def load(cache: Cache, key: str) -> Holding | None:
    held = _read(cache, "held/" + key)
    renewed = _read(cache, "renewed/" + key) if held else None
    if held and renewed and renewed[:-1] == held[:-1] and renewed.match.at.wall > held.match.at.wall:
        return renewed
    return held


def is_lost(cache: Cache, key: str) -> bool:
    """Where `load` finds nothing: whether a value was handed out here all the same, and nobody knows which."""
    return cache.has("held/" + key)


def hand_out(cache: Cache, source: Source, new: Holding) -> None:
    old = load(cache, source.field.key)
    if old is None or old[:5] != new[:5] or old.match.seq > new.match.seq:
        _write(cache, "held/" + source.field.key, new)
    else:
        renew(cache, source, old, new.match)


def renew(cache: Cache, source: Source, held: Holding, match: Match) -> None:
    # Without a tolerance the time of the last match decides nothing, and a warm call writes nothing.
    if (source.tolerance and not source.origin) or match.seq != held.match.seq:
        _write(cache, "renewed/" + source.field.key, held._replace(match=match))


def _read(cache: Cache, name: str) -> Holding | None:
    saved = cache.get(name)
    return Holding._make([*saved[0], Match(Instant(*saved[1]), *saved[2])]) if saved else None


def _write(cache: Cache, name: str, held: Holding) -> None:
    if not cache.save(name, (held[:-1], held.match.at[:], held.match[1:])):
        cache.spoil(name)  # or an older `get` would speak for this one
