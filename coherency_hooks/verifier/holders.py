"""What a caller without a ticket holds: in memory for a `Verifier`, and in files for a command.

Nobody's record speaks for anybody else. A holder whose record is absent or in doubt holds nothing.
"""

import os
from typing import Protocol

from coherency_hooks.base import files, platform
from coherency_hooks.base.digests import digest
from coherency_hooks.base.errors import BadInput
from coherency_hooks.store.cache import temporary_folder
from coherency_hooks.store.store import Store
from coherency_hooks.verdict import ticket
from coherency_hooks.verdict.ticket import Holding, Match, Ticket
from coherency_hooks.verifier.survey import Source

SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "COPILOT_AGENT_SESSION_ID", "CURSOR_CONVERSATION_ID")
MOST_HOLDERS = 500
"""In one worktree. Past this, the records that were written longest ago are deleted."""
_FOLDER = "holders"
_RENEWED = "+"
"""Starts the name of a renewal. It has a file of its own, so that it cannot overwrite a later `get`."""


class Holder(Protocol):
    def holding(self, store: Store, key: str) -> Holding | None: ...

    def hold(self, store: Store, source: Source, held: Holding) -> None:
        """The caller was handed this."""

    def renew(self, store: Store, source: Source, held: Holding, match: Match) -> None:
        """What it holds was seen to match again."""


class InMemory:
    def __init__(self) -> None:
        self._holdings: dict[str, Holding] = {}

    def holding(self, store: Store, key: str) -> Holding | None:
        return self._holdings.get(key)

    def hold(self, store: Store, source: Source, held: Holding) -> None:
        self._holdings[source.field.key] = held

    def renew(self, store: Store, source: Source, held: Holding, match: Match) -> None:
        self.hold(store, source, held._replace(match=match))


def caller() -> str:
    """Names the holder that this command belongs to."""
    if name := os.environ.get("COHERENCY_HOLDER"):
        return ascii(name)
    # All of them together, since an agent that another one starts inherits that one's variable.
    parts: list[object] = [(name, os.environ[name]) for name in SESSION_VARIABLES if os.environ.get(name)]
    gemini = os.environ.get("GEMINI_CLI")
    if gemini or not parts:
        oldest = platform.oldest_in_session()
        # Gemini CLI names no conversation, and starts each command as the leader of a new session.
        if gemini and oldest and oldest.pid == oldest.session and oldest.parent > 1:
            oldest = platform.process(oldest.parent)
        parts.append((oldest.pid, oldest.started) if oldest else os.urandom(8))
    return ascii(parts)


class OnDisk:
    """One file for each field in the worktree's Git folder, and one in its temporary folder.

    A sandbox may let a `get` write only the temporary record. So that one overrides the other until the other
    changes, and if it is lost, the other does not count either: it may be the older of the two.
    The files need no key, so that a `get` without one is recorded too. They count only if this user owns them.
    """

    def __init__(self, name: str) -> None:
        self._id = digest(f"{os.getuid()} {name}".encode())[:24]

    def holding(self, store: Store, key: str) -> Holding | None:
        if not (folder := self._writable(store)):
            return None  # a later `get` could not have replaced the record
        held = self._last_handed(store, key)
        renewed = held and _parsed(_read(f"{folder}/{_RENEWED}{key}")).get(self._label(key))
        if held and renewed and renewed[:-1] == held[:-1] and renewed.match.at.wall > held.match.at.wall:
            return renewed
        return held

    def hold(self, store: Store, source: Source, held: Holding) -> None:
        key, old = source.field.key, self.holding(store, source.field.key)
        if old and old[:5] == held[:5] and old.match.seq <= held.match.seq:
            self.renew(store, source, old, held.match)
            return
        own = f"{self._inside(store.local_folder)}/{key}"
        _write(own, self._label(key), held)
        if temporary := self._inside(temporary_folder(store.repo, make=True)):
            _write(f"{temporary}/{key}", self._label(key, _read(own)), held)

    def renew(self, store: Store, source: Source, held: Holding, match: Match) -> None:
        # Without a tolerance the time of the last match decides nothing, and a warm call writes nothing.
        matters = (source.tolerance and not source.origin) or match.seq != held.match.seq
        if matters and (folder := self._writable(store)):
            key = source.field.key
            _write(f"{folder}/{_RENEWED}{key}", self._label(key), held._replace(match=match))

    def _last_handed(self, store: Store, key: str) -> Holding | None:
        own, temporary = _read(f"{self._inside(store.local_folder)}/{key}"), self._inside(temporary_folder(store.repo))
        found = _parsed(data := _read(f"{temporary}/{key}") if temporary else None)
        if not found and (data is not None or temporary_folder(store.repo, make=True)):
            return None  # it is damaged or lost. Where there can be none, the Git folder's record is the only one
        return found.get(self._label(key, own)) or _parsed(own).get(self._label(key))

    def _writable(self, store: Store) -> str:
        own = store.local_folder
        return self._inside(own if files.can_write(own) else temporary_folder(store.repo, make=True))

    def _inside(self, folder: str) -> str:
        return folder and f"{folder}/{_FOLDER}/{self._id}"

    def _label(self, key: str, overrides: bytes | None = None) -> str:
        return f"{self._id} {key} {'' if overrides is None else digest(overrides)[:16]}"


def _read(path: str) -> bytes | None:
    """None if it is absent. One that is unreadable, or another user's, reads as damaged."""
    try:
        with open(path, "rb", buffering=0) as stream:
            return stream.readall() if os.fstat(stream.fileno()).st_uid == os.getuid() else b""
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError:
        return b""


def _parsed(data: bytes | None) -> dict[str, Holding]:
    """A record is a ticket with one holding, under a label. A ticket has a checksum and a version."""
    try:
        return ticket.decode(data.decode("latin-1")).holdings if data else {}
    except BadInput:
        return {}


def _write(path: str, label: str, held: Holding) -> None:
    folder = os.path.dirname(path)
    is_new = not os.path.isdir(folder)
    try:
        files.write(path, Ticket("", {label: held}).encode().encode(), mode=0o600)
    except OSError:
        files.empty(path)  # or an older `get` would speak for this one
        return
    if is_new:
        files.keep_newest(os.path.dirname(folder), MOST_HOLDERS)
