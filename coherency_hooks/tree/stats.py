"""A warm check: compares each path's `lstat` with the one from when it was read."""

import os
import stat
from operator import attrgetter

from coherency_hooks.base import process

type Signature = tuple[int, int, int, int]
"""ctime, mtime, inode and size. It is a plain tuple, since a snapshot has one for each path."""

# ctime and the inode reveal a write that restored the size and mtime.
signature_of = attrgetter("st_ctime_ns", "st_mtime_ns", "st_ino", "st_size")

RACY_NANOSECONDS = 2_000_000_000
PARALLEL_ABOVE = 4000  # with more paths than this, a second process saves more than it costs


def ctime(signature: Signature | None) -> int:
    return signature[0] if signature else 0


def size(signature: Signature | None) -> int:
    return signature[3] if signature else 0


def is_racy(signature: Signature, now: int) -> bool:
    """Whether a write could still follow without changing these times, so that the content must be compared."""
    changed, modified, _, _ = signature
    return changed > now - RACY_NANOSECONDS or abs(modified - now) < RACY_NANOSECONDS


def signature(path: str, root: int | None = None) -> Signature | None:
    try:
        return signature_of(os.lstat(path, dir_fd=root))
    except OSError:
        return None


def suspects(root: str, signatures: dict[str, Signature], loose: dict[str, bool]) -> list[str]:
    """The paths that may have changed.

    `loose` paths matter only for being a folder (True) or absent (False): a symlink's target may be reached
    through folders that are written all the time.
    """
    descriptor, paths, expected = os.open(root, os.O_RDONLY), list(signatures), list(signatures.values())
    try:
        half = len(paths) // 2 if len(paths) > PARALLEL_ABOVE else 0
        same = process.in_parallel(lambda: not _changed(descriptor, paths[:half], expected[:half])) if half else bool
        changed = _changed(descriptor, paths[half:], expected[half:])
        if not same():
            changed += _changed(descriptor, paths[:half], expected[:half])
        return changed + [path for path, folder in loose.items() if _is_folder(path, descriptor) is not folder]
    finally:
        os.close(descriptor)


def _changed(root: int, paths: list[str], expected: list[Signature]) -> list[str]:
    found: list[Signature | None]
    lstat = os.lstat
    try:
        found = [signature_of(lstat(path, dir_fd=root)) for path in paths]
    except OSError:
        found = [signature(path, root) for path in paths]
    if found == expected:
        return []
    return [path for path, old, new in zip(paths, expected, found, strict=True) if old != new]


def _is_folder(path: str, root: int) -> bool | None:
    try:
        return stat.S_ISDIR(os.lstat(path, dir_fd=root).st_mode) or None
    except FileNotFoundError, NotADirectoryError:
        return False
    except OSError:
        return None
