"""Adds, confirms, shares and removes notes. No text is lost unless that is asked for."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from coherency_hooks.base.errors import BadInput, Refused, Unverifiable
from coherency_hooks.base.files import must_write
from coherency_hooks.base.secrets.redact import holds_secret
from coherency_hooks.base.text import quoted, some, word
from coherency_hooks.git import history as git_history
from coherency_hooks.index import has_private_input
from coherency_hooks.manifest import matches_nothing
from coherency_hooks.schema import NAME, NOTES, note_field
from coherency_hooks.store import EntryPredicate, NoteValue, patterns_of, read_histories, sign_entry, value_id
from coherency_hooks.verifier.look import Worktree
from coherency_hooks.verifier.notes import YOU, Note, Shown, note_version, show_notes
from coherency_hooks.verifier.storing import MOST_REPLACED, revocation
lazy from coherency_hooks.store import Entry, History, Store

MAX_TEXT = 4000
MAX_NOTES = 1000
MAX_PATTERNS = 100
_NEW = "/new"
"""Ends the name of the field of a note that is being given other inputs."""


def add_note(
    worktree: Worktree,
    name: str,
    text: str,
    inputs: list[str],
    *,
    start: str = "",
    replace: bool = False,
    share: bool = False,
    allow_missing: bool = False,
    writer: str = "",
) -> int:
    """Store a note for the inputs as they are now, with paths relative to `start`. Returns how many files match."""
    if not re.fullmatch(NAME, name):
        raise BadInput(f"{quoted(name)} cannot name a note; use up to 64 letters, digits, dots, - and _")
    if not text.strip() or len(text) > MAX_TEXT:
        raise BadInput(f"a note's text has 1 to {MAX_TEXT} characters; put anything longer in a file")
    if not 0 < len(inputs) <= MAX_PATTERNS:
        raise BadInput(f"a note needs 1 to {MAX_PATTERNS} patterns; name the files it depends on with --inputs")
    root, store = worktree.repo.root, worktree.store
    patterns = [_pattern(root, start or root, each) for each in inputs]
    note_field(name, patterns)  # refuses a malformed pattern
    if share:
        _refuse_secret(name, text)
    store.refresh()
    known = read_histories(store)
    _check_name(name, known)
    shown = show_notes(worktree) if name in known else {}
    same = [each for each in shown.values() if (each.note.name, each.note.text) == (name, text)]
    replaced = same if same and not replace else _chosen(worktree, name, writer) if shown else []
    if replaced and not (same or replace):
        old = replaced[0].note
        raise Refused(
            f"there is already a note {word(name)}, by {word(old.writer)}: {quoted(old.text)}; "
            "choose another name, or pass --replace"
        )

    field = name if name not in known or known[name].inputs == patterns else name + _NEW
    look, key = worktree.look(notes={**patterns_of(known), field: patterns}), f"{NOTES}.{field}"
    if not (version := note_version(look, field)):
        raise Unverifiable(look.versions.problems[key])
    matched = look.versions.inputs(key)
    for given, pattern in () if allow_missing else zip(inputs, patterns, strict=True):
        if matches_nothing(pattern, matched):
            raise BadInput(
                f"{quoted(given)} matches no file; name a path that exists or a pattern from the root, "
                "or pass --allow-missing for a file that does not exist yet"
            )
    share = share or (bool(same) and all(each.note.shared for each in same) and not holds_secret(text))
    value, histories = NoteValue(text=text, inputs=patterns), [each.history for each in replaced]
    with _writing(store, name, known):
        _write(store, name, version, value, histories, share, has_private_input(worktree.index, key))
    show_notes(worktree)  # this records its manifest, and that it is current in this worktree
    return len(matched)


def confirm_note(worktree: Worktree, name: str, writer: str = "") -> list[Note]:
    """Record that the text which this worktree shows is true for the inputs as they are now."""
    chosen = _chosen(worktree, name, writer)
    for note, history, entry, version in chosen:
        if not version:
            raise Unverifiable(f"an input of {word(name)} cannot be read; `coherency doctor` names it")
        with _writing(worktree.store, name, {name: history}, only=True):
            shared = note.shared and not holds_secret(note.text)
            _write(worktree.store, name, version, entry.note, [history], shared, _is_private(worktree, name))
    show_notes(worktree)
    return [each.note for each in chosen]


def share_note(worktree: Worktree, name: str, writer: str = "") -> list[Note]:
    """Let `sync` publish the text that this worktree shows, for each version at which it is known to be true."""
    store, chosen = worktree.store, _chosen(worktree, name, writer)
    for note, history, shown, _ in chosen:
        _refuse_secret(name, note.text)
        if note.state == "revoked":
            raise Refused(f"{word(name)} is revoked; confirm it first")
        with _writing(store, name, {name: history}, only=True):
            ledger, latest = store.read_ledger(), dict[str, Entry]()
            for entry in reversed(history.entries):
                latest[entry.version] = entry
            for entry in latest.values():
                if entry.value_id == shown.value_id and entry.stands(ledger):
                    _write(store, name, entry.version, entry.note, [history], True, _is_private(worktree, name))
    return [each.note for each in chosen]


def remove_note(worktree: Worktree, name: str, writer: str = "") -> None:
    store, chosen = worktree.store, _chosen(worktree, name, writer)
    for _, history, _, _ in chosen:
        with _writing(store, name, {name: history}, only=True):
            # A note that was never shared needs no revocation, which would also hide a peer's note of its name.
            if texts := history.published_texts():
                store.append({**revocation(store, [f"{NOTES}.{name}"], "the note was removed"), "values": texts})
            for entry in reversed(history.entries):  # oldest first, so that a crash brings no older text back
                store.entries.remove(entry.path)


def _check_name(name: str, known: dict[str, History]) -> None:
    if name not in known and len(known) >= MAX_NOTES:
        raise BadInput(f"there are already {MAX_NOTES} notes, which is the limit; remove some with `note rm`")
    if name not in known and (twin := next((each for each in known if each.casefold() == name.casefold()), "")):
        raise Refused(f"there is already a note {word(twin)}; choose a name that differs in more than letter case")


def _refuse_secret(name: str, text: str) -> None:
    if holds_secret(text):
        raise Refused(
            f"the text of {word(name)} looks like it holds a password or a token, so it cannot be shared; "
            "say where the secret is kept instead, or leave the note unshared"
        )


def _chosen(worktree: Worktree, name: str, writer: str) -> list[Shown]:
    """The notes of this name by the writer that is named; by default your own, or else the only writer's."""
    worktree.store.refresh()
    if name not in (names := list(dict.fromkeys(each.name for each in read_histories(worktree.store).values()))):
        known = f"use one of {some(names, 20)}" if names else "there are none yet"
        raise BadInput(f"there is no note {quoted(name)}; {known}")
    named = [each for each in show_notes(worktree).values() if each.note.name == name]
    writers = list(dict.fromkeys(each.note.writer for each in named))
    writer = writer or (writers[0] if len(writers) == 1 else YOU)
    found = [e for e in named if writer == e.note.writer or (len(writer) > 7 and e.note.key.startswith(writer))]
    if not found:
        raise BadInput(f"{word(name)} is by {some(writers, 20)}; pass --writer with one of them")
    return found


