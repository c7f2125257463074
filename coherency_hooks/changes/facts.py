"""Compares two values of a field, fact by fact."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from posixpath import basename

from coherency_hooks.base.formats import CONFLICT
from coherency_hooks.base.text import HIDDEN
from coherency_hooks.changes.change import DETAIL, FIXED, INSTRUCTIONS, WHOLE, Cause, Change
from coherency_hooks.derive import BROKEN, MAIN_LANGUAGE, Fact, Label, facts_of
from coherency_hooks.schema import Field
from coherency_hooks.verdict import Thing


def between_values(
    field: Field, old: object, new: object, paths: Sequence[str] = (), hidden: Iterable[Label] = ()
) -> list[Change]:
    """The values must be unequal. `paths` are the inputs that differ, and `hidden` the facts whose secrets differ."""
    before, after = (facts_of(field.schema, field.name, each) for each in (old, new))
    found, _ = between_facts(field, before, after, paths, dict.fromkeys(hidden, True))
    return found


def between_facts(
    field: Field, before: list[Fact], after: list[Fact], paths: Sequence[str], hidden: Mapping[Label, bool]
) -> tuple[list[Change], list[Fact] | None]:
    """Differences that come only from a broken file are left out. If there are any, this also returns the facts
    that the holder believes after it is told of the other differences."""
    old, new = set(before), set(after)
    removed, added = [fact for fact in before if fact not in new], [fact for fact in after if fact not in old]
    unknown = _from_broken_files(before, after, removed, added, set(paths))
    pairs = list(_pairs([f for f in removed if f not in unknown], [f for f in added if f not in unknown]))
    believed = [fact for fact in after if fact not in unknown] + [fact for fact in removed if fact in unknown]

    found = [_change(field, was, now, paths) for was, now in pairs if _is_news(was, now)]
    visible = {now.label for _, now in pairs if now}
    found += in_hidden_parts(field, {label: sure for label, sure in hidden.items() if label not in visible}, paths)
    detail = Change(Thing.value(field.key), "reordered", DETAIL if field.shipped else WHOLE, paths=tuple(paths))
    return found or [detail], believed if unknown else None


def with_correction(found: list[Change], *, was_stored: bool, is_stored: bool) -> list[Change]:
    """Where a caller stored either value of a shipped field, that is the cause, and no file is."""
    if not (found and (was_stored or is_stored)):
        return found
    cause = Change(found[0].thing, "correction applies" if is_stored else "correction ended")
    return [cause, *(each if each.group == INSTRUCTIONS else each._replace(file="", paths=()) for each in found)]


def in_hidden_parts(field: Field, hidden: Mapping[Label, bool], paths: Sequence[str]) -> list[Change]:
    """`hidden` are facts that have a hidden part, each with whether that is known to differ."""
    found = []
    for (group, name, file), is_certain in hidden.items():
        change = _change(field, fact := Fact(group, name, HIDDEN, file), fact, paths)
        found.append(change._replace(cause="hidden part changed" if is_certain else "hidden part may have changed"))
    return found


def _change(field: Field, was: Fact | None, now: Fact | None, paths: Sequence[str]) -> Change:
    fact, thing = now or was, Thing.value(field.key)
    assert fact is not None
    if fact.group == BROKEN and now:
        return Change(thing, "broken", BROKEN, fact.name, new=fact.value)
    if fact.group == BROKEN:
        return Change(thing, "fixed", FIXED, fact.name, old=fact.value)
    cause: Cause = "changed" if was and now else "added" if now else "removed"
    old, new = (each.value if each else None for each in (was, now))
    if was and now and was.typed != now.typed:
        old, new = (each.typed or each.value for each in (was, now))
        if was.value != now.value and was.typed and now.typed:
            old, new = (f"{each.typed} ({each.value})" for each in (was, now))
    elif was and now and old == new and was.recipe != now.recipe:
        cause = "recipe changed"
    return Change(thing, cause, fact.group, fact.name, old, new, fact.source, () if fact.group else tuple(paths))


def _is_news(was: Fact | None, now: Fact | None) -> bool:
    """An error that is now on another line is no change. A first or last language is told as a language."""
    if was and now:
        return (now.group != BROKEN or now.value == CONFLICT) and was != now._replace(is_implied=was.is_implied)
    return all(fact.group != MAIN_LANGUAGE for fact in (was, now) if fact)


def _from_broken_files(
    before: list[Fact], after: list[Fact], removed: list[Fact], added: list[Fact], edited: set[str]
) -> set[Fact]:
    broken = {fact.source for fact in after if fact.group == BROKEN}
    unknown = {fact for fact in removed + added if fact.source in broken and fact.group != BROKEN}
    if missing := {(fact.group, fact.name) for fact in removed if fact in unknown}:
        # Without a file's facts a deriver takes others, such as a tool's usual command for the declared one.
        known = {fact.label for fact in before}
        unknown |= {
            f for f in added if (f.group, f.name) in missing and f.label not in known and f.group != "dependency"
        }
        if edited:
            unknown |= {f for f in removed + added if f.source and f.source not in edited and f.group != BROKEN}
    return unknown


def _are_of_two_packages(one: Fact, other: Fact) -> bool:
    """A dependency that leaves one `package.json` for another is gone from the first package."""
    return one.group == "dependency" and basename(one.source) == basename(other.source)


def _pairs(removed: list[Fact], added: list[Fact]) -> Iterator[tuple[Fact | None, Fact | None]]:
    """Each fact before and after. Facts of one name are paired within a file first, and then across files."""
    left = {fact.label: fact for fact in removed}
    pairs = [(left.pop(fact.label, None), fact) for fact in added]
    by_name: dict[tuple[str, str], list[Fact]] = {}
    for fact in reversed(left.values()):
        by_name.setdefault((fact.group, fact.name), []).append(fact)
    moved = set()
    for was, now in pairs:
        if not was and (others := by_name.get((now.group, now.name))) and not _are_of_two_packages(others[-1], now):
            moved.add(was := others.pop())
        yield was, now
    yield from ((fact, None) for fact in left.values() if fact not in moved)
