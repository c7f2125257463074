"""What one conversation holds and has been told, kept between the calls of its hooks."""

import json
import os
from contextlib import ExitStack
from typing import Any

from coherency_hooks.agents import clones
from coherency_hooks.base import files
from coherency_hooks.base.digests import digest
from coherency_hooks.store.store import Store

FOLDER = "conversations"
"""In a cache. It also holds what conversations share, which is pruned with them."""

_FORMAT = 2
_LOCK_SECONDS = 20
_DAY = 86400


class State:
    """Plain data. Fields and notes go by their keys."""

    def __init__(self, saved: dict[str, Any] | None = None) -> None:
        self.new = True
        self.lost = False
        """It had an earlier record, and has not yet been told that this is gone."""
        self.tickets: dict[str, str] = {}
        """By schema: the values that the conversation is taken to hold."""
        self.marks: dict[str, tuple[str, ...]] = {}
        """All that a verdict depended on, when the field was last dealt with."""
        self.instructions: tuple[str, Any] = ("", None)
        """A version of the conventions, and its instruction files."""
        self.starting_instructions: tuple[str, Any] = ("", None)
        """The same, as the agent read them when it started. It hands those to its subagents."""
        self.notes: dict[str, str] = {}
        """The id of each text that it was given."""
        self.troubles: list[str] = []
        """The problems that it was told of, for as long as they last."""
        self.head = ""
        self.mainline: list[str] = []
        """The digests of what it was told about the main branch."""
        self.owed_greeting = False
        self.greeted_at = 0.0
        self.greeted_through: list[str] = []
        """The entries in the settings that have delivered its last start."""
        self.transcript_read = 0
        """How many bytes of its transcript are known to show no compaction that it was not greeted after."""
        self.denial = ""
        """The notice with which the next tool call is to be denied."""
        self.__dict__.update(saved or {})


def _record_name(form: int, conversation: tuple[str, str]) -> str:
    """Each format has its own, as two releases may serve one conversation and must not read each other's."""
    return f"{FOLDER}/{digest(json.dumps([form, *conversation]).encode())[:32]}"


def trace_folders(store: Store) -> list[str]:
    """The first outlasts the worktree, the clone and the key. The second serves where the first is read-only."""
    return [clones.user_folder() + "/traces", store.folder + "/traces"]


class Memory:
    """One conversation's record in one worktree's cache.

    A trace outside the worktree says where the record was put. So a record that is lost can be told from one
    that never was, and an older one, under another key or in another folder, is not taken for the last.
    """

    def __init__(self, store: Store, conversation: tuple[str, str]) -> None:
        self._store, self._cache = store, store.local
        self._conversation, self._name = conversation, _record_name(_FORMAT, conversation)
        self._path = self._cache.path(self._name)
        self._location = digest(os.fsencode(self._path))[:32].encode()
        trace = digest(json.dumps([store.repo.root, *conversation]).encode())[:32]
        self._start = f"{FOLDER}/start-{digest(json.dumps([_FORMAT, *conversation]).encode())[:32]}"
        self._traces = [f"{folder}/{trace}" for folder in trace_folders(store)]

    def load(self) -> State:
        """Without the values, which a warm call does not need."""
        return self._state(self._cache.get(self._name))

    def load_all(self) -> tuple[State, dict[str, Any]]:
        """With the values held, by their ids: the store forgets those that are revoked or replaced."""
        saved, values = self._cache.load(self._name, 2) or (None, {})
        state = self._state(saved)
        return state, {} if state.new else values

    def save(self, state: State, values: dict[str, Any]) -> bool:
        if not self._cache.save(self._name, vars(state) | {"new": False}, values):
            return False
        if self._trace() != self._location:
            self._leave_trace(self._location)
        return True

    def starting_instructions(self) -> tuple[str, Any]:
        """Kept for the whole clone too, since a subagent may work in another worktree than its parent."""
        return self._store.shared.get(self._start) or self.load().starting_instructions

    def share_start(self, state: State) -> None:
        self._store.shared.save(self._start, state.starting_instructions)

    def keep(self) -> None:
        """Pruning goes by age, and a conversation to which nothing happens writes nothing."""
        for path in (self._path, self._store.shared.path(self._start), *self._traces):
            if files.is_older(path, _DAY):
                try:
                    os.utime(path)
                except OSError:
                    pass

    def give_up(self) -> bool:
        """Where no record can be kept. Returns True once, so that the conversation is told once."""
        return bool(self._trace()) and self._leave_trace(b"")

    def turn(self) -> ExitStack:
        """Hooks of one conversation run side by side, and only one may speak. Raises Busy."""
        return files.locked_if_writable(self._path + ".lock", _LOCK_SECONDS) if self._store.key else ExitStack()

    def _state(self, saved: dict[str, Any] | None) -> State:
        trace = self._trace()
        if saved and trace in (None, self._location):
            return State(saved)
        names = (_record_name(each, self._conversation) for each in range(1, _FORMAT + 1))
        return State({"lost": trace is not None or any(map(self._cache.has, names))})

    def _trace(self) -> bytes | None:
        """That in the clone comes first: it is written only when the user's can no longer be."""
        for path in reversed(self._traces):
            try:
                if (found := files.read(path)) is not None:
                    return found
            except OSError:
                continue
        return None

    def _leave_trace(self, location: bytes) -> bool:
        user, clone = self._traces
        for path in [clone] if os.path.exists(clone) else [user, clone]:
            try:
                files.write(path, location, mode=0o600)
            except OSError:
                continue
            return True
        return False
