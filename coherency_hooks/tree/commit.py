"""A commit as a tree. It includes the submodules that are checked out, as the live tree does."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from coherency_hooks.base import formats
from coherency_hooks.base.files import folders_above
from coherency_hooks.base.text import word
from coherency_hooks.git import history
from coherency_hooks.git import repo as repos
from coherency_hooks.git.objects import Objects
from coherency_hooks.git.program import GitFailed
from coherency_hooks.tree import nodes

_FLAGS = {
    history.LINK: nodes.IS_LINK,
    history.FOLDER: nodes.IS_FOLDER,
    history.GITLINK: nodes.IS_FOLDER | nodes.IS_SUBMODULE,
}

type Submodules = dict[str, tuple[str, str, Submodules]]
"""By path: the recorded commit, the commit whose files were counted (or ""), and the same for those inside."""


class _Found(NamedTuple):
    tree: CommitTree
    """The tree that holds the path, which may be a submodule's."""
    mode: int = 0
    oid: str = ""


class CommitTree:
    root = "/\0"  # no absolute path can match it

    def __init__(
        self, repo: repos.Repo, commit: str, *, descend: bool = True, fetch_seconds: float | None = None
    ) -> None:
        """An origin's commit must look the same in every clone, so it does not `descend` into submodules."""
        self._repo, self.commit, self._descend = repo, commit, descend
        self._objects = Objects(repo, fetch_seconds)
        self._known: dict[str, tuple[int, str]] = {}
        self._inner: dict[str, CommitTree | None] = {}

    def diff_from(self, old: str, submodules: Submodules) -> nodes.Diff:
        """From commit `old`, or from nothing. Updates `submodules`. Raises GitFailed if `old` is gone."""
        diff = nodes.Diff({}, {}, set())
        for path, before, after, oid in history.differences(self._repo, old, self.commit):
            if history.FOLDER in (before, after):
                diff.touched.update([path] if before != after else [])
                continue
            flags, was = _FLAGS.get(after, 0), _FLAGS.get(before, 0)
            if before and (not after or flags != was):
                diff.removed[path] = was
            if after and (not before or flags != was):
                diff.added[path] = flags
            if after:
                self._known[path] = (after, oid)
            if old:
                diff.touched.add(path)
            if history.GITLINK in (before, after):
                _, entered, nested = submodules.get(path, ("", "", {}))
                submodules[path] = (oid if after == history.GITLINK else "", entered, nested)
        for path in list(submodules):
            self._add_submodule(path, submodules, diff)
        for path in [*diff.added, *diff.removed] if old else ():
            diff.touched.update(map(nodes.listing_key, folders_above(path)))
        return diff

    def _add_submodule(self, path: str, submodules: Submodules, diff: nodes.Diff) -> None:
        commit, entered, nested = submodules.pop(path)
        if entered and entered == commit and not nested and repos.at(os.path.join(self._repo.root, path)):
            inner = None  # unchanged, so Git need not be started for it
        elif inner := self.inner(path, commit) if commit else None:
            found = inner.diff_from(entered, nested)
            diff.added.update({f"{path}/{name}": flags for name, flags in found.added.items()})
            diff.removed.update({f"{path}/{name}": flags for name, flags in found.removed.items()})
            diff.touched.update(f"{path}/{name}" for name in [*found.touched, *found.added])
            if not entered:
                diff.touched.update(f"{path}/{folder}" for name in found.added for folder in folders_above(name))
        elif entered:
            raise GitFailed(f"the submodule {word(path)} can no longer be read")
        if commit:
            submodules[path] = (commit, commit if inner else entered, nested)

    def inner(self, path: str, commit: str) -> CommitTree | None:
        """A submodule's tree, if it is checked out here and has that commit."""
        if path not in self._inner:
            nested = self._descend and repos.at(os.path.join(self._repo.root, path))
            self._inner[path] = CommitTree(nested, commit) if nested and history.commit(nested, commit) else None
        return self._inner[path]

    def node(self, path: str) -> str:
        tree, mode, oid = self._find(path)
        if mode == history.LINK:
            try:
                return nodes.SYMLINK + os.fsdecode(tree._objects.read(oid))
            except GitFailed as error:
                return nodes.UNREADABLE + str(error)
        return nodes.DIRECTORY if mode in _FLAGS else oid

    def read(self, path: str, node: str) -> bytes:
        objects = self._find(path).tree._objects
        formats.check_size(path, objects.size(node))
        return objects.read(node)

    def children(self, folder: str) -> dict[str, int]:
        tree, mode, oid = self._find(folder)
        if mode == history.GITLINK:
            inner = self._walk_to(folder + "/").tree
            return inner.children("") if inner is not tree else {}
        entries = tree._objects.tree(oid) if mode == history.FOLDER else {}
        return {name: _FLAGS.get(mode, 0) for name, (mode, _) in entries.items()}

    def paths(self) -> Iterator[str]:
        return iter(self.diff_from("", {}).added)

    def lists(self, path: str) -> bool:
        return bool(self._find(path).mode)

    def submodule(self, path: str) -> str:
        return self._find(path).oid

    def _find(self, path: str) -> _Found:
        if path in self._known:
            return _Found(self, *self._known[path])
        return _Found(self) if path.startswith("/") else self._walk_to(path)

    def _walk_to(self, path: str) -> _Found:
        mode, oid = history.FOLDER, self._objects.root(self.commit)
        parts = path.split("/") if path else []
        for depth, name in enumerate(parts):
            if mode == history.GITLINK and (inner := self.inner("/".join(parts[:depth]), oid)):
                return inner._find("/".join(parts[depth:]))
            mode, oid = self._objects.tree(oid).get(name, (0, "")) if mode == history.FOLDER else (0, "")
        return _Found(self, mode, oid)
