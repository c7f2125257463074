"""How the values differ from those that a caller holds, in words: for `get --since` and the agent hooks."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from coherency_hooks.base.files import leads_outside
from coherency_hooks.base.formats import CONFLICT
from coherency_hooks.base.text import HIDDEN, plain, quoted, some, word
from coherency_hooks.derive.facts import BROKEN, Fact, Label, facts
from coherency_hooks.schema.model import Field
from coherency_hooks.store.entries import value_id
from coherency_hooks.verdict.decide import Verdict, decide
from coherency_hooks.verdict.report import Difference, Report
from coherency_hooks.verdict.ticket import Holding
from coherency_hooks.verifier import hidden, pairing
from coherency_hooks.verifier.survey import Survey

INSTRUCTIONS = "instruction file"
WHOLE = "whole value"
"""The group of what is said of a field as a whole."""
DETAIL = "detail"
"""The group of a shipped value that differs although all of its facts are the same."""
MENDED = "mended file"
"""The group of a file that was broken, and no longer is."""
BULK = ("dependency", "term", "package", "manifest", "source folder", "left out", DETAIL)
"""The groups that matter least, and that change by the dozen."""

_OUTSIDE = "a file outside the repository"
_ROOM = 90
_FIRST = (
    INSTRUCTIONS,
    WHOLE,
    BROKEN,
    MENDED,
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


class Known(NamedTuple):
    """What a caller knows of a field, beside the value that it was last given."""

    hidden: hidden.Digests | None
    facts: list[Fact] | None = None
    """While a file is broken, the facts that it believes. They include what that file said before."""


def between(survey: Survey, old: Mapping[str, Holding], new: Mapping[str, Holding], report: Report) -> list[Difference]:
    """Every difference, most important first. A field of which no value was held has none."""
    return [
        Difference(each.key.partition(".")[2], each.text(), each.name, each.old, each.new, each.source)
        for each in once(changes(survey, old, new, report, {}))
    ]


def changes(
    survey: Survey,
    old: Mapping[str, Holding],
    new: Mapping[str, Holding],
    report: Report,
    kept: Mapping[str, Any],
    known: dict[str, Known] | None = None,
) -> list[Change]:
    """`kept` has old values by their ids, for when the store has lost them.

    `known` goes by name, and is for a caller that keeps it from one call to the next. It is brought up to date.
    """
    found: list[Change] = []
    known = {} if known is None else known
    for name, source in survey.sources.items():
        held, field = old.get(name), source.field
        if not held or not held.value:
            continue
        is_same, has_moved = name in new and new[name].value == held.value, held.version != source.version
        if is_same and not (has_moved and hidden.applies(field)):
            continue
        was = known.get(name) or Known(hidden.load(survey.store, held.version))
        digests = hidden.current(survey.store, source) if hidden.applies(field) and name in report.values else {}
        parts = hidden.differing(was.hidden, digests or {}) if has_moved else {}
        is_in_doubt = has_moved and digests is None and was.hidden != {}
        paths = survey.changed(name, held) if has_moved and (parts or is_in_doubt or not is_same) else []
        where = "at the origin" if source.origin else named(paths)
        if name not in report.values:
            found += _lost(survey, name, held, report, where)
            continue
        believed = was.facts
        if is_same:
            found += hidden_changes(field, parts, where)
        elif (before := was.facts or _facts_held(survey, field, held, kept)) is not None:
            pairs, believed = pairing.pair(before, facts(field.schema, field.name, report.values[name]), paths)
            found += _worded(field, pairs, parts, where)
        else:
            found.append(whole(field.key, "has another value now", where))
        if is_in_doubt:
            found.append(whole(field.key, "a hidden part may have changed", where))
        known[name] = Known((was.hidden or {}) | digests if believed and digests is not None else digests, believed)
    return sorted(found, key=lambda change: change.rank)


def compare(
    field: Field, old: object, new: object, where: str, paths: Collection[str] = (), parts: Iterable[Label] = ()
) -> list[Change]:
    """Two unequal values, fact by fact. `where` stands in for facts that name no source.

    `paths` are the inputs that differ, and `parts` the facts whose hidden parts do.
    """
    before, after = (facts(field.schema, field.name, each) for each in (old, new))
    return _worded(field, pairing.pair(before, after, paths).told, dict.fromkeys(parts, True), where)


def hidden_changes(field: Field, parts: Mapping[Label, bool], where: str) -> list[Change]:
    """`parts` are facts that have a hidden part, each with whether that is known to differ."""
    found = []
    for (group, name, source), is_certain in parts.items():
        fact = Fact(group, name, HIDDEN, source)
        what = ("" if group == INSTRUCTIONS else "a hidden part ") + ("changed" if is_certain else "may have changed")
        found.append(_change(field, fact, fact, where)._replace(what=what))
    return found


def once(found: Iterable[Change], preferred: Collection[str] = ()) -> list[Change]:
    """Several fields read one file, and each lists its problems. A change to a `preferred` key is the one kept."""
    kept: dict[tuple[str, str | None, str | None], Change] = {}
    for change in found:
        if (said := (change.text(), change.old, change.new)) not in kept or change.key in preferred:
            kept[said] = change
    return list(kept.values())


def whole(key: str, what: str, where: str = "") -> Change:
    return Change(key, WHOLE, word(key), what, source=where)


def unverifiable(key: str, problem: str) -> Change:
    return whole(key, f"cannot be verified: {plain(discreet(problem), 300)}")


def named(paths: Sequence[str]) -> str:
    """The first few paths. One that leads out of the repository is the user's own business."""
    inside = [path for path in paths if not leads_outside(path)]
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


