"""Reads trees and blobs: with pygit2, and with the `git` program where libgit2 cannot."""

import os
from contextlib import suppress
from functools import cached_property
from typing import Any

lazy import pygit2

from coherency_hooks.git import program
from coherency_hooks.git.repo import Repo


class Objects:
    def __init__(self, repo: Repo, fetch_seconds: float | None = None) -> None:
        """With `fetch_seconds`, a partial clone may ask its remote for an object that it lacks."""
        self.repo, self._fetch_seconds = repo, fetch_seconds
        self._batch: Any = None  # a `git cat-file --batch` process
        self._trees: dict[str, dict[str, tuple[int, str]]] = {}

    def read(self, oid: str) -> bytes:
        """Raises GitFailed if the object is not in this clone and cannot be fetched."""
        if self._library is not None:
            with suppress(KeyError, pygit2.GitError):
                return bytes(self._library.odb.read(oid)[1])
        if (data := self._cat_file(oid)) is not None:
            return data
        if self._fetch_seconds is None:
            raise program.GitFailed(f"object {oid[:12]} is not in this clone; fetch it")
        return program.run(self.repo, "cat-file", "blob", oid, timeout=self._fetch_seconds)

    def size(self, oid: str) -> int:
        if self._library is not None and oid in self._library.odb:
            return int(self._library.odb.read_header(oid)[1])
        return int(program.run(self.repo, "cat-file", "-s", oid, timeout=self._fetch_seconds))

    def root(self, commit: str) -> str:
        """The id of a commit's tree."""
        if commit not in self._trees:
            self._trees[commit] = {"": (0, self.read(commit).split(None, 2)[1].decode())}
        return self._trees[commit][""][1]

    def tree(self, oid: str) -> dict[str, tuple[int, str]]:
        """Each name's mode and id."""
        if oid not in self._trees:
            data, width, at, entries = self.read(oid), len(oid) // 2, 0, {}
            while at < len(data):
                end = data.index(b"\0", at)
                mode, _, name = data[at:end].partition(b" ")
                at = end + 1 + width
                entries[os.fsdecode(name)] = (int(mode, 8), data[end + 1 : at].hex())
            self._trees[oid] = entries
        return self._trees[oid]

    @cached_property
    def _library(self) -> Any:
        try:
            return pygit2.Repository(self.repo.common_dir)
        except pygit2.GitError, ValueError, OSError:  # SHA-256, reftable, and future formats
            return None

    def _cat_file(self, oid: str) -> bytes | None:
        if self._batch is None:
            self._batch = program.start(self.repo, "cat-file", "--batch")
        self._batch.stdin.write(oid.encode() + b"\n")
        self._batch.stdin.flush()
        header = self._batch.stdout.readline().split()
        if len(header) == 3:
            return bytes(self._batch.stdout.read(int(header[2]) + 1)[:-1])
        self.close()  # some versions of Git exit on a missing object while lazy fetching is off
        return None

    def close(self) -> None:
        if self._batch is not None:
            self._batch.communicate()
            self._batch = None

    __del__ = close
