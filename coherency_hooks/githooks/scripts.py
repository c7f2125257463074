"""The text of the installed scripts, and the line that calls them from someone else's hook."""

import os
import re
import shlex
import sys
from typing import Literal

from coherency_hooks.base import files, package
from coherency_hooks.git import hooks
from coherency_hooks.git.repo import Repo

type Installer = Literal["init", "pre-commit"]

LFS_EVENTS = ("post-checkout", "post-commit", "post-merge")
_LFS_PADDING = " " * 1024 + "\n"
"""Git LFS reads a hook's first 1,024 bytes and strips the white space. If that is its script, it leaves the file
alone. If nothing is left, it overwrites the file. Anything else makes `git lfs install` fail. So our part starts after
those bytes, and `hooks/restore.sh` has it put back whenever LFS has rewritten or deleted the file."""

_LAUNCHER = "coherency-hook"
"""A script in the Git directory that names the interpreter, so that no shared file has to."""
_SHEBANG = "#!/bin/sh\n"
_BEGIN = "# coherency-hooks begins. `coherency init` writes this part, and `coherency uninstall` removes it.\n"
_END = "# coherency-hooks ends.\n"
_PART = re.compile(r"^# coherency-hooks begins\..*?^# coherency-hooks ends\.\n?", re.DOTALL | re.MULTILINE)
# Git LFS prints the start of a hook that it refuses.
_FOR_LFS = "# If Git LFS refuses this hook, run `coherency init`, and then the same command again.\n"
# pre-commit and prek rename a hook and start it without a shell, unless it has the id of their own script.
_FOR_RUNNERS = (
    "# The first line is blank so that Git LFS may overwrite this file, and these ids let pre-commit and prek do so:\n"
    "# 138fd403232d2ddd5efb44317e38bf03 182c10f181da4464a3eec51b83331688. post-index-change puts it back.\n"
)


def read(path: str) -> str:
    """A hook's text; "" if it is not a file. A compiled hook gives text that matches none of our patterns."""
    return os.fsdecode(files.read(path) or b"") if os.path.isfile(path) else ""


def event_of(text: str) -> str | None:
    """The event that a script of ours records, whatever it has been renamed to."""
    found = (part := _PART.search(text)) and re.search(r"^coherency_main (\S+) ", part[0], re.MULTILINE)
    return found[1] if found and found[1] in hooks.EVENTS else None


def hook(event: str, installer: Installer, existing: str = "", *, replaceable: bool = False) -> str:
    """The script for an event. What others have written in the `existing` one stays.

    With `replaceable`, and if others have written nothing, Git LFS will overwrite the script and not refuse it.
    """
    before, after = _before_and_after(existing)
    body = f'{_record_function(installer)}\n{_shipped("chain.sh")}\ncoherency_main {event} "$@"\n'
    if is_lfs_script(before, event):
        padding = "" if after.strip() else _LFS_PADDING
        return f'{before}{padding}{_BEGIN}lfs_status=$?\n{body}(exit "$lfs_status")\n{_END}{after}'
    if replaceable and not without_ours(existing):
        return f"{_LFS_PADDING}{_BEGIN}{_FOR_RUNNERS}{body}{_END}"  # Git gives a file with no #! to the shell
    return f"{before}{_BEGIN}{_FOR_LFS if event in LFS_EVENTS else ''}{body}{_END}{after}"


def restorer(events: list[str], existing: str) -> str:
    """The post-index-change hook, which restores the scripts of these events."""
    before, after = _before_and_after(existing)
    body = _shipped("restore.sh").replace("@EVENTS@", " ".join(events)).replace("@CALL@", call(hooks.INDEX_CHANGE))
    return f"{before}{_BEGIN}{body}{_END}{after}"


def restored_by(text: str) -> list[str]:
    """The events that a post-index-change hook restores; none if it is not ours."""
    found = re.search(r"^for coherency_event in (.*); do$", text, re.MULTILINE)
    return found[1].split() if found else []


def installer_of(text: str) -> Installer:
    return "pre-commit" if "# Installed by pre-commit.\n" in text else "init"


def interpreter_of(text: str) -> str:
    """The Python that a script of ours starts; "" if it names none."""
    found = re.search(r"^    python=(.+)$", text, re.MULTILINE)
    try:
        return shlex.split(found[1])[0] if found else ""
    except ValueError, IndexError:
        return ""


def without_ours(text: str) -> str:
    """What others have written in a script of ours, as a script; "" if nothing."""
    rest = "".join(_before_and_after(text))
    return rest if rest.removeprefix(_SHEBANG).strip() else ""


def _before_and_after(text: str) -> tuple[str, str]:
    """The text before our part, with a #! line, and the text after it."""
    before, after, *_ = *_PART.split(text.replace(_LFS_PADDING, "", 1), maxsplit=1), ""
    return before if before.startswith("#!") else _SHEBANG + before, after


def commands(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line and line[0] != "#"]


def starts_with_ours(text: str) -> bool:
    return bool((part := _PART.search(text)) and not commands(text[: part.start()]))


def launcher_path(repo: Repo) -> str:
    return f"{repo.common_dir}/{_LAUNCHER}"


def write_launcher(repo: Repo, installer: Installer) -> None:
    write(launcher_path(repo), f'{_SHEBANG}{_BEGIN}{_record_function(installer)}\ncoherency_record "$@"\n{_END}')


def call(event: str) -> str:
    """Calls the launcher, without Git's arguments. It names no absolute path, and does nothing before `init`."""
    return f'c="$(git rev-parse --git-common-dir)/{_LAUNCHER}"; test ! -f "$c" || /bin/sh "$c" {event}'


def line(event: str) -> str:
    """For a shell script, whose own commands may still need standard input."""
    return call(event) + (" </dev/null" if event == hooks.RECEIVE else ' "$@"')


def calls_us(command: str, event: str) -> bool:
    """Whether a command records this event. One file may serve several, through symlinks."""
    named = [each for each in hooks.EVENTS if each in command] or [event]
    return event in named and bool(re.search(rf"/{_LAUNCHER}\b|\bcoherency[\"']? hook\b", command))


def is_lfs_script(text: str, event: str) -> bool:
    """Whether this is the hook that some release of Git LFS writes, with nothing added."""
    pattern = rf'#!/bin/sh\ncommand -v git-lfs .*\ngit lfs {event} "\$@"\n'
    return len(text) < len(_LFS_PADDING) and bool(re.fullmatch(pattern, text))


def is_shell(text: str) -> bool:
    first = text.partition("\n")[0]
    return "\0" not in text and (not first.startswith("#!") or bool(re.search(r"sh\b", first)))


def write(path: str, text: str) -> None:
    if read(path) != text or not hooks.is_executable(path):
        files.write(path, os.fsencode(text), durable=True, mode=0o777)


def _record_function(installer: Installer) -> str:
    return _shipped("record.sh").replace("@INSTALLER@", installer).replace("@PYTHON@", shlex.quote(sys.executable))


def _shipped(name: str) -> str:
    with open(package.shipped("hooks", name), encoding="utf-8") as stream:
        return stream.read()
