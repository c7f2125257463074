"""How the values differ from those that a caller holds, in words: for `get --since` and the agent hooks."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from coherency_hooks.base.text import plain, quoted, some, word
from coherency_hooks.derive.document import is_outside
from coherency_hooks.derive.facts import Fact, facts
from coherency_hooks.schema.model import Field
from coherency_hooks.store.entries import value_id
from coherency_hooks.verdict.decide import Verdict, decide
from coherency_hooks.verdict.report import Difference, Report
from coherency_hooks.verdict.ticket import Holding
from coherency_hooks.verifier.survey import Survey

INSTRUCTIONS = "instruction file"
WHOLE = "whole value"
"""The group of what is said of a field as a whole."""
DETAIL = "detail"
"""The group of a shipped value that differs although all of its facts are the same."""
BULK = ("dependency", "term", "package", "manifest", "source folder", "left out", DETAIL)
"""The groups that matter least, and that change by the dozen."""

_OUTSIDE = "a file outside the repository"
_ROOM = 90
_FIRST = (
    INSTRUCTIONS,
    WHOLE,
    "command",
    "package manager",
    "test tool",
    "build tool",
    "linter",
    "formatter",
    "runtime",
    "MCP server",
    "",
)


class Change(NamedTuple):
    key: str
    group: str
    name: str
    what: str
    """`"jest" -> "vitest run"`, `added`, `is stale`."""
    old: str | None = None
    new: str | None = None
    source: str = ""
    """The files that show it, ready to print."""

    @property
    def rank(self) -> int:
        """Lower matters more."""
        order = (*_FIRST, None, *BULK)
        return order.index(self.group if self.group in order else None)

    def text(self, cause: str = "") -> str:
        why = ", ".join(filter(None, [self.source, cause]))
        return f"{self.name}: {self.what}" + (f" ({why})" if why else "")


def between(survey: Survey, old: Mapping[str, Holding], new: Mapping[str, Holding], report: Report) -> list[Difference]:
    """Every difference, most important first. A field of which no value was held has none."""
    return [
        Difference(each.key.partition(".")[2], each.text(), each.name, each.old, each.new, each.source)
        for each in changes(survey, old, new, report, {})
    ]


def changes(
    survey: Survey,
    old: Mapping[str, Holding],
    new: Mapping[str, Holding],
    report: Report,
    kept: Mapping[str, Any],
) -> list[Change]:
    """`kept` has old values by their ids, for when the store has lost them."""
    found: list[Change] = []
    for name, source in survey.sources.items():
        held, field = old.get(name), source.field
        if not held or not held.value or (name in new and new[name].value == held.value):
            continue
        paths = survey.changed(name, held) if held.version != source.version else []
        where = "at the origin" if source.origin else named(paths)
        if name not in report.values:
            found += _lost(survey, name, held, report, where)
            continue
        entries = survey.store.entries.at(field.key, held.version)
        values = [kept[held.value]] if held.value in kept else [entry.value for entry in entries]
        # The id is a digest, so it vouches for the value whoever signed the entry.
        if before := [value for value in values if value_id(value) == held.value]:
            found += compare(field, before[0], report.values[name], where)
        else:
            found.append(whole(field.key, "has another value now", where))
    return sorted(found, key=lambda change: change.rank)


def compare(field: Field, old: object, new: object, where: str) -> list[Change]:
    """Two unequal values, fact by fact. `where` stands in for facts that name no source."""
    before, after = (dict.fromkeys(facts(field.schema, field.name, each)) for each in (old, new))
    found = [
        _change(field, was, now, where)
        for was, now in _pairs([f for f in before if f not in after], [f for f in after if f not in before])
    ]
    detail = whole(field.key, "changed in order or in a detail", where)
    return found or [detail._replace(group=DETAIL if field.shipped else WHOLE)]


def whole(key: str, what: str, where: str = "") -> Change:
    return Change(key, WHOLE, word(key), what, source=where)


def unverifiable(key: str, problem: str) -> Change:
    return whole(key, f"cannot be verified: {plain(discreet(problem), 300)}")


def named(paths: Sequence[str]) -> str:
    """The first few paths. One that leads out of the repository is the user's own business."""
    inside = [path for path in paths if not is_outside(path)]
    return ", ".join(filter(None, [some(inside), _OUTSIDE if len(inside) < len(paths) else ""]))


