"""The origin's own receipts: signed by a bare repository's post-receive hook, or by a CI job."""

from functools import partial

from coherency_hooks.base import files
from coherency_hooks.base.digests import digest
from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.base.text import word
from coherency_hooks.git import history
from coherency_hooks.git.remote import HERE
from coherency_hooks.git.repo import Repo
from coherency_hooks.index import CommitIndex
from coherency_hooks.schema import Settings
from coherency_hooks.store import Store, sign_receipt
from coherency_hooks.sync.chain import Batch
from coherency_hooks.sync.exchange import TRANSFER_FACTOR, Exchange
from coherency_hooks.sync.syncing import remote_of
from coherency_hooks.verifier import receipts_between


def publish_origin(repo: Repo, remote: str | None = None, branch: str | None = None) -> int:
    """Sign what changed on the branch since its last receipt. Returns the number of receipts."""
    store = Store(repo)
    with files.must_write():
        store.need_key()
        index = CommitIndex(store, store.shared, "origin", descend=False)
        settings = index.versions(head).definitions.settings if (head := history.commit(repo)) else Settings()
        name, seconds = remote_of(settings, remote or (HERE if repo.bare else None))
        branch = branch or (settings.origin and settings.origin.branch) or history.branch_name(repo)
        if not branch:
            raise BadInput("HEAD is on no branch and the settings name no origin; pass --branch")
        with files.locked(store.folder + "/sync.lock", seconds * TRANSFER_FACTOR):
            return _publish(store, index, name, branch, seconds)


def _publish(store: Store, index: CommitIndex, remote: str, branch: str, seconds: float) -> int:
    ref = f"refs/heads/{branch}"
    # The chain is named for the branch and not for a local log, so that every fresh CI clone continues it.
    chain_id = digest(ref.encode(errors="replace"))[:16]
    exchange = Exchange(store, remote, seconds, chain_id)
    catch_up = partial(exchange.pull, [exchange.writer])

    def compose() -> Batch | None:
        if not (commit := exchange.heads.get(ref)):
            return None
        if not history.commit(store.repo, commit):
            exchange.transfer().fetch({ref: "refs/coherency/fetched/published"})
        about, new = exchange.known(exchange.writer), index.versions(commit, seconds)
        last, old = (epoch["commit"], epoch["cache_version_signature"]) if (epoch := about.get("epoch")) else ("", {})
        older = CommitIndex(store, store.shared, "origin", descend=False)
        found, _ = receipts_between(last, old, partial(older.versions_if_readable, last), new)
        (seq, previous), receipts = about.get("receipt", (0, None)), []
        for number, said in enumerate(found, seq + 1):
            said["branch"] = branch
            receipts.append(sign_receipt(store.need_key(), said, chain_id, number, previous))
            previous = receipts[-1].digest
        return Batch([], [], receipts, {}) if receipts else None

    exchange.list_refs()
    if ref not in exchange.heads and remote != HERE:
        raise Unverifiable(f"{word(remote)} has no branch {word(branch)}; push it, or pass --branch")
    catch_up()
    pushed = exchange.push(compose, catch_up)
    exchange.save()
    if index.commit:
        index.save()
    return sum(len(batch.receipts) for batch in pushed)
