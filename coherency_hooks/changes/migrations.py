"""Database migrations that have arrived. A holder's copy is every migration that it has had in this worktree."""

from collections.abc import Mapping

from coherency_hooks.changes.things import Things
from coherency_hooks.verdict import Thing
from coherency_hooks.verifier import Holder
lazy from coherency_hooks.changes.change import MIGRATION, Change
lazy from coherency_hooks.derive import migrations_among

_ALL = Thing("migrations", "all")


class Migrations(Things):
    kind = _ALL.kind

    def versions(self) -> Mapping[Thing, str]:
        return {_ALL: self.look.versions.listing}

    def update(self, holder: Holder, differing: list[Thing]) -> list[Change]:
        tree, _ = self.look.versions.open()
        now = set(filter(tree.lists, migrations_among(tree.paths())))
        known: set[str] = holder.copies.get(_ALL, now)
        holder.hold(_ALL, self.holding(self.found[_ALL]))
        holder.copies[_ALL] = known | now
        return [Change(_ALL, "added", MIGRATION, path, file=path, is_from_files=True) for path in sorted(now - known)]
