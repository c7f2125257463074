"""Takes checked batches into the local store. Doing so twice changes nothing."""

from collections import Counter
from typing import cast

from coherency_hooks.base import progress
from coherency_hooks.store import Entry, Ledger, Receipt, Revocation, Store
from coherency_hooks.store.envelope import Signed
from coherency_hooks.sync.chain import Batch

MOST_RECEIPTS = 100  # a new clone needs the origin's latest receipts, not its whole past
_LINKS = ("format", "log", "seq", "prev", "time")


def take(store: Store, news: dict[str, list[Batch]]) -> Counter[str]:
    """Revocations go first, so that no entry is served before the revocation that ends it. Returns counts."""
    counts = Counter[str]()
    with store.writing() as ledger:
        revocations = [r for writer, batches in news.items() for r in _revocations(ledger, writer, batches)]
        signed = [receipt for batches in news.values() for batch in batches for receipt in batch.receipts]
        relayed = [_relayed(receipt) for receipt in signed[-MOST_RECEIPTS:]]
        if revocations or relayed:
            ledger = store.append(*revocations, *relayed)
        counts.update(revocations=len(revocations), receipts=len(relayed))
        for revocation in revocations:
            for entry in store.drop_untrusted(store.entries.of(revocation["fields"][0])):
                # A text that the remover never saw is withheld, and stays for its author to confirm.
                seen = not entry.is_note or entry.value_id in revocation["values"]
                if seen and not entry.stands(ledger):
                    store.entries.remove(entry.path)
    arrived = [entry for batches in news.values() for batch in batches for entry in batch.entries]
    for each in progress.track(arrived, "Storing entries"):
        entry = Entry(each)
        with store.writing() as ledger:  # for each, so that a long import holds up no commit
            if entry.stands(ledger) and store.entries.write(each):
                counts["notes" if entry.is_note else "entries"] += 1
    return counts


def _revocations(ledger: Ledger, writer: str, batches: list[Batch]) -> list[Revocation]:
    return [
        {
            "kind": "invalidation",
            "cause": "revoked",
            "fields": [said["field"]],
            "signer": writer.partition("-")[0],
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
