"""The hash-chained log of receipts: a header line, then one envelope a line.

A sealed checkpoint holds the ledger and how far it reaches. With it a reader checks only what is new,
and notices a log that was cut, altered or rolled back.
"""

import os
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from coherency_hooks.base import clock, files, platform, progress
from coherency_hooks.base.digests import canonical, digest
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.store import envelope
from coherency_hooks.store.cache import Cache
from coherency_hooks.store.envelope import Malformed, Signed
from coherency_hooks.store.keys import Key
from coherency_hooks.store.ledger import KINDS, Ledger
from coherency_hooks.tree import stats

CHECKPOINT = "checkpoint-1"
MAX_LINE = 16 << 20


class Damaged(Unverifiable):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the receipt log is damaged: {cause}; `coherency init` sets it aside and starts anew")


def sign(key: Key, said: dict[str, Any], log: str, seq: int, prev: str | None) -> Signed:
    """A receipt, from a predicate with its `kind` and `fields`, and its place in a chain."""
    subject = (said["kind"], said.get("manifest_digest") or digest(canonical(said["fields"])))
    link = {"log": log, "seq": seq, "prev": prev, "time": clock.timestamp()}
    return envelope.sign(key, said["kind"], subject, said | link)


class Log:
    def __init__(self, folder: str, cache: Cache) -> None:
        self.path, self._cache = folder + "/log.jsonl", cache
        self._known: tuple[Any, frozenset[str], bytes, Ledger] | None = None
        """The file's signature, the trusted keys, the last line and the ledger, as last checked."""
        self._unsaved = False

    def read(self, trusted: frozenset[str]) -> Ledger:
        """The ledger now. It takes no lock, and is never changed once returned. Raises Damaged."""
        if not self._is_known(trusted):
            # The checkpoint is read first, so it is never ahead of the log that is then opened.
            if saved := self._cache.get(CHECKPOINT):
                self._known = (saved[0], saved[1], saved[2], Ledger(saved[3]))
            if not self._is_known(trusted):
                self._catch_up(trusted, bool(saved))
        return self._known[3] if self._known else Ledger()

    def save(self) -> None:
        if self._unsaved and self._known:
            self._unsaved = False
            self._cache.save(CHECKPOINT, (*self._known[:3], vars(self._known[3])))

    def holds(self, ledger: Ledger, count: int, at: int, tip: str) -> bool:
        """Whether the log once ended as a ticket remembers. `tip` may be cut short."""
        if count >= ledger.count or not count:
            return not count or (count == ledger.count and ledger.tip.startswith(tip))
        try:
            with open(self.path, "rb") as stream:
                stream.seek(at)
                return _unpack(stream.readline(MAX_LINE)).digest.startswith(tip)
        except Malformed, OSError:
            return False

    def receipts(self, *, verify: bool, start: int = 0) -> Iterator[Signed]:
        """Oldest first, from a byte offset. With `verify`, from the start, with every signature and link."""
        if os.path.exists(self.path):
            with open(self.path, "rb") as stream:
                ledger = _opening(stream)
                ledger.end = max(start, ledger.end)
                yield from _advance(stream, ledger, verify=verify)

    # The rest needs the store's lock.

    def create(self) -> None:
        header = {"format": envelope.FORMAT, "log": os.urandom(8).hex()}
        files.write(self.path, canonical(header) + b"\n", durable=True)
        self._known = None

    def append(self, key: Key, trusted: frozenset[str], worktrees: set[str], *receipts: dict[str, Any]) -> Ledger:
        """`worktrees` are the linked ones that still exist."""
        ledger, lines = self.read(trusted).copy(), []
        start = ledger.end
        for said in receipts:
            signed = sign(key, said, ledger.log, ledger.count + 1, ledger.tip or None)
            lines.append(canonical(signed.envelope()) + b"\n")
            _step(ledger, signed, lines[-1])
            ledger.fold(signed, trusted)
        for name in [name for name in ledger.worktrees if ":" in name and name.partition(":")[0] not in worktrees]:
            del ledger.worktrees[name]
        with open(self.path, "r+b") as stream:
            # Whatever follows the last newline is a write that a crash or a full disk cut short.
            stream.truncate(start)
            stream.seek(start)
            stream.write(b"".join(lines))
            stream.flush()
            platform.flush_to_disk(stream.fileno())
            self._known = (stats.signature_of(os.fstat(stream.fileno())), trusted, lines[-1], ledger)
        self._unsaved = True
        self.save()
        return ledger

    def _is_known(self, trusted: frozenset[str]) -> bool:
        if not self._known or self._known[1] != trusted:
            return False
        signature, _, tip, ledger = self._known
        try:
            descriptor = os.open(self.path, os.O_RDONLY)
        except OSError:
            return False
        try:
            same = stats.signature_of(os.fstat(descriptor)) == signature
            return same and os.pread(descriptor, len(tip), ledger.tip_at) == tip
        finally:
            os.close(descriptor)

    def _catch_up(self, trusted: frozenset[str], checkpointed: bool) -> None:
        try:
            with open(self.path, "rb") as stream:
                signature, ledger = stats.signature_of(os.fstat(stream.fileno())), _opening(stream)
                if self._known and self._known[3].log == ledger.log:
                    _check_prefix(stream, self._known[3])
                    ledger = self._known[3].copy() if self._known[1] == trusted else ledger
                report = progress.listener.get()
                for receipt in _advance(stream, ledger, verify=True):
                    ledger.fold(receipt, trusted)
                    if report and (ledger.count % 500 == 0 or ledger.end == signature[3]):
                        report("Checking receipts", ledger.end, signature[3])
                tip = os.pread(stream.fileno(), ledger.end - ledger.tip_at, ledger.tip_at)
        except FileNotFoundError, NotADirectoryError:
            if checkpointed:
                raise Damaged("its file is gone") from None
            self._known = None
            return
        except Malformed as error:
            raise Damaged(f"receipt {ledger.count}: {error}") from None
        except OSError as error:
            raise Unverifiable(f"cannot read {self.path} ({error.strerror}); make it readable") from None
        self._known, self._unsaved = (signature, trusted, tip, ledger), True


