"""Pairs the facts of two values, and holds back the differences that come only from a file being broken."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from coherency_hooks.derive.facts import BROKEN, Fact


class Pair(NamedTuple):
    """One fact before and after. It came if `was` is None, and went if `now` is."""

    was: Fact | None
    now: Fact | None


class Pairing(NamedTuple):
    told: list[Pair]
    believed: list[Fact] | None
    """If some differences were held back: the facts as they are for someone who knows only those told."""


def pair(before: list[Fact], after: list[Fact], changed: Collection[str]) -> Pairing:
    """`changed` are the inputs that differ between the two values, or none if they are not known."""
    old, new = set(before), set(after)
    gone, come = [fact for fact in before if fact not in new], [fact for fact in after if fact not in old]
    broken = {fact.source for fact in after if fact.group == BROKEN}
    unknown = {fact for fact in gone + come if fact.source in broken and fact.group != BROKEN}
    if missing := {fact[:2] for fact in gone if fact in unknown}:
        # Without a file's facts a deriver takes others, such as a tool's usual command for the declared one.
        known, edited = {fact.label for fact in before}, set(changed)
        unknown |= {f for f in come if f[:2] in missing and f.label not in known and f.group != "dependency"}
        if edited:
            unknown |= {f for f in gone + come if f.source and f.source not in edited and f.group != BROKEN}
    told = list(_pairs([f for f in gone if f not in unknown], [f for f in come if f not in unknown]))
    believed = [fact for fact in after if fact not in unknown] + [fact for fact in gone if fact in unknown]
    return Pairing(told, believed if unknown else None)


def _pairs(gone: list[Fact], come: list[Fact]) -> Iterator[Pair]:
    """Facts of one name are one fact: first those of one source, then those that moved to another file."""
    left = {fact.label: fact for fact in gone}
    pairs = [(left.pop(fact.label, None), fact) for fact in come]
    by_name: dict[tuple[str, str], list[Fact]] = {}
    for fact in reversed(left.values()):
        by_name.setdefault(fact[:2], []).append(fact)
    moved = set()
    for was, now in pairs:
        if not was and by_name.get(now[:2]):
            moved.add(was := by_name[now[:2]].pop())
        yield Pair(was, now)
    yield from (Pair(fact, None) for fact in left.values() if fact not in moved)
