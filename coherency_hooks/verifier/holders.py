"""A holder is one caller, with what it was given. One holder's record is never used for another.

A `Verifier` and an MCP client each keep a `Holder` in memory. A ticket is one written as a word, a conversation's
record has one in the cache, and a command without a ticket has a `CommandHolder`, which keeps it in files.
"""

import os
from collections.abc import Mapping
from typing import Any

from coherency_hooks.base import files, platform
from coherency_hooks.base.cache import CacheFile, Dump
from coherency_hooks.base.digests import digest
from coherency_hooks.base.errors import BadInput
from coherency_hooks.store import Store
from coherency_hooks.verdict import Holding, Match, Thing, Ticket, decode_ticket, encode_ticket
lazy from coherency_hooks.verifier.live import LiveField
lazy from coherency_hooks.verifier.look import Worktree

_HANDOUT: CacheFile[Dump] = CacheFile("held", format=2)
SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "COPILOT_AGENT_SESSION_ID", "CURSOR_CONVERSATION_ID")
MOST_HOLDERS = 500
"""In one worktree. Past this, the records that were written longest ago are deleted."""
_FOLDER = "holders"
_RENEWED = "+"
"""Starts the name of a renewal. It has a file of its own, so that it cannot overwrite a later `get`."""


class Holder:
    def __init__(self) -> None:
        self.holdings: dict[Thing, Holding] = {}
        self.copies: dict[Thing, Any] = {}
        """What it was given, where that is needed to describe a change. Each kind of thing has its own type."""
        self.told: dict[Thing, str] = {}
        """For a thing that changed and has no new value to hold: the source's state when the holder was told."""

    def holding(self, thing: Thing) -> Holding | None:
        return self.holdings.get(thing)

    def hold(self, thing: Thing, held: Holding, *, timed: bool = False) -> None:
        """Record that it was given this. `timed` says that a tolerance runs from the time of the last match."""
        self.holdings[thing] = held

    def renew(self, thing: Thing, held: Holding, match: Match, *, timed: bool = False) -> None:
        """Record that a holding was seen to match again."""
        self.holdings[thing] = held._replace(match=match)

    def release(self, thing: Thing) -> None:
        for table in (self.holdings, self.copies, self.told):
            table.pop(thing, None)

    def release_all(self, kind: str) -> None:
        for thing in self.things(kind):
            self.release(thing)

    def things(self, kind: str) -> list[Thing]:
        return [thing for thing in self.holdings if thing.kind == kind]

    def values(self, schema: str, package: str = "") -> dict[str, Holding]:
        """Its holdings of a schema's fields by their names: for the package with this id, or the whole repository."""
        found = {thing.name.partition(".")[2].partition("@")[0]: None for thing in self.holdings}
        return {name: held for name in found if (held := self.holdings.get(Thing.value(f"{schema}.{name}", package)))}

    @classmethod
    def bearing(cls, ticket: Ticket) -> Holder:
        holder = Holder()
        for name, held in ticket.holdings.items():
            holder.hold(Thing.value(f"{ticket.schema}.{name}", ticket.package), held)
        return holder

    def dump(self) -> tuple[Dump, Dump]:
        """In two parts, since a call that finds no change needs no copies."""
        holdings = [(*thing, held.dump(), self.told.get(thing)) for thing, held in self.holdings.items()]
        return tuple(holdings), tuple((*thing, copy) for thing, copy in self.copies.items())

    @classmethod
    def restore(cls, holdings: Dump, copies: Dump = ()) -> Holder:
        holder = cls()
        holder.holdings = {Thing(kind, name): Holding.restore(held) for kind, name, held, _ in holdings}
        holder.told = {Thing(kind, name): told for kind, name, _, told in holdings if told}
        holder.copies = {Thing(kind, name): copy for kind, name, copy in copies}
        return holder


