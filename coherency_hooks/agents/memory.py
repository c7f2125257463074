"""What one conversation holds and has been told, kept between the calls of its hooks."""

import json
from contextlib import ExitStack
from typing import Any

from coherency_hooks.base import files
from coherency_hooks.base.digests import digest
from coherency_hooks.store.store import Store

FOLDER = "conversations"
"""In a cache. It also holds what conversations share, which is pruned with them."""

_FORMAT = 1
_LOCK_SECONDS = 20


class State:
    """Plain data. Fields and notes go by their keys."""

    def __init__(self, saved: dict[str, Any] | None = None) -> None:
        self.new = True
        self.tickets: dict[str, str] = {}
        """By schema: the values that the conversation is taken to hold."""
        self.marks: dict[str, tuple[str, ...]] = {}
        """All that a verdict depended on, when the field was last dealt with."""
        self.instructions: tuple[str, Any] = ("", None)
        """A version of the conventions, and its instruction files."""
        self.notes: dict[str, str] = {}
        """The id of each text that it was given."""
        self.troubles: list[str] = []
        """The problems that it was told of, for as long as they last."""
        self.head = ""
        self.mainline: list[str] = []
        """The digests of what it was told about the main branch."""
        self.owed_greeting = False
        self.denial = ""
        """The notice with which the next tool call is to be denied."""
        self.__dict__.update(saved or {})


class Memory:
    """One conversation's file in one worktree's cache."""

    def __init__(self, store: Store, conversation: tuple[str, str]) -> None:
        self._cache, self._sealed = store.local, store.key is not None
        self._name = f"{FOLDER}/{digest(json.dumps([_FORMAT, *conversation]).encode())[:32]}"

    def load(self) -> State:
        """Without the values, which a warm call does not need."""
        return State(self._cache.get(self._name))

    def load_all(self) -> tuple[State, dict[str, Any]]:
        """With the values held, by their ids: the store forgets those that are revoked or replaced."""
        state, values = self._cache.load(self._name, 2) or (None, {})
        return State(state), values

    def save(self, state: State, values: dict[str, Any]) -> bool:
        return self._cache.save(self._name, vars(state) | {"new": False}, values)

    def turn(self) -> ExitStack:
        """Hooks of one conversation run side by side, and only one may speak. Raises Busy."""
        path = self._cache.path(self._name) + ".lock"
        return files.locked_if_writable(path, _LOCK_SECONDS) if self._sealed else ExitStack()
