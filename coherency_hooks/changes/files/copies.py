"""Copies of the texts that holders were given, by version, so that a change can be shown as a diff.

A copy has `***` for each secret. There is none of a file that Git ignores or that looks like a secret.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
lazy import zlib

from coherency_hooks.base import files
from coherency_hooks.base.cache import CacheFile
from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.changes.files.content import Content
from coherency_hooks.git.repo import Repo, locate
from coherency_hooks.store import Store
lazy from coherency_hooks.base.secrets import in_files
lazy from coherency_hooks.git import worktree

IGNORED, SECRET = "ignored by Git", "may hold secrets"
MOST_BYTES, MOST_COPIES = 64 << 20, 8000
"""For a clone, after compression. Past either, the oldest copies are deleted."""
FOLDERS = [CacheFile[bytes](f"copies/{digit}", format=1) for digit in "0123456789abcdef"]
"""A copy is in the one that its version starts with. Each has a share of the limits, so a write lists few files."""


class Copies:
    def __init__(self, store: Store) -> None:
        self._store, self._private = store, dict[str, str]()

    def classify(self, paths: Iterable[str]) -> None:
        """Finds which of these files are private, with one run of Git for each checkout."""
        by_checkout: dict[Repo, dict[str, str]] = {}
        root = self._store.repo.root
        for path in set(paths) - self._private.keys():
            self._private[path] = SECRET if in_files.is_secret_name(path) else ""
            # The rules of a submodule or a nested clone count, and so do those of the checkouts around it.
            for repo in self._checkouts(f"{root}/{path}"):
                by_checkout.setdefault(repo, {})[f"{root}/{path}".removeprefix(repo.root + "/")] = path
        for repo, inside in by_checkout.items():
            try:
                ignored = worktree.ignored_and_untracked(repo, list(inside))
            except Unverifiable:
                ignored = set(inside)
            self._private |= {inside[path]: IGNORED for path in ignored}

    def why_private(self, path: str, content: Content) -> str:
        """Empty if its text may be kept and quoted."""
        self.classify([path])
        return self._private[path] or (SECRET if in_files.has_private_key(content.text or "") else "")

    def keep(self, path: str, content: Content) -> str | None:
        """Returns the text as it may be quoted, or None."""
        if content.text is None or self.why_private(path, content):
            return None
        text, cache = in_files.masked(path, content.text), self._store.shared_or_local
        if cache.save(_file(content.version), zlib.compress(text.encode(errors="replace"), 1)):
            _limit(cache.folder(FOLDERS[int(content.version[0], 16)]))
        return text

    def text(self, version: str) -> str | None:
        if not _is_digest(version):
            return None
        packed = self._store.shared.get(_file(version)) or self._store.local.get(_file(version))
        return zlib.decompress(packed).decode() if packed else None

    def renew(self, version: str) -> bool:
        """Keeps a copy from being deleted as old. Returns whether there is one."""
        try:
            os.utime(self._store.shared_or_local.path(_file(version)) if _is_digest(version) else "")
        except OSError:
            return False
        return True

    def delete(self, *versions: str) -> None:
        for version in filter(_is_digest, versions):
            with suppress(OSError):
                files.remove(self._store.shared_or_local.path(_file(version)))

    def _checkouts(self, path: str) -> list[Repo]:
        own, found = self._store.repo, list[Repo]()
        folder = files.nearest_folder(os.path.dirname(path))
        with suppress(BadInput):
            while (repo := locate(folder)).root.startswith(own.root + "/"):
                found.append(repo)
                folder = os.path.dirname(repo.root)
        return [*found, own]


def _is_digest(version: str) -> bool:
    return bool(version) and not version.strip("0123456789abcdef")


def _file(version: str) -> CacheFile[bytes]:
    return FOLDERS[int(version[0], 16)] / version


def _limit(folder: str) -> None:
    room = MOST_BYTES // len(FOLDERS)
    with suppress(OSError):
        newest = sorted(os.scandir(folder), key=lambda entry: -entry.stat().st_mtime_ns)
        for number, entry in enumerate(newest):
            room -= entry.stat().st_size
            if room < 0 or number >= MOST_COPIES // len(FOLDERS):
                files.remove(entry.path)
