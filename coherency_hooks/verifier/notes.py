"""Notes as one worktree sees them: which text of each is shown, and whether it is current."""

from typing import Literal, NamedTuple

from coherency_hooks.base.cache import CacheFile
from coherency_hooks.schema import NOTES
from coherency_hooks.store import Entry, History, keys
from coherency_hooks.verifier.look import Look, Worktree
lazy from coherency_hooks.store import manifests

YOU = "you"
_LAST_CURRENT: CacheFile[dict[str, str]] = CacheFile("notes-last-current", format=1)
"""In a worktree's cache: by note, the version at which it was last current there."""

type NoteState = Literal["current", "stale", "revoked", "unverifiable"]


class Note(NamedTuple):
    name: str
    text: str
    inputs: list[str]
    state: NoteState
    """It is revoked if a note of its name was removed by someone who had not seen this text, or did not choose it."""
    changed: list[str]
    writer: str
    """`you`, or a peer's label in the trust list, or the start of its key."""
    key: str
    """The writer's public key."""
    shared: bool


class Shown(NamedTuple):
    note: Note
    history: History
    entry: Entry
    version: str
    """The version of the note's inputs in this worktree; "" if they cannot be read."""


def show_notes(worktree: Worktree) -> dict[str, Shown]:
    """Every note by its label: its name, and `@WRITER` if the name is shared. Records which are current here."""
    store, look = worktree.store, worktree.look_with_notes()
    remembered = store.local.get(_LAST_CURRENT) or {}
    last, found = {}, {}
    for field, label in _labels(look.histories, store.keyid).items():
        found[label] = shown = _shown(look, field, remembered.get(label, ""))
        last[label] = shown.version if shown.note.state == "current" else remembered.get(label, "")
    if last != remembered:
        store.local.save(_LAST_CURRENT, last)
    worktree.save()
    return found


def current_notes(look: Look) -> dict[str, Entry]:
    """By label, the notes that are current. The look must have been taken with the notes."""
    labels = _labels(look.histories, look.store.keyid).items()
    found = (
        (label, look.histories[field].standing_at(look.ledger, note_version(look, field))) for field, label in labels
    )
    return {label: entry for label, entry in found if entry}


def note_version(look: Look, field: str) -> str:
    """It is "" if an input cannot be read. Raises BadInput if the settings are broken."""
    look.definitions.check()
    key = f"{NOTES}.{field}"
    return "" if key in look.versions.problems else look.versions.fields.get(key, "")


def _labels(histories: dict[str, History], keyid: str) -> dict[str, str]:
    labels: dict[str, str] = {}
    for field, history in histories.items():
        if field == history.name:
            labels[field] = field
        else:
            label = f"{history.name}@{_writer(history.writer(history.entries[0]), keyid)}"
            labels[field] = field if label in labels.values() else label
    return labels


def _writer(writer: str, keyid: str) -> str:
    return YOU if writer == keyid else keys.trusted().get(writer) or writer[:12]


def _shown(look: Look, field: str, last: str) -> Shown:
    """The text for the inputs as they are; else the one that was last current in this worktree; else the newest."""
    history, live, key = look.histories[field], note_version(look, field), f"{NOTES}.{field}"
    earlier = history.standing_at(look.ledger, last)
    earlier = earlier if earlier and earlier.note["inputs"] == history.inputs else None
    entry, changed = history.standing_at(look.ledger, live) or earlier or history.entries[0], list[str]()
    state: NoteState
    if not live:
        state = "unverifiable"
    elif not entry.stands(look.ledger):
        state = "revoked"
    elif entry.version == live:
        state = "current"
        manifests.keep(look.store.shared, look.versions, key)
    else:
        state, changed = "stale", manifests.changed_since(look.store.shared, entry.version, look.versions, key) or []
    writer, shared = history.writer(entry), entry.shared or entry.keyid != look.store.keyid
    label = _writer(writer, look.store.keyid)
    note = Note(history.name, entry.note["text"], entry.note["inputs"], state, changed, label, writer, shared)
    return Shown(note, history, entry, live)
