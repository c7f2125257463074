"""The hash-chained log of receipts: a header line, then one envelope a line.

The ledger is the state that the trusted receipts add up to, and it stays small however long the log grows. A sealed
checkpoint stores it, so that a reader checks only new receipts and notices a log that was cut, altered or rolled back.
"""

import marshal
import os
import re
from collections.abc import Iterator, Mapping
from typing import BinaryIO, TypedDict
lazy import zlib

from coherency_hooks.base import clock, files, platform, progress
from coherency_hooks.base.cache import Cache, CacheFile
from coherency_hooks.base.digests import canonical, digest
from coherency_hooks.base.errors import NewerFormat, Unverifiable
from coherency_hooks.store import envelope
from coherency_hooks.store.envelope import Malformed, Signed
from coherency_hooks.store.keys import Key
from coherency_hooks.tree import stats
lazy from coherency_hooks.store.predicates import Epoch, Invalidation, Receipt, Replacement, Revocation, Tolerance

CHECKPOINT: CacheFile[tuple[stats.Signature, frozenset[str], bytes, Mapping[str, object]]]
"""The file's `lstat`, the trusted keys, the last line and the ledger, as last checked."""
CHECKPOINT = CacheFile("checkpoint-1", format=1)
MAX_LINE = 16 << 20


class Damaged(Unverifiable):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the receipt log is damaged: {cause}; `coherency init` renames it and starts a new one")


def sign_receipt(key: Key, said: Receipt, log: str, seq: int, prev: str | None) -> Signed:
    """`log`, `seq` and `prev` give its place in a chain."""
    link = {"log": log, "seq": seq, "prev": prev, "time": clock.timestamp()}
    return envelope.sign(key, said["kind"], said["kind"], {**said, **link})


def read_receipt(signed: Signed) -> Receipt:
    """Raises Malformed."""
    match signed.predicate:
        case {"cause": "revoked"}:
            return envelope.checked(signed.predicate, Revocation)
        case {"cause": "replaced"}:
            return envelope.checked(signed.predicate, Replacement)
        case {"kind": "invalidation"}:
            return envelope.checked(signed.predicate, Invalidation)
        case {"kind": "tolerance"}:
            return envelope.checked(signed.predicate, Tolerance)
    return envelope.checked(signed.predicate, Epoch)


class Recorded(TypedDict):
    """What the receipts say about one worktree. The mappings are by field key."""

    commit: str
    versions: Mapping[str, str]
    tolerances: Mapping[str, float]
    invalidated: dict[str, tuple[int, list[str]]]
    """The number of the last receipt that invalidated the field, and the paths that it names."""


def writer_of(keyid: str, log: str) -> str:
    return f"{keyid[:16]}-{log}"


class Ledger:
    def __init__(self, saved: Mapping[str, object] = frozendict()) -> None:
        """`saved` is the `vars` of a ledger. A checkpoint stores them, so their names are part of its format."""
        self.log = ""
        """The log's random id; "" if there is no log."""
        self.count, self.tip = 0, ""
        self.tip_at = self.end = self.crc = 0
        """Where the last receipt starts and ends, and the CRC-32 of the log up to there."""
        self.revoked: dict[str, dict[str, int]] = {}
        """By field: each writer's latest revocation."""
        self.reasons: dict[str, tuple[str, str]] = {}
        """By field: the writer and the reason of the last revocation."""
        self.removed: dict[str, list[str]] = {}
        """By note: the ids of the texts that its last removal here deleted."""
        self.replaced: dict[str, dict[str, tuple[int, str, int]]] = {}
        """By field and version: see `replacement`."""
        self.worktrees: dict[str, Recorded] = {}
        self.strangers: set[str] = set()  # the untrusted keys that signed receipts
        vars(self).update(saved)

    def copy(self) -> Ledger:
        return Ledger(marshal.loads(marshal.dumps(vars(self))))  # ten times faster than copy.deepcopy

    def worktree(self, name: str) -> Recorded:
        return self.worktrees.get(name) or Recorded(commit="", versions={}, tolerances={}, invalidated={})

    def replacement(self, key: str, version: str) -> tuple[int, str, int]:
        """The generation and id of the value that last replaced another, and the number of that receipt."""
        return self.replaced.get(key, {}).get(version, (0, "", 0))

    def revocations(self, key: str) -> str:
        """A short digest that changes whenever the field's revocations do."""
        return digest(canonical(self.revoked[key]))[:10] if key in self.revoked else ""

    def advance(self, receipt: Signed, line: bytes) -> None:
        """Count the log's next line, trusted or not."""
        self.count, self.tip, self.crc = self.count + 1, receipt.digest, zlib.crc32(line, self.crc)
        self.tip_at, self.end = self.end, self.end + len(line)

    def apply(self, said: Receipt) -> None:
        """Apply the receipt that was just counted, if it is trusted. Raises Malformed."""
        if said["kind"] == "invalidation" and said["cause"] == "revoked":
            writer, number = said["writer"], said["number"]
            for key in said["fields"]:
                self.replaced.pop(key, None)
                known = self.revoked.setdefault(key, {})
                known[writer], self.reasons[key] = max(number, known.get(writer, 0)), (writer, said["reason"])
                if "values" in said and "signer" not in said:
                    self.removed[key] = said["values"]
        elif said["kind"] == "invalidation" and said["cause"] == "replaced":
            for key in said["fields"]:
                replacement = (said["generation"], said["value"], self.count)
                self.replaced.setdefault(key, {})[said["cache_version_signature"]] = replacement
        elif "signer" not in said:
            if "worktree" not in said:
                raise Malformed("it names no worktree")
            _record(said, self.count, self.worktrees.setdefault(said["worktree"], self.worktree(said["worktree"])))


