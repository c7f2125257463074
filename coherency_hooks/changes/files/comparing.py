"""Held files against the disk. While none has changed, this costs one `lstat` for each."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TypedDict

from coherency_hooks.changes.files import content
from coherency_hooks.changes.files.content import ABSENT, Content
from coherency_hooks.changes.things import Things
from coherency_hooks.index import REREAD_SECONDS
from coherency_hooks.verdict import Holding, Thing
from coherency_hooks.verifier import Holder
lazy from coherency_hooks.changes.branch import head_of
lazy from coherency_hooks.changes.change import FILE, Change
lazy from coherency_hooks.changes.files import diffs, renames
lazy from coherency_hooks.changes.files.copies import IGNORED, Copies

MOST_FILES = 2000
"""For one holder in one worktree. Past this, those that were used longest ago are no longer followed."""
MOST_NOTICES_IF_IGNORED = 3
"""Such a file is often a log. After this many notices it is left alone until it is read again."""


class About(TypedDict, total=False):
    """A file's entry in `Holder.copies`. Its texts are in `Copies`."""

    commit: str
    """HEAD when it was last compared. A file that has its place now was added since."""
    is_text: bool
    notices: int
    renamed_to: str
    denied: list[str]
    """The versions for which a write has been denied."""


class Files(Things):
    kind = "file"
    must_reread = False
    """Whether to compare each file's content, which finds writes that changed no timestamp."""

    @cached_property
    def copies(self) -> Copies:
        return Copies(self.worktree.store)

    @cached_property
    def _commit(self) -> str:
        return head.commit if (head := head_of(self.worktree.store)) else ""

    def versions(self) -> Mapping[Thing, str]:
        return {}  # the source has too many to list, so `differing` starts from the holder

    def differing(self, holder: Holder) -> list[Thing]:
        held = [each for each in holder.holdings.items() if each[0].kind == self.kind and each[0] not in holder.told]
        if not held:
            return []
        if self.must_reread or self.now.wall - min(holding.match.at.wall for _, holding in held) > REREAD_SECONDS:
            return [thing for thing, _ in held]
        root, stamp_of = os.open(self.worktree.repo.root, os.O_RDONLY), content.stamp_of
        try:
            return [thing for thing, holding in held if stamp_of(thing.name, root) != holding.stamp]
        finally:
            os.close(root)

    def update(self, holder: Holder, differing: list[Thing]) -> list[Change]:
        changed = []
        for thing in differing:
            held, now = holder.holdings[thing], self.on_disk(thing.name)
            if now.version == held.version:
                holder.hold(thing, held._replace(match=self.match, stamp=now.stamp))
            else:
                changed.append((thing, now.version == ABSENT))
        if not changed:
            return []
        self.copies.classify(thing.name for thing, _ in changed)
        names = self._new_names(holder, (thing for thing, is_gone in changed if is_gone))
        return [change for thing, _ in changed if (change := self._tell(holder, thing, names.get(thing.name, "")))]

    def on_disk(self, path: str) -> Content:
        return content.on_disk(f"{self.worktree.repo.root}/{path}")

    def give(self, holder: Holder, path: str, given: Content, *, seen: str = "") -> None:
        """Record that the holder has read or written this content or, with `seen`, has only been told of it."""
        thing = Thing(self.kind, path)
        if not self.copies.renew(given.version):
            self.copies.keep(path, given)
        holder.release(thing)  # the holdings stay in the order of their last use
        holder.hold(thing, Holding(given.version, seen or given.version, self.match, stamp=given.stamp))
        holder.copies[thing] = About(commit=self._commit, is_text=given.text is not None)

    def release_oldest(self, holder: Holder) -> list[Change]:
        """Past the limit. It releases a tenth more than it must, so that this is seldom said."""
        held = holder.things(self.kind)
        oldest = held[: len(held) - MOST_FILES * 9 // 10] if len(held) > MOST_FILES else []
        for thing in oldest:
            holder.release(thing)
        return [Change(thing, "not followed", FILE, thing.name, reason=f"{MOST_FILES:,}") for thing in oldest]

    def describe(self, path: str, old: str, now: Content) -> Change:
        """How a file differs from its version `old`."""
        change = Change(Thing(self.kind, path), "changed", FILE, path, old, now.version, is_from_files=True)
        if now.version == ABSENT:
            return change._replace(cause="removed")
        if private := self.copies.why_private(path, now):
            self.copies.delete(old)  # it may have been kept before Git ignored the file
        change = change._replace(cause="added" if old == ABSENT else "changed")
        before, after = "" if old == ABSENT else self.copies.text(old), self.copies.keep(path, now)
        if before is None or after is None:
            return change._replace(reason=private or now.reason)
        diff = diffs.between(before, after)
        if not diff.ranges and old != ABSENT:
            return change._replace(cause="hidden part changed")
        return change._replace(diff=diff.lines, ranges=diff.ranges)

    def _tell(self, holder: Holder, thing: Thing, new_name: str) -> Change | None:
        held, about, now = holder.holdings[thing], holder.copies.setdefault(thing, {}), self.on_disk(thing.name)
        holder.hold(thing, held._replace(version=now.version, match=self.match, stamp=now.stamp))
        if now.version == held.version:
            return None
        change = self.describe(thing.name, held.version, now)
        about |= About(commit=self._commit, is_text=now.text is not None, renamed_to="")
        about["notices"] = about.get("notices", 0) + 1
        if new_name and now.version == ABSENT:
            about["renamed_to"], moved = new_name, self.on_disk(new_name)
            change = change if moved.version == held.version else self.describe(new_name, held.version, moved)
            if not holder.holding(Thing(self.kind, new_name)):
                self.give(holder, new_name, moved, seen=held.value)
            return change._replace(thing=thing, cause="renamed", name=thing.name, paths=(new_name,))
        if change.reason == IGNORED and about["notices"] >= MOST_NOTICES_IF_IGNORED:
            holder.told[thing] = "keeps changing"
            return change._replace(cause="keeps changing")
        return change

    def _new_names(self, holder: Holder, things: Iterable[Thing]) -> dict[str, str]:
        gone = []
        for thing in things:
            held, commit = holder.holdings[thing], holder.copies.get(thing, {}).get("commit", "")
            gone.append(
                renames.Gone(thing.name, held.version, self.copies.text(held.version), commit, held.match.at.wall)
            )
        return renames.new_names(self.worktree.repo, gone) if gone else {}
