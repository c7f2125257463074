"""What a caller holds, as one shell-safe word that needs no store to be read."""

import json
import zlib
from binascii import a2b_base64, b2a_base64
from typing import Any, NamedTuple

from coherency_hooks.base.clock import Instant
from coherency_hooks.base.errors import BadInput

PREFIX = "ct1_"
MAX_BYTES = 1 << 20
_TO_WORD, _FROM_WORD = bytes.maketrans(b"+/", b"-_"), bytes.maketrans(b"-_", b"+/")


class Match(NamedTuple):
    """When and where a value was last seen to match, and how the log ended then."""

    at: Instant
    worktree: str
    seq: int
    tip_at: int
    tip: str


class Holding(NamedTuple):
    version: str
    value: str
    """The id of the value that the caller was given; "" if it was given none."""
    log: str
    revocations: str
    signer: str
    """The start of the key that vouched for the value, if that was a peer's."""
    stamp: int
    """Moves when an input is written, even with the same bytes."""
    newest: int
    """The latest ctime in the tree then. Whatever has a later one was written since."""
    match: Match


class Ticket(NamedTuple):
    schema: str
    holdings: dict[str, Holding]

    def encode(self) -> str:
        packed = zlib.compress(json.dumps(self, separators=(",", ":")).encode())
        return PREFIX + b2a_base64(packed, newline=False).translate(_TO_WORD).rstrip(b"=").decode()


def decode(word: str) -> Ticket:
    """Raises BadInput. zlib's checksum catches a garbled word; a forger only lies to itself."""
    try:
        word = word.strip()
        text = word.removeprefix(PREFIX).encode().translate(_FROM_WORD)
        packed = a2b_base64(text + b"=" * (-len(text) % 4), strict_mode=True)
        reader = zlib.decompressobj()
        schema, holdings = json.loads(reader.decompress(packed, MAX_BYTES))
        if word.startswith(PREFIX) and reader.eof and not reader.unused_data and isinstance(schema, str):
            return Ticket(schema, {name: _holding(parts) for name, parts in holdings.items()})
    except ValueError, TypeError, AttributeError, OverflowError, RecursionError, zlib.error:
        pass
    raise BadInput("the ticket is garbled; pass it exactly as it was given, or take a new one from `coherency get`")


def _holding(parts: Any) -> Holding:
    *own, ((wall, steady, boot), *position) = parts
    held = Holding._make([*own, Match(Instant(float(wall), float(steady), boot), *position)])
    words = (*held[:5], boot, held.match.worktree, held.match.tip)
    numbers = (held.stamp, held.newest, held.match.seq, held.match.tip_at)
    sound = all(type(word) is str for word in words) and all(type(n) is int and 0 <= n < 1 << 63 for n in numbers)
    if not (sound and len(held.version) == 40 and held.version.isalnum() and abs(wall) + abs(steady) < 1e12):
        raise ValueError
    return held
