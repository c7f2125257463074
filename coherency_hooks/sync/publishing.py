"""The origin's own receipts: signed by a bare repository's post-receive hook, or by a CI job."""

from typing import Any

from coherency_hooks.base import files
from coherency_hooks.base.digests import digest
from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.base.text import word
from coherency_hooks.git import history
from coherency_hooks.git.remote import HERE, Remote
from coherency_hooks.git.repo import Repo
from coherency_hooks.manifest.build import Manifest
from coherency_hooks.store import log
from coherency_hooks.store.store import Store
from coherency_hooks.sync.chain import Batch
from coherency_hooks.sync.exchange import TRANSFER_FACTOR, Exchange
from coherency_hooks.sync.syncing import remote_of
from coherency_hooks.verifier import recorder
from coherency_hooks.verifier.commits import CommitManifest
from coherency_hooks.verifier.putting import writable


def publish(repo: Repo, remote: str | None = None, branch: str | None = None) -> int:
    """Sign what moved on the branch since its last receipt. Returns the number of receipts."""
    store = Store(repo)
    with writable():
        store.need_key()
        commits = CommitManifest(store, store.shared, "origin", descend=False)
        settings: dict[str, Any] = {"origin": None}
        if head := history.commit(repo):
            commits.move_to(head)
            settings = commits.definitions.settings
        name, seconds = remote_of(settings, remote or (HERE if repo.bare else None))
        branch = branch or (settings["origin"] or {}).get("branch") or history.branch_name(repo)
        if not branch:
            raise BadInput("HEAD is on no branch and the settings name no origin; pass --branch")
        with files.locked(store.folder + "/sync.lock", seconds * TRANSFER_FACTOR):
            return _publish(Exchange(store, name, seconds), commits, branch, seconds)


def _publish(exchange: Exchange, commits: CommitManifest, branch: str, seconds: float) -> int:
    store, ref = exchange.store, f"refs/heads/{branch}"
    # Named for the branch and not for a local log, so that each fresh CI clone goes on with the one chain.
    chain_id = digest(ref.encode(errors="replace"))[:16]
    writer = f"{store.keyid}-{chain_id}"

    def catch_up() -> None:
        for tip, batches in exchange.pull([writer], "").values():
            exchange.note(writer, tip, batches, "")

    def old_manifest(last: dict[str, Any]) -> tuple[str, Manifest | None]:
        older = CommitManifest(store, store.shared, "origin", descend=False)
        return last["commit"], recorder.manifest_at(older, last["commit"])

    def compose() -> Batch | None:
        if not (commit := exchange.heads.get(ref)):
            return None
        if not history.commit(store.repo, commit):
            Remote(store.repo, exchange.remote, seconds * TRANSFER_FACTOR).fetch(
                {ref: "refs/coherency/fetched/published"}
            )
        commits.move_to(commit, seconds)
        about = exchange.memory["writers"].get(writer, {})
        epoch = about.get("epoch", {"commit": "", "cache_version_signature": {}})
        last = {"commit": epoch["commit"], "versions": epoch["cache_version_signature"]}
        found, _ = recorder.moves(last, commit, commits.manifest, dict(commits.manifest.versions), old_manifest)
        (seq, previous), receipts = about.get("receipt", (0, None)), []
        for number, said in enumerate(found, seq + 1):
            receipts.append(log.sign(store.need_key(), said | {"branch": branch}, chain_id, number, previous))
            previous = receipts[-1].digest
        return Batch([], [], receipts, {}) if receipts else None

    exchange.look()
    if ref not in exchange.heads and exchange.remote != HERE:
        raise Unverifiable(f"{word(exchange.remote)} has no branch {word(branch)}; push it, or pass --branch")
    catch_up()
    pushed = exchange.push(writer, "", compose, catch_up)
    exchange.save()
    if commits.commit:
        commits.save()
    return sum(len(batch.receipts) for batch in pushed)
