"""What a caller holds, as one shell-safe word that needs no store to be read."""

import json
import zlib
from binascii import URLSAFE_BASE64_ALPHABET, a2b_base64, b2a_base64
from collections.abc import Mapping

from coherency_hooks.base.errors import BadInput
from coherency_hooks.verdict.holding import Holding

PREFIX = "ct1_"  # it has the format version
MAX_BYTES = 1 << 20


def encode_ticket(schema: str, holdings: Mapping[str, Holding]) -> str:
    """The keys of `holdings` are the fields' names."""
    data = [schema, {name: held.dump() for name, held in holdings.items()}]
    packed = zlib.compress(json.dumps(data, separators=(",", ":")).encode())
    return PREFIX + b2a_base64(packed, newline=False, padded=False, alphabet=URLSAFE_BASE64_ALPHABET).decode()


def decode_ticket(word: str) -> tuple[str, dict[str, Holding]]:
    """Raises BadInput. zlib's checksum catches a garbled word. A forged one misleads only its own holder."""
    try:
        word = word.strip()
        packed = a2b_base64(word.removeprefix(PREFIX), strict_mode=True, padded=False, alphabet=URLSAFE_BASE64_ALPHABET)
        reader = zlib.decompressobj()
        schema, holdings = json.loads(reader.decompress(packed, MAX_BYTES))
        if word.startswith(PREFIX) and reader.eof and not reader.unused_data and isinstance(schema, str):
            return schema, {name: _checked(Holding.restore(dump)) for name, dump in holdings.items()}
    except ValueError, TypeError, AttributeError, OverflowError, RecursionError, zlib.error:
        pass
    raise BadInput("the ticket is garbled; pass it exactly as it was given, or take a new one from `coherency get`")


def _checked(held: Holding) -> Holding:
    wall, steady, boot = held.match.at
    words = (*held.identity, boot, held.match.worktree, held.match.tip)
    numbers = (held.stamp, held.newest, held.match.seq, held.match.tip_at)
    sound = all(type(word) is str for word in words) and all(type(n) is int and 0 <= n < 1 << 63 for n in numbers)
    if not (sound and len(held.version) == 40 and held.version.isalnum() and abs(wall) + abs(steady) < 1e12):
        raise ValueError
    return held
