"""Notes: facts that are written nowhere, kept as entries of a field that their patterns define."""

import re
from typing import NamedTuple

from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.base.text import quoted, some
from coherency_hooks.schema.model import NAME, NOTES, Notes
from coherency_hooks.store.entries import Entry
from coherency_hooks.store.store import Store
from coherency_hooks.verdict.ticket import Holding
from coherency_hooks.verifier import getting
from coherency_hooks.verifier.workspace import Workspace

MAX_TEXT = 4000
MAX_NOTES = 1000
MAX_PATTERNS = 100


class Note(NamedTuple):
    name: str
    text: str
    inputs: list[str]
    state: str
    """current, stale, revoked (by a peer who had not seen this text) or unverifiable."""
    changed: list[str]


def latest(store: Store) -> dict[str, Entry]:
    """Each note's newest trusted entry, at whatever version. It says what the note's inputs are."""
    ledger, found = store.ledger(), {}
    for key in store.entries.keys(notes=True):
        if entries := store.vouched(store.entries.of(key)):
            found[key.partition(".")[2]] = max(entries, key=lambda entry: (entry.stands(ledger), entry.rank))
    return found


def patterns(entries: dict[str, Entry]) -> Notes:
    return {name: entry.signed.predicate["value"]["inputs"] for name, entry in entries.items()}


def read(workspace: Workspace) -> tuple[list[Note], dict[str, Holding]]:
    """Every note as this worktree sees it, and the holdings of those that are current."""
    workspace.store.refresh()
    newest, notes, holdings = latest(workspace.store), [], {}
    strangers = workspace.store.strangers
    survey = workspace.moment(notes=patterns(newest)).survey(NOTES, list(newest), strict=False)
    workspace.store.strangers |= strangers  # a new moment forgets those that `latest` passed over
    for name, entry in newest.items():
        source, changed = survey.sources[name], list[str]()
        if source.problem or not source.version:
            state = "unverifiable"
        elif standing := survey.entry(name):
            entry, state = standing, "current"
            holdings[name] = survey.holding(name, entry.value_id, entry)
        elif entry.stands(survey.ledger):
            state, changed = (
                "stale",
                survey.changed(name, survey.holding(name, "")._replace(version=entry.version)),
            )
        else:
            state = "revoked"
        notes.append(Note(name, entry.value["text"], entry.value["inputs"], state, changed))
    getting.keep_manifests(survey)
    workspace.save()
    return notes, holdings


def add(workspace: Workspace, name: str, text: str, inputs: list[str]) -> int:
    """Store a note for the inputs as they are now. Returns how many files they match."""
    from coherency_hooks.schema import fields
    from coherency_hooks.verifier import putting, swap

    if not re.fullmatch(NAME, name):
        raise BadInput(f"{quoted(name)} cannot name a note; use up to 64 letters, digits, dots, - and _")
    if not text.strip() or len(text) > MAX_TEXT:
        raise BadInput(f"a note's text has 1 to {MAX_TEXT} characters; put anything longer in a file")
    if not 0 < len(inputs) <= MAX_PATTERNS:
        raise BadInput(f"a note needs 1 to {MAX_PATTERNS} patterns; name the files it depends on with --inputs")
    key, store = fields.note(name, inputs).key, workspace.store
    store.refresh()
    notes = patterns(latest(store)) | {name: inputs}
    if len(notes) > MAX_NOTES:
        raise BadInput(f"there are already {MAX_NOTES} notes, which is the limit; remove some with `note rm`")
    workspace.moment(notes=notes).fields(NOTES)  # broken settings are refused before anything is written
    with putting.writable():
        with store.writing():
            pass
        survey = workspace.moment(notes=notes).survey(NOTES, [name])
        if problem := survey.sources[name].problem:
            raise Unverifiable(problem)
        entry = survey.entry(name)
        held = survey.holding(name, entry.value_id if entry else "")
        result, survey = swap.swap(workspace, NOTES, {name: {"text": text, "inputs": inputs}}, {name: held})
    if not result.stored:
        raise Unverifiable(f"the note was not stored ({result.reason}); check that it still holds, and add it again")
    getting.keep_manifests(survey)
    workspace.save()
    return len(workspace.snapshot.scan.manifest.inputs(key))


def confirm(workspace: Workspace, name: str) -> None:
    """Say that a note still holds for the inputs as they are now."""
    value = _named(workspace.store, name).value
    add(workspace, name, value["text"], value["inputs"])


def remove(workspace: Workspace, name: str) -> None:
    from coherency_hooks.verifier import putting

    putting.revoke(workspace.store, [_named(workspace.store, name).key], "the note was removed")


def _named(store: Store, name: str) -> Entry:
    store.refresh()
    if name not in (notes := latest(store)):
        known = f"use one of {some(list(notes), 20)}" if notes else "there are none yet"
        raise BadInput(f"there is no note {quoted(name)}; {known}")
    return notes[name]
