"""The notices that an agent is given. `changes/wording.py` describes the changes in them.

They state facts, since an agent may mistake an order for a prompt injection.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from coherency_hooks.agents.adapters.protocol import MOST_CHARACTERS
from coherency_hooks.base.text import plain, quoted, word
lazy from coherency_hooks.changes import BRANCH, Change, in_paragraphs, overwritten, summary, without_outside_paths
lazy from coherency_hooks.derive import outline

PREFIX = "[coherency] "

_FRAME = re.compile(r"(?i)<(?=\s*/?\s*(?:system|hook[_-]|untrusted_|function_|tool_(?:re|use|call)|\|))")
"""The start of a tag such as those that the agents put around a notice. A quoted one must not end that frame."""
_ROOM_ELSEWHERE = 300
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


def changed(changes: Sequence[Change], git_command: str = "") -> list[str]:
    return [PREFIX + each for each in in_paragraphs(changes, git_command)] if changes else []


def moved(changes: Sequence[Change], other_root: str) -> list[str]:
    """Each worktree has a branch of its own, so that alone is no news."""
    lead = f"This worktree differs from {word(other_root, 300)}, where you were. "
    said = in_paragraphs(changes, is_move=True) if any(each.group != BRANCH for each in changes) else []
    return [PREFIX + lead * (number == 0) + each for number, each in enumerate(said)]


def overwrite(changes: Sequence[Change]) -> str:
    return PREFIX + overwritten(changes) if changes else ""


def in_worktree(said: str, root: str) -> str:
    """For a worktree that the agent is not in. The paths in a notice start from its root."""
    return f"{PREFIX}In {word(root, 300)}:\n{said}" if said else ""


def gone(root: str) -> str:
    return f"{PREFIX}The worktree {word(root, 300)} is gone, with the files that you read there."


def dropped(root: str, most: int) -> str:
    return f"{PREFIX}At most {most} worktrees are followed. {word(root, 300)} no longer is, until you use a file there."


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


def fitted(lines: Sequence[str], room: int) -> tuple[str, list[str]]:
    """The text of as many lines as fit, and the others. Whole lines only, so that no quote is left open."""
    kept, rest = [], []
    for line in (_FRAME.sub(r"\\u003c", line) for line in lines if line):
        if len(line) < room:
            kept.append(line)
            room -= len(line) + 1
        elif len(line) < MOST_CHARACTERS - 500:
            rest.append(line)
    return "\n".join(kept), rest


def joined(lines: Sequence[str]) -> str:
    return fitted(lines, MOST_CHARACTERS)[0]
