"""One worktree with its store and its index. Every interface starts by taking a look at one."""

from coherency_hooks.base import clock
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.git.repo import Repo
from coherency_hooks.index import WorktreeIndex
from coherency_hooks.schema import NotePatterns
from coherency_hooks.store import Store
from coherency_hooks.verifier.look import Look
lazy from coherency_hooks.index import OriginIndex
lazy from coherency_hooks.store import patterns_of, read_histories


class Worktree:
    def __init__(self, repo: Repo, clock: clock.Clock = clock.now) -> None:
        self.repo, self.clock, self.store = repo, clock, Store(repo)
        self.index = WorktreeIndex(self.store)

    def look(self, *, began: clock.Instant | None = None, notes: NotePatterns | None = None) -> Look:
        """`began` is when the call started, if this is not its first look. Raises Unverifiable."""
        self.store.refresh()
        # The clock, then the log, then the tree: in this order nothing is dated later than it was seen.
        now, ledger = self.clock(), self.store.ledger()
        versions, origin = self.index.versions(now, notes), None
        if settings := versions.definitions.settings.origin:
            origin = OriginIndex(self.store, settings, self.clock, now, began or now)
            origin.take_in_fetches()
        return Look(self.store, now, ledger, versions, origin)

    def look_with_notes(self) -> Look:
        self.store.refresh()
        histories = read_histories(self.store)
        strangers = self.store.strangers
        look = self.look(notes=patterns_of(histories))
        look.histories = histories
        self.store.strangers |= strangers  # a look starts that set again
        return look

    def reread(self) -> None:
        """Hash every input again, which finds writes that moved no timestamp."""
        try:
            if self.index.reread(self.clock()):
                self.save()
        except Unverifiable:
            pass  # the next look tries again, and reports it

    def save(self) -> None:
        """Keep the caches, where that is possible. Only a call that had good input gets here."""
        if self.store.ensure_key():
            self.index.save()
            self.store.save()
