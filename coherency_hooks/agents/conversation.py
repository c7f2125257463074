"""What a conversation holds and has been told, in a record that is kept between the calls of its hooks."""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
lazy import subprocess

from coherency_hooks.agents import clones
from coherency_hooks.agents.adapters.protocol import ConversationId, Occasion
from coherency_hooks.base import files
from coherency_hooks.base.cache import CacheFile, Dump
from coherency_hooks.base.digests import digest
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.changes import INSTRUCTION_FILES
from coherency_hooks.store import Store
from coherency_hooks.verdict import Holding
from coherency_hooks.verifier import Holder
lazy from coherency_hooks.changes import COPY_FOLDERS
lazy from coherency_hooks.verifier import KEEP_SECONDS

RECORDS: CacheFile[tuple[dict[str, object], Dump], Dump] = CacheFile("conversations", format=4)
"""First a record's members and holdings, then its copies. The folder's other files are pruned with these."""
_FIRST_RECORDS: CacheFile[object] = CacheFile(RECORDS.name, format=1)
_STARTS: CacheFile[Dump] = CacheFile(RECORDS.name, format=3)
_LOCK_SECONDS = 20
_DAY = 86400
_TRACE_SECONDS = 365 * _DAY


class Record:
    def __init__(self, holder: Holder, saved: Mapping[str, object]) -> None:
        self.holder = holder
        """Beside the files that it read, the conversation is taken to hold all that it could have got there."""
        self.new = True
        self.lost = False
        """It had an earlier record, and has not yet been told that this is gone."""
        self.starting_instructions: Dump = ()
        """`instructions` as the agent read them when it started. It hands those to its subagents."""
        self.problems: list[str] = []
        """The problems that it was told of, for as long as they last."""
        self.head = ""
        self.needs_greeting = False
        self.greeted_at = 0.0
        self.greeted_through: list[str] = []
        """The entries in the settings that have delivered its last start."""
        self.transcript_read = 0
        """How many bytes of its transcript have been searched for a compaction."""
        self.denial: list[str] = []
        """The notices with which the next tool call is to be denied."""
        self.waiting: list[str] = []
        """Notices that were found before a tool call, or that did not fit into the last answer."""
        self.untold: list[str] = []
        """The files that those notices are about."""
        self.works_here = False
        """False in a worktree beside its own in which it has only read files. Only those files are compared there."""
        self.differences: dict[str, set[str]] = {}
        """By the root of another worktree: the differences from it that the conversation has been told of."""
        self.last_call = ("", "")
        """The id of its last call, and the entry in the settings that delivered it."""
        vars(self).update(saved)

    @property
    def instructions(self) -> Dump:
        """Its holding of the instruction files, with their copy. Empty if it has none."""
        held = self.holder.holding(INSTRUCTION_FILES)
        return (held.dump(), self.holder.copies[INSTRUCTION_FILES]) if held else ()

    def hold_starting_instructions(self) -> None:
        self.holder.release(INSTRUCTION_FILES)
        if self.starting_instructions:
            held, self.holder.copies[INSTRUCTION_FILES] = self.starting_instructions
            self.holder.hold(INSTRUCTION_FILES, Holding.restore(held))


def _trace_folders(store: Store) -> list[str]:
    """The first survives the loss of the worktree, clone or key. The second is used if the first is read-only."""
    return [clones.user_folder() + "/traces", store.folder + "/traces"]