@contextmanager
def _writing(store: Store, name: str, seen: dict[str, History], *, only: bool = False) -> Iterator[None]:
    """Hold the lock, unless the note has changed since it was `seen`. With `only`, ignore others of its name."""
    with must_write(), store.writing():
        before, now = (
            {h.entries[0].path for h in each.values() if h.name == name} for each in (seen, read_histories(store))
        )
        if not (before <= now if only else before == now):
            raise Refused(f"someone else has just written the note {word(name)}; see `coherency note list`")
        yield


def _is_private(worktree: Worktree, name: str) -> bool:
    keys = (key for key in worktree.index.updater.manifest.versions if key.partition("/")[0] == f"{NOTES}.{name}")
    return any(has_private_input(worktree.index, key) for key in keys)


def _write(
    store: Store, name: str, version: str, value: NoteValue, replaced: list[History], shared: bool, private: bool
) -> None:
    key, ledger = f"{NOTES}.{name}", store.read_ledger()
    older = [entry for history in replaced for entry in history.entries]
    newest = older[0] if len(replaced) == 1 and older[0].stands(ledger) else None
    if newest and (newest.version, newest.value_id, bool(newest.shared)) == (version, value_id(value), shared):
        return
    said = EntryPredicate(
        field=key,
        cache_version_signature=version,
        value=value,
        generation=1 + max((entry.generation for entry in store.drop_untrusted(store.entries.of(key))), default=0),
        after=ledger.revoked.get(key, {}),
        replaces=list(dict.fromkeys(each for old in replaced for each in old.references()))[:MOST_REPLACED],
        shared=shared,
    )
    signed = sign_entry(store.need_key(), said)
    store.entries.write(signed, git_history.commit(store.repo), private=private or holds_secret(value["text"]))
    for entry in older:
        if entry.version == version and entry.keyid == store.keyid:
            store.entries.remove(entry.path)


def _pattern(root: str, start: str, given: str) -> str:
    """A path that exists, seen from the folder `start`, means that file or folder. Anything else is a pattern."""
    negation = "!" if given.startswith("!") and not os.path.lexists(os.path.join(start, given)) else ""
    written = given.removeprefix(negation)
    full = os.path.abspath(os.path.join(os.path.realpath(start), written))
    exists = bool(written) and os.path.lexists(full)
    if not exists and not written.startswith(("/", "./", "../")):
        return given
    if (inside := _from_root(root, full)) is None:
        if written.startswith("/"):
            return given  # as in a .gitignore, `/Makefile` and `/lib` start at the root
        raise BadInput(f"{quoted(given)} lies outside the repository; name a file or a folder in it")
    if not exists:
        return f"{negation}/{inside}{'/' * written.endswith('/')}"
    escaped = re.sub(r"[][*?{}\\]| $", lambda found: "\\" + found[0], inside)
    is_folder = os.path.isdir(full)
    return f"{negation}/{escaped}{'/' * is_folder}" if inside else negation + "/**"


def _from_root(root: str, full: str) -> str | None:
    """The root may be reached through a symlink. Those inside the repository are kept, as they are inputs too."""
    parts = full.split("/")
    for depth in range(1, len(parts) + 1):
        real = os.path.realpath("/".join(parts[:depth]) or "/")
        if real == root or real.startswith(root + "/"):
            return "/".join(filter(None, [real[len(root) + 1 :], *parts[depth:]]))
    return None