def _facts_held(survey: Survey, field: Field, held: Holding, kept: Mapping[str, Any]) -> list[Fact] | None:
    stored = (entry.value for entry in survey.store.entries.at(field.key, held.version))
    for value in [kept[held.value]] if held.value in kept else stored:
        if value_id(value) == held.value:  # the id is a digest, so it vouches for the value whoever signed it
            return facts(field.schema, field.name, value)
    return None


def _worded(field: Field, pairs: list[pairing.Pair], parts: Mapping[Label, bool], where: str) -> list[Change]:
    found = [_change(field, was, now, where) for was, now in pairs if not _is_still_broken(was, now)]
    visible = {now.label for _, now in pairs if now}
    found += hidden_changes(field, {label: sure for label, sure in parts.items() if label not in visible}, where)
    detail = whole(field.key, "changed in order or in a detail", where)
    return found or [detail._replace(group=DETAIL if field.shipped else WHOLE)]


def _is_still_broken(was: Fact | None, now: Fact | None) -> bool:
    """It is no news that an error is now on another line."""
    return bool(was and now and now.group == BROKEN and now.value != CONFLICT)


def _about_file(field: Field, fact: Fact, is_broken: bool, where: str) -> Change:
    name, source = word(fact.name), where if field.origin else ""
    if not is_broken:
        return Change(field.key, MENDED, name, "no longer broken", fact.value, None, source)
    what = CONFLICT if fact.value == CONFLICT else f"is broken: {plain(fact.value, _ROOM)}"
    return Change(field.key, BROKEN, name, what, None, fact.value, source)


def _change(field: Field, was: Fact | None, now: Fact | None, where: str) -> Change:
    fact = now or was
    assert fact is not None
    if fact.group == BROKEN:
        return _about_file(field, fact, now is not None, where)
    old, new = (each.value if each else None for each in (was, now))
    name = f"{fact.group} {word(fact.name)}" if fact.group else word(f"{field.schema}.{fact.name}")
    source = word(fact.source) if fact.source not in ("", fact.name) else "" if fact.group else where
    if field.origin:
        source = where
    if fact.group == INSTRUCTIONS:  # its value is a digest
        what = "changed" if was and now else "added" if now else "removed"
        if not fact.source:
            name, what = "an instruction file or import, outside the repository", "changed"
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