class Conversation:
    """One conversation's record in one worktree's cache.

    A trace outside the worktree says where the record was put. It shows that a missing record was lost, and
    keeps an older one, under another key or in another folder, from being mistaken for the latest.
    """

    def __init__(self, store: Store, who: ConversationId) -> None:
        self._store, self._cache = store, store.local
        self._name = digest(json.dumps([1, *who]).encode())[:32]
        self._file, self._start = RECORDS / self._name, _STARTS / f"start-{self._name}"
        self._path = self._cache.path(self._file)
        self._location = digest(os.fsencode(self._path))[:32].encode()
        trace = digest(json.dumps([store.repo.root, *who]).encode())[:32]
        self._traces = [f"{folder}/{trace}" for folder in _trace_folders(store)]

    def peek(self) -> Record:
        """Without the holder's copies, so it must not be saved."""
        return self._record(self._cache.get(self._file), ())

    def load(self) -> Record:
        return self._record(*self._cache.get_both(self._file) or (None, ()))

    def save(self, record: Record) -> bool:
        holdings, copies = record.holder.dump()
        members = {name: value for name, value in vars(record).items() if name != "holder"} | {"new": False}
        if not self._cache.save(self._file, (members, holdings), copies):
            return False
        if self._trace() != self._location:
            self._leave_trace(self._location)
        return True

    def starting_instructions(self) -> Dump:
        """Kept for the whole clone too, since a subagent may work in another worktree than its parent."""
        return self._store.shared.get(self._start) or self.peek().starting_instructions

    def keep_starting_instructions(self, record: Record, occasion: Occasion) -> None:
        if occasion == "resume" or not record.starting_instructions:
            record.starting_instructions = record.instructions
            # A conversation that comes to this worktree, or is compacted here, keeps what it started with.
            if occasion == "resume" or (occasion == "start" and not self.starting_instructions()):
                self._store.shared.save(self._start, record.starting_instructions)

    def touch(self) -> None:
        """Keeps an unchanged record from being pruned by age."""
        for path in (self._path, self._store.shared.path(self._start), *self._traces):
            if files.is_older(path, _DAY):
                with suppress(OSError):
                    os.utime(path)

    def mark_untracked(self) -> bool:
        """For when no record can be saved. Returns True once, so that the conversation is told once."""
        return bool(self._trace()) and self._leave_trace(b"")

    def locked(self) -> ExitStack:
        """Hooks of one conversation run side by side, and only one may give a notice. Raises Busy."""
        return files.locked_if_writable(self._path + ".lock", _LOCK_SECONDS) if self._store.key else ExitStack()

    def _record(self, saved: tuple[dict[str, object], Dump] | None, copies: Dump) -> Record:
        trace = self._trace()
        if saved and trace in (None, self._location):
            members, holdings = saved
            return Record(Holder.restore(holdings, copies), members)
        had_one = self._cache.has(self._file) or self._cache.has(_FIRST_RECORDS / self._name)  # 0.1 left no trace
        return Record(Holder(), {"lost": trace is not None or had_one})

    def _trace(self) -> bytes | None:
        """The clone's trace is read first, since it is written only when the user's folder cannot be."""
        for path in reversed(self._traces):
            with suppress(OSError):
                if (found := files.read(path)) is not None:
                    return found
        return None

    def _leave_trace(self, location: bytes) -> bool:
        user, clone = self._traces
        for path in [clone] if os.path.exists(clone) else [user, clone]:
            with suppress(OSError):
                files.write(path, location, mode=0o600)
                return True
        return False


def clean_up(store: Store) -> None:
    """At a start: prunes old records and copies, and once a day runs `gc` so that nobody has to."""
    with suppress(OSError, Unverifiable):
        _daily(store)
        for folder in {
            cache.folder(each) for cache in (store.shared, store.local) for each in (RECORDS, *COPY_FOLDERS)
        }:
            files.remove_older(folder, KEEP_SECONDS)


def _daily(store: Store) -> None:
    """`gc` runs in a process of its own: it looks at every worktree, and the agent must not wait."""
    stamp = store.folder + "/collected"
    due = files.is_older(stamp, _DAY)
    if store.shared.writable() and (due or not os.path.exists(stamp)):
        files.write(stamp)
        if due:
            command = [sys.executable, "-E", "-P", "-m", "coherency_hooks", "-C", store.repo.root, "gc"]
            quiet = subprocess.DEVNULL
            subprocess.Popen(command, cwd="/", stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        for folder in _trace_folders(store):
            files.remove_older(folder, _TRACE_SECONDS)
