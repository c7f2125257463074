"""Held files for the library and MCP, whose callers say which files they have read."""

import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import word
from coherency_hooks.changes.change import Change
from coherency_hooks.changes.files import content, wording
from coherency_hooks.changes.files.comparing import Files
from coherency_hooks.git.stashing import is_stashed
from coherency_hooks.verdict import Thing
from coherency_hooks.verifier import Holder, Worktree

_DROPPED = Thing("dropped", "files")
"""In `Holder.copies`: the files that are no longer followed, until the holder is told."""

type Event = Literal["changed", "renamed", "deleted", "restored", "not followed"]
_EVENTS: dict[str, Event] = {
    "renamed": "renamed",
    "removed": "deleted",
    "added": "restored",
    "not followed": "not followed",
}


class FileChange(NamedTuple):
    """What happened to a file since its holder read it, or was last told of it."""

    path: str
    """From the root of the worktree."""
    event: Event
    new_path: str | None
    lines: str | None
    """Where the new text differs, such as "lines 3-9, 40"."""
    text: str
    """All of that for a model to read, with a diff if the change is small."""


class HeldFiles:
    def __init__(self, worktree: Worktree, holder: Holder, start: str) -> None:
        """A relative path starts from `start`."""
        worktree.store.refresh()
        worktree.store.ensure_key()  # without one no copy is kept, and changes come without diffs
        self._files, self._holder, self._start, self._repo = Files(worktree), holder, start, worktree.repo

    def hold(self, paths: Sequence[str], text: str | None) -> None:
        """Holds all or none."""
        if text is not None and len(paths) != 1:
            raise BadInput("text is the content of one file; pass one path with it")
        names = {self._inside(path): path for path in paths}
        given = {name: self._files.on_disk(name) if text is None else content.of_text(text) for name in names}
        for name, found in given.items():
            if found.version in (content.ABSENT, content.SPECIAL):
                raise BadInput(f"{word(names[name], 300)} is not a file; pass one that you have read")
        for path in paths:  # a link may be pointed elsewhere
            if os.path.islink(link := os.path.join(self._start, path)) and (name := self._link_inside(link)):
                given[name] = self._files.on_disk(name)
        self._files.copies.classify(given)
        for name, found in given.items():
            self._files.give(self._holder, name, found)
        self._holder.copies.setdefault(_DROPPED, []).extend(self._files.release_oldest(self._holder))

    def release(self, paths: Sequence[str]) -> None:
        for path in paths:
            for name in self._names(path):
                self._holder.release(Thing(Files.kind, name))

    def changes(self) -> list[FileChange]:
        differing = self._files.differing(self._holder)
        found = self._files.update(self._holder, differing) if differing and not is_stashed(self._repo) else []
        return [_public(change) for change in [*found, *self._holder.copies.pop(_DROPPED, ())]]

    def is_current(self, path: str) -> bool:
        return all(map(self._is_current, self._names(path)))

    def stale(self) -> list[str]:
        """After `changes`: the files that differ from what was read."""
        held = ((thing.name, each) for thing, each in self._holder.holdings.items() if thing.kind == Files.kind)
        suspects = (
            name
            for name, each in held
            if each.version != each.value or each.stamp != content.stamp_of(f"{self._repo.root}/{name}")
        )
        return sorted(name for name in suspects if not self._is_current(name))

    def _is_current(self, name: str) -> bool:
        held, now = self._holder.holding(Thing(Files.kind, name)), self._files.on_disk(name)
        return bool(held and held.value == now.version != content.UNREADABLE)

    def _names(self, path: str) -> list[str]:
        link = os.path.join(self._start, path)
        return list(filter(None, [self._inside(path), self._link_inside(link) if os.path.islink(link) else ""]))

    def _inside(self, path: str) -> str:
        absolute = os.path.realpath(os.path.join(self._start, path)) if "\0" not in path else ""
        if not absolute.startswith(self._repo.root + "/") or "/.git/" in absolute[len(self._repo.root) :] + "/":
            raise BadInput(
                f"{word(path, 300)} is not in the worktree {word(self._repo.root, 300)}; pass a file that is"
            )
        return absolute[len(self._repo.root) + 1 :]

    def _link_inside(self, link: str) -> str:
        absolute = content.without_links_above(link)
        return absolute[len(self._repo.root) + 1 :] if absolute.startswith(self._repo.root + "/") else ""


def _public(change: Change) -> FileChange:
    event = _EVENTS.get(change.cause, "changed")
    if event == "not followed":
        text = wording.not_followed([change])
    else:
        text = wording.of_files([change], "Changed since you read it", wording.with_diffs([change]))
    return FileChange(change.name, event, change.paths[0] if change.paths else None, change.ranges or None, text)
