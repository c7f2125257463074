"""The built-in rules, compiled once for each installation and repository."""

from coherency_hooks.base.cache import THIS_INSTALLATION, CacheFile
from coherency_hooks.index.versions import Caches
from coherency_hooks.manifest import Compiled, Rules, builtin_rules

_FILE: CacheFile[Compiled] = CacheFile("tables", format=THIS_INSTALLATION)


class CachedRules:
    def __init__(self, caches: Caches) -> None:
        self._caches, compiled = caches, caches.shared.get(_FILE)
        self.rules, self._is_saved = Rules(compiled) if compiled else builtin_rules(), bool(compiled)

    def save(self) -> None:
        self._is_saved = self._is_saved or self._caches.shared.save(_FILE, self.rules.compiled)
