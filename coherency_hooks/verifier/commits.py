"""A commit's manifest, moved from the last commit that it was computed for, so the cost follows the diff."""

from typing import Any

from coherency_hooks.base import package
from coherency_hooks.git.program import GitFailed
from coherency_hooks.manifest.build import Manifest
from coherency_hooks.manifest.matching import Matcher
from coherency_hooks.schema.model import Definitions, Notes
from coherency_hooks.store.cache import Cache, per_install
from coherency_hooks.store.store import Store
from coherency_hooks.tree.commit import CommitTree, Submodules
from coherency_hooks.verifier.tables import Tables
lazy from coherency_hooks.manifest import definitions


class CommitManifest:
    def __init__(
        self, store: Store, cache: Cache, name: str, *, descend: bool = True, notes: Notes | None = None
    ) -> None:
        """`name` is the place in `cache` from which to start, and which `save` writes."""
        self._store, self._cache, self._name = store, cache, per_install(name)
        self._descend, self._notes, self._tables = descend, notes or {}, Tables(store)
        self._identity = (package.revision(), descend, self._notes)
        self._submodules: Submodules
        self._reset()
        # A new worktree starts from the main one's state.
        saved = cache.get(self._name) or (cache is not store.shared and store.shared.get(self._name))
        if saved and saved[0] == self._identity:
            _, self.commit, definitions, self._hops, self._submodules, state = saved
            self._define(Definitions.restore(definitions), state)

    def move_to(self, commit: str, fetch_seconds: float | None = None) -> None:
        """Raises GitFailed if the commit cannot be read. The object is then of no further use."""
        repo = self._store.repo
        self.tree = tree = CommitTree(repo, commit, descend=self._descend, fetch_seconds=fetch_seconds)
        try:
            changes = tree.changes_since(self.commit, self._submodules)
        except GitFailed:
            if not self.commit:
                raise
            self._reset()
            return self.move_to(commit, fetch_seconds)
        if not self.commit or not changes.touched.isdisjoint(self._hops):
            found, self._hops = definitions.read(tree, self._notes)
            same = self.commit and list(found.fields.values()) == list(self.definitions.fields.values())
            self._define(found, self.manifest.state if same else None)
            if self.commit and not same:
                changes = tree.changes_since("", {})
        self.manifest.update(tree, changes)
        self.commit = commit
        return None

    def save(self) -> None:
        self._tables.save()
        state = (self.commit, self.definitions.dump(), self._hops, self._submodules, self.manifest.state)
        self._cache.save(self._name, (self._identity, *state))

    def _reset(self) -> None:
        self.commit, self._hops = "", set[str]()
        self._submodules = {}
        self._define(Definitions({}, {}, {}, {}), None)

    def _define(self, definitions: Definitions, state: dict[str, Any] | None) -> None:
        self.definitions = definitions
        self.manifest = Manifest(Matcher(definitions.fields.values(), self._tables.rules), state)
