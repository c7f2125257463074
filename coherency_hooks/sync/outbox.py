"""Decides what may leave the machine: only what describes a commit that the remote already has, and no secret."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from coherency_hooks.base import package, progress
from coherency_hooks.base.secrets import redact
from coherency_hooks.git import history, remote, worktree
from coherency_hooks.git import repo as repos
from coherency_hooks.schema.model import NOTES
from coherency_hooks.store import notes
from coherency_hooks.store.entries import Entry
from coherency_hooks.store.ledger import writer_of
from coherency_hooks.sync.chain import Batch
from coherency_hooks.sync.exchange import Exchange
from coherency_hooks.verifier import handouts
from coherency_hooks.verifier.commits import CommitManifest
from coherency_hooks.verifier.recorder import manifest_at
from coherency_hooks.verifier.workspace import Moment

MAX_BATCH_BYTES = 16 << 20
_CACHE = "pushed"


class Outbox:
    def __init__(self, exchange: Exchange, moment: Moment, writer: str) -> None:
        self._exchange, self._moment, self._writer, self._store = exchange, moment, writer, exchange.store
        self.secret: set[str] = set()
        """The fields with a value that stays here because it looks like it holds a secret."""

    def compose(self) -> Batch | None:
        """What is still to be published, or None."""
        entries, size = [], 0
        for entry in self._unsent():
            if entry.version in self._pushed and size < MAX_BATCH_BYTES:
                entries.append(entry.signed)
                size += len(entry.signed.payload)
        revocations, holds = (
            self._revocations(),
            self._holds({e.predicate["cache_version_signature"] for e in entries}),
        )
        before = self._exchange.memory["writers"].get(self._writer, {}).get("holds", {})
        return Batch(entries, revocations, [], holds) if entries or revocations or holds != before else None

    def _unsent(self) -> list[Entry]:
        store, sent, ledger = self._store, self._exchange.memory["sent"], self._store.ledger()
        keys = store.entries.keys(notes=False) + store.entries.keys(notes=True)
        own = (entry for key in keys for entry in store.entries.of(key) if entry.signed.keyid == store.keyid)
        return [
            entry
            for entry in own
            if entry.signed.digest not in sent and entry.stands(ledger) and self._may_leave(entry)
        ]

    def _may_leave(self, entry: Entry) -> bool:
        if entry.key.startswith(NOTES + "."):
            return notes.is_shared(entry)
        if not entry.derived and any(map(redact.holds_secret, _texts(entry.value))):
            self.secret.add(entry.key)
            return False
        return True

    def _revocations(self) -> list[dict[str, Any]]:
        ledger, memory = self._store.ledger(), self._exchange.memory
        me, found = writer_of(self._store.keyid, ledger.log), []
        for key, writers in ledger.revoked.items():
            for writer, number in writers.items():
                if writer.startswith(me) and number > memory["revoked"].get((key, writer), 0) and self._is_public(key):
                    by, reason = ledger.reasons[key]
                    about = {
                        "reason": redact.prose(reason) if by == writer else "",
                        "values": ledger.removed.get(key, []),
                    }
                    found.append({"field": key, "writer": writer, "number": number, **about})
        return found

    def _is_public(self, key: str) -> bool:
        """Even the name of an unpushed field, or of a note that never travelled, stays here."""
        schema = key.partition(".")[0]
        field = self._moment.definitions.fields.get(key)
        if key in self._exchange.memory["fields"] or (field and field.shipped):
            return True
        return schema != NOTES and key in self._pushed.values()

    def _holds(self, sending: set[str]) -> dict[str, list[str]]:
        """What this worktree was last handed, where that is a published version."""
        holds, store = {}, self._store
        origin = self._moment.origin
        for key in {*self._moment.definitions.fields, *(origin.versions if origin else ())}:
            held = handouts.load(store.local, key)
            if held and held.value:
                known = [entry for entry in store.entries.at(key, held.version) if entry.value_id == held.value]
                sent = any(
                    e.signed.keyid != store.keyid or e.signed.digest in self._exchange.memory["sent"] for e in known
                )
                # A short value can be guessed from its id.
                withheld = any(e.signed.keyid == store.keyid and not self._may_leave(e) for e in known)
                if sent or (not withheld and (held.version in sending or held.version in self._pushed)):
                    holds[key] = [held.version, held.value]
        return holds

    @cached_property
    def _pushed(self) -> dict[str, str]:
        """The field of each version that a pushed commit has, among the commits that work here started from."""
        store, exchange, repo = self._store, self._exchange, self._store.repo
        worktrees = filter(None, map(repos.at, worktree.roots(repo)))
        near = {entry.commit for entry in self._unsent() if entry.commit.isalnum()} | set(
            map(history.commit, worktrees)
        )
        near |= {oid for ref, oid in history.refs(repo, "refs/heads/").items() if exchange.heads.get(ref) == oid}
        commits = remote.pushed(repo, exchange.remote, exchange.heads.values(), near - {""})

        patterns = notes.patterns(notes.read(store))
        identity, known = store.shared.get(_CACHE) or (None, dict[str, Any]())
        known = {c: known[c] for c in commits & known.keys()} if identity == (package.revision(), patterns) else {}
        for commit in progress.track(commits - known.keys(), "Reading pushed commits"):
            manifests = CommitManifest(store, store.shared, "pushed-manifest", notes=patterns)
            if manifest := manifest_at(manifests, commit):
                known[commit] = manifest.versions
                manifests.save()
                store.shared.save(_CACHE, ((package.revision(), patterns), known))
        versions = list(known.values())
        if (origin := self._moment.origin) and origin.remote == exchange.remote:
            versions.append(origin.versions)
        return {version: key for each in versions for key, version in each.items()}


def _texts(value: object, name: str = "") -> Iterator[str]:
    """Each string in a value, after the name of its member, which may say that it is a password."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _texts(each, key)
    elif isinstance(value, list):
        for each in value:
            yield from _texts(each, name)
    elif isinstance(value, str):
        yield f"{name}={value}" if name else value
