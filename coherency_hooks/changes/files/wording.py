"""Words changes to files and to instruction files: a small one as a diff, and a large one by its lines."""

from collections.abc import Sequence
from itertools import groupby
from posixpath import basename, dirname

from coherency_hooks.base.text import plain, some, word
from coherency_hooks.changes.change import INSTRUCTION_TEXT, Change

QUOTE = "| "
"""Starts each line that comes from a file. Control characters are escaped, so no such line can start another."""
_SHORT_DIFF, _ALL_DIFFS = 600, 900
_INSTRUCTION_DIFFS = 1500
_NAMES = 2500
_MOST_FOLDERS = 20
_LONGEST_PATH, _LONGEST_LINE = 300, 500
_PHRASES = {
    "removed": "deleted",
    "added": "exists again",
    "hidden part changed": "a hidden part changed",
    "keeps changing": "keeps changing, and is not reported again until you read it",
}


def detail(change: Change) -> str:
    """What happened to a file, without its name and its diff."""
    if change.cause == "renamed":
        return f"renamed to {word(change.paths[0], _LONGEST_PATH)}" + (f", {change.ranges}" if change.ranges else "")
    if change.group == INSTRUCTION_TEXT and change.cause == "added":
        return "new"
    phrase = _PHRASES.get(change.cause, "")
    return ", ".join(filter(None, [phrase, change.reason or change.ranges * (not phrase)])) or "changed"


def quoted_diff(change: Change, room: int = _INSTRUCTION_DIFFS) -> str:
    """Its lines, each after a line end, until about `room` characters are used."""
    text = ""
    for line in change.diff:
        if len(text) > room:
            return f"{text}\n{QUOTE}..."
        text += f"\n{QUOTE}{plain(line.replace('\t', '    '), _LONGEST_LINE)}"
    return text


def with_diffs(changes: Sequence[Change], short: int = _SHORT_DIFF, room: int = _ALL_DIFFS) -> list[Change]:
    """Those whose diffs are shown: the shortest, for as long as there is room."""
    shown = []
    for size, _, change in sorted(
        (len(quoted_diff(each)), n, each) for n, each in enumerate(changes) if _is_whole(each)
    ):
        if size <= min(room, short):
            room -= size + len(change.name)
            shown.append(change)
    return shown


def of_files(changes: Sequence[Change], lead: str, shown: Sequence[Change]) -> str:
    """One paragraph. `lead` starts it, as in "Changed since you read it"."""
    rest = sorted((each for each in changes if each not in shown), key=lambda each: each.cause == "changed")
    diffs = [f"{_name(each)}{_if_renamed(each)}:{quoted_diff(each)}" for each in shown]
    listed = _listed(rest)
    if len(changes) == 1 or not diffs:
        return f"{lead}: {listed + '.' if listed else diffs[0]}"
    return "\n".join([f"{lead}:{f' {listed}.' if listed else ''}", *diffs])


def of_instructions(changes: Sequence[Change], why: str) -> list[str]:
    """An agent must follow these without reading them again, so even a large change is quoted in part."""
    said, rest, room = [], [], _INSTRUCTION_DIFFS
    for change in sorted(changes, key=lambda each: (each.name.count("/"), each.name)):
        if not change.name:
            said.append("Changed: an instruction file or import, outside the repository.")
        elif change.diff and room > _SHORT_DIFF // 3:
            diff = quoted_diff(change, room)
            how = f", {detail(change)}" if diff.endswith(QUOTE + "...") or change.cause == "added" else ""
            said.append(f"Changed: instruction file {_name(change)}{how}{why}:{diff}")
            room, why = room - len(diff), ""
        else:
            rest.append(change)
    return said + ([f"Changed: instruction file{'s' * bool(rest[1:])} {_listed(rest)}{why}."] if rest else [])


def not_followed(changes: Sequence[Change]) -> str:
    names = some([change.name for change in changes], 5)
    return f"At most {changes[0].reason} files are followed. Those that you used longest ago no longer are: {names}."


def _listed(changes: Sequence[Change]) -> str:
    """Each with its detail. If that is too long: the names by folder, and at last only the folders."""
    if len(text := "; ".join(f"{_name(each)} ({detail(each)})" for each in changes)) <= _NAMES:
        return text
    parts, left, room = [], [], _NAMES
    in_order = sorted(changes, key=lambda each: (dirname(each.name), each.name))
    for folder, group in groupby(in_order, lambda each: dirname(each.name)):
        names = (word(basename(each.name)) + (f" ({detail(each)})" * (each.cause != "changed")) for each in group)
        part = f"in {word(folder + '/' if folder else './', _LONGEST_PATH)}: {', '.join(names)}"
        if len(part) <= room:
            parts.append(part)
            room -= len(part) + 2
        else:
            left.append(folder)
    while len(left) > _MOST_FOLDERS:
        left = list(dict.fromkeys(map(dirname, left)))
    under = ", ".join(word(folder + "/" if folder else "./", 60) for folder in left)
    return "; ".join(parts + ([f"too many to name under {under}"] if left else []))


def _is_whole(change: Change) -> bool:
    return bool(change.diff) and change.diff[-1] != "..."


def _name(change: Change) -> str:
    return word(change.name, _LONGEST_PATH)


def _if_renamed(change: Change) -> str:
    return f" (renamed to {word(change.paths[0], _LONGEST_PATH)})" if change.cause == "renamed" else ""
