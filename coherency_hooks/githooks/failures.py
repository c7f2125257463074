"""The last failure of each hook, in a file of its own. `hooks/record.sh` writes the same files."""

import os
from typing import NamedTuple

from coherency_hooks.base import files
from coherency_hooks.git.repo import Repo

MOST_BYTES = 2000
_PAST = ".past"


class Failure(NamedTuple):
    event: str
    time: float
    cause: str
    past: bool
    """Whether a hook has succeeded since."""


def note(repo: Repo, event: str, cause: str) -> None:
    files.write(f"{_folder(repo)}/{event}", cause.encode(errors="backslashreplace")[:MOST_BYTES])


def note_success(repo: Repo) -> None:
    for name in files.names(folder := _folder(repo)):
        if not name.endswith(_PAST):
            try:
                os.replace(f"{folder}/{name}", f"{folder}/{name}{_PAST}")
            except FileNotFoundError:
                pass  # another hook was quicker


def read(repo: Repo) -> list[Failure]:
    found = []
    for name in files.names(folder := _folder(repo)):
        if (data := files.read(path := f"{folder}/{name}")) is not None:
            cause = data[:MOST_BYTES].decode(errors="replace").strip() or "the cause could not be written"
            found.append(Failure(name.removesuffix(_PAST), os.path.getmtime(path), cause, path.endswith(_PAST)))
    return found


def forget_lost_interpreters(repo: Repo) -> None:
    """pre-commit deletes its environments as a matter of course, and the id then mends the hooks."""
    for name in files.names(folder := _folder(repo)):
        if b" ended with status 127: " in (files.read(f"{folder}/{name}") or b""):
            files.remove(f"{folder}/{name}")


def clear(repo: Repo) -> None:
    for name in files.names(folder := _folder(repo)):
        files.remove(f"{folder}/{name}")


def _folder(repo: Repo) -> str:
    return repo.common_dir + "/coherency/failures"
