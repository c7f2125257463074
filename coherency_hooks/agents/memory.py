"""What one conversation holds and has been told, kept between the calls of its hooks."""

import json
import os
from contextlib import ExitStack
from typing import Any

from coherency_hooks.base import files
from coherency_hooks.base.digests import digest
from coherency_hooks.store.cache import Cache
from coherency_hooks.store.store import Store

FOLDER = "conversations"
_FORMAT = 1
_LOCK_SECONDS = 20


class State:
    """Plain data. Fields and notes go by their keys."""

    def __init__(self, saved: dict[str, Any] | None = None) -> None:
        self.serial = 0
        """How often it has been saved."""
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
    """Lies in the worktree's own Git folder; where that cannot be written, in the user's cache folder."""

    def __init__(self, store: Store, conversation: tuple[str, str]) -> None:
        self._name = f"{FOLDER}/{digest(json.dumps([*conversation, store.repo.root]).encode())[:32]}"
        self._caches = caches(store)

    def load(self) -> State:
        """Without the values, which a warm call does not need."""
        return State(self._newest(1)[0])

    def load_all(self) -> tuple[State, dict[str, Any]]:
        """With the values held, by their ids: the store forgets those that are revoked or replaced."""
        state, values = self._newest(2)
        return State(state), values

    def save(self, state: State, values: dict[str, Any]) -> bool:
        state.serial += 1
        return any(cache.save(self._name, (_FORMAT, vars(state)), values) for cache in self._caches)

    def turn(self) -> ExitStack:
        """Hooks of one conversation run side by side, and only one may speak. Raises Busy."""
        stack = ExitStack()
        for cache in self._caches:
            try:
                stack.enter_context(files.locked(cache.path(self._name) + ".lock", _LOCK_SECONDS))
                break
            except OSError:
                continue
        return stack

    def _newest(self, sections: int) -> list[Any]:
        found = (cache.load(self._name, sections) for cache in self._caches)
        sound = [[each[0][1], *each[1:]] for each in found if each and each[0][0] == _FORMAT]
        return max(sound, key=lambda each: int(each[0]["serial"]), default=[None, {}])


def caches(store: Store) -> list[Cache]:
    """There are none without a key, which seals them."""
    home = os.environ.get("XDG_CACHE_HOME", "")
    spare = f"{home if home.startswith('/') else os.path.expanduser('~/.cache')}/coherency"
    return [store.local, Cache(spare, store.key)] if store.key else []


class Shelf:
    """A small record that the conversations of a worktree share, and that is pruned with them."""

    def __init__(self, store: Store, name: str) -> None:
        self._name = f"{FOLDER}/{name}-{digest(os.fsencode(store.repo.root))[:16]}"
        self._caches = caches(store)

    def get(self) -> Any:
        caches = self._caches
        return caches[not caches[0].writable()].get(self._name) if caches else None

    def save(self, value: object) -> None:
        any(cache.save(self._name, value) for cache in self._caches)