def last_handout(store: Store, key: str) -> Holding | None:
    """What was last handed out in this worktree, to anyone. `peers` and the agent hooks read it; no verdict does."""
    return Holding.restore(saved) if (saved := store.local.get(_HANDOUT / key)) else None


def hand_out(worktree: Worktree, holder: Holder, fields: Mapping[str, LiveField], given: Mapping[str, Holding]) -> None:
    """Record that a holder is given these holdings, and write the caches."""
    worktree.save()
    for name, held in given.items():
        live, key = fields[name], fields[name].key
        holder.hold(live.thing, held, timed=live.is_timed)
        if live.package is not None:
            continue
        old = last_handout(worktree.store, key)
        if not old or (old.identity, old.match.seq) != (held.identity, held.match.seq):
            worktree.store.local.save(_HANDOUT / key, held.dump())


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


class CommandHolder(Holder):
    """One file for each field in the worktree's Git folder, and one in its temporary folder.

    A sandbox may let a `get` write only the temporary record. So that one overrides the other until the other
    changes, and if it is lost, the other does not count either: it may be the older of the two.
    The files need no key, so that a `get` without one is recorded too. They count only if this user owns them.
    """

    def __init__(self, store: Store, name: str) -> None:
        super().__init__()
        self._store, self._id = store, digest(f"{os.getuid()} {name}".encode())[:24]

    def holding(self, thing: Thing) -> Holding | None:
        key = thing.name
        if not (folder := self._writable()):
            return None  # a later `get` could not have replaced the record
        held = self._last_handed(key)
        renewed = held and _parsed(_read(f"{folder}/{_RENEWED}{key}")).get(self._label(key))
        if not (held and renewed and renewed._replace(match=held.match) == held):
            return held
        return renewed if renewed.match.at.wall > held.match.at.wall else held

    def hold(self, thing: Thing, held: Holding, *, timed: bool = False) -> None:
        key, old = thing.name, self.holding(thing)
        if old and old.identity == held.identity and old.match.seq <= held.match.seq:
            self.renew(thing, old, held.match, timed=timed)
            return
        own = f"{self._inside(self._store.local_folder)}/{key}"
        _write(own, self._label(key), held)
        if temporary := self._inside(self._store.make_temporary_folder()):
            _write(f"{temporary}/{key}", self._label(key, _read(own)), held)

    def renew(self, thing: Thing, held: Holding, match: Match, *, timed: bool = False) -> None:
        # Without a tolerance the time of the last match decides nothing, and a warm call writes nothing.
        if (timed or match.seq != held.match.seq) and (folder := self._writable()):
            _write(f"{folder}/{_RENEWED}{thing.name}", self._label(thing.name), held._replace(match=match))

    def _last_handed(self, key: str) -> Holding | None:
        own = _read(f"{self._inside(self._store.local_folder)}/{key}")
        temporary = self._inside(self._store.temporary_folder())
        found = _parsed(data := _read(f"{temporary}/{key}") if temporary else None)
        if not found and (data is not None or self._store.make_temporary_folder()):
            return None  # it is damaged or lost. Without a temporary folder, the Git folder's record is the only one
        return found.get(self._label(key, own)) or _parsed(own).get(self._label(key))

    def _writable(self) -> str:
        own = self._store.local_folder
        return self._inside(own if files.can_write(own) else self._store.make_temporary_folder())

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


def _parsed(data: bytes | None) -> Mapping[str, Holding]:
    """A record is a ticket with one holding, under a label. A ticket has a checksum and a version."""
    try:
        return decode_ticket(data.decode("latin-1")).holdings if data else {}
    except BadInput:
        return {}


def _write(path: str, label: str, held: Holding) -> None:
    folder = os.path.dirname(path)
    is_new = not os.path.isdir(folder)
    try:
        files.write(path, encode_ticket("", {label: held}).encode(), mode=0o600)
    except OSError:
        files.empty(path)  # otherwise the record of an older `get` would be used
        return
    if is_new:
        files.keep_newest(os.path.dirname(folder), MOST_HOLDERS)
