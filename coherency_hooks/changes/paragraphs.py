"""Words all the changes of one notice, the most urgent first. Each paragraph is a fact that can stand alone."""

from collections import defaultdict
from collections.abc import Sequence

from coherency_hooks.base.text import plain, some, word
from coherency_hooks.changes.branch import DETACHED
from coherency_hooks.changes.change import BRANCH, CONFLICTS, FILE, INSTALL, INSTRUCTION_TEXT, MIGRATION, Change
from coherency_hooks.changes.files import wording as file_wording
from coherency_hooks.changes.wording import once, summary
from coherency_hooks.derive import BROKEN

_ROOM = 400
_MOST_PATHS, _MOST_LAGS = 10, 3
_DENIAL_DIFF = 1500


def in_paragraphs(changes: Sequence[Change], git_command: str = "", *, is_move: bool = False) -> list[str]:
    """`git_command`, such as "after a merge", is said once. After a move, the changes are differences between two
    worktrees."""
    by_group = defaultdict[str, list[Change]](list)
    for change in changes:
        by_group[change.group if change.has_paragraph else ""].append(change)
    said = [_branch(change, is_move=is_move) for change in by_group[BRANCH]]
    said += [
        f"{each.name.capitalize()} has stopped on conflicts in {some(each.paths, _MOST_PATHS)}."
        for each in by_group[CONFLICTS]
    ]

    def why() -> str:
        return f" ({git_command})" if git_command and not said else ""

    said += file_wording.of_instructions(by_group[INSTRUCTION_TEXT], why())
    conflicts = {path for each in by_group[CONFLICTS] for path in each.paths[:_MOST_PATHS]}
    files = [each for each in by_group[FILE] if each.cause != "not followed"]
    shown = file_wording.with_diffs([each for each in files if each.name not in conflicts])
    if files:
        them = "them" if files[1:] else "it"
        lead = "Not as you read " + them + " there" if is_move else f"Changed since you read {them}"
        said.append(file_wording.of_files(files, lead + why(), shown))
    for change in by_group[INSTALL]:
        said.append(_install(change, why()))
    if migrations := [each.name for each in by_group[MIGRATION]]:
        said.append(f"New migration{'s' * bool(migrations[1:])}{why()}: {some(migrations, _MOST_PATHS, 300)}.")
    # A diff has said what changed in its file already.
    quoted = {each.name for each in shown}
    rest = [
        each
        for each in by_group[""]
        if (each.name not in conflicts if each.group == BROKEN else each.file not in quoted)
    ]
    if rest:
        said.append(
            f"{'Different here' if is_move else 'Changed'}: {summary(once(rest), _ROOM, '' if said else git_command)}."
        )
    if dropped := [each for each in by_group[FILE] if each.cause == "not followed"]:
        said.append(file_wording.not_followed(dropped))
    return said


def overwritten(changes: Sequence[Change]) -> str:
    """What a write would destroy."""
    shown = file_wording.with_diffs(changes, _DENIAL_DIFF, _DENIAL_DIFF)
    what = "these files" if changes[1:] else "the file"
    lead = f"This call would overwrite changes made since you last read or wrote {what}"
    if len(changes) == 1 and changes[0].diff and not shown:  # the start of a large change is better than none of it
        return file_wording.of_files(changes, lead, []) + file_wording.quoted_diff(changes[0])
    return file_wording.of_files(changes, lead, shown)


def _branch(change: Change, *, is_move: bool) -> str:
    old, new = (name if name == DETACHED else f"the branch {word(name or '')}" for name in (change.old, change.new))
    new += f" at {change.name}" if change.new == DETACHED else ""
    return f"It is on {new}, not {old}." if is_move else f"This worktree was switched from {old} to {new}."


def _install(change: Change, why: str) -> str:
    command = f"`{plain(change.new or '', 300)}`" + (f" in {word(change.file, 300)}" if change.file else "")
    if not change.lags:
        return f"Nothing is installed for {word(change.name, 300)}{why}. {command} installs it."
    lags = [
        f"{word(name)} {plain(installed, 40)} (locked: {plain(locked, 40)})"
        if installed
        else f"{word(name)} is missing"
        for name, locked, installed in change.lags[:_MOST_LAGS]
    ]
    more = f" and {len(change.lags) - len(lags)} more" if change.lags[_MOST_LAGS:] else ""
    return f"The install is behind {word(change.name, 300)}{why}: {', '.join(lags)}{more}. {command} updates it."
