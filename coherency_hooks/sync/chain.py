"""One writer's published chain of signed batches. The remote is not trusted, so the reader checks everything."""

import re
from typing import NamedTuple, TypedDict

from coherency_hooks.base.digests import canonical
from coherency_hooks.git import chains
from coherency_hooks.git.objects import Objects
from coherency_hooks.store import Store, checked_entry, envelope, is_key, read_receipt
from coherency_hooks.store.envelope import Malformed, Signed

PREFIX = "refs/coherency/writers/"
WRITER = re.compile(r"[0-9a-f]{64}-[0-9a-f]{16}")
"""A writer's name: a keyid and a chain id."""


class Tip(NamedTuple):
    commit: str = ""
    seq: int = 0
    digest: str | None = None


class SharedRevocation(TypedDict):
    field: str
    writer: str
    number: int
    reason: str
    values: list[str]


class _Link(TypedDict):
    writer: str
    seq: int
    prev: str | None


class _Content(TypedDict):
    entries: list[object]
    revocations: list[SharedRevocation]
    receipts: list[object]
    holds: dict[str, list[str]]


class Batch(NamedTuple):
    entries: list[Signed]
    revocations: list[SharedRevocation]
    receipts: list[Signed]
    """The origin's epoch and invalidation receipts."""
    holds: dict[str, list[str]]
    """By field: the version and the value's id that the writer was last given."""


class BadChain(Exception):
    """Says what is wrong with a chain, starting with rewound, forked or forged."""


def keyid_of(writer: str) -> str:
    return writer.partition("-")[0]


def read(objects: Objects, writer: str, commit: str, known: Tip, *, whole: bool = False) -> tuple[Tip, list[Batch]]:
    """The batches after the remembered tip, or all of them if `whole` is set. Raises BadChain."""
    start = Tip() if whole else known
    found: list[Signed] = []
    try:
        # Newest first, so that the walk ends at the first commit that the writer did not sign.
        for document in chains.backwards(objects, commit, start.commit):
            batch = _signed_by(writer, envelope.loads(document), "batch")
            envelope.checked(batch.predicate, _Link)
            follows = not found or (batch.predicate["seq"] + 1, batch.digest) == _link(found[-1])
            if batch.predicate["writer"] != writer or not follows:
                raise Malformed("it does not follow the one before, or names another writer")
            found.append(batch)
        found.reverse()
        if found and _link(found[0]) not in ((1, None), (start.seq + 1, start.digest)):
            raise Malformed("the start of its chain is missing")
        tip = Tip(commit, found[-1].predicate["seq"], found[-1].digest) if found else known
        links = [_link(batch) for batch in found] + [(tip.seq + 1, tip.digest)]
        if tip.seq < known.seq:
            raise BadChain(f"rewound from batch {known.seq} to {tip.seq}")
        if (known.seq + 1, known.digest) not in links:
            raise BadChain(f"forked: it does not descend from batch {known.seq} as it was seen before")
        return tip, [_checked_batch(writer, batch) for batch in found if batch.predicate["seq"] > start.seq]
    except Malformed as error:
        raise BadChain(f"forged: a batch is not the writer's ({error})") from None


def extend(store: Store, writer: str, tip: Tip, batch: Batch) -> Tip:
    content = batch._asdict()
    content |= {name: [each.envelope() for each in content[name]] for name in ("entries", "receipts")}
    predicate = {"writer": writer, "seq": tip.seq + 1, "prev": tip.digest, **content}
    signed = envelope.sign(store.need_key(), "batch", writer, predicate)
    return Tip(chains.extend(store.repo, tip.commit, canonical(signed.envelope())), tip.seq + 1, signed.digest)


def _link(batch: Signed) -> tuple[int, str | None]:
    return batch.predicate["seq"], batch.predicate["prev"]


def _signed_by(writer: str, raw: object, *kinds: str) -> Signed:
    signed = envelope.unpack(raw, *kinds)
    if signed.keyid != keyid_of(writer):
        raise Malformed("another key signed it")
    signed.check()
    return signed


def _checked_batch(writer: str, signed: Signed) -> Batch:
    said = envelope.checked(signed.predicate, _Content)
    for revocation in said["revocations"]:
        if not revocation["writer"].startswith(writer[:16]) or not is_key(revocation["field"]):
            raise Malformed("a revocation is malformed")
    receipts = [_signed_by(writer, raw, "epoch", "invalidation") for raw in said["receipts"]]
    for receipt in map(read_receipt, receipts):
        versions = receipt["cache_version_signature"].values() if receipt["kind"] == "epoch" else ()
        is_of_commit = receipt["kind"] == "epoch" or receipt.get("cause") == "commit"
        ids = [str(receipt.get("commit")), *versions]
        if not (is_of_commit and {"branch", "seq"} <= receipt.keys() and all(map(str.isalnum, ids))):
            raise Malformed("a receipt is malformed")
    if not all(len(held) == 2 and held[0].isalnum() for held in said["holds"].values()):
        raise Malformed("a holding is malformed")
    found = [checked_entry(_signed_by(writer, raw, "entry")) for raw in said["entries"]]
    return Batch(found, said["revocations"], receipts, said["holds"])
