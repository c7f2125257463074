"""The hash-chained log of receipts: a header line, then one envelope a line.

A sealed checkpoint holds the ledger and how far it reaches. With it a reader checks only what is new,
and notices a log that was cut, altered or rolled back.
"""

import os
import re
import zlib
from collections.abc import Iterator, Mapping
from typing import BinaryIO

from coherency_hooks.base import clock, files, platform, progress
from coherency_hooks.base.cache import Cache, CacheFile
from coherency_hooks.base.digests import canonical, digest
from coherency_hooks.base.errors import NewerFormat, Unverifiable
from coherency_hooks.store import envelope
from coherency_hooks.store.envelope import Malformed, Signed
from coherency_hooks.store.keys import Key
from coherency_hooks.store.ledger import Ledger
from coherency_hooks.tree import stats
lazy from coherency_hooks.store.receipts import Receipt, read_receipt

CHECKPOINT: CacheFile[tuple[stats.Signature, frozenset[str], bytes, Mapping[str, object]]]
"""The file's `lstat`, the trusted keys, the last line and the ledger, as last checked."""
CHECKPOINT = CacheFile("checkpoint-1", format=1)
MAX_LINE = 16 << 20


class Damaged(Unverifiable):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the receipt log is damaged: {cause}; `coherency init` renames it and starts a new one")


def sign_receipt(key: Key, said: Receipt, log: str, seq: int, prev: str | None) -> Signed:
    """The last three give its place in a chain."""
    subject = said["manifest_digest"] if said["kind"] == "epoch" else digest(canonical(said["fields"]))
    link = {"log": log, "seq": seq, "prev": prev, "time": clock.timestamp()}
    return envelope.sign(key, said["kind"], (said["kind"], subject), {**said, **link})


class Log:
    def __init__(self, folder: str, cache: Cache) -> None:
        self.path, self._cache = folder + "/log.jsonl", cache
        self._ledger, self._trusted, self._last_line = Ledger(), frozenset[str](), b""
        self._signature: stats.Signature | None = None
        self._unsaved = False

    def read(self, trusted: frozenset[str]) -> Ledger:
        """The ledger now. It takes no lock, and is never changed once returned. Raises Damaged."""
        if not self._is_known(trusted):
            # The checkpoint is read first, so it is never ahead of the log that is then opened.
            if saved := self._cache.get(CHECKPOINT):
                self._signature, self._trusted, self._last_line, ledger = saved
                self._ledger = Ledger(ledger)
            if not self._is_known(trusted):
                self._catch_up(trusted, bool(saved))
        return self._ledger

    def save(self) -> None:
        if self._unsaved and self._signature:
            self._unsaved = False
            self._cache.save(CHECKPOINT, (self._signature, self._trusted, self._last_line, vars(self._ledger)))

    def once_ended(self, ledger: Ledger, count: int, at: int, tip: str) -> bool:
        """Whether receipt number `count`, at the offset `at`, has a digest that starts with `tip`."""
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
        self._signature, self._ledger = None, Ledger()

    def append(self, key: Key, trusted: frozenset[str], worktrees: set[str], *receipts: Receipt) -> Ledger:
        """`worktrees` are the linked ones that still exist."""
        ledger, lines = self.read(trusted).copy(), []
        start = ledger.end
        for said in receipts:
            signed = sign_receipt(key, said, ledger.log, ledger.count + 1, ledger.tip or None)
            lines.append(canonical(signed.envelope()) + b"\n")
            _step(ledger, signed, lines[-1])
            if _is_trusted(signed, trusted):
                ledger.fold(said, ledger.count)
        for name in [name for name in ledger.worktrees if ":" in name and name.partition(":")[0] not in worktrees]:
            del ledger.worktrees[name]
        with open(self.path, "r+b") as stream:
            # Whatever follows the last newline is a write that a crash or a full disk cut short.
            stream.truncate(start)
            stream.seek(start)
            stream.write(b"".join(lines))
            stream.flush()
            platform.flush_to_disk(stream.fileno())
            signature = stats.signature_of(os.fstat(stream.fileno()))
        self._remember(signature, trusted, lines[-1], ledger)
        self.save()
        return ledger

    def _is_known(self, trusted: frozenset[str]) -> bool:
        if not self._signature or self._trusted != trusted:
            return False
        try:
            descriptor = os.open(self.path, os.O_RDONLY)
        except OSError:
            return False
        try:
            same = stats.signature_of(os.fstat(descriptor)) == self._signature
            return same and os.pread(descriptor, len(self._last_line), self._ledger.tip_at) == self._last_line
        finally:
            os.close(descriptor)

    def _catch_up(self, trusted: frozenset[str], checkpointed: bool) -> None:
        try:
            with open(self.path, "rb") as stream:
                signature, ledger = stats.signature_of(os.fstat(stream.fileno())), _opening(stream)
                if self._ledger.log == ledger.log:
                    _check_prefix(stream, self._ledger)
                    ledger = self._ledger.copy() if self._trusted == trusted else ledger
                report = progress.listener.get()
                for receipt in _advance(stream, ledger, verify=True):
                    ledger.strangers |= {receipt.keyid} - trusted
                    if _is_trusted(receipt, trusted):
                        ledger.fold(read_receipt(receipt), ledger.count)
                    if report and (ledger.count % 500 == 0 or ledger.end == stats.size(signature)):
                        report("Checking receipts", ledger.end, stats.size(signature))
                tip = os.pread(stream.fileno(), ledger.end - ledger.tip_at, ledger.tip_at)
        except FileNotFoundError, NotADirectoryError:
            if checkpointed:
                raise Damaged("its file is gone") from None
            self._signature, self._ledger = None, Ledger()
            return
        except Malformed as error:
            raise Damaged(f"receipt {ledger.count}: {error}") from None
        except OSError as error:
            raise Unverifiable(f"cannot read {self.path} ({error.strerror}); make it readable") from None
        self._remember(signature, trusted, tip, ledger)

    def _remember(self, signature: stats.Signature, trusted: frozenset[str], last_line: bytes, ledger: Ledger) -> None:
        self._signature, self._trusted, self._last_line = signature, trusted, last_line
        self._ledger, self._unsaved = ledger, True


def _is_trusted(receipt: Signed, trusted: frozenset[str]) -> bool:
    """One that passes on a peer's receipt counts only while that peer is trusted too."""
    return {receipt.keyid, str(receipt.predicate.get("signer", receipt.keyid))} <= trusted


def _opening(stream: BinaryIO) -> Ledger:
    """The ledger of the header alone."""
    line = stream.readline(200)
    if (version := re.search(rb'"format": ?(\d+)', line)) and int(version[1]) > envelope.FORMAT:
        raise NewerFormat
    if not (header := re.fullmatch(rb'\{"format":%d,"log":"([0-9A-Za-z]+)"\}\n' % envelope.FORMAT, line)):
        raise Damaged("its header is unreadable")
    return Ledger({"log": header[1].decode(), "end": len(line), "crc": zlib.crc32(line)})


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
    return envelope.unpack(envelope.loads(line), "epoch", "invalidation", "tolerance")


def _step(ledger: Ledger, receipt: Signed, line: bytes) -> None:
    ledger.count, ledger.tip, ledger.crc = ledger.count + 1, receipt.digest, zlib.crc32(line, ledger.crc)
    ledger.tip_at, ledger.end = ledger.end, ledger.end + len(line)
