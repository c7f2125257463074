"""`sync`: one round of fetching, checking, taking in and publishing."""

from collections import Counter
from typing import NamedTuple

from coherency_hooks.base import files
from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.base.files import must_write
from coherency_hooks.base.text import quoted, some, word
from coherency_hooks.git import history, remote
from coherency_hooks.index import Versions
from coherency_hooks.schema import NOTES, REMOTE_SECONDS, Settings
from coherency_hooks.sync import inbox
from coherency_hooks.sync.chain import Batch
from coherency_hooks.sync.exchange import TRANSFER_FACTOR, Exchange
from coherency_hooks.sync.outbox import Outbox
from coherency_hooks.verifier import Worktree

_COUNTED = ("entries", "notes", "revocations", "receipts")


class SyncResult(NamedTuple):
    remote: str
    received: dict[str, int]
    sent: dict[str, int]
    refused: dict[str, str]
    """By writer: why its chain was not taken in."""
    untrusted: list[str]
    problems: list[str]
    """What could not be done."""
    warnings: list[str]


def remote_of(settings: Settings, name: str | None = None) -> tuple[str, float]:
    """The remote to sync with, and the time limit for a contact."""
    named, timeout = (
        (settings.origin.remote, settings.origin.timeout) if settings.origin else ("origin", REMOTE_SECONDS)
    )
    return name or (named if named != remote.HERE else "origin"), timeout


def sync_with_remote(
    worktree: Worktree, name: str | None = None, forget: str | None = None, *, restart: bool = False
) -> SyncResult:
    """Raises Unverifiable if the remote cannot be reached at all."""
    store, look = worktree.store, worktree.look()
    look.definitions.check()
    name, seconds = remote_of(look.definitions.settings, name)
    if name == remote.HERE or not remote.url(store.repo, name):
        raise BadInput(f"no remote is named {word(name)}; add one with `git remote add`, or name another")
    with must_write(), files.locked(store.folder + "/sync.lock", seconds * TRANSFER_FACTOR):
        with store.writing() as ledger:
            me, log = f"{store.keyid}-{ledger.log}", ledger.log
        exchange, received, problems = Exchange(store, name, seconds), Counter[str](), []
        if forget is not None:
            _forget(exchange, forget)

        def catch_up() -> None:
            writers = sorted({*exchange.offered, *exchange.memory["writers"]})
            news = exchange.pull([writer for writer in writers if writer[:64] in store.trusted], log)
            if news:
                received.update(inbox.take(store, {writer: batches for writer, (_, batches) in news.items()}))
            for writer, (tip, batches) in news.items():
                exchange.note(writer, tip, batches, log)
            exchange.save()

        exchange.list_refs()
        catch_up()
        warnings = [f"this clone's own chain was {exchange.refused[me]}"] if me in exchange.refused else []
        sent: list[Batch] = []
        try:
            if look.origin:
                look.origin.contact()
                warnings += _against_receipts(exchange, look.origin.settings.branch, look.origin.versions())
        except Unverifiable as error:
            problems.append(f"cannot confirm the origin branch: {error}")
        outbox = Outbox(exchange, look, me)
        try:
            if restart:
                exchange.restart(me, log)
            sent = exchange.push(me, log, outbox.compose, catch_up)
        except Unverifiable as error:
            problems.append(f"cannot publish: {error}")
        exchange.save()
        if outbox.secret:
            warnings.append(f"a value of {some(sorted(outbox.secret))} looks like it holds a secret, so it stays here")
    worktree.save()
    strangers = sorted({writer[:64] for writer in exchange.offered} - store.trusted)
    counts = {kind: received[kind] for kind in _COUNTED}
    return SyncResult(name, counts, _count(sent), exchange.refused, strangers, problems, warnings)


def _count(batches: list[Batch]) -> dict[str, int]:
    fields = [entry.predicate["field"] for batch in batches for entry in batch.entries]
    notes = sum(field.startswith(NOTES + ".") for field in fields)
    return {
        "entries": len(fields) - notes,
        "notes": notes,
        "revocations": sum(len(b.revocations) for b in batches),
    }


def _forget(exchange: Exchange, writer: str) -> None:
    if writer not in exchange.memory["writers"]:
        raise BadInput(f"no writer {quoted(writer, 90)} is remembered; pass the whole name that `sync` printed")
    del exchange.memory["writers"][writer]


def _against_receipts(exchange: Exchange, branch: str, origin: Versions) -> list[str]:
    """Compare the branch that the remote shows with the one that the origin signed. No verdict rests on this."""
    repo, warnings = exchange.store.repo, []
    for writer, about in exchange.memory["writers"].items():
        epoch = about.get("epoch")
        if not epoch or epoch["branch"] != branch or writer[:64] not in exchange.store.trusted:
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
