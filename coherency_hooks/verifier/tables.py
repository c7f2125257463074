"""The built-in rules, compiled once per installation and repository."""

from coherency_hooks.base import package
from coherency_hooks.manifest import rules
from coherency_hooks.store.cache import per_install
from coherency_hooks.store.store import Store

_NAME = per_install("tables")


class Tables:
    def __init__(self, store: Store) -> None:
        self._store = store
        revision, compiled = store.shared.get(_NAME) or ("", None)
        self._unsaved = revision != package.revision()
        self.rules = rules.Rules(compiled) if compiled and not self._unsaved else rules.builtin_rules()

    def save(self) -> None:
        if self._unsaved:
            self._unsaved = not self._store.shared.save(_NAME, (package.revision(), self.rules.compiled))
