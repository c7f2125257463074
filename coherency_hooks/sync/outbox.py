"""Decides what may be published: only what describes a commit that the remote already has, and no secret."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from coherency_hooks.base import progress
from coherency_hooks.base.cache import THIS_INSTALLATION, CacheFile
from coherency_hooks.base.secrets import redact
from coherency_hooks.git import history, remote
from coherency_hooks.git.worktree import worktrees
from coherency_hooks.index import CommitIndex
from coherency_hooks.schema import NOTES, NotePatterns
from coherency_hooks.store import Entry, patterns_of, read_histories, writer_of
from coherency_hooks.sync.chain import Batch, SharedRevocation
from coherency_hooks.sync.exchange import Exchange
from coherency_hooks.verifier import Look, last_handout

MAX_BATCH_BYTES = 16 << 20
_PUSHED: CacheFile[tuple[NotePatterns, dict[str, Mapping[str, str]]]] = CacheFile("pushed", format=THIS_INSTALLATION)
"""The notes' patterns, and the versions of each pushed commit with those."""


class Outbox:
    def __init__(self, exchange: Exchange, look: Look) -> None:
        self._exchange, self._look, self._store = exchange, look, exchange.store
        self.secret_fields: set[str] = set()
        """The fields whose value `compose` withheld because it looks like it holds a secret."""

    def compose(self) -> Batch | None:
        """What is still to be published, or None."""
        entries, size = [], 0
        for entry in self._unsent():
            if not _may_publish(entry):
                self.secret_fields.update([] if entry.is_note else [entry.key])
            elif entry.version in self._pushed and size < MAX_BATCH_BYTES:
                entries.append(entry)
                size += len(entry.signed.payload)
        revocations, holds = self._revocations(), self._holds({entry.version for entry in entries})
        if entries or revocations or holds != self._exchange.known(self._exchange.writer).get("holds", {}):
            return Batch([entry.signed for entry in entries], revocations, [], holds)
        return None

    def _unsent(self) -> list[Entry]:
        store, sent, ledger = self._store, self._exchange.memory["sent"], self._store.read_ledger()
        keys = store.entries.keys(notes=False) + store.entries.keys(notes=True)
        own = (entry for key in keys for entry in store.entries.of(key) if entry.keyid == store.keyid)
        return [entry for entry in own if entry.signed.digest not in sent and entry.stands(ledger)]

    def _revocations(self) -> list[SharedRevocation]:
        ledger, memory = self._store.read_ledger(), self._exchange.memory
        me, found = writer_of(self._store.keyid, ledger.log), []
        for key, writers in ledger.revoked.items():
            for writer, number in writers.items():
                if writer.startswith(me) and number > memory["revoked"].get((key, writer), 0) and self._is_public(key):
                    by, reason = ledger.reasons[key]
                    reason, texts = redact.prose(reason) if by == writer else "", ledger.removed.get(key, [])
                    found.append(SharedRevocation(field=key, writer=writer, number=number, reason=reason, values=texts))
        return found

    def _is_public(self, key: str) -> bool:
        """Not even the name of an unpushed field or an unpublished note may be published."""
        field = self._look.definitions.fields.get(key)
        if key in self._exchange.memory["fields"] or (field and field.shipped):
            return True
        return not key.startswith(NOTES + ".") and key in self._pushed.values()

    def _holds(self, sending: set[str]) -> dict[str, list[str]]:
        """What this worktree was last given, for the versions that are published."""
        holds, store, origin = {}, self._store, self._look.origin
        for key in {*self._look.definitions.fields, *(origin.versions().fields if origin else ())}:
            held = last_handout(store, key)
            if held and held.value:
                known = [entry for entry in store.entries.at(key, held.version) if entry.value_id == held.value]
                sent = any(e.keyid != store.keyid or e.signed.digest in self._exchange.memory["sent"] for e in known)
                # A short value can be guessed from its id.
                withheld = any(e.keyid == store.keyid and not _may_publish(e) for e in known)
                if sent or (not withheld and (held.version in sending or held.version in self._pushed)):
                    holds[key] = [held.version, held.value]
        return holds

    @cached_property
    def _pushed(self) -> dict[str, str]:
        """By version, its field. Only the pushed commits that local work started from are read."""
        store, exchange, repo = self._store, self._exchange, self._store.repo
        near = {entry.commit for entry in self._unsent() if entry.commit.isalnum() and _may_publish(entry)}
        near.update(map(history.commit, worktrees(repo)))
        near |= {oid for ref, oid in history.refs(repo, "refs/heads/").items() if exchange.heads.get(ref) == oid}
        commits = remote.pushed(repo, exchange.remote, exchange.heads.values(), near - {""})

        patterns = patterns_of(read_histories(store))
        cached_patterns, known = store.shared.get(_PUSHED) or (None, {})
        known = {c: known[c] for c in commits & known.keys()} if cached_patterns == patterns else {}
        for commit in progress.track(commits - known.keys(), "Reading pushed commits"):
            index = CommitIndex(store, store.shared, "pushed-manifest", notes=patterns)
            if found := index.versions_if_readable(commit):
                known[commit] = found.fields
                index.save()
                store.shared.save(_PUSHED, (patterns, known))
        versions = list(known.values())
        if (origin := self._look.origin) and origin.settings.remote == exchange.remote:
            versions.append(origin.versions().fields)
        return {version: key for each in versions for key, version in each.items()}


def _may_publish(entry: Entry) -> bool:
    if entry.is_note:
        return bool(entry.shared)
    return entry.derived or not any(map(redact.holds_secret, _texts(entry.value)))


def _texts(value: object, name: str = "") -> Iterator[str]:
    """Each string in a value, prefixed with its member's name, which may show that it is a password."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _texts(each, key)
    elif isinstance(value, list):
        for each in value:
            yield from _texts(each, name)
    elif isinstance(value, str):
        yield f"{name}={value}" if name else value
