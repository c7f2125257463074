"""Sorts the entries of notes into histories.

One name can have several histories, as when two people each wrote a note of that name. An entry joins a history
only if a later entry of that history replaces it, so a text never hides one that its writer had not seen.
"""

from typing import NamedTuple

from coherency_hooks.base.digests import digest
from coherency_hooks.schema import NotePatterns
from coherency_hooks.store.entries import Entry
from coherency_hooks.store.log import Ledger
from coherency_hooks.store.store import Store

_PRIVATE = "private-"


class History(NamedTuple):
    name: str
    entries: list[Entry]
    """Newest first. The first says what the note's inputs are."""

    @property
    def inputs(self) -> list[str]:
        return list(self.entries[0].note["inputs"])

    def standing_at(self, ledger: Ledger, version: str) -> Entry | None:
        return next((each for each in self.entries if each.version == version and each.stands(ledger)), None)

    def writer(self, entry: Entry) -> str:
        """The key that first signed an entry's text. Whoever confirms a text does not become its writer."""
        return [each.keyid for each in self.entries if each.value_id == entry.value_id][-1]

    def references(self) -> list[str]:
        """What a new entry of this history replaces, newest first."""
        replaced = (each for entry in self.entries for each in entry.replaces)
        return list(dict.fromkeys([*map(_reference, self.entries), *replaced]))

    def published_texts(self) -> list[str]:
        """The ids of the texts that other clones may have."""
        return [each for each in self.references() if not each.startswith(_PRIVATE)]


def read_histories(store: Store) -> dict[str, History]:
    """Every trusted history, by its field's name: the note's name, with `/2` and so on after the first."""
    ledger, by_key, found = store.read_ledger(), dict[str, list[Entry]](), dict[str, History]()
    # Where file names ignore letter case, one folder can hold the entries of several notes.
    for folder in store.entries.keys(notes=True):
        for entry in store.drop_untrusted(store.entries.in_folder(folder)):
            by_key.setdefault(entry.key, []).append(entry)
    for key, entries in sorted(by_key.items()):
        name = key.partition(".")[2]
        entries.sort(key=lambda entry: (entry.stands(ledger), entry.rank, entry.path), reverse=True)
        histories = [History(name, each) for each in _group_by_history(entries)]
        histories.sort(key=lambda history: history.writer(history.entries[0]) != store.keyid)
        found |= {f"{name}/{number}" if number > 1 else name: each for number, each in enumerate(histories, 1)}
    return found


def patterns_of(histories: dict[str, History]) -> NotePatterns:
    return {field: history.inputs for field, history in histories.items()}


def _group_by_history(entries: list[Entry]) -> list[list[Entry]]:
    """Two histories share their older entries if two writers replaced one text, each unaware of the other."""
    histories: list[list[Entry]] = []
    numbers_by_name: dict[str, set[int]] = {}
    for entry in entries:
        names = [entry.value_id, _reference(entry)]
        # In release 0.1, which did not write `shared`, a writer's newest text replaced all its others.
        if entry.shared is None:
            names.append(entry.keyid)
        if not (numbers := {number for name in names for number in numbers_by_name.get(name, ())}):
            numbers = {len(histories)}
            histories.append([])
        for number in numbers:
            histories[number].append(entry)
        for name in [*names, *entry.replaces]:
            numbers_by_name.setdefault(name, set()).update(numbers)
    return histories


def _reference(entry: Entry) -> str:
    """A short text can be guessed from its id, so an unshared entry is named by its signature."""
    return _PRIVATE + digest(entry.signed.signature)[:24] if entry.shared is False else entry.value_id