def _record(said: Epoch | Invalidation | Tolerance, seq: int, recorded: Recorded) -> None:
    if said["kind"] == "tolerance":
        recorded["tolerances"] = said["tolerance_sec"]
    elif said["kind"] == "invalidation":
        recorded["invalidated"] |= {key: (seq, said["paths"].get(key, [])) for key in said["fields"]}
    else:
        versions = said["cache_version_signature"]
        # An epoch invalidates by itself, in case the disk filled before its invalidation was written.
        changed = [key for key, old in recorded["versions"].items() if versions.get(key) != old]
        recorded["invalidated"] |= {key: (seq, []) for key in changed}
        recorded["commit"], recorded["versions"] = said["commit"], versions


class Log:
    def __init__(self, folder: str, cache: Cache) -> None:
        self.path, self._cache = folder + "/log.jsonl", cache
        self._ledger, self._trusted, self._last_line = Ledger(), frozenset[str](), b""
        self._signature: stats.Signature | None = None
        self._unsaved = False

    def read(self, trusted: frozenset[str]) -> Ledger:
        """The current ledger, which is never changed once returned. It takes no lock. Raises Damaged."""
        if not self._is_up_to_date(trusted):
            # The checkpoint is read first, so it is never ahead of the log that is then opened.
            if saved := self._cache.get(CHECKPOINT):
                self._signature, self._trusted, self._last_line, ledger = saved
                self._ledger = Ledger(ledger)
            if not self._is_up_to_date(trusted):
                self._catch_up(trusted, bool(saved))
        return self._ledger

    def save(self) -> None:
        if self._unsaved and self._signature:
            self._unsaved = False
            self._cache.save(CHECKPOINT, (self._signature, self._trusted, self._last_line, vars(self._ledger)))

    def had_tip(self, ledger: Ledger, count: int, at: int, tip: str) -> bool:
        """Whether receipt number `count`, at the offset `at`, has a digest that starts with `tip`."""
        if count >= ledger.count or not count:
            return not count or (count == ledger.count and ledger.tip.startswith(tip))
        try:
            with open(self.path, "rb") as stream:
                stream.seek(at)
                return _unpack(stream.readline(MAX_LINE)).digest.startswith(tip)
        except Malformed, OSError:
            return False

    def receipts(self, *, verify: bool) -> Iterator[Signed]:
        """Oldest first. With `verify`, every signature and link is checked."""
        if os.path.exists(self.path):
            with open(self.path, "rb") as stream:
                yield from _read_receipts(stream, _read_header(stream), verify=verify)

    def check(self) -> int:
        """Checks every signature and link, and returns the number of receipts. Raises Damaged."""
        return sum(1 for _ in self.receipts(verify=True))

    # `create` and `append` need the store's lock.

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
            ledger.advance(signed, lines[-1])
            if _is_trusted(signed, trusted):
                ledger.apply(said)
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

    def _is_up_to_date(self, trusted: frozenset[str]) -> bool:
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
                signature, ledger = stats.signature_of(os.fstat(stream.fileno())), _read_header(stream)
                if self._ledger.log == ledger.log:
                    _check_prefix(stream, self._ledger)
                    ledger = self._ledger.copy() if self._trusted == trusted else ledger
                report = progress.listener.get()
                for receipt in _read_receipts(stream, ledger, verify=True):
                    ledger.strangers |= {receipt.keyid} - trusted
                    if _is_trusted(receipt, trusted):
                        ledger.apply(read_receipt(receipt))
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
    """A receipt that passes on a peer's counts only while that peer is trusted too."""
    return {receipt.keyid, str(receipt.predicate.get("signer", receipt.keyid))} <= trusted


def _read_header(stream: BinaryIO) -> Ledger:
    """Returns the ledger of a log with no receipts."""
    line = stream.readline(200)
    if (version := re.search(rb'"format": ?(\d+)', line)) and int(version[1]) > envelope.FORMAT:
        raise NewerFormat
    if not (header := re.fullmatch(rb'\{"format":%d,"log":"([0-9A-Za-z]+)"\}\n' % envelope.FORMAT, line)):
        raise Damaged("its header is unreadable")
    return Ledger({"log": header[1].decode(), "end": len(line), "crc": zlib.crc32(line)})


def _check_prefix(stream: BinaryIO, known: Ledger) -> None:
    # A CRC is enough: the ledger came from checked receipts, so a forged prefix cannot change a verdict.
    stream.seek(0)
    crc, left = 0, known.end
    while left and (chunk := stream.read(min(left, 1 << 20))):
        crc, left = zlib.crc32(chunk, crc), left - len(chunk)
    if left or crc != known.crc:
        raise Damaged(f"it no longer holds the {known.count} receipts that it held before")


def _read_receipts(stream: BinaryIO, ledger: Ledger, *, verify: bool) -> Iterator[Signed]:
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
        ledger.advance(receipt, line)
        yield receipt


def _unpack(line: bytes) -> Signed:
    return envelope.unpack(envelope.loads(line), "epoch", "invalidation", "tolerance")
