"""The one comparison: all that a holder holds, against all that the sources have now."""

from collections.abc import Mapping
from typing import Literal

from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.changes.instructions import Instructions
from coherency_hooks.changes.main_branch import MainBranch
from coherency_hooks.changes.notes import Notes
from coherency_hooks.changes.things import Things, source_state
from coherency_hooks.changes.values import Values
from coherency_hooks.schema import Settings
from coherency_hooks.verdict import Thing
from coherency_hooks.verifier import Holder, Look, Worktree
lazy from coherency_hooks.changes.change import Change

type Scope = Literal["all", "first gate", "later gate"]
"""A gate is a call before a tool runs, which can deny it but give no notice. If a conversation's first call is a gate,
it takes the starting holdings. A later gate compares only the fields that the setting `enforce` names."""

KINDS: list[type[Things]] = [Instructions, Values, Notes, MainBranch]


class Comparison:
    """One look at the sources. If nothing has changed, an agent's hook does no more than take it."""

    def __init__(
        self, scope: Scope, look: Look | None, found: dict[Things, Mapping[Thing, str]], problem: str = ""
    ) -> None:
        self.scope, self._look, self._found, self._problem = scope, look, found, problem
        self.settings = look.definitions.settings if look else Settings()

    @classmethod
    def take(cls, worktree: Worktree, scope: Scope) -> Comparison:
        try:
            look = worktree.look_with_notes() if scope == "all" else worktree.look()
            only = look.definitions.settings.enforce if scope == "later gate" else None
            kinds = [kind(worktree, look, only) for kind in KINDS if _is_compared(kind, scope)]
            return cls(scope, look, {things: things.versions() for things in kinds})
        except Unverifiable as error:
            return cls(scope, None, {}, str(error))

    @property
    def problems(self) -> list[str]:
        """Why some things cannot be compared."""
        found = [self._problem, *(problem for things in self._found for problem in things.problems)]
        return list(dict.fromkeys(filter(None, found)))

    def of[Kind: Things](self, kind: type[Kind]) -> Kind | None:
        return next((things for things in self._found if isinstance(things, kind)), None)

    def has_changes(self, holder: Holder) -> bool:
        return any(self._differing(things, holder) for things in self._found)

    def update(self, holder: Holder) -> list[Change]:
        """Returns what the holder has to be told, and updates it so that it is told once."""
        found = []
        for things in self._found:
            if differing := self._differing(things, holder):
                found += things.update(holder, differing)
        return found

    def _differing(self, things: Things, holder: Holder) -> list[Thing]:
        assert self._look
        versions, now = self._found[things], self._look.now
        held = (thing for thing in holder.holdings if thing.kind == things.kind)
        differing = []
        for thing in [*versions, *(thing for thing in held if thing not in versions and things.is_gone(thing))]:
            evidence = things.evidence(thing, versions.get(thing, ""), holder.holding(thing))
            if source_state(evidence, now) != holder.told.get(thing, ""):
                differing.append(thing)
        return differing


def _is_compared(kind: type[Things], scope: Scope) -> bool:
    return {"all": True, "first gate": not kind.announces_new, "later gate": kind.is_enforceable}[scope]
