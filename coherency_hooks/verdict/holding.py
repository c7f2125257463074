"""What a holder was given of one thing."""

from typing import NamedTuple

from coherency_hooks.base.cache import Dump
from coherency_hooks.base.clock import Instant


class Thing(NamedTuple):
    kind: str
    """`value` for a field's value. Each module in `changes/` names its own kind."""
    name: str

    @classmethod
    def value(cls, key: str) -> Thing:
        return cls("value", key)


class Match(NamedTuple):
    """When and in which worktree a holding was last seen to match, and where the log ended then."""

    at: Instant
    worktree: str
    seq: int
    tip_at: int
    tip: str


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

    @property
    def identity(self) -> tuple[str, ...]:
        """Equal for two holdings of the same value on the same terms, whenever each was given."""
        return self.version, self.value, self.log, self.revocations, self.signer

    def dump(self) -> Dump:
        """Tickets hold this, so its order is fixed."""
        at, *position = self.match
        return *self.identity, self.stamp, self.newest, (tuple(at), *position)

    @classmethod
    def restore(cls, dump: Dump) -> Holding:
        version, value, log, revocations, signer, stamp, newest, (at, *position) = dump
        return cls(version, value, Match(Instant(*at), *position), log, revocations, signer, stamp, newest)
