"""A file's content and version. Line ends and a byte order mark are no part of either, as agents are not shown them."""

import os
import stat
import time
from hashlib import file_digest
from typing import NamedTuple

from coherency_hooks.base.digests import digest
from coherency_hooks.tree import stats

MOST_TEXT_BYTES = 1 << 20
MOST_HASHED_BYTES = 64 << 20
"""A larger file is judged by its size and modification time."""
ABSENT, SPECIAL, UNREADABLE = "absent", "special", "unreadable"
"""The versions of what has no content."""
UNSETTLED = 0
"""A stamp that no file has, so that the content is compared at the next call."""
_ABSENT_STAMP = 1
_DIGITS = 32
_NOT_UTF_8 = "not UTF-8"


class Content(NamedTuple):
    version: str
    text: str | None = None
    reason: str = ""
    """Why there is no text."""
    stamp: int = UNSETTLED
    changed_at: float = 0


def normal(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def of_text(text: str) -> Content:
    text = normal(text)
    return Content(digest(text.rstrip("\n").encode(errors="replace"))[:_DIGITS], text)


def may_be_saved_as(text: str, found: Content) -> bool:
    """Whether writing a text can give this content, which has none. A tool may keep a file's encoding."""
    is_large = len(text.encode(errors="replace")) + text.count("\n") > MOST_TEXT_BYTES  # it may get CRLF
    return found.reason == _NOT_UTF_8 or "\0" in text or is_large


def stamp_of(path: str, folder: int | None = None) -> int:
    """A number that changes when the file is written. The hash of a tuple of numbers is the same in each process."""
    return hash(signature) if (signature := stats.signature(path, folder)) else _ABSENT_STAMP


def without_links_above(path: str) -> str:
    """Like `os.path.realpath`, but the last part may still be a symlink."""
    folder, name = os.path.split(os.path.normpath(path))
    return os.path.join(os.path.realpath(folder), name)


def on_disk(path: str) -> Content:
    """It follows no symlink, which could lead to a file that must not be quoted."""
    try:
        status = os.lstat(path)
    except FileNotFoundError, NotADirectoryError:
        return Content(ABSENT, stamp=_ABSENT_STAMP)
    except OSError:
        return Content(UNREADABLE, reason="cannot be read", stamp=_ABSENT_STAMP)
    signature = stats.signature_of(status)
    stamp = UNSETTLED if stats.is_racy(signature, time.time_ns()) else hash(signature)
    try:
        found = _read(path, status)
    except FileNotFoundError:
        return Content(ABSENT)
    except OSError:
        found = Content(UNREADABLE, reason="cannot be read")
    return found._replace(stamp=stamp, changed_at=status.st_ctime)


def _read(path: str, status: os.stat_result) -> Content:
    if (target := os.path.realpath(path)) != path:
        return Content(digest(os.fsencode(f"link {target}"))[:_DIGITS], reason="a symlink")
    if not stat.S_ISREG(status.st_mode):
        return Content(SPECIAL, reason="not a regular file")
    if status.st_size > MOST_HASHED_BYTES:
        return Content(f"{status.st_size}-{status.st_mtime_ns}", reason="too large to quote")
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
        data = stream.read(MOST_TEXT_BYTES + 1)
        if len(data) > MOST_TEXT_BYTES:
            stream.seek(0)
            return Content(file_digest(stream, "sha256").hexdigest()[:_DIGITS], reason="too large to quote")
    try:
        if b"\0" not in data:
            return of_text(data.decode())
    except UnicodeDecodeError:
        pass
    is_binary = b"\0" in data and not data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return Content(digest(data)[:_DIGITS], reason="binary" if is_binary else _NOT_UTF_8)
