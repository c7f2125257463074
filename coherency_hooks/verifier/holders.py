"""A holder is one caller, with what it was given. One holder's record is never used for another.

A `Verifier` and an MCP client each keep a `Holder` in memory. A ticket is one written as a word, a conversation's
record has one in the cache, and a command has a `CommandHolder`.
"""

from collections.abc import Collection
from typing import Any, Self

from coherency_hooks.base.cache import CacheFile, Dump
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import quoted, word
from coherency_hooks.store import Store
from coherency_hooks.verdict import Holding, Match, Thing, decode_ticket, encode_ticket

_HANDOUT: CacheFile[Dump] = CacheFile("held", format=2)


class Holder:
    def __init__(self) -> None:
        self.holdings: dict[Thing, Holding] = {}
        self.copies: dict[Thing, Any] = {}
        """What it was given, where that is needed to describe a change. Each kind of thing has its own type."""
        self.told: dict[Thing, str] = {}
        """For a thing that changed and has no new value to hold: the source's state when the holder was told."""

    def holding(self, thing: Thing) -> Holding | None:
        return self.holdings.get(thing)

    def hold(self, thing: Thing, held: Holding, *, timed: bool = False) -> None:
        """Record that it was given this. `timed` says that a tolerance runs from the time of the last match."""
        self.holdings[thing] = held

    def renew(self, thing: Thing, held: Holding, match: Match, *, timed: bool = False) -> None:
        """Record that a holding was seen to match again."""
        self.holdings[thing] = held._replace(match=match)

    def release(self, thing: Thing) -> None:
        for table in (self.holdings, self.copies, self.told):
            table.pop(thing, None)

    def values(self, schema: str) -> dict[str, Holding]:
        """Its holdings of a schema's fields, by their names."""
        own = ((thing.name.partition("."), held) for thing, held in self.holdings.items() if thing.kind == "value")
        return {name: held for (owner, _, name), held in own if owner == schema}

    def ticket(self, schema: str) -> str:
        return encode_ticket(schema, self.values(schema))

    def take(self, ticket: str, schema: str, names: Collection[str] | None = None) -> Self:
        """Hold what a ticket holds of these fields, or of all. Raises BadInput."""
        written_for, holdings = decode_ticket(ticket)
        if written_for != schema:
            raise BadInput(f"the ticket is for the schema {quoted(written_for)}; pass -s {word(written_for)}")
        for name, held in holdings.items():
            if names is None or name in names:
                self.hold(Thing.value(f"{schema}.{name}"), held)
        return self

    def dump(self) -> tuple[Dump, Dump]:
        """In two parts, since a call that finds no change needs no copies."""
        holdings = [(*thing, held.dump(), self.told.get(thing)) for thing, held in self.holdings.items()]
        return tuple(holdings), tuple((*thing, copy) for thing, copy in self.copies.items())

    @classmethod
    def restore(cls, holdings: Dump, copies: Dump = ()) -> Holder:
        holder = cls()
        holder.holdings = {Thing(kind, name): Holding.restore(held) for kind, name, held, _ in holdings}
        holder.told = {Thing(kind, name): told for kind, name, _, told in holdings if told}
        holder.copies = {Thing(kind, name): copy for kind, name, copy in copies}
        return holder


def last_handout(store: Store, key: str) -> Holding | None:
    """What was last handed out in this worktree, to anyone. `peers` and the agent hooks read it; no verdict does."""
    return Holding.restore(saved) if (saved := store.local.get(_HANDOUT / key)) else None


def save_handout(store: Store, key: str, held: Holding) -> None:
    old = last_handout(store, key)
    if old is None or old.identity != held.identity or old.match.seq != held.match.seq:
        store.local.save(_HANDOUT / key, held.dump())
