"""The versions of a commit. The last commit's manifest is updated from the diff between the two."""

from typing import TypedDict

from coherency_hooks.base.cache import THIS_INSTALLATION, Cache, CacheFile, Dump
from coherency_hooks.git.program import GitFailed
from coherency_hooks.index.versions import CachedRules, Caches, Versions
from coherency_hooks.manifest import Manifest, ManifestState, Matcher
from coherency_hooks.schema import Definitions, NotePatterns
from coherency_hooks.tree import CommitTree, Submodules
lazy from coherency_hooks.manifest import read_definitions


class _Saved(TypedDict):
    options: tuple[bool, NotePatterns]
    commit: str
    definitions: Dump
    definition_hops: set[str]
    submodules: Submodules
    manifest: ManifestState


class CommitIndex:
    def __init__(
        self, caches: Caches, cache: Cache, name: str, *, descend: bool = True, notes: NotePatterns | None = None
    ) -> None:
        """`name` is the file in `cache` that is read now and written by `save`."""
        self._repo, self._cache, self._rules = caches.repo, cache, CachedRules(caches)
        self._file: CacheFile[_Saved] = CacheFile(name, format=THIS_INSTALLATION)
        self._descend, self._notes = descend, notes or {}
        self._submodules: Submodules
        self._reset()
        # A new worktree starts from the main one's state.
        saved = cache.get(self._file) or (cache is not caches.shared and caches.shared.get(self._file))
        if saved and saved["options"] == (descend, self._notes):
            self.commit, self._hops, self._submodules = saved["commit"], saved["definition_hops"], saved["submodules"]
            self._set_definitions(Definitions.restore(saved["definitions"]), saved["manifest"])

    def versions(self, commit: str = "", fetch_seconds: float | None = None) -> Versions:
        """Of this commit, or of the last one. After it raises GitFailed, the index cannot be used again."""
        tree = CommitTree(self._repo, commit or self.commit, descend=self._descend, fetch_seconds=fetch_seconds)
        if commit:
            self._update(tree)
        manifest = self._manifest.copy()
        return Versions(
            self._definitions, manifest.versions, manifest.problems({}), lambda: (tree, manifest), self.commit
        )

    def versions_if_readable(self, commit: str) -> Versions | None:
        """None if the commit is gone, or a shallow clone lacks it."""
        try:
            return self.versions(commit)
        except GitFailed:
            return None

    def save(self) -> None:
        self._rules.save()
        saved = _Saved(
            options=(self._descend, self._notes),
            commit=self.commit,
            definitions=self._definitions.dump(),
            definition_hops=self._hops,
            submodules=self._submodules,
            manifest=self._manifest.state,
        )
        self._cache.save(self._file, saved)

    def _update(self, tree: CommitTree) -> None:
        try:
            diff = tree.diff_from(self.commit, self._submodules)
        except GitFailed:
            if not self.commit:
                raise
            self._reset()
            diff = tree.diff_from("", self._submodules)
        if not self.commit or not diff.touched.isdisjoint(self._hops):
            found, self._hops = read_definitions(tree, self._notes)
            same = self.commit and list(found.fields.values()) == list(self._definitions.fields.values())
            self._set_definitions(found, self._manifest.state if same else None)
            if self.commit and not same:
                diff = tree.diff_from("", {})
        self._manifest.update(tree, diff)
        self.commit = tree.commit

    def _reset(self) -> None:
        self.commit, self._hops = "", set[str]()
        self._submodules = {}
        self._set_definitions(Definitions(), None)

    def _set_definitions(self, definitions: Definitions, state: ManifestState | None) -> None:
        self._definitions = definitions
        self._manifest = Manifest(Matcher(definitions.fields.values(), self._rules.load), state)