def discreet(problem: str) -> str:
    """A problem, without the path of an input that lies outside the repository."""
    return re.sub(r'(?<=cannot read )"?(~|\.\.)?/.*(?= \()', _OUTSIDE, problem)


def _lost(survey: Survey, name: str, held: Holding, report: Report, where: str) -> Iterator[Change]:
    """There is no value to compare with."""
    key, decision = survey.sources[name].field.key, decide(survey.evidence(name, held), survey.now)
    if report.fields[name].verdict is Verdict.UNVERIFIABLE:
        yield unverifiable(key, report.fields[name].reason)
    elif decision.cause in ("invalidated", "moved") and held.version != survey.sources[name].version:
        yield whole(key, "stale, as its inputs or its definition changed", where)
    elif not decision.verdict.proceed:
        yield whole(key, f"no longer holds: {survey.judge(name, held).reason}")


def _pairs(gone: list[Fact], come: list[Fact]) -> Iterator[tuple[Fact | None, Fact | None]]:
    """Facts of one name are one fact: first those of one source, then those that moved to another file."""
    left = {(fact.group, fact.name, fact.source): fact for fact in gone}
    pairs = [(left.pop((fact.group, fact.name, fact.source), None), fact) for fact in come]
    by_name: dict[tuple[str, str], list[Fact]] = {}
    for fact in left.values():
        by_name.setdefault(fact[:2], []).append(fact)
    for was, now in pairs:
        yield was or (by_name[now[:2]].pop(0) if by_name.get(now[:2]) else None), now
    yield from ((fact, None) for rest in by_name.values() for fact in rest)


def _change(field: Field, was: Fact | None, now: Fact | None, where: str) -> Change:
    fact = now or was
    assert fact is not None
    old, new = (each.value if each else None for each in (was, now))
    name = f"{fact.group} {word(fact.name)}" if fact.group else word(f"{field.schema}.{fact.name}")
    source = word(fact.source) if fact.source not in ("", fact.name) else "" if fact.group else where
    if field.origin:
        source = where
    if fact.group == INSTRUCTIONS:  # its value is a digest
        what = "changed" if was and now else "added" if now else "removed"
        if not fact.source:
            name, what = "an instruction file or import, outside the repository or not listed", "changed"
    elif old is None or new is None:
        value = f" {quoted(fact.value, _ROOM)}" if fact.value else ""
        what = f"added{value and ','}{value}" if now else f"removed{value and ', was'}{value}"
    else:
        what = _contrast(old, new) if old != new else "is declared in another file"
    if fact.group == "command":
        name = f"{word(fact.name)} command"
    return Change(field.key, fact.group, name, what, old, new, source)


def _contrast(old: str, new: str) -> str:
    """Both values, cut so that the place where they differ is shown."""
    before, after = _items(old), _items(new)
    if before and after and before.keys() != after.keys() and len(old + new) > _ROOM:
        sides = {
            "gained": [i for i in after if i not in before],
            "lost": [i for i in before if i not in after],
        }
        return "; ".join(f"{verb} {some(items)}" for verb, items in sides.items() if items)
    same = next((n for n, (a, b) in enumerate(zip(old + "\0", new + "\1", strict=False)) if a != b), 0)
    if same > _ROOM // 2 and max(len(old), len(new)) > _ROOM:
        old, new = ("..." + each[same - _ROOM // 4 :] for each in (old, new))
    return f"{quoted(old, _ROOM)} -> {quoted(new, _ROOM)}"


def _items(text: str) -> dict[str, None]:
    """The items of a fact that is a list."""
    try:
        return dict.fromkeys(map(str, json.loads(text))) if text.startswith("[") else {}
    except ValueError, RecursionError:
        return {}
