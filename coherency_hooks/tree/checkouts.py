"""The repositories in a working tree (its own, submodules, nested clones), and the files that configure them.

Git is started only when one of those files has changed, or a folder has new names.
"""

import os
from collections.abc import Callable
from functools import cached_property
from typing import TypedDict
lazy import unicodedata

from coherency_hooks.git import repo as repos
from coherency_hooks.tree import nodes
lazy from coherency_hooks.git import history, worktree


class CheckoutsState(TypedDict):
    controls: set[str]
    """The files that decide what is ignored, and which commit a submodule is at."""
    indexes: dict[str, tuple[tuple[str, ...], str]]
    """By checkout: the nodes on the path to its index, and the fingerprint of the paths in it."""
    submodules: dict[str, str]


class _Index:
    """A checkout's index. Its paths are relative to the top of the working tree."""

    def __init__(self, repo: repos.Repo, checkout: str) -> None:
        self._tracked, self._prefix = worktree.tracked(repo), checkout and checkout + "/"
        self.fingerprint = self._tracked.fingerprint

    @cached_property
    def paths(self) -> set[str]:
        """The tracked files, and the folders above them."""
        files = self._tracked.paths
        paths = folders = {self._prefix + path for path in files} if self._prefix else set(files)
        while folders := {path.rpartition("/")[0] for path in folders} - paths:
            paths |= folders
        return paths

    @cached_property
    def gitlinks(self) -> dict[str, str]:
        return {self._prefix + path: oid for path, oid in self._tracked.gitlinks.items()}

    @cached_property
    def by_folded_path(self) -> dict[str, str]:
        return {_folded(path): path for path in self.paths}


class Checkouts:
    def __init__(self, repo: repos.Repo, state: CheckoutsState | None = None) -> None:
        self._repo = repo
        self.state = state = state or CheckoutsState(controls=set(), indexes={}, submodules={})
        self._controls, self._indexes, self.submodules = state["controls"], state["indexes"], state["submodules"]
        self._read: dict[str, _Index] = {}

    def watched(self) -> set[str]:
        return self._controls.union(*(hops for hops, _ in self._indexes.values()))

    def update(self, tree: nodes.Tree, touched: set[str], force: bool) -> bool:
        """Returns whether what is tracked or ignored may have changed, so that the whole tree needs a walk."""
        self._tree, self._read = tree, {}
        if not force and self._indexes and touched.isdisjoint(self._controls):
            changed = [(root, was) for root, (hops, was) in self._indexes.items() if not touched.isdisjoint(hops)]
            if all(self._at(root) and self._index(root).fingerprint() == was for root, was in changed):
                return False
        self._controls.clear()
        self._indexes.clear()
        self._watch("", self._repo)
        return True

    def open(self, tree: nodes.Tree, folder: str) -> repos.Repo | None:
        """The repository in a folder that holds a `.git`, which may be incomplete or broken."""
        self._controls.update(nodes.follow(tree, folder + "/.git/HEAD").hops)
        nested = self._at(folder)
        if nested and not self.is_other_worktree(nested, "") and folder not in self._indexes:
            self._watch(folder, nested)
        return nested

    def is_other_worktree(self, nested: repos.Repo, checkout: str) -> bool:
        owners = [owner.common_dir for owner in (self._repo, self._at(checkout)) if owner]
        return os.path.realpath(nested.common_dir) in map(os.path.realpath, owners)

    def tracks_inside(self, checkout: str, folder: str) -> bool:
        """Whether the checkout tracks files there. Git then disregards a repository that is made in the folder."""
        index = self._index(checkout)
        return folder in index.paths and folder not in index.gitlinks

    def untracked(self, checkout: str, folder: str, names: list[str]) -> list[str]:
        tracked, prefix = self._index(checkout).paths, folder and folder + "/"
        return [path for name in names if (path := prefix + name) not in tracked]

    def respelled(self, checkout: str, folder: str, names: dict[str, int]) -> dict[str, int]:
        """A folder's names as Git spells them, which is how patterns and commits spell them too.

        On macOS several spellings open the same file, and the disk may keep another letter case or Unicode form
        than Git does (`core.ignoreCase`, `core.precomposeUnicode`). A spelling is taken only if it opens.
        """
        if not self._ignores_case and all(map(str.isascii, names)):
            return names
        found, prefix = dict(names), folder and folder + "/"
        for path in self.untracked(checkout, folder, list(names)):
            name = path.removeprefix(prefix)
            tracked = self._index(checkout).by_folded_path.get(_folded(path), "") if self._ignores_case else ""
            other = tracked.rpartition("/")[2] or unicodedata.normalize("NFC", name)
            if other not in found and os.path.lexists(os.path.join(self._repo.root, folder, other)):
                found[other] = found.pop(name)
        return found

    def ignored(self, checkout: str, paths: list[str]) -> set[str]:
        prefix = checkout and checkout + "/"
        found = worktree.ignored(self._open(checkout), [path[len(prefix) :] for path in paths])
        return {prefix + path for path in found}

    def update_submodule(self, checkout: str, path: str, diff: nodes.Diff) -> bool:
        """Returns whether this is a submodule. Records its commit: the one checked out, or else that in the index."""
        commit = self._index(checkout).gitlinks.get(path)
        if commit is None:
            self.submodules.pop(path, None)
            return False
        self._controls.update(nodes.follow(self._tree, path + "/.git/HEAD").hops)
        if nested := self._at(path):
            self._follow(lambda: worktree.head_sources(nested))
            commit = history.commit(nested)
        if self.submodules.get(path) != commit:
            self.submodules[path] = commit
            diff.touched.add(path)
        return True

    @cached_property
    def _ignores_case(self) -> bool:
        return os.path.lexists(self._repo.root + "/.GIT")

    def _at(self, folder: str) -> repos.Repo | None:
        return repos.at(os.path.join(self._repo.root, folder)) if folder else self._repo

    def _open(self, checkout: str) -> repos.Repo:
        if repo := self._at(checkout):
            return repo
        raise nodes.InputChanged(checkout + "/.git")

    def _watch(self, checkout: str, repo: repos.Repo) -> None:
        self._follow(lambda: worktree.ignore_sources(repo))
        hops = nodes.follow(self._tree, worktree.index_file(repo)).hops  # before Git reads it
        self._indexes[checkout] = (hops, self._index(checkout).fingerprint())

    def _follow(self, sources: Callable[[], set[str]]) -> None:
        """Watch the files that Git names, and ask again: one may have changed before it was watched."""
        known: set[str] = set()
        while fresh := sources() - known:
            known |= fresh
            for path in fresh:
                self._controls.update(nodes.follow(self._tree, path).hops)

    def _index(self, checkout: str) -> _Index:
        if checkout not in self._read:
            self._read[checkout] = _Index(self._open(checkout), checkout)
        return self._read[checkout]


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()
