"""Fetches and pushes chains, and remembers how far each was read."""

from collections.abc import Callable, Iterable
from typing import TypedDict, cast

from coherency_hooks.base import progress
from coherency_hooks.base.cache import CacheFile, Dump
from coherency_hooks.base.digests import digest
from coherency_hooks.git import chains, history
from coherency_hooks.git.objects import Objects
from coherency_hooks.git.program import GitFailed
from coherency_hooks.git.remote import HERE, Remote
from coherency_hooks.store import Epoch, Store
from coherency_hooks.sync import chain
from coherency_hooks.sync.chain import PREFIX, BadChain, Batch, Tip

TRANSFER_FACTOR = 12  # a transfer may take this many times as long as a contact
_ATTEMPTS = 3


class Writer(TypedDict, total=False):
    """What is known of one writer's chain."""

    tip: Dump
    log: str
    """The id of the local log that received it."""
    holds: dict[str, list[str]]
    receipt: tuple[int, str]
    """The number and digest of its last receipt."""
    epoch: Epoch


class Remembered(TypedDict):
    writers: dict[str, Writer]
    sent: set[str]
    """The digests of the entries that this key has published."""
    revoked: dict[tuple[str, str], int]
    """By field and writer, the last revocation that this key has published."""
    fields: set[str]
    """The fields for which any writer has published an entry."""


def remembered(store: Store, remote: str) -> Remembered:
    return store.shared.get(_file(remote)) or Remembered(writers={}, sent=set(), revoked={}, fields=set())


def _file(remote: str) -> CacheFile[Remembered]:
    return CacheFile("peers-1-" + digest(remote.encode(errors="replace"))[:12], format=1)


