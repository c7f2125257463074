"""Reads the disk, and remembers the `lstat` of everything that it read.

The live tree reads nothing except through a Watch. So whatever a version depends on is watched.
"""

import errno
import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator

from coherency_hooks.base import formats
from coherency_hooks.tree import nodes, stats

MAX_HASHED_BYTES = 256 << 20
KEEP_EVERY_SECONDS = 0.25

type Hashed = dict[str, tuple[stats.Signature, str]]
"""By path: a file's `lstat`, and its digest at that `lstat`."""


class Watch:
    def __init__(self, root: str, hash_name: str) -> None:
        self.root, self.hash_name = root, hash_name
        self.signatures: dict[str, stats.Signature] = {}
        self.loose: dict[str, bool] = {}
        """The paths that matter only for being a folder (True) or absent (False)."""
        self.racy: set[str] = set()
        """The paths that must be read again even if their `lstat` is unchanged."""
        self.private: set[str] = set()
        """The files and listings that not every user may read."""
        self.hashed_before: Hashed = {}
        """The files that a killed call had hashed. They need not be read again."""
        self._keep: Callable[[Hashed], object] | None = None
        self._unkept: Hashed = {}
        self._kept_at = 0.0
        self.seen: dict[str, str] = {}
        """Each path's node and, under `folder/`, each folder's listing."""

    def node(self, path: str) -> str:
        known = self.seen.get(path)
        return self._observe(path) if known is None else known

    def listing(self, folder: str) -> dict[str, int]:
        """A folder's names and their flags. Raises PermissionError if it cannot be read."""
        text = self.node(nodes.listing_key(folder))
        if text.startswith(nodes.UNREADABLE):
            raise PermissionError(text.removeprefix(nodes.UNREADABLE))
        return nodes.unpack(text)

    def recheck(self, paths: Iterable[str]) -> set[str]:
        """Read these again, and return those whose nodes changed."""
        return {path for path in paths if path in self.seen and self.seen[path] != self._observe(path)}

    def report_progress(self, keep: Callable[[Hashed], object] | None) -> None:
        """While hashing takes long, `keep` is given the new digests a few times a second."""
        self._keep, self._unkept, self._kept_at = keep, {}, time.monotonic()

    def keep_only(self, paths: set[str]) -> None:
        for path in self.seen.keys() - paths:
            self._forget(path)

    def read(self, path: str, node: str) -> bytes:
        size = stats.size(self.signatures.get(path))
        formats.check_size(path, size)
        try:
            data = b"".join(self._chunks(path, size + 1))
        except OSError:
            raise nodes.InputChanged(path) from None
        if self._blob_id(len(data), [data]) != node:
            raise nodes.InputChanged(path)
        return data

    def _forget(self, path: str) -> None:
        for table in (self.seen, self.signatures, self.loose):
            table.pop(path, None)
        self.racy.discard(path)
        self.private.discard(path)

    def _observe(self, path: str) -> str:
        # The order matters: clock, lstat, content. A later write then changes the lstat, or the path is racy.
        self._forget(path)
        now, full = time.time_ns(), os.path.join(self.root, path)
        try:
            status = os.lstat(full)
            if stat.S_ISDIR(status.st_mode) and not path.endswith("/"):
                node, self.loose[path] = nodes.DIRECTORY, True
            elif stat.S_ISCHR(status.st_mode) and path == os.devnull:
                node = nodes.SPECIAL + "c"
            else:
                node = _list(full) if path.endswith("/") else self._content(path, status)
                self.signatures[path] = stats.signature_of(status)
                if stats.is_racy(self.signatures[path], now):
                    self.racy.add(path)
                elif self._keep and stat.S_ISREG(status.st_mode) and path not in self.hashed_before:
                    self._note_progress(self._keep, path, node)
                if status.st_mode & 0o044 != 0o044:
                    self.private.add(path)
        except FileNotFoundError, NotADirectoryError:
            node, self.loose[path] = nodes.ABSENT, False
        except ValueError:  # a reference that holds a NUL, and so can never be a file
            node = nodes.ABSENT
        except OSError as error:
            node = nodes.ABSENT
            if error.errno != errno.ENAMETOOLONG or self._listed(path):
                node = nodes.UNREADABLE + str(error.strerror)
                self.racy.add(path)  # try again on every call
        self.seen[path] = node
        return node

    def _note_progress(self, keep: Callable[[Hashed], object], path: str, node: str) -> None:
        self._unkept[path] = (self.signatures[path], node)
        if time.monotonic() - self._kept_at >= KEEP_EVERY_SECONDS:
            keep(self._unkept)
            self.report_progress(keep)

    def _listed(self, path: str) -> bool:
        folder, _, name = path.rstrip("/").rpartition("/")
        return f"{name}/" in self.seen.get(nodes.listing_key(folder), "") + "/"

    def _content(self, path: str, status: os.stat_result) -> str:
        if stat.S_ISLNK(status.st_mode):
            return nodes.SYMLINK + os.readlink(os.path.join(self.root, path))
        if not stat.S_ISREG(status.st_mode):
            return nodes.SPECIAL + stat.filemode(status.st_mode)[0]
        if status.st_size > MAX_HASHED_BYTES:
            return nodes.HUGE + "-".join(map(str, stats.signature_of(status)))
        signature, digest = self.hashed_before.get(path, (None, ""))
        if signature == stats.signature_of(status):
            return digest
        self.hashed_before.pop(path, None)
        return self._blob_id(status.st_size, self._chunks(path, status.st_size))

    def _blob_id(self, size: int, chunks: Iterable[bytes]) -> str:
        """Digests are Git's blob ids, so a commit's manifest needs no file content."""
        hasher = hashlib.new(self.hash_name, b"blob %d\0" % size)
        for chunk in chunks:
            hasher.update(chunk)
        return hasher.hexdigest()

    def _chunks(self, path: str, most: int) -> Iterator[bytes]:
        # If a pipe has replaced the file since the lstat, opening it must not hang.
        descriptor = os.open(os.path.join(self.root, path), os.O_RDONLY | os.O_NONBLOCK)
        try:
            while most > 0 and (chunk := os.read(descriptor, min(most, 1 << 20))):
                most -= len(chunk)
                yield chunk
        finally:
            os.close(descriptor)


def _list(folder: str) -> str:
    with os.scandir(folder) as entries:
        items = [
            f"{nodes.IS_LINK if each.is_symlink() else nodes.IS_FOLDER if each.is_dir() else 0}{each.name}"
            for each in entries
        ]
    return "/".join(sorted(items))
