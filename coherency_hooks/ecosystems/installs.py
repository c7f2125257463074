"""Whether what is installed is behind a lock file. It reads the package managers' own records, and runs nothing."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple
lazy import json
lazy from importlib import import_module

lazy import tomli

lazy from coherency_hooks.base import formats
lazy from coherency_hooks.base.files import folders_above

_CHECKS = {
    "javascript.installs": ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock"),
    "python.installs": (
        *("uv.lock", "poetry.lock", "requirements.txt", "requirements"),
        *("requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt"),
        *("requirements-test.txt", "test-requirements.txt"),
    ),
    "php.installs": ("composer.lock",),
}
"""A module is imported only for a folder that has one of its names. Its `behind` is given those that are there."""


class Lag(NamedTuple):
    name: str
    locked: str
    """A version, a short commit, or the specifier of a requirement."""
    installed: str
    """Empty if it is missing."""


class Install(NamedTuple):
    lock: str
    """The lock file's path, relative to the root of the worktree."""
    command: str
    """What mends it, when typed in the folder that was judged."""
    lags: list[Lag]
    """Direct dependencies first. Empty only if `is_absent`."""
    is_absent: bool
    """Nothing is installed at all."""


def installs_behind(root: str, folder: str, watch: Callable[[str], None]) -> list[Install]:
    """The installs that are behind the lock files of one folder, leaving out any that cannot be judged.

    `watch` is given the absolute path of each file or folder that the answer depends on, before it is looked at.
    """
    place, found = Folder(root, folder, watch), list[Install]()
    for module, names in _CHECKS.items():
        if locks := [name for name in names if place.has(name)]:
            try:
                found += import_module(f"{__package__}.{module}").behind(place, locks)
            except OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError:
                continue  # a file cannot be read, or has not the shape that its manager writes
    return found


class Folder:
    """The folder of a lock file. A name is relative to it, or absolute."""

    def __init__(self, root: str, relative: str, watch: Callable[[str], None]) -> None:
        self.root, self.relative, self._watch = root, relative, watch
        self._watched: set[str] = set()

    def path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.root, self.relative, name))

    def watched(self, name: str) -> str:
        if (path := self.path(name)) not in self._watched:
            if b"\0" in os.fsencode(path):  # a name from a file may be one that no caller could look at
                raise ValueError(path)
            self._watched.add(path)
            self._watch(path)
        return path

    def has(self, name: str) -> bool:
        return os.path.lexists(self.watched(name))

    def text(self, name: str) -> str:
        return read_text(self.watched(name))

    def json(self, name: str) -> Any:
        return read_json(self.watched(name))

    def toml(self, name: str) -> Any:
        return tomli.loads(self.text(name))

    def above(self) -> Iterator[tuple[Folder, str]]:
        """Each folder of the worktree above this one, with the path from there to here."""
        for path in folders_above(self.relative):
            yield Folder(self.root, path, self._watch), self.relative.removeprefix(path).lstrip("/")

    def behind(self, lock: str, command: str, lags: Iterable[Lag]) -> list[Install]:
        """No install if there is no lag."""
        shown = [Lag(*map(_without_address, lag)) for lag in lags]
        return [Install(os.path.join(self.relative, lock), command, list(dict.fromkeys(shown)), False)] if shown else []

    def absent(self, lock: str, command: str) -> list[Install]:
        return [Install(os.path.join(self.relative, lock), command, [], True)]


def read_text(path: str) -> str:
    """Empty if there is no such file. Raises ValueError for a special or huge file, or one with a merge conflict."""
    try:
        status = os.stat(path)
    except FileNotFoundError, NotADirectoryError:
        return ""
    if not stat.S_ISREG(status.st_mode) or status.st_size > formats.MAX_BYTES:
        raise ValueError(path)
    with open(path, "rb") as stream:
        data = stream.read(formats.MAX_BYTES)
    text = data.decode(formats.encoding(data)).replace("\r\n", "\n")
    if ("<<<<<<<" in text or ">>>>>>>" in text) and formats.has_conflict(text):
        raise ValueError(path)
    return text


def read_json(path: str) -> Any:
    return json.loads(read_text(path) or "{}")


def reachable[T](starts: Iterable[T], needs: Callable[[T], Iterable[T]]) -> Iterator[T]:
    """The starts and all that they need, each once, the nearest first."""
    queue = list(dict.fromkeys(starts))
    seen = set(queue)
    for each in queue:
        yield each
        for other in needs(each):
            if other not in seen:
                seen.add(other)
                queue.append(other)


def short_commit(text: str) -> str:
    """The start of the last full commit id in a text, if it has one."""
    return "".join(re.findall(r"(?<![0-9a-z])([0-9a-f]{7})[0-9a-f]{33}(?![0-9a-z])", text)[-1:])


def _without_address(text: str) -> str:
    """An address may hold credentials, so only what looks like a name, a version or a specifier is kept."""
    if re.fullmatch(r"(?:@?[\w.-]{1,100}/)?[\w.+!*<>=~,-]{0,120}", text):
        return text
    return short_commit(text) or "(other source)"
