"""What a shell command plainly does: the files that it shows or writes, and the branch that it switches to."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from coherency_hooks.agents.observe import patches
from coherency_hooks.agents.observe.arguments import Invocation, invocation_of
from coherency_hooks.agents.observe.shell import Command, Script, resolved
from coherency_hooks.changes import WHOLE_FILE, Action, Read, Switch, Write

_PAGERS = ("cat", "nl", "less", "more", "bat", "batcat")
_VIEWERS = (*_PAGERS, "head", "tail", "sed", "awk")
_FILTERS = (*_VIEWERS, "grep", "egrep", "rg", "cut", "sort", "uniq", "tr", "jq", "yq", "tee", "fold", "column", "tac")
"""After one of these, the agent still sees the file's text. After `wc` or `python`, it does not."""
_AUTHORS = ("cat", "echo", "printf", "tee", "sponge", "", ":", "true")
_GENERATOR = re.compile(
    r"makemigrations|\b(?:alembic|db) (?:revision|migrate)|\b(?:g|generate|make:|ecto\.gen\.) ?migration"
    r"|migrat\w++[ :](?:dev|new|add|create|make|generate)|drizzle-kit generate|rails g(?:enerate)? "
)


def action_of(line: str, folder: str, output: str | None, *, is_cut: bool, has_succeeded: bool) -> Action:
    """A command that cannot be parsed is no action."""
    try:
        script = Script(line, os.path.normpath(folder))
        commands = list(_with_inner(script))
    except ValueError:
        return Action()
    reads, switches, writes, named = list[Read](), list[Switch](), dict[str, Write](), set[str | None]()
    for command in commands:
        call, at = invocation_of(command)
        for read in _reads(command, call):
            is_exact = len(commands) == 1 and _is_bare(call) and len(_shown_files(command, call)) == 1 and has_succeeded
            form: Literal["exact", "within", "part"] = (
                "part" if is_cut or read.form == "part" else "exact" if is_exact else "within"
            )
            reads.append(read._replace(output=output, form=form))
        for write in _writes(command, call, at):
            # In `jq . a > b && mv b a`, the new text comes from the file as it is now.
            is_derived = write.path in named and write.text is None and call.program not in ("echo", "printf")
            if earlier := writes.get(write.path):
                write = write._replace(how=earlier.how) if write.how == "edit" and earlier.how != "remove" else write
            elif is_derived and write.how != "remove":
                write = write._replace(how="edit")
            is_seen = write.apply or write.text is not None or (write.how == "replace" and call.program in _AUTHORS)
            writes[write.path] = write._replace(is_blind=not is_seen and (not earlier or earlier.is_blind))
        switches += [Switch(at, name) for name in _branches(call, at) if at]
        named.update(resolved(at, word) for word in (*call.operands, command.source))
    generated = output if output and _GENERATOR.search(line) else ""
    return Action(reads, list(writes.values()), switches, script.entered, generated)


def ends_in(line: str, folder: str) -> str | None:
    """The folder in which a command leaves the shell."""
    try:
        return Script(line, folder).folder
    except ValueError:
        return None


def _with_inner(script: Script, depth: int = 0) -> Iterator[Command]:
    """Also the commands of `bash -c`."""
    for command in script.commands:
        match command.words:
            case [str(shell), "-c" | "-lc" | "-ec", str(inner)] if (
                re.search(r"(?:^|/)(?:ba|z)?sh$", shell) and depth < 3
            ):
                if not command.is_redirected:
                    yield from _with_inner(Script(inner, command.folder), depth + 1)
        yield command


def _is_bare(call: Invocation) -> bool:
    """Whether it prints a file's lines and nothing else."""
    return (call.program == "cat" and not call.options) or (
        call.program in ("head", "sed") and _lines(call) is not None
    )


def _edits_in_place(call: Invocation) -> bool:
    return call.program in ("sed", "perl") and call.has("-i", "--in-place")


def _files(call: Invocation) -> Sequence[str | None]:
    """Its operands, without a script. BSD's `sed -i ''` has an empty one."""
    operands = [each for each in call.operands if each != ""]
    has_script = call.program in ("sed", "awk", "perl") and not call.has(
        "-e", "-E" * (call.program == "perl"), "-f", "--expression"
    )
    return operands[has_script:]


def _shown_files(command: Command, call: Invocation) -> Sequence[str | None]:
    return _files(call) or [command.source]


