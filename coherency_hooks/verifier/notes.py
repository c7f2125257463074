"""Notes as one worktree sees them: which text of each is shown, and whether it holds."""

from typing import Literal, NamedTuple

from coherency_hooks.manifest import inputs
from coherency_hooks.schema.model import NOTES
from coherency_hooks.store import keys, manifests
from coherency_hooks.store import notes as stored
from coherency_hooks.store.entries import Entry
from coherency_hooks.store.notes import History
from coherency_hooks.verifier.workspace import Moment, Workspace

YOU = "you"
_LAST_CURRENT = "notes-last-current"
"""In a worktree's cache: by note, the version at which it last held there."""


class Note(NamedTuple):
    name: str
    text: str
    inputs: list[str]
    state: Literal["current", "stale", "revoked", "unverifiable"]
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


def read(workspace: Workspace) -> dict[str, Shown]:
    """Every note, by its label: its name, and `@WRITER` if the name is another's too."""
    store = workspace.store
    store.refresh()
    histories = stored.read(store)
    strangers = store.strangers
    moment = workspace.moment(notes=stored.patterns(histories))
    store.strangers |= strangers  # a new moment forgets those that were passed over
    remembered: dict[str, str] = store.local.get(_LAST_CURRENT) or {}
    last, found = {}, {}
    for field, label in _labels(histories, store.keyid).items():
        found[label] = shown = _shown(workspace, moment, field, histories[field], remembered.get(label, ""))
        last[label] = shown.version if shown.note.state == "current" else remembered.get(label, "")
    if last != remembered:
        store.local.save(_LAST_CURRENT, last)
    workspace.save()
    return found


def current(moment: Moment, histories: dict[str, History]) -> dict[str, Entry]:
    """By label, the notes that hold. The moment must have been taken with their patterns."""
    labels = _labels(histories, moment.store.keyid).items()
    found = ((label, _at(moment, histories[field], version(moment, field))) for field, label in labels)
    return {label: entry for label, entry in found if entry}


def version(moment: Moment, field: str) -> str:
    """Raises BadInput if the settings are broken."""
    moment.definitions.of("")
    key = f"{NOTES}.{field}"
    return "" if key in moment.summary.problems else moment.summary.versions.get(key, "")


def _labels(histories: dict[str, History], keyid: str) -> dict[str, str]:
    labels: dict[str, str] = {}
    for field, history in histories.items():
        label = (
            field if field == history.name else f"{history.name}@{_writer(history.writer(history.entries[0]), keyid)}"
        )
        labels[field] = field if label != field and label in labels.values() else label
    return labels


def _writer(writer: str, keyid: str) -> str:
    return YOU if writer == keyid else keys.trusted().get(writer) or writer[:12]


def _at(moment: Moment, history: History, version: str) -> Entry | None:
    return next((each for each in history.entries if each.version == version and each.stands(moment.ledger)), None)


def _shown(workspace: Workspace, moment: Moment, field: str, history: History, last: str) -> Shown:
    """The text for the inputs as they are; else the one that last held in this worktree; else the newest."""
    live, cache, earlier = version(moment, field), moment.store.shared, _at(moment, history, last)
    earlier = earlier if earlier and earlier.value["inputs"] == history.inputs else None
    entry, changed = _at(moment, history, live) or earlier or history.entries[0], list[str]()
    state: Literal["current", "stale", "revoked", "unverifiable"]
    if not live:
        state = "unverifiable"
    elif not entry.stands(moment.ledger):
        state = "revoked"
    elif entry.version == live:
        state = "current"
        if cache.writable() and not manifests.has(cache, live, manifests.OF_NOTES):
            manifest = workspace.snapshot.scan.manifest
            if manifest.versions.get(f"{NOTES}.{field}") == live:
                manifests.save(cache, live, manifest.inputs(f"{NOTES}.{field}"), manifests.OF_NOTES)
    else:
        state = "stale"
        if (old := manifests.load(cache, entry.version)) is not None:
            now = workspace.snapshot.scan.manifest.inputs(f"{NOTES}.{field}")
            changed = inputs.changed(old, manifests.brief(now))
    key, value = history.writer(entry), entry.value
    shared = stored.is_shared(entry) or entry.signed.keyid != moment.store.keyid
    about = (_writer(key, moment.store.keyid), key, shared)
    return Shown(Note(history.name, value["text"], value["inputs"], state, changed, *about), history, entry, live)
