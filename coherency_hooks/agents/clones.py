"""The clones in which this user has run `init`. Only in these enrolled clones do the hooks in the user's settings act.

The user's folder has a record for each, and the clone has an empty marker of the same random name. So a
clone can be moved, and no file in a repository can choose a key or a program.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple
lazy import shutil

from coherency_hooks.base import files
from coherency_hooks.git.repo import Repo
from coherency_hooks.store import keys

FORMAT = 1  # of the records in the user's folder
MARKERS = "coherency-agents"
"""A folder in the clone's Git directory, outside the store so that deleting the store leaves it."""


class Clone(NamedTuple):
    name: str
    common_dir: str
    """Where it was last seen."""
    python: str
    environment: dict[str, str | None]
    """The variables that chose the key and the trust list when `init` ran. None means unset."""
    git_folder: str
    format: int = FORMAT

    @property
    def shown(self) -> str:
        return self.common_dir.removesuffix("/.git")

    @contextmanager
    def environment_adopted(self) -> Iterator[None]:
        """An agent that a desktop launcher starts has none of the shell's variables."""
        path = os.pathsep.join(filter(None, [self.git_folder, os.environ.get("PATH", os.defpath)]))
        before = {name: os.environ.get(name) for name in (*self.environment, "PATH")}
        _set_variables(self.environment | {"PATH": path})
        try:
            yield
        finally:
            _set_variables(before)

    def is_in_place(self) -> bool:
        return os.path.exists(_marker(self.common_dir, self.name))

    def exists(self) -> bool:
        """We keep a hard link to the marker. Its link count shows whether the clone was moved or deleted."""
        try:
            return self.is_in_place() or os.stat(_path(self.name, "link")).st_nlink > 1
        except OSError:
            return False

    def delete_record(self) -> None:
        for kind in ("json", "link"):
            files.remove(_path(self.name, kind))


def user_folder() -> str:
    """It ignores XDG_DATA_HOME: the agent may lack that variable, and the hooks' text must not change."""
    return os.path.abspath(os.path.expanduser("~/.local/share/coherency"))


def names_in(folder: str) -> list[str]:
    """A folder that cannot be read, such as another user's, counts as empty."""
    return files.names(folder) if os.access(folder, os.R_OK) else []


def find(repo: Repo) -> Clone | None:
    return next(filter(None, map(_load, names_in(f"{repo.common_dir}/{MARKERS}"))), None)


def enrolled() -> list[Clone]:
    names = (name.removesuffix(".json") for name in names_in(user_folder() + "/clones") if name.endswith(".json"))
    return list(filter(None, map(_load, names)))


def enrol(repo: Repo, python: str) -> None:
    _unmark_copy(repo)
    name = known.name if (known := find(repo)) else os.urandom(16).hex()
    environment = {variable: os.environ.get(variable) for variable in ("XDG_CONFIG_HOME", "COHERENCY_TRUSTED_KEYS")}
    locations = keys.locations()
    if environment["COHERENCY_TRUSTED_KEYS"] and not locations.also_trusted:  # it names a file, and not keys
        environment["COHERENCY_TRUSTED_KEYS"] = locations.trust_file
    environment["COHERENCY_KEY_FILE"] = locations.key_file
    git_folder = os.path.dirname(shutil.which("git") or "")
    _save(Clone(name, repo.common_dir, python, environment, git_folder if os.path.isabs(git_folder) else ""))
    if not known:
        files.write(_marker(repo.common_dir, name))
    _link(repo, name)


def follow(clone: Clone, repo: Repo) -> None:
    """If the clone was moved, record its new path."""
    if not clone.is_in_place():
        try:
            _save(clone._replace(common_dir=repo.common_dir))
        except OSError:
            return
        _link(repo, clone.name)


def unenrol(repo: Repo) -> None:
    _unmark_copy(repo)
    if clone := find(repo):
        _remove_marker(repo, clone.name)
        clone.delete_record()


def _set_variables(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _unmark_copy(repo: Repo) -> None:
    """A copy of a clone has the original's marker, and must leave the original's record alone."""
    if (clone := find(repo)) and clone.is_in_place() and not os.path.samefile(clone.common_dir, repo.common_dir):
        _remove_marker(repo, clone.name)


def _path(name: str, kind: str) -> str:
    return f"{user_folder()}/clones/{name}.{kind}"


def _marker(common_dir: str, name: str) -> str:
    return f"{common_dir}/{MARKERS}/{name}"


def _load(name: str) -> Clone | None:
    try:
        saved = json.loads(files.read(_path(name, "json")) or b"")
        return Clone(**saved) if saved.get("format", FORMAT) == FORMAT else None
    except OSError, ValueError, TypeError, AttributeError:
        return None


def _save(clone: Clone) -> None:
    files.write(_path(clone.name, "json"), json.dumps(clone._asdict(), indent=2).encode(), durable=True, mode=0o600)


def _link(repo: Repo, name: str) -> None:
    with suppress(OSError):  # on another file system the clone is identified by its path alone
        files.remove(_path(name, "link"))
        os.link(_marker(repo.common_dir, name), _path(name, "link"))


def _remove_marker(repo: Repo, name: str) -> None:
    files.remove(marker := _marker(repo.common_dir, name))
    if not os.listdir(os.path.dirname(marker)):
        os.rmdir(os.path.dirname(marker))