def _lines(call: Invocation) -> slice | None:
    """The lines that a viewer prints. None if it is not plain which."""
    count = call.value("-n", "--lines") or "10"
    if call.program in _PAGERS:
        return None if call.has("-r", "--line-range", "-A", "-v", "-e", "-t", "-E", "-T") else WHOLE_FILE
    if call.program == "sed":
        script = call.value("-e") or (call.operands[0] if call.operands else "")
        found = re.fullmatch(r" *(\d{1,9})(?:,(\d{1,9}|\$))? *p;? *", script or "")
        if not (found and call.has("-n")) or len(call.options) > 2:
            return None
        return slice(max(int(found[1]) - 1, 0), None if found[2] == "$" else int(found[2] or found[1]))
    if call.program == "awk" or call.has("-c", "--bytes") or not re.fullmatch(r"\+?\d{1,9}", count) or not int(count):
        return None
    if call.program == "head":
        return slice(int(count))
    return slice(int(count) - 1 if count[0] == "+" else -int(count), None) if call.program == "tail" else None


def _reads(command: Command, call: Invocation) -> Iterator[Read]:
    if call.program not in _VIEWERS or _edits_in_place(call):
        return
    lines, paths, last = _lines(call), _shown_files(command, call), command
    while last.pipes_to and not last.is_redirected:
        last = last.pipes_to
        following, _ = invocation_of(last)
        if following.program not in _FILTERS:
            return
        part = _lines(following) if following.program in _VIEWERS else None
        lines = lines if part == WHOLE_FILE else part if lines == WHOLE_FILE and len(paths) == 1 else None
    if call.program == "sed" and paths[1:]:
        lines = None  # it counts the lines of all the files together
    for path in () if last.is_redirected else filter(None, (resolved(command.folder, each) for each in paths)):
        yield Read(path, lines or WHOLE_FILE, form="within" if lines else "part")


def _writes(command: Command, call: Invocation, folder: str | None) -> Iterator[Write]:
    targets, program = list(command.targets), call.program
    if program in ("tee", "sponge"):
        targets += [(each, call.has("-a", "--append")) for each in call.operands if each]
    for target, appends in targets:
        if (path := resolved(command.folder, target)) and not path.startswith("/dev/"):
            is_authored = program in _AUTHORS and (program not in ("tee", "sponge") or command.here is not None)
            is_given = not appends and (program in ("tee", "sponge") or (program == "cat" and not call.operands))
            yield Write(
                path, "edit" if appends else "replace" if is_authored else "output", command.here if is_given else None
            )
    if program == "apply_patch" and folder:
        yield from patches.writes(command.here or "".join(filter(None, call.operands)), folder)
    paths = [path for each in _named_for_writing(call, folder) if (path := resolved(folder, each))]
    if program in ("cp", "mv", "git mv"):
        yield from _copies(call, folder)
    elif program in ("rm", "git rm"):
        yield from (Write(path, "remove") for path in paths)
    else:
        yield from (Write(path, "edit") for path in paths if not os.path.isdir(path))


def _named_for_writing(call: Invocation, folder: str | None) -> Sequence[str | None]:
    if _edits_in_place(call):
        return _files(call)
    match call.program:
        case "rm" | "git rm" | "truncate":
            return call.operands
        case "patch":
            return call.operands[:1]
        case "git restore" if call.has("-W", "--worktree") or not call.has("-S", "--staged"):
            return call.operands
        case "git checkout" if call.after_dashes is not None:
            return call.operands[call.after_dashes :]
        case "git checkout":
            return [each for each in call.operands if os.path.isfile(resolved(folder, each) or "")]
    return ()


def _copies(call: Invocation, folder: str | None) -> Iterator[Write]:
    into = call.value("-t", "--target-directory")
    *sources, target = [resolved(folder, each) for each in [*call.operands, *([into] if into else [])]] or [None]
    for source in sources if target else ():
        assert target
        if call.program != "cp" and source:
            yield Write(source, "remove", moved_to=target)
        path = os.path.join(target, os.path.basename(source or "")) if os.path.isdir(target) else target
        if not os.path.isdir(path):
            yield Write(path, "edit" if call.has("-n", "--no-clobber") else "replace")


def _branches(call: Invocation, folder: str | None) -> list[str]:
    """The names of which one is the branch that the command leaves the worktree on."""
    operands = [each for each in call.operands if each]
    match call.program:
        case "git checkout" | "git switch":
            if created := call.value("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan"):
                return [created]
            return [] if _named_for_writing(call, folder) else operands[:1] or ["HEAD"] * call.has("--detach", "-d")
        case "git branch" if call.has("-m", "-M", "--move"):
            return operands[-1:]
        case "git rebase":
            return operands[1:2]
        case "git stash" if operands[:1] == ["branch"]:
            return operands[1:2]
        case "git bisect":
            return ["-"]
        case "gh" if operands[:2] == ["pr", "checkout"]:
            return ["-"]
    return []