def _opening(stream: BinaryIO) -> Ledger:
    """The ledger of the header alone."""
    line = stream.readline(200)
    try:
        header = envelope.loads(line)
        envelope.require(header, format=int, log=str)
    except Malformed:
        raise Damaged("its header is unreadable") from None
    if header["format"] > envelope.FORMAT:
        raise envelope.NewerFormat
    if line != canonical({"format": envelope.FORMAT, "log": header["log"]}) + b"\n" or not header["log"].isalnum():
        raise Damaged("its header was altered")
    return Ledger({"log": header["log"], "end": len(line), "crc": zlib.crc32(line)})


def _check_prefix(stream: BinaryIO, known: Ledger) -> None:
    # A CRC is enough: the ledger came from checked receipts, so no forgery here can change a verdict.
    stream.seek(0)
    crc, left = 0, known.end
    while left and (chunk := stream.read(min(left, 1 << 20))):
        crc, left = zlib.crc32(chunk, crc), left - len(chunk)
    if left or crc != known.crc:
        raise Damaged(f"it no longer holds the {known.count} receipts that it held before")


def _advance(stream: BinaryIO, ledger: Ledger, *, verify: bool) -> Iterator[Signed]:
    stream.seek(ledger.end)
    while (line := stream.readline(MAX_LINE)).endswith(b"\n") or len(line) == MAX_LINE:
        try:
            receipt = _unpack(line)
            link = [receipt.predicate.get(name) for name in ("log", "seq", "prev")]
            if verify:
                receipt.check()
                if link != [ledger.log, ledger.count + 1, ledger.tip or None]:
                    raise Malformed("it does not follow the one before")
        except Malformed as error:
            raise Damaged(f"receipt {ledger.count + 1}: {error}") from None
        _step(ledger, receipt, line)
        yield receipt


def _unpack(line: bytes) -> Signed:
    return envelope.unpack(envelope.loads(line), *KINDS)


def _step(ledger: Ledger, receipt: Signed, line: bytes) -> None:
    ledger.count, ledger.tip, ledger.crc = ledger.count + 1, receipt.digest, zlib.crc32(line, ledger.crc)
    ledger.tip_at, ledger.end = ledger.end, ledger.end + len(line)
