"""Whole-file reads, atomic writes, locks and paths."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
lazy import shutil

lazy import filelock

from coherency_hooks.base import platform
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.base.text import word

TEMPORARY = ".tmp-"


def read(path: str) -> bytes | None:
    """The file's bytes, or None if it is not there."""
    try:
        with open(path, "rb", buffering=0) as stream:
            return stream.readall()
    except FileNotFoundError, NotADirectoryError:
        return None


def names(folder: str) -> list[str]:
    """The names in a folder that may not exist, without hidden and temporary files."""
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except FileNotFoundError, NotADirectoryError:
        return []
    except OSError as error:
        raise Unverifiable(f"cannot read {folder} ({error.strerror}); make it readable") from None


def write(path: str, *chunks: bytes, durable: bool = False, mode: int = 0o666) -> None:
    """Readers see the old file or the new one. With `durable`, that is also true after a power cut."""
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, TEMPORARY + os.urandom(8).hex())
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as stream:
            stream.writelines(chunks)
            if durable:
                stream.flush()
                platform.flush_to_disk(stream.fileno())
        os.replace(temporary, path)
    except BaseException:
        remove(temporary)
        raise


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def empty(path: str) -> None:
    """Empties a file that could not be replaced. This works even on a full disk."""
    with suppress(OSError):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))


def can_write(folder: str) -> bool:
    """Whether files can be made in a folder, which may itself have to be made."""
    return os.access(folder if os.path.isdir(folder) else os.path.dirname(folder), os.W_OK)


def newest_first(paths: Iterable[str]) -> list[str]:
    """The paths that still exist, the last written first."""
    times = {}
    for path in paths:
        with suppress(OSError):
            times[path] = os.lstat(path).st_mtime_ns
    return sorted(times, key=times.__getitem__, reverse=True)


def keep_newest(folder: str, most: int) -> None:
    """Deletes the oldest files and folders in a folder, as far as that is allowed."""
    paths = [f"{folder}/{name}" for name in names(folder)]
    for path in newest_first(paths)[most:] if len(paths) > most else ():
        _remove_any(path)


def remove_older(folder: str, seconds: float) -> None:
    """Deletes the files and folders in a folder that were last written longer ago, as far as that is allowed."""
    for path in (f"{folder}/{name}" for name in names(folder)):
        if is_older(path, seconds):
            _remove_any(path)


def _remove_any(path: str) -> None:
    with suppress(OSError):
        shutil.rmtree(path) if os.path.isdir(path) else os.unlink(path)


def is_older(path: str, seconds: float) -> bool:
    try:
        return os.lstat(path).st_mtime < time.time() - seconds
    except OSError:
        return False


class Busy(Unverifiable):
    """Another process held a lock for too long."""


@contextmanager
def locked(path: str, seconds: float) -> Iterator[None]:
    """The system frees the lock when its process dies, so no lock is left behind."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    try:
        lock = filelock.FileLock(path).acquire(timeout=seconds, poll_interval=0.01)
    except filelock.Timeout:
        raise Busy(f"another process has held {path} for {seconds:g} s; try again") from None
    with lock:
        yield


def locked_if_writable(path: str, seconds: float) -> ExitStack:
    """Takes no lock where nothing can be written, since no result can be saved there. Raises Busy."""
    stack = ExitStack()
    with suppress(OSError):
        stack.enter_context(locked(path, seconds))
    return stack


def leads_outside(path: str) -> bool:
    """Whether a normalised path, relative to the root of a repository, names a file outside it."""
    return path.startswith(("../", "~/", "/"))


def nearest_folder(path: str) -> str:
    """The path if it is a folder, or else the nearest one above it that exists."""
    while not os.path.isdir(path):
        path = os.path.dirname(path)
    return path


def folders_above(path: str) -> Iterator[str]:
    """The nearest first. The last is the root, whose path is empty."""
    while path:
        yield (path := path.rpartition("/")[0])


def shallowest_first(path: str) -> tuple[int, str]:
    """A sort key."""
    return path.count("/"), path


@contextmanager
def must_write() -> Iterator[None]:
    """Reports a failure to write as Unverifiable. For writes that the caller asked for."""
    try:
        yield
    except OSError as error:
        where = f" {word(str(error.filename))}" if error.filename else ""
        raise Unverifiable(f"cannot write{where} ({error.strerror}); free some space, or allow writing") from None
