"""How two worktrees of a clone differ in what a holder holds, for one that moves from the first to the second."""

from coherency_hooks.base.digests import digest
from coherency_hooks.changes.branch import NAME
from coherency_hooks.changes.change import MIGRATION, NOTE, WHOLE, Change
from coherency_hooks.changes.comparison import Comparison
from coherency_hooks.changes.files.comparing import Files
from coherency_hooks.changes.files.content import ABSENT
from coherency_hooks.changes.packages import FOLDER
from coherency_hooks.verifier import Holder, Worktree


def move(carried: Holder, worktree: Worktree, holder: Holder, told: set[str]) -> list[Change]:
    """`carried` is what it held in the first, and is used up. `holder` gains the files that it read there.

    `told` names the differences that it has heard of, so that going back and forth repeats nothing.
    """
    found = []
    for change in Comparison(worktree, "held").update(carried):
        name = digest(ascii([change.thing, change.group, change.name * (change.thing != NAME)]).encode())[:16]
        is_difference = change.group not in (NOTE, MIGRATION) and (change.group != WHOLE or change.cause == "stale")
        if is_difference and change.source == "" and name not in told:
            found.append((name, change))
    for thing, held in carried.holdings.items():
        if thing.kind in (Files.kind, FOLDER) and held.version != ABSENT and not holder.holding(thing):
            holder.hold(thing, held)
            holder.copies[thing] = carried.copies.get(thing, {})
    told.update(name for name, _ in found)
    return [change for _, change in found]
