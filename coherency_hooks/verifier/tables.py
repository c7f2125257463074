"""The built-in rules, compiled once per installation and repository."""

from coherency_hooks.base import package
from coherency_hooks.manifest import rules
from coherency_hooks.store.cache import per_install
from coherency_hooks.store.store import Store

_NAME = per_install("tables")


class Tables:
    def __init__(self, store: Store) -> None:
        self._store = store
        revision, compiled = store.shared.get(_NAME) or ("", {})
        self._unsaved = revision != package.revision()
        self.rules = rules.builtin() if self._unsaved else rules.Rules(compiled)

    def save(self) -> None:
        if self._unsaved:
            self._unsaved = not self._store.shared.save(_NAME, (package.revision(), rules.compile_tables()))
