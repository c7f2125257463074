"""The text of the installed scripts, and the line that calls them from someone else's hook."""

import os
import re
import shlex
import sys
from typing import Literal

from coherency_hooks.base import files, package
from coherency_hooks.git import hooks
from coherency_hooks.git.repo import Repo
from coherency_hooks.githooks import lfs

type Installer = Literal["init", "pre-commit"]

RUNNER = "coherency-hook"
"""A script in the Git directory that knows the interpreter, so that no shared file has to."""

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
    """A hook's text; "" if it is no file. A compiled one reads as noise that matches nothing."""
    return os.fsdecode(files.read(path) or b"") if os.path.isfile(path) else ""


def event_of(text: str) -> str | None:
    """The event that a script of ours records, whatever it has been renamed to."""
    found = (part := _PART.search(text)) and re.search(r"^coherency_main (\S+) ", part[0], re.MULTILINE)
    return found[1] if found and found[1] in hooks.EVENTS else None


def hook(event: str, installer: Installer, present: str = "", *, replaceable: bool = False) -> str:
    """The script for an event. What others have written in the `present` one stays.

    With `replaceable`, a script that holds nothing of theirs is one that Git LFS will overwrite and not refuse.
    """
    before, after = _around(present)
    body = f'{_record(installer)}\n{_shipped("chain.sh")}\ncoherency_main {event} "$@"\n'
    if lfs.is_script(before, event):
        padding = "" if after.strip() else lfs.PADDING
        return f'{before}{padding}{_BEGIN}lfs_status=$?\n{body}(exit "$lfs_status")\n{_END}{after}'
    if replaceable and not without_ours(present):
        return f"{lfs.PADDING}{_BEGIN}{_FOR_RUNNERS}{body}{_END}"  # Git gives a file with no #! to the shell
    return f"{before}{_BEGIN}{_FOR_LFS if event in lfs.EVENTS else ''}{body}{_END}{after}"


def restorer(events: list[str], present: str) -> str:
    """The post-index-change hook, which looks after the scripts of these events."""
    before, after = _around(present)
    body = _shipped("restore.sh").replace("@EVENTS@", " ".join(events)).replace("@CALL@", call(hooks.INDEX_CHANGE))
    return f"{before}{_BEGIN}{body}{_END}{after}"


def restored_by(text: str) -> list[str]:
    """The events that a post-index-change hook looks after; none if it is not ours."""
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
    rest = "".join(_around(text))
    return rest if rest.removeprefix(_SHEBANG).strip() else ""


def _around(text: str) -> tuple[str, str]:
    """What stands before our part, with a #! line, and what stands after it."""
    before, after, *_ = *_PART.split(text.replace(lfs.PADDING, "", 1), maxsplit=1), ""
    return before if before.startswith("#!") else _SHEBANG + before, after


def commands(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line and line[0] != "#"]


def starts_with_ours(text: str) -> bool:
    return bool((part := _PART.search(text)) and not commands(text[: part.start()]))


def runner_path(repo: Repo) -> str:
    return f"{repo.common_dir}/{RUNNER}"


def runner(installer: Installer) -> str:
    return f'{_SHEBANG}{_BEGIN}{_record(installer)}\ncoherency_record "$@"\n{_END}'


def call(event: str) -> str:
    """A command that lacks only Git's arguments. It names no path, and does nothing before `init`."""
    return f'c="$(git rev-parse --git-common-dir)/{RUNNER}"; test ! -f "$c" || /bin/sh "$c" {event}'


def line(event: str) -> str:
    """For a shell script, whose own commands may still need standard input."""
    return call(event) + (" </dev/null" if event == hooks.RECEIVE else ' "$@"')


def calls_us(command: str, event: str) -> bool:
    """Whether a command records this event. One file may serve several, through symlinks."""
    named = [each for each in hooks.EVENTS if each in command] or [event]
    return event in named and bool(re.search(rf"/{RUNNER}\b|\bcoherency[\"']? hook\b", command))


def is_shell(text: str) -> bool:
    first = text.partition("\n")[0]
    return "\0" not in text and (not first.startswith("#!") or bool(re.search(r"sh\b", first)))


def write(path: str, text: str) -> None:
    if read(path) != text or not hooks.fires(path):
        files.write(path, os.fsencode(text), durable=True, mode=0o777)


def _record(installer: Installer) -> str:
    return _shipped("record.sh").replace("@INSTALLER@", installer).replace("@PYTHON@", shlex.quote(sys.executable))


def _shipped(name: str) -> str:
    with open(package.shipped("hooks", name), encoding="utf-8") as stream:
        return stream.read()