class Exchange:
    """Use it only while holding `sync.lock`."""

    def __init__(self, store: Store, remote: str, seconds: float, chain_id: str, log: str = "") -> None:
        """`chain_id` names the chain to push. `log` is the id of the local log that receives what is pulled."""
        self.store, self.remote, self._seconds, self._log = store, remote, seconds, log
        self.writer, self.memory = f"{store.keyid}-{chain_id}", remembered(store, remote)
        self._local = f"refs/coherency/fetched/{_file(remote).name[-12:]}"
        self._own_ref = f"{self._local}/own-{chain_id}"
        self.refused: dict[str, str] = {}
        self.heads: dict[str, str] = {}
        self.offered: dict[str, str] = {}
        """By writer: the commit that the remote shows for its chain."""

    def list_refs(self) -> None:
        refs = Remote(self.store.repo, self.remote, self._seconds).refs(PREFIX + "*", "refs/heads/*")
        self.heads = {ref: oid for ref, oid in refs.items() if ref.startswith("refs/heads/")}
        named = ((ref.removeprefix(PREFIX), oid) for ref, oid in refs.items())
        self.offered = {writer: oid for writer, oid in named if chain.WRITER.fullmatch(writer)}

    def known(self, writer: str) -> Writer:
        return self.memory["writers"].get(writer, {})

    def pull(self, writers: Iterable[str], accept: Callable[[dict[str, list[Batch]]], None] | None = None) -> None:
        """Fetch and check new batches, and remember them once `accept` has returned. A bad chain stops no other."""
        wanted = {}
        for writer in writers:
            whole = self.known(writer).get("log", self._log) != self._log  # a new log needs every batch again
            self.refused.pop(writer, None)
            if writer not in self.offered:
                if self._tip(writer).commit:
                    self.refused[writer] = "rewound: its ref is gone"
            elif whole or self.offered[writer] != self._tip(writer).commit:
                wanted[writer] = whole
        fetched, objects, tips, batches = self._fetch(list(wanted)), Objects(self.store.repo), {}, {}
        for writer in progress.track(fetched, "Checking peers"):
            try:
                tips[writer], batches[writer] = chain.read(
                    objects, writer, fetched[writer], self._tip(writer), whole=wanted[writer]
                )
            except (BadChain, GitFailed) as error:
                self.refused[writer] = str(error)
        objects.close()
        if batches and accept:
            accept(batches)
        for writer, tip in tips.items():
            self._remember(writer, tip, batches[writer])

    def push(self, compose: Callable[[], Batch | None], catch_up: Callable[[], None]) -> list[Batch]:
        """Publish until `compose` returns None, and restore this writer's ref if it was tampered with."""
        writer, pushed, failures = self.writer, list[Batch](), 0
        while (batch := compose()) or writer in self.refused:
            tip, batches = self._tip(writer), [batch] if batch else []
            tip = chain.extend(self.store, writer, tip, batch) if batch else tip
            if not tip.commit:
                break
            try:
                self.transfer().push(tip.commit, PREFIX + writer, self.offered.get(writer, ""))
            except GitFailed:
                # A copy of this clone, or another CI job, may have pushed first.
                before, failures = self.offered.get(writer), failures + 1
                self.list_refs()
                if failures == _ATTEMPTS or self.offered.get(writer) == before:
                    raise
                catch_up()
                continue
            chains.keep(self.store.repo, self._own_ref, tip.commit)
            self._remember(writer, tip, batches)
            pushed += batches
        return pushed

    def restart(self) -> None:
        """Replace this writer's chain with an empty one. The next `push` publishes what is still valid."""
        writer = self.writer
        tip = chain.extend(self.store, writer, Tip(), Batch([], [], [], {}))
        self.transfer().push(tip.commit, PREFIX + writer, self.offered.get(writer, ""))
        for ref in (f"{self._local}/{writer}", self._own_ref):
            chains.keep(self.store.repo, ref, tip.commit)
        self.memory["writers"].pop(writer, None)
        self.memory["sent"], self.memory["revoked"] = set(), {}
        self._remember(writer, tip, [])

    def save(self) -> None:
        self.store.shared.save(_file(self.remote), self.memory)

    def transfer(self) -> Remote:
        """The remote, with the time limit of a fetch or a push."""
        return Remote(self.store.repo, self.remote, self._seconds * TRANSFER_FACTOR)

    def _tip(self, writer: str) -> Tip:
        return Tip(*self.known(writer).get("tip", ()))

    def _remember(self, writer: str, tip: Tip, batches: list[Batch]) -> None:
        """Record that a chain was pulled or pushed up to `tip`."""
        self.offered[writer] = tip.commit
        self.refused.pop(writer, None)
        memory = self.memory
        about = memory["writers"].setdefault(writer, {"holds": {}})
        about["tip"], about["log"] = tuple(tip), self._log
        for batch in batches:
            about["holds"] = batch.holds
            memory["fields"].update(entry.predicate["field"] for entry in batch.entries)
            if writer.startswith(self.store.keyid):
                memory["sent"].update(entry.digest for entry in batch.entries)
                memory["revoked"].update({(r["field"], r["writer"]): r["number"] for r in batch.revocations})
            for receipt in batch.receipts:
                about["receipt"] = (receipt.predicate["seq"], receipt.digest)
                if receipt.predicate["kind"] == "epoch":
                    about["epoch"] = cast(Epoch, receipt.predicate)

    def _fetch(self, writers: list[str]) -> dict[str, str]:
        """The commits that were really fetched, which may be later than those offered."""
        if not writers or self.remote == HERE:
            return {writer: self.offered[writer] for writer in writers}
        remote, refs = self.transfer(), {PREFIX + writer: f"{self._local}/{writer}" for writer in writers}
        try:
            remote.fetch(refs, whole=True)
        except GitFailed:
            for writer in writers:
                try:
                    remote.fetch({PREFIX + writer: refs[PREFIX + writer]}, whole=True)
                except GitFailed as error:
                    self.refused[writer] = str(error)
        local = history.refs(self.store.repo, self._local)
        fetched = {writer: local[refs[PREFIX + writer]] for writer in writers if writer not in self.refused}
        self.offered.update(fetched)
        return fetched
