"""What the indexes share: their result and their caches."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from coherency_hooks.base.cache import THIS_INSTALLATION, Cache, CacheFile
from coherency_hooks.base.clock import Instant
from coherency_hooks.git.repo import Repo
from coherency_hooks.schema import Definitions
lazy from coherency_hooks.manifest import Compiled, Inputs, Manifest, Rules, View, builtin_rules
lazy from coherency_hooks.tree.nodes import InputChanged, Tree

type Opener = Callable[[], tuple[Tree, Manifest]]  # an alias keeps these imports lazy
_RULES: CacheFile[Compiled] = CacheFile("tables", format=THIS_INSTALLATION)


class Caches(Protocol):
    """The part of a store that an index uses."""

    repo: Repo
    folder: str
    local: Cache
    shared: Cache

    def ensure_key(self) -> bool: ...


class CachedRules:
    """The built-in rules, compiled once for each installation and repository. Most calls never load them."""

    def __init__(self, caches: Caches) -> None:
        self._caches, self._unsaved = caches, False

    def load(self) -> Rules:
        compiled = self._caches.shared.get(_RULES)
        self._unsaved = not compiled
        return builtin_rules(compiled)

    def save(self) -> None:
        self._unsaved = self._unsaved and not self._caches.shared.save(_RULES, builtin_rules().compiled)


class Versions(NamedTuple):
    """The fields of one tree at one instant. The mappings are by field key."""

    definitions: Definitions
    fields: Mapping[str, str]
    problems: Mapping[str, str]
    """Why a field cannot be verified."""
    open: Opener
    """Slow. If a working tree has changed since, the manifest has later versions than `fields`."""
    commit: str = ""
    stamps: Mapping[str, int] = frozendict()
    """In a working tree: a number that changes when an input is written, even with the same bytes."""
    newest: int = 0
    """In a working tree: the latest ctime. A file with a later one was written since."""
    listing: str = ""
    """In a working tree: a text that changes whenever a file is added."""
    contacts: Mapping[str, Instant] = frozendict()
    """At the origin: when the contact began that showed the version, unless it was made in this call."""

    def inputs(self, key: str) -> Inputs:
        """They may be those of a later version."""
        _, manifest = self.open()
        return manifest.inputs(key)

    def has_changed(self, key: str) -> bool:
        _, manifest = self.open()
        return manifest.versions.get(key) != self.fields.get(key)

    def view(self, key: str) -> View:
        """Raises InputChanged if the field has changed since."""
        if self.has_changed(key):
            raise InputChanged(key)
        tree, manifest = self.open()
        return manifest.view(tree, key)
