"""Signed values, each in a file of its own under `entries/SCHEMA.FIELD/VERSION/` or `notes/`."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any, cast

from coherency_hooks.base import files
from coherency_hooks.base.digests import canonical, digest
from coherency_hooks.schema import NAME, NOTES
from coherency_hooks.store import envelope
from coherency_hooks.store.envelope import Malformed, Signed
from coherency_hooks.store.keys import Key
from coherency_hooks.store.log import Ledger
from coherency_hooks.tree import stats
lazy from coherency_hooks.store.predicates import EntryPredicate, NoteValue

MOST_DERIVED = 100
"""For each field. Above this or `MOST_DERIVED_BYTES`, the oldest derived entries are deleted."""
MOST_DERIVED_BYTES = 16 << 20
_MOST_CACHED = 1000


def value_id(value: object) -> str:
    return digest(canonical(value))[:24]


class Entry:
    def __init__(self, signed: Signed, path: str = "", commit: str = "") -> None:
        said = cast("EntryPredicate", signed.predicate)
        self.signed, self.path, self.keyid = signed, path, signed.keyid
        self.key, self.version, self.value_id = said["field"], said["cache_version_signature"], value_id(said["value"])
        self.generation = said["generation"]
        """One more than that of the entry it replaced."""
        self.after, self.replaces = said["after"], said["replaces"]
        """The revocations, and the ids of the values at this version, that its writer knew."""
        self.derived = said.get("derived", False)
        """Whether this package derived the value, and so hid its secrets and can derive it again."""
        self.shared = said.get("shared")
        """Whether a note may be published. Release 0.1 did not write this."""
        self.commit = commit
        """HEAD when it was stored here. Unsigned and never published: it only tells `sync` where to look."""

    @property
    def value(self) -> Any:
        return json.loads(self.signed.payload)["predicate"]["value"]  # a copy that the caller may keep

    @property
    def note(self) -> NoteValue:
        return cast("NoteValue", self.signed.predicate["value"])

    @property
    def is_note(self) -> bool:
        return self.key.startswith(NOTES + ".")

    @property
    def rank(self) -> tuple[int, str]:
        """Of several values for one version the highest wins, in every clone."""
        return self.generation, self.value_id

    def contradicts(self, winner: Entry) -> bool:
        """Whether this has another value than the winner, and the winner's writer never saw it."""
        return self.value_id != winner.value_id and self.value_id not in winner.replaces

    def stands(self, ledger: Ledger) -> bool:
        """Whether nothing in the log has revoked or replaced it."""
        # Replacements do not apply to notes, whose entries list what they replace.
        generation, value, _ = ledger.replacement(self.key, self.version)
        if not self.is_note and self.rank < (generation, value):
            return False
        return all(self.after.get(writer, 0) >= n for writer, n in ledger.revoked.get(self.key, {}).items())


def sign_entry(key: Key, said: EntryPredicate) -> Signed:
    return envelope.sign(key, "entry", said["field"], said)


def is_key(text: str) -> bool:
    """Whether this is a `SCHEMA.FIELD`, and so safe in a path."""
    return bool(re.fullmatch(rf"{NAME}\.{NAME}", text))


def checked_entry(signed: Signed) -> Signed:
    """Raises Malformed unless this is a well-formed entry."""
    said = envelope.checked(signed.predicate, EntryPredicate)
    if not (is_key(said["field"]) and re.fullmatch("[0-9a-f]{40}", said["cache_version_signature"])):
        raise Malformed("its field or version is malformed")
    if said["field"].startswith(NOTES + "."):
        envelope.checked(said["value"], NoteValue)
    try:
        canonical(said["value"])
    except ValueError, RecursionError:
        raise Malformed("its value is not JSON") from None
    return signed


class Entries:
    def __init__(self, folder: str, key: Key | None) -> None:
        self._folder, self._key = folder, key
        self._parsed: dict[str, tuple[stats.Signature | None, Entry | None]] = {}

    def folder(self, key: str) -> str:
        return f"{self._folder}/{'notes' if key.startswith(NOTES + '.') else 'entries'}/{key}"

    def keys(self, *, notes: bool) -> list[str]:
        return files.names(f"{self._folder}/{'notes' if notes else 'entries'}")

    def at(self, key: str, version: str) -> list[Entry]:
        """Every valid entry of one version, whoever signed it."""
        return [entry for path in self._files(key, version) if (entry := self._load(path)) and entry.key == key]

    def of(self, key: str) -> Iterator[Entry]:
        return (entry for entry in self.in_folder(key) if entry.key == key)

    def in_folder(self, key: str) -> Iterator[Entry]:
        """Where file names ignore letter case, keys that differ only in case share a folder."""
        return filter(None, (*map(self._load, paths) for paths in self._files_by_version(key)))

    def damaged(self, key: str) -> list[str]:
        paths = (*paths for paths in self._files_by_version(key))
        # An unreadable file may be another user's.
        return [path for path in paths if os.access(path, os.R_OK) and not self._load(path)]

    def write(self, signed: Signed, commit: str = "", *, private: bool = False) -> bool:
        """Store a checked entry, and return whether it is new. Its seal lets readers skip the signature check."""
        if self._load(self._path(signed)):
            return False
        extra = {"seal": self._seal(signed), "commit": commit}
        data = canonical(signed.envelope() | extra)
        files.write(self._path(signed), data, durable=True, mode=0o600 if private else 0o666)
        return True

    def trim(self, key: str) -> None:
        """Delete the oldest derived entries that exceed the limits."""
        # Where a version has several entries, deleting one could change which is served.
        paths = files.newest_first(found[0] for found in self._files_by_version(key) if len(found) == 1)
        left = MOST_DERIVED_BYTES
        for number, path in enumerate(paths):
            left -= stats.size(stats.signature(path))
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

    def _files_by_version(self, key: str) -> Iterator[list[str]]:
        return (self._files(key, version) for version in files.names(self.folder(key)))

    def _path(self, signed: Signed) -> str:
        folder = f"{self.folder(signed.predicate['field'])}/{signed.predicate['cache_version_signature']}"
        return f"{folder}/{signed.keyid[:8]}-{signed.digest[:16]}.json"

    def _seal(self, signed: Signed) -> str | None:
        parts = (b"entry", signed.keyid.encode(), signed.payload, signed.signature)
        return self._key.seal(*parts).hex() if self._key else None

    def _load(self, path: str) -> Entry | None:
        signature = stats.signature(path)
        known, entry = self._parsed.get(path, (None, None))
        if known != signature:
            if len(self._parsed) > _MOST_CACHED:
                self._parsed.clear()
            self._parsed[path] = (signature, entry := self._parse(path))
        return entry

    def _parse(self, path: str) -> Entry | None:
        try:
            stored = envelope.loads(files.read(path) or b"")
            signed = envelope.unpack(stored, "entry")
            if stored.get("seal", "") != self._seal(signed):
                checked_entry(signed).check()
        except Malformed, OSError:
            return None
        misplaced = self._path(signed).casefold() != path.casefold()  # copied from another field or version
        return None if misplaced else Entry(signed, path, str(stored.get("commit", "")))
