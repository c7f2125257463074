"""The main branch as a source: the values that it has changed since this branch diverged from it.

Each such change is one thing, which a holder holds once it has been told. Git is asked only after a ref has changed.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TypedDict

from coherency_hooks.base import files
from coherency_hooks.base.cache import THIS_INSTALLATION, CacheFile, Dump
from coherency_hooks.base.digests import canonical, digest
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.changes.things import Things
from coherency_hooks.store import Store
from coherency_hooks.tree import stats
from coherency_hooks.verdict import Thing
from coherency_hooks.verifier import Holder
lazy from coherency_hooks.changes.change import Change
lazy from coherency_hooks.changes.commits import between_commits
lazy from coherency_hooks.changes.wording import once
lazy from coherency_hooks.git import history
lazy from coherency_hooks.index import CommitIndex


class _Known(TypedDict):
    branch: tuple[str, str]
    """The remote and the branch that the settings name."""
    signatures: dict[str, stats.Signature | None]
    fork: Dump | None
    changes: dict[str, Dump]


_KNOWN: CacheFile[_Known] = CacheFile("main-branch", format=THIS_INSTALLATION)
_FORKS: CacheFile[dict[str, Dump]] = CacheFile("forks", format=THIS_INSTALLATION)
_MOST_FORKS = 200


class MainBranch(Things):
    kind, announces_new = "main", True

    def versions(self) -> Mapping[Thing, str]:
        origin, cache = self.look.definitions.settings.origin, self.look.store.local
        branch = (origin.remote, origin.branch) if origin else ("origin", "")
        known = known if (known := cache.get(_KNOWN)) and known["branch"] == branch else None
        if not known or any(stats.signature(path) != was for path, was in known["signatures"].items()):
            try:
                cache.save(_KNOWN, known := self._ask_git(branch, known))
            except Unverifiable:
                return {}
        self._changes = known["changes"]
        return {Thing(self.kind, name): name for name in self._changes}

    def is_gone(self, thing: Thing) -> bool:
        return False

    def update(self, holder: Holder, differing: list[Thing]) -> list[Change]:
        for thing in differing:
            holder.hold(thing, self.holding(thing.name))
        return [Change.restore(self._changes[thing.name]) for thing in differing]

    def _ask_git(self, branch: tuple[str, str], before: _Known | None) -> _Known:
        repo, (remote, name) = self.worktree.repo, branch
        # Git is asked after the signatures are taken, so that a ref which changes meanwhile is noticed next time.
        refs = history.main_candidates(repo, remote, name)
        signatures = {path: stats.signature(path) for path in history.files_of_refs(repo, remote, refs)}
        fork = history.fork(repo, head, refs) if (head := history.commit(repo)) else None
        changes = {}
        # as in a partial clone that lacks the files. The changes in this worktree must still be told
        with suppress(Exception):
            if fork:
                changes = before["changes"] if before and before["fork"] == fork else _changes(self.look.store, fork)
        return _Known(branch=branch, signatures=signatures, fork=fork and tuple(fork), changes=changes)


def _changes(store: Store, fork: history.Fork) -> dict[str, Dump]:
    """By a digest of what the main branch has, so that a change of the old value alone is no news.

    They are worked out once for all the worktrees that diverged at one commit.
    """
    file = _FORKS / digest(canonical(fork))[:32]
    if (known := store.shared.get(file)) is None:
        known = {}
        for each in once(_compare(store, fork)):
            name = digest(canonical([each.thing, each.group, each.name, each.file, each.paths, each.new]))[:16]
            known[name] = each._replace(source=fork.name).dump()
        store.shared.save(file, known)
        files.keep_newest(store.shared.folder(_FORKS), _MOST_FORKS)
    return known


def _compare(store: Store, fork: history.Fork) -> Iterator[Change]:
    index = CommitIndex(store, store.shared, "mainline", descend=False)
    base, tip = index.versions(fork.base), index.versions(fork.tip)
    index.save()
    # An origin-scoped field follows that branch already.
    changed = (key for key, version in base.fields.items() if tip.fields.get(key, version) != version)
    return between_commits(store, base, tip, [key for key in changed if not base.definitions.fields[key].origin])
