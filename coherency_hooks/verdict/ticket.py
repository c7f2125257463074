"""A ticket is a holder's holdings of one schema, as one shell-safe word.

The profile's ticket is short (`short_ticket.py`). Any other is compressed JSON, as is a command holder's record.
"""

import json
from binascii import URLSAFE_BASE64_ALPHABET, a2b_base64, b2a_base64
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple
lazy import zlib

from coherency_hooks.base.errors import BadInput
from coherency_hooks.verdict import short_ticket
from coherency_hooks.verdict.holding import Holding

_LONG, _SHORT = "ct1_", "ct2_"  # the prefixes give the format's version
MAX_TICKET_BYTES = 1 << 20


class Ticket(NamedTuple):
    schema: str
    holdings: Mapping[str, Holding]
    """By the fields' names."""
    package: str = ""
    """The id of the package that the values are for, if they are not for the whole repository."""


def encode_ticket(schema: str, holdings: Mapping[str, Holding], package: str = "") -> str:
    if schema == "profile" and holdings and set(short_ticket.FIELDS).issuperset(holdings):
        prefix, packed = _SHORT, short_ticket.pack(holdings, package)
    else:
        data = [schema, {name: held.dump() for name, held in holdings.items()}]
        prefix, packed = _LONG, zlib.compress(json.dumps(data, separators=(",", ":")).encode())
    return prefix + b2a_base64(packed, newline=False, padded=False, alphabet=URLSAFE_BASE64_ALPHABET).decode()


def decode_ticket(word: str) -> Ticket:
    """Raises BadInput. A checksum catches a garbled word. A forged one misleads only its own holder."""
    with suppress(ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        prefix, text = word.strip()[:4], word.strip()[4:]
        packed = a2b_base64(text, strict_mode=True, padded=False, alphabet=URLSAFE_BASE64_ALPHABET)
        if prefix == _SHORT:
            return Ticket("profile", *short_ticket.unpack(packed))
        if prefix == _LONG:
            return _unpack_long(packed)
    raise BadInput("the ticket is garbled; pass it exactly as it was given, or take a new one from `coherency get`")


def _unpack_long(packed: bytes) -> Ticket:
    reader = zlib.decompressobj()
    with suppress(zlib.error):
        schema, holdings = json.loads(reader.decompress(packed, MAX_TICKET_BYTES))
        if reader.eof and not reader.unused_data and isinstance(schema, str):
            return Ticket(schema, {name: _checked(Holding.restore(dump)) for name, dump in holdings.items()})
    raise ValueError


def _checked(held: Holding) -> Holding:
    wall, steady, boot = held.match.at
    words = (*held.identity, boot, held.match.worktree, held.match.tip)
    numbers = (held.stamp, held.newest, held.match.seq, held.match.tip_at, held.match.tip_seq)
    sound = all(type(word) is str for word in words) and all(type(n) is int and 0 <= n < 1 << 63 for n in numbers)
    if not (sound and len(held.version) == 40 and held.version.isalnum() and abs(wall) + abs(steady) < 1e12):
        raise ValueError
    return held
