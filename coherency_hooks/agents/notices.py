"""The words that an agent is given. They state facts: orders would trip its defences against injection."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

from coherency_hooks.base.text import plain, quoted, word
from coherency_hooks.derive import outline
from coherency_hooks.verifier import differences
from coherency_hooks.verifier.differences import BULK, INSTRUCTIONS, WHOLE, Change

PREFIX = "[coherency] "
MOST_CHARACTERS = 7000
"""Below the smallest of the agents' limits, which is about 2,500 tokens."""

_ROOM, _ROOM_ELSEWHERE = 500, 300
_MOST_OF_A_KIND = 3
_MOST_COUNTS = 4
_MOST_NAMED = 8
_NOTES_ROOM = 2500
_PLURALS = {"dependency": "dependencies", "CI": "CI files", "": "values", WHOLE: "fields or notes"}
_MOVES = ("merge", "pull", "rebase", "checkout", "reset", "cherry-pick", "revert", "commit")

INTRODUCTION = (
    PREFIX + "`coherency get` prints this repository's profile: stack, dependencies, layout and commands. "
    "Changes to it are reported here."
)
UNTRACKED = PREFIX + "`coherency get` prints the profile. Nothing can be written, so changes go unreported."
FORGOTTEN = (
    PREFIX + "This hook has lost track of what this session knew here. With no record of that, changes before now "
    "go unreported, so earlier values and instruction files may be out of date."
)


def changed(changes: Sequence[Change], cause: str, moved: Collection[str]) -> str:
    """`cause` is said once, of the changes to the `moved` fields."""
    return f"{PREFIX}Changed: {_summary(changes, _ROOM, cause, moved)}." if changes else ""


def elsewhere(branch: str, changes: Sequence[Change]) -> str:
    return (
        f"{PREFIX}On the branch {word(branch)}, not in this worktree, since this branch left it: "
        f"{_summary(changes, _ROOM_ELSEWHERE)}."
    )


def trouble(problem: str) -> str:
    return f"{PREFIX}Some changes cannot be reported for now: {plain(differences.discreet(problem), 400)}."


def denial(notice: str) -> str:
    return f"{notice}\n{PREFIX}This call was held back once because of that. It can be repeated."


def cause(move: str) -> str:
    """From what last moved HEAD, as the reflog has it."""
    verb = "merge" if move == "commit (merge)" else move.partition(" ")[0]
    return f"after a {verb}" if verb in _MOVES else ""


def listed_notes(texts: Mapping[str, str]) -> list[str]:
    lines, left = list[str](), _NOTES_ROOM
    room = max(200, _NOTES_ROOM // max(1, len(texts)))
    for name, text in texts.items():
        line = f"  {word(name)}: {quoted(text, room - 80 * (room > 280))}"
        if (left := left - len(line)) < 0 and lines:
            lines.append(f"  and {len(texts) - len(lines)} more, which `coherency note list` prints")
            break
        lines.append(line)
    return [PREFIX + "Notes that hold for these files:", *lines] if lines else []


def brief(values: Mapping[str, Mapping[str, Any]]) -> list[str]:
    lines = []
    for schema, fields in values.items():
        lines.append(f"{PREFIX}Current values of {word(schema)}:")
        lines += [plain(line) for line in outline.lines(schema, fields, outline.BUDGET // len(values))]
    return lines


def joined(lines: Sequence[str]) -> str:
    """Whole lines only, so that no quote is left open."""
    kept, left = [], MOST_CHARACTERS
    for line in filter(None, lines):
        if len(line) < left:
            kept.append(line)
            left -= len(line) + 1
    return "\n".join(kept)


def _summary(changes: Sequence[Change], room: int, cause: str = "", moved: Collection[str] = ()) -> str:
    """The most important in full, and the rest as counts."""
    groups: dict[str, list[Change]] = {}
    for change in sorted(changes, key=lambda change: change.rank):
        groups.setdefault(change.group, []).append(change)
    # Of many version bumps none matters more than the others.
    listed = [
        found if group in (INSTRUCTIONS, WHOLE) else found[:_MOST_OF_A_KIND]
        for group, found in groups.items()
        if group not in BULK or len(found) <= _MOST_OF_A_KIND
    ]
    # Groups take turns, so that a dozen commands cannot crowd out the tool that they now run.
    shown: set[Change] = set()
    for change in filter(None, chain.from_iterable(zip_longest(*listed))):
        room -= len(change.text())
        if room < 0 and shown:
            break
        shown.add(change)

    said, counted = [], []
    for group, found in groups.items():
        for change in (each for each in found if each in shown):
            said.append(change.text(cause if change.key in moved else ""))
            cause = "" if change.key in moved else cause
        if rest := [change for change in found if change not in shown]:
            if group in (INSTRUCTIONS, WHOLE):
                said.append(_named(group, rest))
            else:
                counted.append((len(rest), _count(group, rest, more=len(rest) < len(found))))
    if len(counted) > _MOST_COUNTS:
        counted[_MOST_COUNTS - 1 :] = [(0, f"{sum(n for n, _ in counted[_MOST_COUNTS - 1 :])} other changes")]
    text = "; ".join(said + [count for _, count in counted])
    return f"{text} ({cause})" if cause and any(change.key in moved for change in changes) else text


def _named(group: str, changes: Sequence[Change]) -> str:
    names = [change.name.removeprefix(group + " ") for change in changes[:_MOST_NAMED]]
    others = f" and {len(changes) - len(names)} more" if len(changes) > len(names) else ""
    return f"{_PLURALS.get(group, group + 's')} that changed too: {', '.join(names)}{others}"


def _count(group: str, changes: Sequence[Change], *, more: bool) -> str:
    noun = (group or "value") if len(changes) == 1 else _PLURALS.get(group, group + "s")
    added, removed = (sum(getattr(change, side) is None for change in changes) for side in ("old", "new"))
    kinds = ", ".join(f"{n} {verb}" for n, verb in ((added, "added"), (removed, "removed")) if n)
    return f"{len(changes)} {'more ' * more}{noun}" + (f" ({kinds})" if kinds else "")
