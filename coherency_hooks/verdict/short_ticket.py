"""Packs the holdings of the profile into at most 200 characters, which an agent can copy at little cost.

The ticket needs nothing that is stored. Each text of a holding is abbreviated to a few digits of its digest, and
`completed` finds the text again among those that it could be. One that is not found stays abbreviated, so it equals
nothing, and the holding is not current. The digest is salted with the log's random id, so nobody can prepare two
files whose versions have one abbreviation.
"""

from binascii import crc32
from collections.abc import Iterable, Mapping

from coherency_hooks.base.clock import FOREVER, Instant
from coherency_hooks.base.digests import digest
from coherency_hooks.verdict.holding import Holding, Match

FIELDS = ("stack", "dependencies", "topology", "conventions", "vocabulary")
PACKAGE_DIGITS = 10
STAMP_MODULUS = 16_777_213  # a prime, so that every digit of a timestamp counts

_MOST_BYTES, _CHECKSUM_BYTES = 147, 3
_MARK = "~"
"""An abbreviation is `~SALT~DIGITS`."""
_DIGITS = (12, 12, 6, 4)
"""The hexadecimal digits that are kept of a version, a value's id, the revocations and the signer."""
_LONGEST_LAG, _MOST_RECEIPTS = (1 << 32) - 1, 255


def stands_for(short: str, text: str) -> bool:
    """Whether this is the text, or its abbreviation."""
    if not short.startswith(_MARK):
        return short == text
    _, salt, digits = short.split(_MARK)
    return _digits(text, salt, len(digits)) == digits


def completed(short: str, candidates: Iterable[str]) -> str:
    """The candidate that an abbreviation stands for. Any other text is returned as it is."""
    return next((text for text in candidates if stands_for(short, text)), short) if short[:1] == _MARK else short


def pack(holdings: Mapping[str, Holding], package: str) -> bytes:
    """Where five fields matched at five times and there is no room to say when, those but the last get no tolerance."""
    data = _pack(holdings, package, timed=True)
    data = data if len(data) + _CHECKSUM_BYTES <= _MOST_BYTES else _pack(holdings, package, timed=False)
    return data + _checksum(data)


def unpack(packed: bytes) -> tuple[dict[str, Holding], str]:
    """The holdings and the package's id. Raises ValueError."""
    data = packed[:-_CHECKSUM_BYTES]
    if not data or len(packed) > _MOST_BYTES or packed[-_CHECKSUM_BYTES:] != _checksum(data):
        raise ValueError
    bits, holdings = _Bits(int.from_bytes(data)), {}
    log, package = bits.take_text("", 8), bits.take_text("", PACKAGE_DIGITS)[2:]
    salt, wall, steady = log[2:], bits.take(44), bits.take(40)
    boot, worktree = bits.take_text(salt, 4), bits.take_text(salt, 5)
    seq, tip_at, tip, newest = bits.take(28), bits.take(36), f"{bits.take(20):05x}", bits.take(63 * (not package))
    for name in FIELDS:
        if bits.take(1):
            version, value, revocations, signer = (bits.take_text(salt, digits) for digits in _DIGITS)
            stamp, derived, is_untimed = bits.take(24), (None, False, True, None)[bits.take(2)], bits.take(1)
            lag, receipts = (bits.take(32), bits.take(8)) if bits.take(1) else (0, _MOST_RECEIPTS * is_untimed)
            # No clock has the boot `-`, so an untimed holding is of unknown age.
            at = Instant((wall - lag) / 1000, (steady - lag) / 1000, "-" if is_untimed else boot)
            match = Match(at, worktree, 0 if receipts == _MOST_RECEIPTS else max(0, seq - receipts), tip_at, tip, seq)
            holdings[name] = Holding(version, value, match, log, revocations, signer, stamp, newest, derived)
    return holdings, package


def _pack(holdings: Mapping[str, Holding], package: str, *, timed: bool) -> bytes:
    """It gives the last match in full, and how far each other one lags behind. Rounding makes a holding older."""
    latest = max(holdings.values(), key=lambda held: (held.match.at.wall, held.match.seq))
    last, bits = latest.match, _Bits()
    salt, seq, wall = _digits(latest.log, "", 8), last.tip_seq or last.seq, _milliseconds(last.at.wall)
    bits.put_text(latest.log, "", 8)
    bits.put_text(package and _MARK * 2 + package, "", PACKAGE_DIGITS)
    bits.put((wall, 44), (_milliseconds(last.at.steady), 40))
    bits.put_text(last.at.boot, salt, 4)
    bits.put_text(last.worktree, salt, 5)
    bits.put((seq, 28), (last.tip_at, 36), (int(last.tip[:5] or "0", 16), 20))
    bits.put((min(held.newest for held in holdings.values()), 63 * (not package)))  # only `put` needs it
    for held in map(holdings.get, FIELDS):
        bits.put((held is not None, 1))
        if held is None:
            continue
        match, has_log = held.match, _digits(held.log, "", 8) == salt
        texts = (held.version, held.value if has_log else "", held.revocations, held.signer)
        for text, digits in zip(texts, _DIGITS, strict=True):
            bits.put_text(text, salt, digits)
        lag, receipts = wall - _milliseconds(match.at.wall), min(max(0, seq - match.seq), _MOST_RECEIPTS)
        lags, at = bool(lag or receipts), match.at._replace(boot=last.at.boot)
        is_here = all(
            _digits(own, salt, 4) == _digits(other, salt, 4)
            for own, other in ((match.at.boot, last.at.boot), (match.worktree, last.worktree))
        )
        is_timed = is_here and lag < _LONGEST_LAG and (not lags or (timed and last.at.since(at) < FOREVER))
        bits.put((held.stamp % STAMP_MODULUS, 24), ((None, False, True).index(held.derived), 2), (not is_timed, 1))
        bits.put((lags and timed, 1), *([(min(lag, _LONGEST_LAG), 32), (receipts, 8)] if lags and timed else ()))
    return bits.number.to_bytes((bits.size + 7) // 8)


class _Bits:
    """Numbers of given widths in one integer. They are taken in the order in which they were put."""

    def __init__(self, number: int = 0) -> None:
        self.number, self.size = number, 0

    def put(self, *numbers: tuple[int, int]) -> None:
        for number, width in numbers:
            self.number |= number % (1 << width) << self.size
            self.size += width

    def take(self, width: int) -> int:
        self.number, taken = divmod(self.number, 1 << width)
        return taken

    def put_text(self, text: str, salt: str, digits: int) -> None:
        self.put((bool(text), 1), *([(int(_digits(text, salt, digits), 16), 4 * digits)] if text else ()))

    def take_text(self, salt: str, digits: int) -> str:
        return f"{_MARK}{salt}{_MARK}{self.take(4 * digits):0{digits}x}" if self.take(1) else ""


def _digits(text: str, salt: str, count: int) -> str:
    """An abbreviation keeps its digits, so a ticket can be renewed although its texts were not completed."""
    if not text or text[0] == _MARK:
        return text.rpartition(_MARK)[2][:count]
    return digest(f"{salt} {text}".encode(errors="replace"))[:count]


def _milliseconds(seconds: float) -> int:
    return int(seconds * 1000 + 0.001)  # a whole number of them stays the same when a ticket is renewed


def _checksum(data: bytes) -> bytes:
    return crc32(data).to_bytes(4)[:_CHECKSUM_BYTES]
