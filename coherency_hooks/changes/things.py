"""What the comparison needs to know of one kind of thing at one source."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import ClassVar

from coherency_hooks.base.clock import Instant
from coherency_hooks.verdict import Evidence, Holding, Thing, decide
from coherency_hooks.verifier import Holder, Look, Worktree
lazy from coherency_hooks.changes.change import Change


class Things(ABC):
    """The things of one kind, as one source has them in one look. `Markers` in the tests is the shortest example."""

    kind: ClassVar[str]
    """The `kind` of each `Thing` that this class compares."""
    announces_new: ClassVar[bool] = False
    """Whether `update` reports a thing that was never held. Other kinds are held from a conversation's first call."""
    is_enforceable: ClassVar[bool] = False
    """Whether the setting `enforce` can name these. They are then compared before each tool call, and obey `only`."""

    def __init__(self, worktree: Worktree, look: Look, only: Collection[str] | None) -> None:
        """`only` is None or, before a tool call, the keys of the fields under `enforce`."""
        self.worktree, self.look, self.only = worktree, look, only
        self.problems: list[str] = []
        """Why some of these things cannot be compared for now. The holder is told."""

    @abstractmethod
    def versions(self) -> Mapping[Thing, str]:
        """Each thing that the source has, with a text that is not empty and that changes whenever the thing does.

        This runs once in every call of an agent's hook, so it should import little and start no program. To ask
        Git only after a file has changed, keep its answer in a `CacheFile`, as `main_branch.py` does.
        """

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
        return Holding(version, version, self.look.match)


def source_state(evidence: Evidence, now: Instant) -> str:
    """Empty if `decide` finds that the holding matches. Otherwise the source's state, which `Holder.told` keeps."""
    if not decide(evidence, now).differs:
        return ""
    stored = evidence.stored if evidence.held and evidence.held.version == evidence.version else ""
    return repr((evidence.version, evidence.problem, evidence.log, evidence.revocations, stored))
