"""The last failure of each hook, in a file of its own. `hooks/record.sh` writes the same files."""

import os
import time
from contextlib import suppress

from coherency_hooks.base import files
from coherency_hooks.git.repo import Repo
lazy from coherency_hooks.base.diagnosis import Diagnosis, ok, problem, warning

_FOLDER = "/coherency/failures"
_MOST_BYTES = 2000
_PAST = ".past"
"""Added to the file's name once a hook has succeeded."""


def note(repo: Repo, event: str, cause: str) -> None:
    files.write(f"{repo.common_dir}{_FOLDER}/{event}", cause.encode(errors="backslashreplace")[:_MOST_BYTES])


def note_success(repo: Repo) -> None:
    for path in _paths(repo):
        if not path.endswith(_PAST):
            with suppress(FileNotFoundError):  # another hook renamed it first
                os.replace(path, path + _PAST)


def check_failures(repo: Repo) -> list[Diagnosis]:
    found = []
    for path in _paths(repo):
        if (data := files.read(path)) is not None:
            cause = data[:_MOST_BYTES].decode(errors="replace").strip() or "the cause could not be written"
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(os.path.getmtime(path)))
            detail = f"{os.path.basename(path).removesuffix(_PAST)} failed on {when}: {cause}"
            if path.endswith(_PAST):
                found.append(warning("failures", detail, "a hook has succeeded since; `coherency init` clears this"))
            else:
                found.append(problem("failures", detail, "fix that, and run `coherency init`"))
    return found or [ok("failures", "no hook has recorded one")]


def clear_missing_interpreters(repo: Repo) -> None:
    """pre-commit routinely deletes its environments, and our hook id then repairs the hooks."""
    for path in _paths(repo):
        if b" ended with status 127: " in (files.read(path) or b""):
            files.remove(path)


def clear_failures(repo: Repo) -> None:
    for path in _paths(repo):
        files.remove(path)


def _paths(repo: Repo) -> list[str]:
    folder = repo.common_dir + _FOLDER
    return [f"{folder}/{name}" for name in files.names(folder)]
