"""Turns changes into text, for notices and for `get --since`. Text from a repository is always quoted."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, zip_longest

from coherency_hooks.base.files import leads_outside
from coherency_hooks.base.formats import CONFLICT
from coherency_hooks.base.text import plain, quoted, some, word
from coherency_hooks.changes.change import DETAIL, FIXED, INSTRUCTIONS, NOTE, ORIGIN, WHOLE, Cause, Change
from coherency_hooks.derive import ANSWERS, BROKEN, MAIN_LANGUAGE
from coherency_hooks.verdict import CORRECTION_ENDED, Difference, Thing

_FIRST = (INSTRUCTIONS, WHOLE, BROKEN, FIXED, "command", "package manager", "test tool", "build tool", "linter")
_NEXT = ("formatter", MAIN_LANGUAGE, "runtime", "MCP server", "")
_BULK = ("dependency", "term", "package", "manifest", "source folder", DETAIL)
"""The groups that matter least, and that change by the dozen. Any that is not listed ranks just above these."""
_PLURALS = {"dependency": "dependencies", "CI": "CI files", "": "values", WHOLE: "fields or notes"}
_PHRASES: Mapping[Cause, str] = {
    "hidden part changed": "a hidden part changed",
    "hidden part may have changed": "a hidden part may have changed",
    "fixed": "no longer broken",
    "replaced": "has another value now",
    "reordered": "changed in order or in a detail",
    "recipe changed": "what it runs changed",
    "correction ended": CORRECTION_ENDED,
    "correction applies": "a stored correction applies now",
    "stale": "stale, as its inputs or its definition changed",
    "inputs changed": "its inputs or its definition changed",
    "undefined": "no longer defined",
}
_OUTSIDE = "a file outside the repository"
_ROOM, _NOTE_ROOM = 90, 400
_MOST_OF_A_KIND, _MOST_NAMED = 3, 40


def sentence(change: Change, git_command: str = "") -> str:
    """Such as `test command: "jest" -> "vitest" (package.json, after a merge)`."""
    why = ", ".join(filter(None, [_where(change), git_command]))
    return f"{_subject(change)}: {_what(change)}" + (f" ({why})" if why else "")


def once(changes: Iterable[Change], preferred: Collection[Thing] = ()) -> list[Change]:
    """Drops repeats, as when several fields report one broken file. A change to a `preferred` thing is kept."""
    kept: dict[object, Change] = {}
    for change in changes:
        said = change if change.has_paragraph else (sentence(change), change.old, change.new, change.is_elsewhere)
        if said not in kept or change.thing in preferred:
            kept[said] = change
    return list(kept.values())


def as_differences(changes: Iterable[Change]) -> list[Difference]:
    """For `get --since`: every change, the most important first."""
    return [
        Difference(each.thing.name.partition(".")[2], sentence(each), _subject(each), each.old, each.new, _where(each))
        for each in once(sorted(changes, key=_rank))
    ]


def summary(changes: Sequence[Change], room: int, git_command: str = "") -> str:
    """The most important in full, in about `room` characters, and the rest by name. `git_command` appears once."""
    groups: dict[str, list[Change]] = {}
    for change in sorted(changes, key=_rank):
        groups.setdefault(_group(change), []).append(change)
    # Of many dependencies none matters more than the others.
    listed = [
        found if group in (INSTRUCTIONS, WHOLE) else found[:_MOST_OF_A_KIND]
        for group, found in groups.items()
        if group not in _BULK or len(found) <= _MOST_OF_A_KIND
    ]
    # One from each group in turn, so that a dozen changed commands leave room for the tool that they now run.
    shown: set[Change] = set()
    for change in filter(None, chain.from_iterable(zip_longest(*listed))):
        room -= len(sentence(change))
        if room < 0 and shown:
            break
        shown.add(change)

    said, named = [], []
    for group, found in groups.items():
        for change in (each for each in found if each in shown):
            said.append(sentence(change, git_command if change.is_from_files else ""))
            git_command = "" if change.is_from_files else git_command
        named += _named(group, [change for change in found if change not in shown])
    text = "; ".join(said + named)
    return f"{text} ({git_command})" if git_command and any(change.is_from_files for change in changes) else text


def for_a_terminal(changes: Iterable[Change], room: int) -> str:
    """For a person: the most important in full, in about `room` characters, and the next few by name."""
    ranked, said = once(sorted(changes, key=_rank)), list[str]()
    if any((change.group, change.name) == ("command", "test") for change in ranked):
        ranked = [change for change in ranked if (change.group, change.name) != ("command", "test one")]  # it follows
    for change in ranked:
        text, (old, new) = sentence(change), (change.old or "", change.new or "")
        if (word(old), word(new)) == (old, new):  # single words need no quotes
            text = text.replace(f'"{old}" -> "{new}"', f"{old} -> {new}")
        if (room := room - len(text)) < 0 and said:
            break
        said.append(text)
    rest = list(dict.fromkeys(map(_subject, ranked[len(said) :])))
    more = f" and {len(rest) - _MOST_OF_A_KIND} more" if len(rest) > _MOST_OF_A_KIND else ""
    return "; ".join(said) + (f"; also changed: {', '.join(rest[:_MOST_OF_A_KIND])}{more}" if rest else "")


def named_paths(paths: Sequence[str]) -> str:
    """The first few paths. One that leads out of the repository is not named."""
    inside = [path for path in paths if not leads_outside(path)]
    return ", ".join(filter(None, [some(inside), _OUTSIDE if len(inside) < len(paths) else ""]))


def without_outside_paths(problem: str) -> str:
    """A problem, without the path of an input that lies outside the repository."""
    return re.sub(r'(?<=cannot read )"?(~|\.\.)?/.*(?= \()', _OUTSIDE, problem)


def _group(change: Change) -> str:
    return WHOLE if change.group == NOTE else change.group


def _rank(change: Change) -> int:
    """Lower matters more."""
    order = (*_FIRST, *_NEXT, None, *_BULK)
    return order.index(_group(change) if _group(change) in order else None)


def _subject(change: Change) -> str:
    group, name = change.group, change.name
    if group in (WHOLE, DETAIL):
        return word(change.thing.name)
    if group in (BROKEN, FIXED):
        return word(name)
    if group == INSTRUCTIONS and not change.file:
        return "an instruction file or import, outside the repository"
    if not group:  # a member of a value in one of the repository's own schemas
        return word(f"{change.thing.name.partition('.')[0]}.{name}")
    if group == "command":
        return f"{name if name in ANSWERS else word(name)} command"
    return f"{group} {word(name)}" if name else group


def _what(change: Change) -> str:
    cause, old, new = change.cause, change.old, change.new
    if change.group == NOTE:
        fixed = {"stale": "stale, as its inputs changed", "unverifiable": "cannot be verified", "removed": "removed"}
        return fixed.get(cause) or "now " * (cause == "changed") + quoted(new or "", _NOTE_ROOM)
    if change.group == INSTRUCTIONS:  # its value is a digest
        return cause.removeprefix("hidden part ") if change.file or cause in _PHRASES else "changed"
    match cause:
        case "added":
            return f"added, {quoted(new, _ROOM)}" if new else "added"
        case "removed":
            return f"removed, was {quoted(old, _ROOM)}" if old else "removed"
        case "changed":
            return _contrast(old or "", new or "") if old != new else "is declared in another file"
        case "broken":
            return CONFLICT if new == CONFLICT else f"is broken: {plain(new or '', _ROOM)}"
        case "unverifiable":
            return f"cannot be verified: {plain(without_outside_paths(change.reason), 300)}"
        case "void":
            return f"no longer holds: {change.reason}"
    return _PHRASES[cause]


def _where(change: Change) -> str:
    if change.source == ORIGIN and not change.reason:
        return "at the origin"
    return word(change.file) if change.file not in ("", change.name) else named_paths(change.paths)


def _contrast(old: str, new: str) -> str:
    """Both values, cut so that the place where they differ is shown."""
    before, after = _items(old), _items(new)
    if before and after and before.keys() != after.keys() and len(old + new) > _ROOM:
        sides = {"gained": [i for i in after if i not in before], "lost": [i for i in before if i not in after]}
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


def _named(group: str, changes: Sequence[Change]) -> list[str]:
    """Such as `dependencies added: a, b`, for each of the causes."""
    by_verb: dict[str, dict[str, None]] = {}
    for change in changes:
        name = word(change.name, 60) if group not in (WHOLE, DETAIL, "") and change.name else _subject(change)
        if group == "dependency" and change.cause == "changed":
            name += " " + word((change.new or "").partition(" (")[0].lstrip("^=") or "any", 20)
        by_verb.setdefault(change.cause if change.cause in ("added", "removed") else "changed", {})[name] = None
    found = []
    for verb, names in by_verb.items():
        others = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        found.append(f"{_PLURALS.get(group, group + 's')} {verb}: {', '.join(list(names)[:_MOST_NAMED])}{others}")
    return found
