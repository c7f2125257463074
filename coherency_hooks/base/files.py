"""Whole-file reads, atomic writes and locks."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from coherency_hooks.base.errors import Unverifiable

TEMPORARY = ".tmp-"


def read(path: str) -> bytes | None:
    """The file's bytes, or None if it is not there."""
    try:
        with open(path, "rb", buffering=0) as stream:
            return stream.readall()
    except FileNotFoundError, NotADirectoryError:
        return None


def names(folder: str) -> list[str]:
    """The finished files and folders in a folder that may not exist."""
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except FileNotFoundError, NotADirectoryError:
        return []
    except OSError as error:
        raise Unverifiable(f"cannot read {folder} ({error.strerror}); make it readable") from None


def write(path: str, *chunks: bytes, durable: bool = False, mode: int = 0o666) -> None:
    """Readers see the old file or the new one. `durable` holds that through a power cut."""
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, TEMPORARY + os.urandom(8).hex())
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as stream:
            stream.writelines(chunks)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        os.replace(temporary, path)
    except BaseException:
        remove(temporary)
        raise


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        pass


def is_older(path: str, seconds: float) -> bool:
    try:
        return os.lstat(path).st_mtime < time.time() - seconds
    except OSError:
        return False


class Busy(Unverifiable):
    """Another process held a lock for too long."""


@contextmanager
def locked(path: str, seconds: float) -> Iterator[None]:
    """The system frees the lock when its holder dies, so none is ever left behind."""
    import filelock

    os.makedirs(os.path.dirname(path), exist_ok=True)
    lock = filelock.FileLock(path)
    try:
        lock.acquire(timeout=seconds, poll_interval=0.01)
    except filelock.Timeout:
        raise Busy(f"another process has held {path} for {seconds:g} s; try again") from None
    try:
        yield
    finally:
        lock.release()


def locked_if_writable(path: str, seconds: float) -> ExitStack:
    """For work that is only worth a lock if its result can be saved. Raises Busy."""
    stack = ExitStack()
    try:
        stack.enter_context(locked(path, seconds))
    except OSError:
        pass
    return stack
