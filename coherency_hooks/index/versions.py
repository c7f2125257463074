"""What every index answers, and what every index needs."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from coherency_hooks.base.cache import Cache
from coherency_hooks.base.clock import Instant
from coherency_hooks.git.repo import Repo
from coherency_hooks.schema import Definitions
lazy from coherency_hooks.manifest import Inputs, Manifest, View
lazy from coherency_hooks.tree.nodes import InputChanged, Tree

type Opener = Callable[[], tuple[Tree, Manifest]]


class Caches(Protocol):
    """The part of a store in which an index keeps what it has worked out."""

    repo: Repo
    folder: str
    local: Cache
    shared: Cache

    def ensure_key(self) -> bool: ...


class Versions(NamedTuple):
    """The fields of one tree at one instant. The mappings go by key."""

    definitions: Definitions
    fields: Mapping[str, str]
    problems: Mapping[str, str]
    """Why a field cannot be verified."""
    open: Opener
    """Costly. A working tree may have moved on by then, which the manifest's own versions show."""
    commit: str = ""
    stamps: Mapping[str, int] = frozendict()
    """In a working tree: a number that moves when an input is written, even with the same bytes."""
    newest: int = 0
    """In a working tree: the latest ctime. Whatever has a later one was written since."""
    contacts: Mapping[str, Instant] = frozendict()
    """At the origin: when the contact began that showed the version, unless it was made in this call."""

    def inputs(self, key: str) -> Inputs:
        """They may be those of a later version."""
        _, manifest = self.open()
        return manifest.inputs(key)

    def has_moved_on(self, key: str) -> bool:
        _, manifest = self.open()
        return manifest.versions.get(key) != self.fields.get(key)

    def view(self, key: str) -> View:
        """Raises InputChanged if the field has moved on."""
        if self.has_moved_on(key):
            raise InputChanged(key)
        tree, manifest = self.open()
        return manifest.view(tree, key)
