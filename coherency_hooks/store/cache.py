"""Disposable files, sealed with the user's key. One that is damaged or planted is as good as absent."""

import marshal
import os
from typing import Any

from coherency_hooks.base import files
from coherency_hooks.base.digests import digest
from coherency_hooks.base.package import ROOT
from coherency_hooks.git.repo import Repo
from coherency_hooks.store.keys import Key

MOST_TEMPORARY_FOLDERS = 1000
_HEADER = 8 + 32  # length, seal


def per_install(name: str) -> str:
    """Two installations, such as pipx's and pre-commit's, must not keep replacing each other's cache."""
    return f"{name}-{digest(os.fsencode(ROOT))[:8]}"


def for_worktree(repo: Repo, folder: str, key: Key | None) -> Cache:
    """An agent's sandbox keeps `.git` read-only. A private temporary folder then takes what is written."""
    cache = Cache(folder, key)
    temporary = key and not files.can_write(folder) and temporary_folder(repo, make=True)
    return Cache(temporary, key, cache) if temporary else cache


def temporary_folder(repo: Repo, *, make: bool = False) -> str:
    """This worktree's place under TMPDIR; "" unless that is private to the user and can be written."""
    parent = os.path.join(os.environ.get("TMPDIR") or "/tmp", f"coherency-{os.getuid()}")
    try:
        if make:
            os.makedirs(parent, 0o700, exist_ok=True)
        status = os.lstat(parent)
    except OSError:
        return ""
    private = status.st_uid == os.getuid() and status.st_mode & 0o170077 == 0o040000 and os.path.isabs(parent)
    if not private or (make and not os.access(parent, os.W_OK)):
        return ""
    # Git does not delete this folder with the worktree, so a new worktree at the same path must get another.
    folder = f"{parent}/{digest(os.fsencode(f'{repo.git_dir} {repo.made_at()}'))[:16]}"
    try:
        if make and not os.path.isdir(folder):
            os.makedirs(folder, exist_ok=True)
            files.keep_newest(parent, MOST_TEMPORARY_FOLDERS)
    except OSError:
        return ""
    return folder


class Cache:
    """A file holds sections, so that a warm call can read the first and leave the rest."""

    def __init__(self, folder: str, key: Key | None, behind: Cache | None = None) -> None:
        """What is not found here is looked for `behind`."""
        self._folder, self._key, self._behind = folder, key, behind

    def path(self, name: str) -> str:
        return f"{self._folder}/cache/{self._key and self._key.tag}/{name}"

    def writable(self) -> bool:
        return self._key is not None and os.access(self._folder, os.W_OK)

    def load(self, name: str, sections: int = 1) -> list[Any] | None:
        if self._key is None:
            return None
        found, seal = [], name.encode()
        try:
            with open(self.path(name), "rb", buffering=0) as stream:
                size = os.fstat(stream.fileno()).st_size
                for _ in range(sections):
                    header = stream.read(_HEADER)
                    data = stream.read(min(int.from_bytes(header[:8]), size))
                    if (seal := self._key.seal(seal, data)) != header[8:]:
                        return None
                    found.append(marshal.loads(data))  # safe only because the seal has just been checked
        except OSError:
            return self._behind.load(name, sections) if self._behind else None
        return found

    def get(self, name: str) -> Any:
        found = self.load(name)
        return found and found[0]

    def has(self, name: str) -> bool:
        """Whether there is such a file, sound or not."""
        return os.path.lexists(self.path(name)) or bool(self._behind and self._behind.has(name))

    def save(self, name: str, *sections: object) -> bool:
        """Returns whether it could. Nothing depends on that."""
        if self._key is None:
            return False
        chunks, seal = [], name.encode()
        for section in sections:
            data = marshal.dumps(section)  # type: ignore[arg-type]
            seal = self._key.seal(seal, data)
            chunks += [len(data).to_bytes(8), seal, data]
        try:
            files.write(self.path(name), *chunks, mode=0o600)  # some hold values, or digests of private files
        except OSError:
            return False
        return True
