"""A holding is what a holder was given of one thing."""

from typing import NamedTuple

from coherency_hooks.base.cache import Dump
from coherency_hooks.base.clock import Instant


class Thing(NamedTuple):
    kind: str
    """`value` for a field's value. Each module in `changes/` names its own kind."""
    name: str

    @classmethod
    def value(cls, key: str, package: str = "") -> Thing:
        """`package` is the id of the package that the value is for, if it is not for the whole repository."""
        return cls("value", f"{key}@{package}" if package else key)


class Match(NamedTuple):
    """When and in which worktree a holding was last seen to match, and where the log ended then."""

    at: Instant
    worktree: str
    seq: int
    tip_at: int
    tip: str
    tip_seq: int = 0
    """The number of the receipt `tip`, if that is later than `seq`. A short ticket has one tip for all its fields."""


class Holding(NamedTuple):
    version: str
    value: str
    """The id of the value that the holder was given; "" if it was given none."""
    match: Match
    log: str = ""
    """This member and those below matter only for a field."""
    revocations: str = ""
    signer: str = ""
    """The start of the key that signed the value, if that was a peer's."""
    stamp: int = 0
    newest: int = 0
    """These two are from the `Versions` of that time, for `put`."""
    derived: bool | None = None
    """Whether this package derived the value. None in what an earlier release recorded."""

    @property
    def identity(self) -> tuple[str, ...]:
        """Equal for two holdings of the same value on the same terms, whenever each was given."""
        return self.version, self.value, self.log, self.revocations, self.signer

    def dump(self) -> Dump:
        """Tickets hold this, so its order is fixed, and a new member goes at the end."""
        at, *position = self.match
        return *self.identity, self.stamp, self.newest, (tuple(at), *position), self.derived

    @classmethod
    def restore(cls, dump: Dump) -> Holding:
        version, value, log, revocations, signer, stamp, newest, (at, *position), *later = dump
        return cls(version, value, Match(Instant(*at), *position), log, revocations, signer, stamp, newest, *later)
