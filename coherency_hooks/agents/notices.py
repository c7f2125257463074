"""The words that an agent is given. They state facts: orders would trip its defences against injection."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from coherency_hooks.base.text import plain, quoted, word
from coherency_hooks.derive import outline
from coherency_hooks.verifier import differences
from coherency_hooks.verifier.differences import INSTRUCTIONS, WHOLE, Change

PREFIX = "[coherency] "
MOST_CHARACTERS = 7000
"""Below the smallest of the agents' limits, which is about 2,500 tokens."""

_LINE_ROOM = 600
_MOST_OF_A_GROUP = 3
_MOST_NAMED = 8
_NOTES_ROOM = 2500
_PLURALS = {"dependency": "dependencies", "CI": "CI files", "": "other values", WHOLE: "fields or notes"}
_MOVES = {
    "commit (merge)": "merge",
    **{
        verb: verb
        for verb in ("merge", "pull", "rebase", "checkout", "reset", "cherry-pick", "revert", "commit")
    },
}

INTRODUCTION = (
    PREFIX + "`coherency get` prints this repository's profile: stack, dependencies, layout and commands. "
    "Changes to it are reported here."
)
UNTRACKED = PREFIX + "Changes cannot be reported in this session, because nothing can be written."
FORGOTTEN = PREFIX + "There is no record of what this session knew, so changes before now go unreported."


def changed(changes: Sequence[Change], cause: str, moved: Collection[str]) -> str:
    """`cause` is said of the changes to the `moved` fields."""
    return f"{PREFIX}Changed: {_summary(changes, cause, moved)}." if changes else ""


def elsewhere(branch: str, changes: Sequence[Change]) -> str:
    return (
        f"{PREFIX}On the branch {word(branch)}, not in this worktree, since this branch left it: "
        f"{_summary(changes, '', ())}."
    )


def trouble(problem: str) -> str:
    return f"{PREFIX}Some changes cannot be reported for now: {plain(differences.discreet(problem), 400)}."


def denial(notice: str) -> str:
    return (
        f"{notice}\n{PREFIX}This call was held back once because of that. The same call will now go through."
    )


def cause(move: str) -> str:
    """From what last moved HEAD, as the reflog has it."""
    verb = _MOVES.get(move) or _MOVES.get(move.partition(" ")[0])
    return f"after a {verb}" if verb else ""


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


def _summary(changes: Sequence[Change], cause: str, moved: Collection[str]) -> str:
    """The most important in full, and the rest as counts."""
    groups: dict[str, list[Change]] = {}
    for change in sorted(changes, key=lambda change: change.rank):
        groups.setdefault(change.group, []).append(change)
    said, counted, left = [], [], _LINE_ROOM
    for group, found in groups.items():
        # Of many version bumps none matters more than the others.
        bulk = len(found) > _MOST_OF_A_GROUP and group in differences.BULK
        most = 0 if bulk else len(found) if group in (INSTRUCTIONS, WHOLE) else _MOST_OF_A_GROUP + 1
        shown = 0
        for change in found[:most]:
            text = change.text(cause if change.key in moved else "")
            if len(text) > left and shown + (group not in (INSTRUCTIONS, WHOLE, "command")):
                break
            said.append(text)
            shown, left = shown + 1, left - len(text)
        if rest := found[shown:]:
            counted.append(_count(group, rest, more=bool(shown)))
    if counted and not said and cause and any(change.key in moved for change in changes):
        counted[-1] += f", {cause}"
    return "; ".join(said + counted)


def _count(group: str, changes: Sequence[Change], *, more: bool) -> str:
    if group in (INSTRUCTIONS, WHOLE):  # these are always named
        names = [change.name.removeprefix(group + " ") for change in changes[:_MOST_NAMED]]
        others = f" and {len(changes) - len(names)} more" if len(changes) > len(names) else ""
        return f"{_PLURALS.get(group, group + 's')} that changed too: {', '.join(names)}{others}"
    noun = (group or "other value") if len(changes) == 1 else _PLURALS.get(group, group + "s")
    kinds = [
        f"{number} {verb}"
        for verb, number in (
            ("added", sum(change.old is None for change in changes)),
            ("removed", sum(change.new is None for change in changes)),
        )
        if number
    ]
    return f"{len(changes)} {'more ' * more}{noun}" + (f" ({', '.join(kinds)})" if kinds else "")
