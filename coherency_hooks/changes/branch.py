"""The branch that a worktree is on, and a merge or a rebase that has stopped on conflicts."""

from collections.abc import Iterable, Mapping

from coherency_hooks.base.cache import CacheFile, Dump
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.changes.things import Things
from coherency_hooks.git.head import Head, files_of_head, read_head
from coherency_hooks.store import Store
from coherency_hooks.tree import stats
from coherency_hooks.verdict import Thing
from coherency_hooks.verifier import Holder
lazy from coherency_hooks.changes.change import BRANCH, CONFLICTS, Change

NAME, STOP = Thing("branch", "name"), Thing("branch", "conflicts")
DETACHED = "a detached HEAD"
"""No branch can have this name."""
_HEAD: CacheFile[tuple[dict[str, stats.Signature | None], Dump]] = CacheFile("head", format=1)


def head_of(store: Store) -> Head | None:
    """Git is asked only after one of its files has changed. None if it gives no answer."""
    signatures, saved = store.local.get(_HEAD) or ({}, ())
    if saved and all(stats.signature(path) == was for path, was in signatures.items()):
        return Head(*saved)
    # Git is asked after the signatures are taken, so that a file which changes meanwhile is noticed next time.
    signatures = {path: stats.signature(path) for path in files_of_head(store.repo)}
    try:
        head = read_head(store.repo)
    except Unverifiable:
        return None
    if list(signatures) == list(dict.fromkeys(files_of_head(store.repo))):
        store.local.save(_HEAD, (signatures, tuple(head)))
    return head


class Branch(Things):
    kind = NAME.kind
    head: Head | None = None

    def versions(self) -> Mapping[Thing, str]:
        self.head = head = head_of(self.worktree.store)
        if not head:
            return {}
        return {NAME: head.branch or DETACHED} | ({STOP: f"{head.operation} {head.commit}"} if head.conflicts else {})

    def is_gone(self, thing: Thing) -> bool:
        return self.head is not None

    def update(self, holder: Holder, differing: list[Thing]) -> list[Change]:
        self.found = self.versions()  # a parallel call may have told of a later state while this one waited
        if not self.head:
            return []
        differing = self.differing(holder)
        found, held = [], holder.holding(NAME)
        if NAME in differing and held:
            found.append(Change(NAME, "changed", BRANCH, self.head.commit[:10], held.version, self.found[NAME]))
        if STOP in differing and STOP in self.found:
            found.append(Change(STOP, "added", CONFLICTS, self.head.operation, paths=self.head.conflicts))
        for thing in differing:
            holder.hold(thing, self.holding(self.found[thing])) if thing in self.found else holder.release(thing)
        return found

    def is_named(self, names: Iterable[str]) -> bool:
        """Whether a command that named these has made the switch. `origin/topic` may make the branch `topic`."""
        branch = self.head.branch if self.head else ""
        return any(not branch or name in ("-", branch) or name.endswith("/" + branch) for name in names)
