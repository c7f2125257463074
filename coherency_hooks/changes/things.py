"""What the comparison needs to know of one kind of thing at one source."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import ClassVar

from coherency_hooks.base.clock import Instant
from coherency_hooks.verdict import Evidence, Holding, Match, Thing, decide
from coherency_hooks.verifier import Holder, Look, Worktree
lazy from coherency_hooks.changes.change import Change


class Things(ABC):
    """The things of one kind, as one source has them in one call. `Markers` in the tests is the shortest example."""

    kind: ClassVar[str]
    """The `kind` of each `Thing` that this class compares."""
    announces_new: ClassVar[bool] = False
    """Whether `update` reports a thing that was never held. Other kinds are held from a conversation's first call."""
    is_enforceable: ClassVar[bool] = False
    """Whether the setting `enforce` can name these. They are then compared before each tool call, and obey `only`."""

    def __init__(
        self, worktree: Worktree, look: Callable[[], Look] | None = None, only: Collection[str] | None = None
    ) -> None:
        """`look` gives the one look that all kinds share. `only` is None, or the keys of the fields under `enforce`."""
        self.worktree, self._look, self.only, self.now = worktree, look or worktree.look, only, worktree.clock()
        self.match = Match(self.now, "", 0, 0, "")
        self.problems: list[str] = []
        """Why some of these things cannot be compared for now. The holder is told."""

    @cached_property
    def look(self) -> Look:
        """Raises Unverifiable. A kind that does not need it is compared even then."""
        return self._look()

    @cached_property
    def found(self) -> Mapping[Thing, str]:
        return self.versions()

    @abstractmethod
    def versions(self) -> Mapping[Thing, str]:
        """Each thing that the source has, with a text that is not empty and that changes whenever the thing does.

        This runs once in every call of an agent's hook, so it should import little and start no program. To ask
        Git only after a file has changed, keep its answer in a `CacheFile`, as `branch.py` does.
        """

    def differing(self, holder: Holder) -> list[Thing]:
        """The things that may differ from the holder's. The holder may lack its copies."""
        versions, differing = self.found, []
        held = holder.things(self.kind)
        for thing in [*versions, *(thing for thing in held if thing not in versions and self.is_gone(thing))]:
            evidence = self.evidence(thing, versions.get(thing, ""), holder.holding(thing))
            if source_state(evidence, self.now) != holder.told.get(thing, ""):
                differing.append(thing)
        return differing

    @abstractmethod
    def update(self, holder: Holder, differing: list[Thing]) -> list[Change]:
        """Describe how these things differ from the holder's, and then have it hold the new ones or release them.

        `differing` also has the things that it does not hold yet, which are no change unless `announces_new`, and
        those that it holds and that are gone.
        """

    def evidence(self, thing: Thing, version: str, held: Holding | None) -> Evidence:
        return Evidence(held, version)

    def is_gone(self, thing: Thing) -> bool:
        """Whether a thing that is held, and that `versions` did not list, was removed."""
        return True

    def holding(self, version: str) -> Holding:
        """What to pass to `Holder.hold` for a thing at this version."""
        return Holding(version, version, self.match)


def source_state(evidence: Evidence, now: Instant) -> str:
    """Empty if `decide` finds that the holding matches. Otherwise the source's state, which `Holder.told` keeps."""
    if not decide(evidence, now).differs:
        return ""
    stored = evidence.stored if evidence.held and evidence.held.version == evidence.version else ""
    return repr((evidence.version, evidence.problem, evidence.log, evidence.revocations, stored))
