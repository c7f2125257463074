"""The notices that an agent is given. `changes/wording.py` describes the changes in them.

They state facts, since an agent may mistake an order for a prompt injection.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from coherency_hooks.base.text import plain, quoted, word
from coherency_hooks.changes import Change, summary, without_outside_paths
from coherency_hooks.derive import outline

PREFIX = "[coherency] "
MOST_CHARACTERS = 7000
"""Below the smallest of the agents' limits, which is about 2,500 tokens."""

_ROOM, _ROOM_ELSEWHERE = 500, 300
_NOTES_ROOM = 2500
_GIT_COMMANDS = ("merge", "pull", "rebase", "checkout", "reset", "cherry-pick", "revert", "commit")

INTRODUCTION = (
    PREFIX + "`coherency get` prints this repository's profile: stack, dependencies, layout and commands. "
    "Changes to it are reported here."
)
UNTRACKED = PREFIX + "`coherency get` prints the profile. Nothing can be written, so changes go unreported."
LOST_TRACK = (
    PREFIX + "This hook has lost track of what this session knew here. With no record of that, changes before now "
    "go unreported, so earlier values and instruction files may be out of date."
)


def changed(changes: Sequence[Change], git_command: str) -> str:
    return f"{PREFIX}Changed: {summary(changes, _ROOM, git_command)}." if changes else ""


def elsewhere(changes: Sequence[Change]) -> list[str]:
    """One line for each other branch that has changes."""
    return [
        f"{PREFIX}On the branch {word(branch)}, not in this worktree, since this branch diverged from it: "
        f"{summary([change for change in changes if change.source == branch], _ROOM_ELSEWHERE)}."
        for branch in dict.fromkeys(change.source for change in changes if change.is_elsewhere)
    ]


def problem(text: str) -> str:
    return f"{PREFIX}Some changes cannot be reported for now: {plain(without_outside_paths(text), 400)}."


def denial(notice: str) -> str:
    return f"{notice}\n{PREFIX}This call was denied once because of that. It can be repeated."


def git_command(action: str) -> str:
    """Such as "after a merge", from the action in the last line of HEAD's reflog."""
    verb = "merge" if action == "commit (merge)" else action.partition(" ")[0]
    return f"after a {verb}" if verb in _GIT_COMMANDS else ""


def listed_notes(texts: Mapping[str, str]) -> list[str]:
    lines, left = list[str](), _NOTES_ROOM
    room = max(200, _NOTES_ROOM // max(1, len(texts)))
    for name, text in texts.items():
        line = f"  {word(name)}: {quoted(text, room - 80 * (room > 280))}"
        if (left := left - len(line)) < 0 and lines:
            lines.append(f"  and {len(texts) - len(lines)} more, which `coherency note list` prints")
            break
        lines.append(line)
    return [PREFIX + "Notes that are current for these files:", *lines] if lines else []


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
