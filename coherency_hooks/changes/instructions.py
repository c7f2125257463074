"""Instruction files, which are compared separately from the profile's value.

That value may have been replaced by a `put`, come from the origin, or be unavailable because the settings are
broken. In each case an agent still reads the files in its own worktree.
"""

import os
from collections.abc import Mapping

from coherency_hooks.base.cache import CacheFile, Dump
from coherency_hooks.changes.things import Things
from coherency_hooks.verdict import Thing
from coherency_hooks.verifier import Holder
lazy from coherency_hooks.base.files import leads_outside
lazy from coherency_hooks.changes.change import INSTRUCTION_TEXT, Change
lazy from coherency_hooks.changes.files.comparing import Files
lazy from coherency_hooks.changes.files.content import ABSENT
lazy from coherency_hooks.changes.packages import touched_folders
lazy from coherency_hooks.derive import instruction_files

CONVENTIONS = "profile.conventions"
"""The field whose version covers every instruction file, and every file that one imports."""
INSTRUCTION_FILES = Thing("instructions", CONVENTIONS)

type _Listed = dict[str, Dump]
"""By path: the file's version, the folders that it applies to, and the path of its text. Files outside the
repository are one entry, under ""."""
_LAST: CacheFile[tuple[str, _Listed]] = CacheFile("instructions", format=2)
"""A version of the field and its instruction files, which the conversations of a worktree share."""


class Instructions(Things):
    kind, is_enforceable = INSTRUCTION_FILES.kind, True

    def versions(self) -> Mapping[Thing, str]:
        field = self.look.definitions.fields.get(CONVENTIONS)
        is_wanted = field and field.shipped and (self.only is None or CONVENTIONS in self.only)
        return {INSTRUCTION_FILES: self.look.versions.fields[CONVENTIONS]} if is_wanted else {}

    def is_gone(self, thing: Thing) -> bool:
        return False

    def update(self, holder: Holder, differing: list[Thing]) -> list[Change]:
        cache, files = self.look.store.local, Files(self.worktree)
        version, new = cache.get(_LAST) or ("", {})
        if version != self.found[INSTRUCTION_FILES]:
            try:
                version, new = self.found[INSTRUCTION_FILES], self._listed(files)
            except Exception:
                return []  # the next call tries again, and a lasting failure is reported for the profile
            cache.save(_LAST, (version, new))
        old, holder.copies[INSTRUCTION_FILES] = holder.copies.get(INSTRUCTION_FILES, new), new
        holder.hold(INSTRUCTION_FILES, self.holding(version))
        found, touched = [], touched_folders(holder)
        uncopied = [target for version, _, target in new.values() if target and not files.copies.renew(version)]
        files.copies.classify(uncopied)
        for target in uncopied:
            files.copies.keep(target, files.on_disk(target))
        for path in sorted(old.keys() | new.keys()):
            _, folders, target = new.get(path) or old[path]
            before, after = (each[path][0] if path in each else ABSENT for each in (old, new))
            if before != after and (CONVENTIONS in self.look.definitions.settings.enforce or touched & set(folders)):
                change = Change(Thing.value(CONVENTIONS), "changed", old=before, new=after, is_from_files=True)
                if after == ABSENT:
                    change = change._replace(cause="removed")
                elif target:
                    change = files.describe(target, before, files.on_disk(target))._replace(thing=change.thing)
                found.append(change._replace(group=INSTRUCTION_TEXT, name=path, file=target))
        return found

    def _listed(self, files: Files) -> _Listed:
        root, found = self.worktree.repo.root, instruction_files(self.look.versions.view(CONVENTIONS))
        targets = {each.path: os.path.relpath(os.path.realpath(f"{root}/{each.path}"), root) for each in found}
        targets = {path: target for path, target in targets.items() if path and not leads_outside(target)}
        listed: _Listed = {}
        for path, version, folders in found:
            target = targets.get(path, "")
            listed[path] = (files.on_disk(target).version if target else version, folders, target)
        return listed
