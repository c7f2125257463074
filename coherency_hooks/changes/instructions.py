"""Instruction files, which are compared separately from the profile's value.

That value may have been replaced by a `put`, come from the origin, or be unavailable because the settings are
broken. In each case an agent still reads the files in its own worktree.
"""

from collections.abc import Mapping

from coherency_hooks.base.cache import CacheFile
from coherency_hooks.changes.things import Things
from coherency_hooks.verdict import Thing
from coherency_hooks.verifier import Holder
lazy from coherency_hooks.base.formats import Json
lazy from coherency_hooks.changes.change import Change
lazy from coherency_hooks.changes.facts import between_values
lazy from coherency_hooks.derive import instruction_files

CONVENTIONS = "profile.conventions"
"""The field whose version covers every instruction file, and every file that one imports."""
INSTRUCTION_FILES = Thing("instructions", CONVENTIONS)

_LAST: CacheFile[tuple[str, Json]] = CacheFile("instructions", format=1)
"""A version and its instruction files, which the conversations of a worktree share."""


class Instructions(Things):
    kind, is_enforceable = INSTRUCTION_FILES.kind, True

    def versions(self) -> Mapping[Thing, str]:
        field = self.look.definitions.fields.get(CONVENTIONS)
        is_wanted = field and field.shipped and (self.only is None or CONVENTIONS in self.only)
        return {INSTRUCTION_FILES: self.look.versions.fields[CONVENTIONS]} if is_wanted else {}

    def is_gone(self, thing: Thing) -> bool:
        return False

    def update(self, holder: Holder, differing: list[Thing]) -> list[Change]:
        cache, versions = self.look.store.local, self.look.versions
        version, new = cache.get(_LAST) or ("", {})
        if version != versions.fields[CONVENTIONS]:
            try:
                version = versions.fields[CONVENTIONS]
                new = {"instruction_files": instruction_files(versions.view(CONVENTIONS))}
            except Exception:
                return []  # the next call tries again, and a lasting failure is reported for the profile
            cache.save(_LAST, (version, new))
        old, holder.copies[INSTRUCTION_FILES] = holder.copies.get(INSTRUCTION_FILES, new), new
        holder.hold(INSTRUCTION_FILES, self.holding(version))
        found = between_values(self.look.definitions.fields[CONVENTIONS], old, new) if old != new else []
        return [change._replace(is_from_files=True) for change in found]
