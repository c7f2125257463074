"""Fetches and pushes chains, and remembers how far each was read."""

from collections.abc import Callable, Iterable
from typing import TypedDict, cast

from coherency_hooks.base import progress
from coherency_hooks.base.cache import CacheFile, Dump
from coherency_hooks.base.digests import digest
from coherency_hooks.git import chains, history
from coherency_hooks.git.objects import Objects
from coherency_hooks.git.program import GitFailed
from coherency_hooks.git.remote import Remote
from coherency_hooks.store import Store
from coherency_hooks.sync import chain
from coherency_hooks.sync.chain import PREFIX, BadChain, Batch, Tip
lazy from coherency_hooks.store import Epoch

TRANSFER_FACTOR = 12  # a transfer may take this many times as long as a contact
_ATTEMPTS = 3


class Writer(TypedDict, total=False):
    """What is known of one writer's chain."""

    tip: Dump
    log: str
    """The local log that took it in."""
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
    """Those of which anyone has published an entry."""


def remembered(store: Store, remote: str) -> Remembered:
    return store.shared.get(_file(remote)) or Remembered(writers={}, sent=set(), revoked={}, fields=set())


def _file(remote: str) -> CacheFile[Remembered]:
    return CacheFile("peers-1-" + digest(remote.encode(errors="replace"))[:12], format=1)


class Exchange:
    """Use it under the lock of `sync`."""

    def __init__(self, store: Store, remote: str, seconds: float) -> None:
        self.store, self.remote, self._seconds = store, remote, seconds
        self.memory = remembered(store, remote)
        self._local = f"refs/coherency/fetched/{_file(remote).name[-12:]}"
        self.refused: dict[str, str] = {}
        self.heads: dict[str, str] = {}
        self.offered: dict[str, str] = {}

    def list_refs(self) -> None:
        refs = Remote(self.store.repo, self.remote, self._seconds).refs(PREFIX + "*", "refs/heads/*")
        self.heads = {ref: oid for ref, oid in refs.items() if ref.startswith("refs/heads/")}
        named = ((ref.removeprefix(PREFIX), oid) for ref, oid in refs.items())
        self.offered = {writer: oid for writer, oid in named if chain.WRITER.fullmatch(writer)}

    def tip(self, writer: str) -> Tip:
        return Tip(*self.memory["writers"].get(writer, {}).get("tip", ()))

    def pull(self, writers: Iterable[str], log: str) -> dict[str, tuple[Tip, list[Batch]]]:
        """What is new. One bad chain stops no other. A new local `log` has to take in everything again."""
        wanted = {}
        for writer in writers:
            whole = self.memory["writers"].get(writer, {}).get("log", log) != log
            self.refused.pop(writer, None)
            if writer not in self.offered:
                if self.tip(writer).commit:
                    self.refused[writer] = "rewound: its ref is gone"
            elif whole or self.offered[writer] != self.tip(writer).commit:
                wanted[writer] = whole
        fetched, news, objects = self._fetch(list(wanted)), {}, Objects(self.store.repo)
        for writer in progress.track(fetched, "Checking peers"):
            try:
                news[writer] = chain.read(objects, writer, fetched[writer], self.tip(writer), whole=wanted[writer])
            except (BadChain, GitFailed) as error:
                self.refused[writer] = str(error)
        objects.close()
        return news

    def note(self, writer: str, tip: Tip, batches: list[Batch], log: str) -> None:
        """Remember batches once they have been taken in, or pushed."""
        memory = self.memory
        about = memory["writers"].setdefault(writer, {"holds": {}})
        about["tip"], about["log"] = tuple(tip), log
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

    def push(
        self, writer: str, log: str, compose: Callable[[], Batch | None], catch_up: Callable[[], None]
    ) -> list[Batch]:
        """Publish until `compose` has no more, and put back this writer's own ref if it was tampered with."""
        pushed, failures = [], 0
        while (batch := compose()) or writer in self.refused:
            tip = self.tip(writer)
            tip = chain.extend(self.store.repo, self.store.need_key(), writer, tip, batch) if batch else tip
            if not tip.commit:
                break
            try:
                self._transfer().push(tip.commit, PREFIX + writer, self.offered.get(writer, ""))
            except GitFailed:
                # A copy of this clone, or another CI job, may have pushed first.
                before, failures = self.offered.get(writer), failures + 1
                self.list_refs()
                if failures == _ATTEMPTS or self.offered.get(writer) == before:
                    raise
                catch_up()
                continue
            chains.keep(self.store.repo, f"{self._local}/own-{writer[-16:]}", tip.commit)
            self.offered[writer] = tip.commit
            self.refused.pop(writer, None)
            self.note(writer, tip, [batch] if batch else [], log)
            pushed += [batch] if batch else []
        return pushed

    def restart(self, writer: str, log: str) -> None:
        """Replace this writer's chain by an empty one. What still stands is then published anew."""
        repo = self.store.repo
        tip = chain.extend(repo, self.store.need_key(), writer, Tip(), Batch([], [], [], {}))
        self._transfer().push(tip.commit, PREFIX + writer, self.offered.get(writer, ""))
        for name in (writer, f"own-{writer[-16:]}"):
            chains.keep(repo, f"{self._local}/{name}", tip.commit)
        self.memory["writers"].pop(writer, None)
        self.memory["sent"], self.memory["revoked"] = set(), {}
        self.offered[writer] = tip.commit
        self.refused.pop(writer, None)
        self.note(writer, tip, [], log)

    def save(self) -> None:
        self.store.shared.save(_file(self.remote), self.memory)

    def _transfer(self) -> Remote:
        return Remote(self.store.repo, self.remote, self._seconds * TRANSFER_FACTOR)

    def _fetch(self, writers: list[str]) -> dict[str, str]:
        """The commits that were really fetched, which may be later than those offered."""
        if not writers or self.remote == ".":
            return {writer: self.offered[writer] for writer in writers}
        remote, refs = self._transfer(), {PREFIX + writer: f"{self._local}/{writer}" for writer in writers}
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
