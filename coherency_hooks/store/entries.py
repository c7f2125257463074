"""Signed values, each in a file of its own under `entries/SCHEMA.FIELD/VERSION/` or `notes/`."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from coherency_hooks.base import files
from coherency_hooks.base.digests import canonical, digest
from coherency_hooks.schema.model import NAME, NOTES
from coherency_hooks.store import envelope
from coherency_hooks.store.envelope import Malformed, Signed
from coherency_hooks.store.keys import Key
from coherency_hooks.store.ledger import Ledger
from coherency_hooks.tree import stats

MOST_DERIVED = 100
"""For one field. They can be derived again, so past this or `MOST_DERIVED_BYTES` the oldest are deleted."""
MOST_DERIVED_BYTES = 16 << 20
_MOST_REMEMBERED = 1000


def value_id(value: object) -> str:
    return digest(canonical(value))[:24]


class Entry(NamedTuple):
    path: str
    signed: Signed
    key: str
    version: str
    value_id: str
    generation: int
    """One more than that of the entry it replaced."""
    after: dict[str, int]
    """The revocations that its writer knew."""
    commit: str
    """HEAD when it was stored here. Unsigned and never published: it only tells `sync` where to look."""

    @classmethod
    def of(cls, signed: Signed, path: str = "", commit: str = "") -> Entry:
        said = signed.predicate
        identity = (said["field"], said["cache_version_signature"], value_id(said["value"]))
        return cls(path, signed, *identity, said["generation"], said["after"], commit)

    @property
    def value(self) -> Any:
        return json.loads(self.signed.payload)["predicate"]["value"]  # a copy that the caller may keep

    @property
    def derived(self) -> bool:
        """Whether this package derived the value, and so hid its secrets and can derive it again."""
        return self.signed.predicate.get("derived") is True

    @property
    def rank(self) -> tuple[int, str]:
        """Of several values for one version the highest wins, in every clone."""
        return self.generation, self.value_id

    def contradicts(self, winner: Entry) -> bool:
        """Whether this is another value for the winner's version, which the winner's writer never saw."""
        return self.value_id != winner.value_id and self.value_id not in winner.signed.predicate["replaces"]

    def stands(self, ledger: Ledger) -> bool:
        """Whether nothing in the log has revoked or replaced it."""
        # The entries of a note say by themselves what they replace.
        if not self.key.startswith(NOTES + ".") and self.rank < ledger.replacement(self.key, self.version)[:2]:
            return False
        return all(self.after.get(writer, 0) >= n for writer, n in ledger.revoked.get(self.key, {}).items())


def sign(key: Key, field: str, version: str, value: object, **history: object) -> Signed:
    """`history` is the entry's `generation`, `after` and `replaces`, and `derived` or `shared`."""
    predicate = {"field": field, "cache_version_signature": version, "value": value, **history}
    return envelope.sign(key, "entry", (field, digest(canonical(value))), predicate)


def is_key(text: str) -> bool:
    """Whether this is a `SCHEMA.FIELD`, and so safe in a path."""
    return bool(re.fullmatch(rf"{NAME}\.{NAME}", text))


def whole(signed: Signed) -> Signed:
    """Raises Malformed unless this has all that an entry needs."""
    said = signed.predicate
    envelope.require(said, field=str, cache_version_signature=str, generation=int, after={str: int}, value=object)
    envelope.require(said, replaces=[str])
    if not (is_key(said["field"]) and re.fullmatch("[0-9a-f]{40}", said["cache_version_signature"])):
        raise Malformed("its field or version is malformed")
    if said["field"].startswith(NOTES + "."):
        envelope.require(said["value"], text=str, inputs=[str])
    try:
        canonical(said["value"])
    except ValueError, RecursionError:
        raise Malformed("its value is not JSON") from None
    return signed


class Entries:
    def __init__(self, folder: str, key: Key | None) -> None:
        self._folder, self._key = folder, key
        self._read: dict[str, tuple[Any, Entry | None]] = {}

    def folder(self, key: str) -> str:
        return f"{self._folder}/{'notes' if key.startswith(NOTES + '.') else 'entries'}/{key}"

    def keys(self, *, notes: bool) -> list[str]:
        return files.names(f"{self._folder}/{'notes' if notes else 'entries'}")

    def at(self, key: str, version: str) -> list[Entry]:
        """Every sound entry of one version, whoever signed it."""
        return [entry for path in self._files(key, version) if (entry := self._load(path)) and entry.key == key]

    def of(self, key: str) -> Iterator[Entry]:
        return (entry for entry in self.below(key) if entry.key == key)

    def below(self, key: str) -> Iterator[Entry]:
        """Those in the key's folder. Where file names ignore letter case, a key in another case shares it."""
        for version in files.names(self.folder(key)):
            yield from filter(None, map(self._load, self._files(key, version)))

    def damaged(self, key: str) -> list[str]:
        paths = (path for version in files.names(self.folder(key)) for path in self._files(key, version))
        return [path for path in paths if os.access(path, os.R_OK) and not self._load(path)]  # or another user's

    def write(self, signed: Signed, commit: str = "", *, private: bool = False) -> bool:
        """Store an entry whose signature is good, and say if it is new. The seal spares reads a second check."""
        if self._load(self._path(signed)):
            return False
        extra = {"seal": self._seal(signed), "commit": commit}
        data = canonical(signed.envelope() | extra)
        files.write(self._path(signed), data, durable=True, mode=0o600 if private else 0o666)
        return True

    def trim(self, key: str) -> None:
        """Delete the oldest derived entries that pass the limits."""
        by_version = (self._files(key, version) for version in files.names(self.folder(key)))
        # Where a version has several entries, deleting one could change which is served.
        paths = files.newest_first(found[0] for found in by_version if len(found) == 1)
        left = MOST_DERIVED_BYTES
        for number, path in enumerate(paths):
            left -= (stats.signature(path) or (0, 0, 0, 0))[3]
            if number and (number >= MOST_DERIVED or left < 0) and (entry := self._load(path)) and entry.derived:
                self.remove(path)

    def remove(self, path: str) -> None:
        files.remove(path)
        for folder in (os.path.dirname(path), os.path.dirname(os.path.dirname(path))):
            try:
                os.rmdir(folder)
            except OSError:
                break

    def _files(self, key: str, version: str) -> list[str]:
        folder = f"{self.folder(key)}/{version}"
        return [f"{folder}/{name}" for name in files.names(folder)]

    def _path(self, signed: Signed) -> str:
        folder = f"{self.folder(signed.predicate['field'])}/{signed.predicate['cache_version_signature']}"
        return f"{folder}/{signed.keyid[:8]}-{signed.digest[:16]}.json"

    def _seal(self, signed: Signed) -> str | None:
        parts = (b"entry", signed.keyid.encode(), signed.payload, signed.signature)
        return self._key.seal(*parts).hex() if self._key else None

    def _load(self, path: str) -> Entry | None:
        signature = stats.signature(path)
        if self._read.get(path, (0,))[0] != signature:
            if len(self._read) > _MOST_REMEMBERED:
                self._read.clear()
            self._read[path] = (signature, self._parse(path))
        return self._read[path][1]

    def _parse(self, path: str) -> Entry | None:
        try:
            stored = envelope.loads(files.read(path) or b"")
            signed = envelope.unpack(stored, "entry")
            if stored.get("seal", "") != self._seal(signed):
                whole(signed).check()
        except Malformed, OSError:
            return None
        moved_here = self._path(signed).casefold() != path.casefold()  # from another field or version
        return None if moved_here else Entry.of(signed, path, str(stored.get("commit", "")))
