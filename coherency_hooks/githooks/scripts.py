"""The text of the installed scripts, and the line that calls them from someone else's hook."""

import os
import re
import shlex
import sys

from coherency_hooks.base import files, package
from coherency_hooks.git import hooks
from coherency_hooks.git.repo import Repo

RUNNER = "coherency-hook"
"""A script in the Git directory that knows the interpreter, so that no shared file has to."""

_SHEBANG = "#!/bin/sh\n"
_BEGIN = "# coherency-hooks begins. `coherency init` writes this part, and `coherency uninstall` removes it.\n"
_END = "# coherency-hooks ends.\n"
_PART = re.compile(r"^# coherency-hooks begins\..*?^# coherency-hooks ends\.\n?", re.DOTALL | re.MULTILINE)


def read(path: str) -> str:
    """A hook's text; "" if it is no file. A compiled one reads as noise that matches nothing."""
    return os.fsdecode(files.read(path) or b"") if os.path.isfile(path) else ""


def event_of(text: str) -> str | None:
    """The event that a script of ours records, whatever it has been renamed to."""
    found = (part := _PART.search(text)) and re.search(r"^coherency_main (\S+) ", part[0], re.MULTILINE)
    return found[1] if found and found[1] in hooks.EVENTS else None


def hook(event: str, present: str = "") -> str:
    """The script for an event. Lines that others have added to the `present` one stay."""
    part = f'{_BEGIN}{_record()}\n{_shipped("chain.sh")}\ncoherency_main {event} "$@"\n{_END}'
    return _PART.sub(lambda _: part, present, 1) if present else _SHEBANG + part


def without_ours(text: str) -> str:
    """What others have added to a script of ours, as a script; "" if nothing."""
    rest = _PART.sub("", text, 1)
    return rest if rest.removeprefix(_SHEBANG).strip() else ""


def commands(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line and line[0] != "#"]


def starts_with_ours(text: str) -> bool:
    return bool((part := _PART.search(text)) and not commands(text[: part.start()]))


def runner_path(repo: Repo) -> str:
    return f"{repo.common_dir}/{RUNNER}"


def runner() -> str:
    return f'{_SHEBANG}{_BEGIN}{_record()}\ncoherency_record "$@"\n{_END}'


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


def _record() -> str:
    return _shipped("record.sh").replace("@PYTHON@", shlex.quote(sys.executable))


def _shipped(name: str) -> str:
    with open(package.shipped("hooks", name), encoding="utf-8") as stream:
        return stream.read()
