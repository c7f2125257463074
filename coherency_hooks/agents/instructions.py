"""Instruction files, followed apart from the profile's value.

That value may have been replaced by a `put`, or come from the origin, or be out of reach behind broken
settings. An agent reads the files in its own worktree all the same.
"""

from coherency_hooks.agents.memory import FOLDER, State
from coherency_hooks.agents.sight import CONVENTIONS, Sight
from coherency_hooks.verifier import differences
from coherency_hooks.verifier.differences import Change
lazy from coherency_hooks.derive import profile

_NAME = FOLDER + "/instructions"


def changes(sight: Sight, state: State) -> list[Change]:
    if not sight.moment or sight.instructions in ("", state.instructions[0]):
        return []
    field, cache = sight.moment.definitions.fields[CONVENTIONS], sight.workspace.store.local
    now = cache.get(_NAME)
    if not now or now[0] != sight.instructions:
        try:
            scan = sight.workspace.snapshot.scan
            value = profile.instruction_files(scan.manifest.view(scan.tree, CONVENTIONS))
        except Exception:
            return []  # the next call tries again, and a lasting failure is reported for the profile
        now = (scan.manifest.versions[CONVENTIONS], {"instruction_files": value})
        cache.save(_NAME, now)
    (known, old), state.instructions = state.instructions, now
    return differences.compare(field._replace(origin=False), old, now[1], "") if known and old != now[1] else []
