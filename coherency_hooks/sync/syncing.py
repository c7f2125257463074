"""`sync`: fetches and checks the peers' chains, stores what is new, and publishes this clone's."""

from collections import Counter
from typing import NamedTuple, cast

from coherency_hooks.base import files, progress
from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.base.text import quoted, some, word
from coherency_hooks.git import history, remote
from coherency_hooks.index import Versions
from coherency_hooks.schema import NOTES, REMOTE_SECONDS, Settings
from coherency_hooks.store import Entry, Ledger, Receipt, Revocation, Store
from coherency_hooks.store.envelope import Signed
from coherency_hooks.sync.chain import Batch, keyid_of
from coherency_hooks.sync.exchange import TRANSFER_FACTOR, Exchange
from coherency_hooks.sync.outbox import Outbox
from coherency_hooks.verifier import Worktree

MOST_RECEIPTS = 100  # a new clone needs only the origin's latest receipts
_LINKS = ("format", "log", "seq", "prev", "time")


class SyncResult(NamedTuple):
    remote: str
    received: dict[str, int]
    sent: dict[str, int]
    refused: dict[str, str]
    """By writer: why its chain was refused."""
    untrusted: list[str]
    problems: list[str]
    """What could not be done."""
    warnings: list[str]


def remote_of(settings: Settings, name: str | None = None) -> tuple[str, float]:
    """The remote to sync with, and the time limit for a contact."""
    origin = settings.origin
    default = origin.remote if origin and origin.remote != remote.HERE else "origin"
    return name or default, origin.timeout if origin else REMOTE_SECONDS


def sync_with_remote(
    worktree: Worktree, name: str | None = None, forget: str | None = None, *, restart: bool = False
) -> SyncResult:
    """Raises Unverifiable if the remote cannot be reached at all."""
    store, look = worktree.store, worktree.look()
    look.definitions.check()
    name, seconds = remote_of(look.definitions.settings, name)
    if name == remote.HERE or not remote.url(store.repo, name):
        raise BadInput(f"no remote is named {word(name)}; add one with `git remote add`, or name another")
    with files.must_write(), files.locked(store.folder + "/sync.lock", seconds * TRANSFER_FACTOR):
        with store.writing() as ledger:
            log = ledger.log
        exchange = Exchange(store, name, seconds, chain_id=log, log=log)
        received, problems = Counter(entries=0, notes=0, revocations=0, receipts=0), []
        if forget is not None and exchange.memory["writers"].pop(forget, None) is None:
            raise BadInput(f"no writer {quoted(forget, 90)} is remembered; pass the whole name that `sync` printed")

        def catch_up() -> None:
            writers = sorted({*exchange.offered, *exchange.memory["writers"]})
            trusted = [writer for writer in writers if keyid_of(writer) in store.trusted]
            exchange.pull(trusted, lambda batches: received.update(_receive(store, batches)))
            exchange.save()

        exchange.list_refs()
        catch_up()
        warnings = [f"this clone's own chain was {why}"] if (why := exchange.refused.get(exchange.writer)) else []
        sent: list[Batch] = []
        try:
            if look.origin:
                look.origin.contact()
                warnings += _origin_warnings(exchange, look.origin.settings.branch, look.origin.versions())
        except Unverifiable as error:
            problems.append(f"cannot confirm the origin branch: {error}")
        outbox = Outbox(exchange, look)
        try:
            if restart:
                exchange.restart()
            sent = exchange.push(outbox.compose, catch_up)
        except Unverifiable as error:
            problems.append(f"cannot publish: {error}")
        exchange.save()
        if withheld := sorted(outbox.secret_fields):
            warnings.append(f"a value of {some(withheld)} looks like it holds a secret, so it is not published")
    worktree.save()
    strangers = sorted(set(map(keyid_of, exchange.offered)) - store.trusted)
    return SyncResult(name, dict(received), _count(sent), exchange.refused, strangers, problems, warnings)


def _receive(store: Store, by_writer: dict[str, list[Batch]]) -> Counter[str]:
    """Store checked batches, and count what was new. Doing so twice changes nothing."""
    # Revocations come first, so that a revoked entry is never served.
    with store.writing() as ledger:
        revocations = [*_new_revocations(ledger, writer, batches) for writer, batches in by_writer.items()]
        signed = [*batch.receipts for batches in by_writer.values() for batch in batches]
        relayed = [_relayed(receipt) for receipt in signed[-MOST_RECEIPTS:]]
        if revocations or relayed:
            ledger = store.append(*revocations, *relayed)
        counts = Counter(revocations=len(revocations), receipts=len(relayed))
        for revocation in revocations:
            for entry in store.drop_untrusted(store.entries.of(revocation["fields"][0])):
                # A text that the remover never saw is not served, but is kept for its author to confirm.
                seen = not entry.is_note or entry.value_id in revocation["values"]
                if seen and not entry.stands(ledger):
                    store.entries.remove(entry.path)
    arrived = [*batch.entries for batches in by_writer.values() for batch in batches]
    for each in progress.track(arrived, "Storing entries"):
        entry = Entry(each)
        with store.writing() as ledger:  # locked for each entry, so that a long sync delays no commit
            if entry.stands(ledger) and store.entries.write(each):
                counts["notes" if entry.is_note else "entries"] += 1
    return counts


def _new_revocations(ledger: Ledger, writer: str, batches: list[Batch]) -> list[Revocation]:
    return [
        {
            "kind": "invalidation",
            "cause": "revoked",
            "fields": [said["field"]],
            "signer": keyid_of(writer),
            "writer": said["writer"],
            "number": said["number"],
            "reason": said["reason"],
            "values": said["values"],
        }
        for batch in batches
        for said in batch.revocations
        if said["number"] > ledger.revoked.get(said["field"], {}).get(said["writer"], 0)
    ]


def _relayed(receipt: Signed) -> Receipt:
    """A local receipt that passes on the origin's, and carries the original."""
    said = {name: value for name, value in receipt.predicate.items() if name not in _LINKS}
    return cast(Receipt, {**said, "signer": receipt.keyid, "original": receipt.envelope()})


def _count(batches: list[Batch]) -> dict[str, int]:
    fields = [entry.predicate["field"] for batch in batches for entry in batch.entries]
    notes = sum(field.startswith(NOTES + ".") for field in fields)
    return {"entries": len(fields) - notes, "notes": notes, "revocations": sum(len(b.revocations) for b in batches)}


def _origin_warnings(exchange: Exchange, branch: str, origin: Versions) -> list[str]:
    """Compare the branch that the remote shows with the one that the origin signed. No verdict depends on this."""
    repo, warnings = exchange.store.repo, []
    for writer, about in exchange.memory["writers"].items():
        epoch = about.get("epoch")
        if not epoch or epoch["branch"] != branch or keyid_of(writer) not in exchange.store.trusted:
            continue
        if epoch["commit"] == origin.commit:
            signed, own = epoch["cache_version_signature"], origin.fields
            if differing := [key for key in own if signed.get(key, own[key]) != own[key]]:
                warnings.append(f"the origin signed other versions of {some(differing)}; does it run another release?")
        elif not history.is_ancestor(repo, epoch["commit"], origin.commit):
            warnings.append(
                f"the origin signed commit {epoch['commit'][:12]}, but the remote shows {origin.commit[:12]}: "
                "the branch was force-pushed, or the remote withholds commits"
            )
    return warnings
