"""What callers may change: `put` and `invalidate`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from coherency_hooks.base.digests import digest
from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.base.text import quoted, word
from coherency_hooks.derive.values import validated
from coherency_hooks.store.ledger import writer_of
from coherency_hooks.store.store import Store
from coherency_hooks.verdict.report import PutResult
from coherency_hooks.verdict.ticket import Holding
from coherency_hooks.verifier import swap
from coherency_hooks.verifier.survey import Survey
from coherency_hooks.verifier.workspace import Workspace

MAX_REASON = 1000


def put(
    workspace: Workspace, schema: str, values: Mapping[str, Any], holdings: dict[str, Holding], source: str
) -> tuple[PutResult, Survey, dict[str, Any]]:
    if not isinstance(values, Mapping) or not values:
        raise BadInput(f'{word(source)} must be an object with at least one field, such as {{"field": value}}')
    survey = workspace.moment().survey(schema, list(map(str, values)))
    plain: dict[str, Any] = {}
    for name, about in survey.sources.items():
        if name not in holdings:
            raise BadInput(f"the ticket does not cover {quoted(name)}; take one with `coherency get {name}`")
        if about.field.file:
            raise BadInput(f"{name} is the content of {word(about.field.file)}; edit that file instead")
        if not about.field.cache:
            raise BadInput(f"{name} has x-cache: false, so it is never stored; leave it out")
        if about.problem:
            raise Unverifiable(about.problem)
        plain |= validated(source, {name: values[name]}, about.document)
    with writable():
        return *swap.swap(workspace, schema, plain, holdings, began=survey.now), plain


def invalidate(workspace: Workspace, schema: str, names: Sequence[str], reason: str) -> list[str]:
    if len(reason) > MAX_REASON:
        raise BadInput(f"the reason is longer than the limit of {MAX_REASON} characters; shorten it")
    fields = workspace.moment().fields(schema, names)
    store, keys = workspace.store, [field.key for field in fields.values()]
    with writable(), store.writing():
        # The receipt goes first, so that a crash can leave files behind but never a value standing.
        store.append(revocation(store, keys, reason))
        for entry in [entry for key in keys for entry in store.vouched(store.entries.of(key))]:
            store.entries.remove(entry.path)
    workspace.save()
    return list(fields)


def revocation(store: Store, keys: list[str], reason: str) -> dict[str, Any]:
    """The receipt that revokes these fields. Only while the store is `writing`."""
    ledger = store.ledger()
    # Copies of one `.git`, as in containers from one image, must not count their revocations as one.
    copy = digest(f"{os.uname().nodename} {os.stat(store.log.path).st_ino}".encode())[:6]
    writer = f"{writer_of(store.keyid, ledger.log)}-{copy}"
    number = 1 + max(ledger.revoked.get(key, {}).get(writer, 0) for key in keys)
    about = {"fields": keys, "reason": reason, "writer": writer, "number": number}
    return {"kind": "invalidation", "cause": "revoked", **about}


@contextmanager
def writable() -> Iterator[None]:
    """For a caller who asked for a write, so that its failure is an answer and no bug."""
    try:
        yield
    except OSError as error:
        where = f" {word(str(error.filename))}" if error.filename else ""
        raise Unverifiable(f"cannot write{where} ({error.strerror}); free some space, or allow writing") from None
