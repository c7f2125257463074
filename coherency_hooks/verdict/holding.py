"""A holding is what a holder was given of one thing. A ticket is its holdings as one shell-safe word."""

import json
from binascii import URLSAFE_BASE64_ALPHABET, a2b_base64, b2a_base64
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple
lazy import zlib

from coherency_hooks.base.cache import Dump
from coherency_hooks.base.clock import Instant
from coherency_hooks.base.errors import BadInput


class Thing(NamedTuple):
    kind: str
    """`value` for a field's value. Each module in `changes/` names its own kind."""
    name: str

    @classmethod
    def value(cls, key: str) -> Thing:
        return cls("value", key)


_PREFIX = "ct1_"  # of a ticket, with its format version
MAX_TICKET_BYTES = 1 << 20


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


def encode_ticket(schema: str, holdings: Mapping[str, Holding]) -> str:
    """The keys of `holdings` are the fields' names."""
    data = [schema, {name: held.dump() for name, held in holdings.items()}]
    packed = zlib.compress(json.dumps(data, separators=(",", ":")).encode())
    return _PREFIX + b2a_base64(packed, newline=False, padded=False, alphabet=URLSAFE_BASE64_ALPHABET).decode()


def decode_ticket(word: str) -> tuple[str, dict[str, Holding]]:
    """Raises BadInput. zlib's checksum catches a garbled word. A forged one misleads only its own holder."""
    with suppress(ValueError, TypeError, AttributeError, OverflowError, RecursionError, zlib.error):
        before, _, text = word.strip().partition(_PREFIX)
        packed = a2b_base64(text, strict_mode=True, padded=False, alphabet=URLSAFE_BASE64_ALPHABET)
        reader = zlib.decompressobj()
        schema, holdings = json.loads(reader.decompress(packed, MAX_TICKET_BYTES))
        if not before and reader.eof and not reader.unused_data and isinstance(schema, str):
            return schema, {name: _checked(Holding.restore(dump)) for name, dump in holdings.items()}
    raise BadInput("the ticket is garbled; pass it exactly as it was given, or take a new one from `coherency get`")


def _checked(held: Holding) -> Holding:
    wall, steady, boot = held.match.at
    words = (*held.identity, boot, held.match.worktree, held.match.tip)
    numbers = (held.stamp, held.newest, held.match.seq, held.match.tip_at)
    sound = all(type(word) is str for word in words) and all(type(n) is int and 0 <= n < 1 << 63 for n in numbers)
    if not (sound and len(held.version) == 40 and held.version.isalnum() and abs(wall) + abs(steady) < 1e12):
        raise ValueError
    return held
