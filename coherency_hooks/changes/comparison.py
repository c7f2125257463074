"""The one comparison: all that a holder holds, against all that the sources have now."""

from collections.abc import Mapping
from typing import Literal

from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.changes.instructions import Instructions
from coherency_hooks.changes.main_branch import MainBranch
from coherency_hooks.changes.notes import Notes
from coherency_hooks.changes.things import Things, news
from coherency_hooks.changes.values import Values
from coherency_hooks.schema import Settings
from coherency_hooks.verdict import Thing
from coherency_hooks.verifier import Holder, Look, Worktree
lazy from coherency_hooks.changes.change import Change

type Scope = Literal["all", "enforceable", "enforced"]
"""Every kind; the kinds that `enforce` can name; or only the fields that it does name."""

KINDS: list[type[Things]] = [Instructions, Values, Notes, MainBranch]


class Comparison:
    """One look at the sources. While nothing has moved, taking it is all that an agent's hook does."""

    def __init__(
        self, scope: Scope, look: Look | None, found: dict[Things, Mapping[Thing, str]], trouble: str = ""
    ) -> None:
        self.scope, self._look, self._found, self._trouble = scope, look, found, trouble
        self.settings = look.definitions.settings if look else Settings()

    @classmethod
    def take(cls, worktree: Worktree, scope: Scope) -> Comparison:
        try:
            look = worktree.look_with_notes() if scope == "all" else worktree.look()
            only = look.definitions.settings.enforce if scope == "enforced" else None
            kinds = [kind(worktree, look, only) for kind in KINDS if scope == "all" or kind.is_enforceable]
            return cls(scope, look, {things: things.versions() for things in kinds})
        except Unverifiable as error:
            return cls(scope, None, {}, str(error))

    @property
    def troubles(self) -> list[str]:
        """Why some things cannot be compared."""
        found = [self._trouble, *(trouble for things in self._found for trouble in things.troubles)]
        return list(dict.fromkeys(filter(None, found)))

    def of[Kind: Things](self, kind: type[Kind]) -> Kind | None:
        return next((things for things in self._found if isinstance(things, kind)), None)

    def has_news(self, holder: Holder) -> bool:
        return any(self._moved(things, holder) for things in self._found)

    def catch_up(self, holder: Holder) -> list[Change]:
        """Returns what the holder has to be told, and updates it so that it is told once."""
        found = []
        for things in self._found:
            if moved := self._moved(things, holder):
                found += things.catch_up(holder, moved)
        return found

    def _moved(self, things: Things, holder: Holder) -> list[Thing]:
        assert self._look
        versions, now = self._found[things], self._look.now
        held = (thing for thing in holder.holdings if thing.kind == things.kind)
        moved = []
        for thing in [*versions, *(thing for thing in held if thing not in versions and things.is_gone(thing))]:
            evidence = things.evidence(thing, versions.get(thing, ""), holder.holding(thing))
            if news(evidence, now) != holder.told.get(thing, ""):
                moved.append(thing)
        return moved
