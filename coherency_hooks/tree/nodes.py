"""The interface of a tree, and how a path is followed through symlinks in any tree.

A node is a string, so that it can be stored as it is: a file's Git blob id, or one of the words below.
"""

import os
from collections.abc import Iterable
from typing import NamedTuple, Protocol

ABSENT, DIRECTORY, DANGLING = "", "directory:", "dangling:"
SYMLINK, SPECIAL, HUGE, UNREADABLE, SUBMODULE = "symlink:", "special:", "huge:", "unreadable:", "submodule:"

# Flags of a listed path.
IS_LINK, IS_FOLDER, IS_SUBMODULE = 1, 2, 4
IS_IGNORED = 8
IS_PATTERN_ONLY = 16  # in an ignored folder that a schema names and the built-in tables do not

MAX_HOPS = 40


class InputChanged(Exception):
    """A file no longer has the digest that was recorded. The caller must start again."""


class Diff(NamedTuple):
    """How a tree differs from when it was last read. A path whose flags changed is in both maps."""

    added: dict[str, int]
    removed: dict[str, int]
    touched: set[str]
    """The paths whose nodes changed and, as `folder/`, the folders whose listings changed."""


class Tree(Protocol):
    """Paths are relative to the root, and only their last part may be a symlink. Absolute ones are outside."""

    root: str

    def node(self, path: str) -> str: ...

    def read(self, path: str, node: str) -> bytes:
        """A file's bytes. Raises InputChanged if their digest is not `node`, and BadInput if it is too large."""

    def children(self, folder: str) -> dict[str, int]:
        """The names in a folder, with their flags."""

    def paths(self) -> Iterable[str]: ...

    def lists(self, path: str) -> bool:
        """Whether this file or folder is part of the tree, and not ignored."""

    def submodule(self, path: str) -> str: ...


class Target(NamedTuple):
    """Where a path leads."""

    path: str
    node: str
    hops: tuple[str, ...]
    """Every node that the answer depends on."""


def follow(tree: Tree, path: str) -> Target:
    """Resolve a path as the system would, looking at nothing but the tree's nodes."""
    path = os.path.expanduser(path) if path.startswith("~/") else path
    pending, hops, links = path.split("/")[::-1], [], 0
    here, node = "/" if path.startswith("/") else "", DIRECTORY
    while pending and node == DIRECTORY:
        name = pending.pop()
        if name in ("", "."):
            continue
        step = os.path.dirname(here or tree.root) if name == ".." else os.path.join(here, name)
        step = "" if step == tree.root else step
        if step:
            hops.append(step)
            node = tree.node(step)
        if node.startswith(SYMLINK) and links < MAX_HOPS:
            target, node, links = node.removeprefix(SYMLINK), DIRECTORY, links + 1
            pending += target.split("/")[::-1]
            here = "/" if target.startswith("/") else here
        else:
            here = step
    if not node.startswith(UNREADABLE) and (pending or node == ABSENT or node.startswith(SYMLINK)):
        node = DANGLING if path in hops[:-1] else ABSENT  # DANGLING if the path itself is a link
    return Target(here, node, tuple(hops))


def is_file(node: str) -> bool:
    return bool(node) and ":" not in node


def is_outside(path: str) -> bool:
    """For a path without symlinks. `.git` counts as outside, since it holds credentials."""
    return path.startswith("/") or ".git" in path.lower().split("/")


def listing_key(folder: str) -> str:
    return (folder or ".") + "/"


def unpack(listing: str) -> dict[str, int]:
    """A folder's names and their flags, from the string that `pack` makes."""
    return {item[1:]: ord(item[0]) - 48 for item in listing.split("/") if item}


def pack(children: dict[str, int]) -> str:
    """One string for each folder: loading 80,000 separate names would take longer than all else."""
    return "/".join(chr(flags + 48) + name for name, flags in children.items())
