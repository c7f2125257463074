"""The working tree as it is on disk, kept up to date one folder at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from coherency_hooks.base import progress
from coherency_hooks.base.cache import Dump
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.base.text import word
from coherency_hooks.tree import nodes
from coherency_hooks.tree.checkouts import Checkouts
from coherency_hooks.tree.nodes import IS_FOLDER, IS_IGNORED, IS_SUBMODULE, Diff, pack, unpack
from coherency_hooks.tree.watch import Watch

type EnterIgnored = Callable[[str, int], int]
"""Given an ignored folder and the depth at which ignoring began: its files' flags, or 0 to skip it."""

# If even this name is ignored in a folder, a rule such as `*` ignores everything in it.
_ANY_NAME = "coherency-probe"
MAX_DEPTH = 200

type Folders = dict[str, tuple[Dump, str]]
"""Each walked folder's `Place`, and its packed children."""


class Place(NamedTuple):
    """What a folder inherits from those above it."""

    checkout: str = ""  # the root of the repository that it belongs to
    ignored_at: int = -1
    flags: int = 0


class LiveTree:
    def __init__(self, watch: Watch, checkouts: Checkouts, folders: Folders | None = None) -> None:
        self.root, self.watch, self.checkouts = watch.root, watch, checkouts
        self.folders = folders or {}

    # The Tree interface

    def node(self, path: str) -> str:
        return nodes.DIRECTORY if path in self.folders else self.watch.node(path)

    def read(self, path: str, node: str) -> bytes:
        return self.watch.read(path, node)

    def children(self, folder: str) -> dict[str, int]:
        if folder not in self.folders:
            return self.watch.listing(folder)
        _, packed = self.folders[folder]
        return unpack(packed)

    def paths(self) -> Iterator[str]:
        return (path for path, _ in self.files())

    def lists(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return folder in self.folders and not self.children(folder).get(name, IS_IGNORED) & IS_IGNORED

    def submodule(self, path: str) -> str:
        return self.checkouts.submodules.get(path, "")

    # Updating from the disk

    def files(self) -> Iterator[tuple[str, int]]:
        for folder, (_, packed) in self.folders.items():
            prefix = folder and folder + "/"
            yield from ((prefix + name, flags) for name, flags in unpack(packed).items() if _is_file(flags))

    def unreadable(self) -> dict[str, str]:
        """The folders that could not be listed, with the reason."""
        found = ((key, self.watch.seen[key]) for key in self.watch.racy if key.endswith("/"))
        return {key: node.removeprefix(nodes.UNREADABLE) for key, node in found if node.startswith(nodes.UNREADABLE)}

    def watched(self) -> set[str]:
        """The paths that the listing depends on."""
        rules = {path for path in self.watch.seen if path.endswith(".gitignore")}
        return {*map(nodes.listing_key, self.folders), *rules, *self.checkouts.watched()}

    def update(self, touched: set[str], enter: EnterIgnored, *, everything: bool = False) -> Diff:
        """Bring the listing up to date, given the watched paths that changed."""
        diff = Diff({}, {}, touched)
        todo: dict[str, bool] = {}  # whether to walk all that lies below, too
        for path in touched:
            if path.endswith("/"):
                todo.setdefault(path[:-1] if path != "./" else "", False)
            elif path.rpartition("/")[2] == ".gitignore":
                todo[path.rpartition("/")[0]] = True
        if self.checkouts.update(self, touched, everything) or not self.folders:
            todo[""] = True
        # Shallowest first: the parent decides a folder's place, and whether it still exists.
        levels: dict[int, dict[str, tuple[Place, bool]]] = {}
        for folder, deep in todo.items():
            if folder in self.folders or not folder:
                place = Place(*self.folders[folder][0]) if folder else Place()
                levels.setdefault(_depth(folder), {})[folder] = (place, deep)
        while levels:
            depth = min(levels)
            if depth > MAX_DEPTH:
                top = word(next(iter(levels[depth])).partition("/")[0])
                raise Unverifiable(f"{top} is nested deeper than the limit of {MAX_DEPTH} folders; ignore it")
            level = {f: how for f, how in levels.pop(depth).items() if not f or f in self.folders}
            for folder, place, deep in self._walk(level, enter, diff):
                below = levels.setdefault(depth + 1, {})
                below[folder] = (place, deep or below.get(folder, (place, False))[1])
        return diff

    def _walk(
        self, level: dict[str, tuple[Place, bool]], enter: EnterIgnored, diff: Diff
    ) -> Iterator[tuple[str, Place, bool]]:
        """List the folders of one depth, with one call to Git for each checkout. Yields the folders to list next."""
        listed, untracked = {}, dict[str, list[str]]()
        for folder in progress.track(level, "Listing files"):
            names, place = self._names(folder, level[folder][0])
            listed[folder] = (names, place)
            if place.ignored_at < 0 and names:
                unknown = self.checkouts.untracked(place.checkout, folder, [*names, _ANY_NAME])
                if len(unknown) > 1:
                    untracked.setdefault(place.checkout, []).extend(unknown)
        ignored = {path for root, paths in untracked.items() for path in self.checkouts.ignored(root, paths)}

        for folder, (names, place) in listed.items():
            prefix, (inherited, deep) = folder and folder + "/", level[folder]
            old = self.children(folder) if folder in self.folders else {}
            deep = deep or (".gitignore" in names) != (".gitignore" in old)
            if folder and prefix + _ANY_NAME in ignored and all(prefix + name in ignored for name in names):
                place = Place(place.checkout, _depth(folder) - 1, enter(folder, _depth(folder) - 1))
                names = names if place.flags else {}
            new = {}
            for name, flags in names.items():
                path, inside = prefix + name, place
                if flags == IS_FOLDER:
                    if place.ignored_at >= 0 or path in ignored:
                        began = place.ignored_at if place.ignored_at >= 0 else _depth(folder)
                        inside = Place(place.checkout, began, enter(path, began))
                        if not inside.flags:
                            continue
                    elif self.checkouts.update_submodule(place.checkout, path, diff):
                        flags |= IS_SUBMODULE
                    was, packed = self.folders.get(path, (None, ""))
                    self.folders[path] = (tuple(inside), packed)
                    if deep or was != inside or name not in old:
                        yield path, inside, deep or was != inside
                new[name] = flags | inside.flags | (IS_IGNORED if path in ignored else 0)
            self.folders[folder] = (tuple(inherited), pack(new))
            if new != old:
                self._compare(folder, old, new, diff)

    def _names(self, folder: str, place: Place) -> tuple[dict[str, int], Place]:
        try:
            names = self.watch.listing(folder)
        except PermissionError:
            return {}, place
        prefix = folder and folder + "/"
        if ".gitignore" in names:
            self.watch.node(prefix + ".gitignore")  # before Git reads it
        if names.pop(".git", None) is not None and folder:
            nested = self.checkouts.open(self, folder)
            if nested and self.checkouts.is_other_worktree(nested, place.checkout):
                return {}, place
            if nested and place.ignored_at < 0 and not self.checkouts.tracks_inside(place.checkout, folder):
                place = Place(folder)
        return self.checkouts.respelled(place.checkout, folder, names), place

    def _compare(self, folder: str, old: dict[str, int], new: dict[str, int], diff: Diff) -> None:
        prefix = folder and folder + "/"
        diff.touched.add(nodes.listing_key(folder))
        for name, flags in old.items():
            if new.get(name) != flags:
                diff.touched.add(prefix + name)
                if _is_file(flags):
                    diff.removed[prefix + name] = flags
                if flags & IS_FOLDER and not new.get(name, 0) & IS_FOLDER:
                    _, packed = self.folders.pop(prefix + name)
                    self._compare(prefix + name, unpack(packed), {}, diff)
        for name, flags in new.items():
            if old.get(name) != flags:
                diff.touched.add(prefix + name)
                if _is_file(flags):
                    diff.added[prefix + name] = flags


def _is_file(flags: int) -> bool:
    return not flags & IS_FOLDER or bool(flags & IS_SUBMODULE)


def _depth(folder: str) -> int:
    return folder.count("/") + 1 if folder else 0
