"""`put` and `invalidate`. A value enters the store in one way: by a compare-and-swap against a holding."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from coherency_hooks.base.digests import digest
from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.base.files import must_write
from coherency_hooks.base.text import quoted, word
from coherency_hooks.index import has_private_input, possibly_deleted_inputs, written_since
from coherency_hooks.store import EntryPredicate, Store, sign_entry, value_id, writer_of
from coherency_hooks.verdict import MOST_PATHS, Holding
from coherency_hooks.verifier.live import LiveField
from coherency_hooks.verifier.look import Look, Worktree
lazy from coherency_hooks.derive import validated
lazy from coherency_hooks.git import history
lazy from coherency_hooks.store import Replacement, Revocation

MAX_REASON = 1000
MOST_REPLACED = 100

type Author = Literal["package", "callback", "anyone"]
"""Who made a value, which decides how strictly it is checked. The package reads only through a view, which checks
every byte. A callback gets the paths from a view, but may open them itself. Anyone else may have read any file."""


class PutResult(NamedTuple):
    schema: str
    ticket: str | None = None
    """None if it was refused."""
    reason: str | None = None
    """inputs_changed, lost_race or revoked."""
    fields: Sequence[str] = ()
    """The fields that were stored, or else those that caused the refusal."""
    paths: Sequence[str] = ()

    @property
    def stored(self) -> bool:
        return self.reason is None

    def __bool__(self) -> bool:
        return self.stored

    def to_json(self) -> dict[str, object]:
        return {**self._asdict(), "stored": self.stored, "paths": list(self.paths[:MOST_PATHS])}


class Offer(NamedTuple):
    """A value to be stored."""

    live: LiveField
    value: Any
    held: Holding
    """What its author held before reading the inputs."""


def put(
    worktree: Worktree, schema: str, values: Mapping[str, Any], holdings: Mapping[str, Holding], source: str
) -> tuple[PutResult, dict[str, LiveField], dict[str, Holding]]:
    """Returns the result and, by name, the fields that were stored with their new holdings."""
    if not isinstance(values, Mapping) or not values:
        raise BadInput(f'{word(source)} must be an object with at least one field, such as {{"field": value}}')
    first, plain = worktree.look(), dict[str, Any]()
    for name, live in first.fields(schema, list(map(str, values))).items():
        if name not in holdings:
            raise BadInput(f"the ticket does not cover {quoted(name)}; take one with `coherency get {name}`")
        if live.field.file:
            raise BadInput(f"{name} is the content of {word(live.field.file)}; edit that file instead")
        if not live.field.cache:
            raise BadInput(f"{name} has x-cache: false, so it is never stored; leave it out")
        if live.problem:
            raise Unverifiable(live.problem)
        plain |= validated(source, {name: values[name]}, live.document)
    with must_write():
        # The tree is looked at before the lock is taken, so that a slow disk or remote delays no other writer.
        look = worktree.look(began=first.now)
        fields = look.fields(schema, list(plain), strict=False)
        offers = [Offer(live, plain[name], look.completed(live, holdings[name])) for name, live in fields.items()]
        if (result := refusal(worktree, look, offers, "anyone")) is None:
            result = store_values(worktree, look, offers, "anyone")
    stored = {}
    for name, live in fields.items() if result.stored else ():
        entry, new = look.entry(live), value_id(plain[name])
        stored[name] = look.holding(live, new, is_derived=bool(entry and entry.derived and entry.value_id == new))
    return result, fields, stored


def refusal(worktree: Worktree, look: Look, offers: list[Offer], author: Author) -> PutResult | None:
    """The most serious reason why these cannot be stored, if there is one."""
    names: dict[str, list[str]] = {"inputs_changed": [], "revoked": [], "lost_race": []}
    paths: set[str] = set()
    for live, value, held in offers:
        entry, evidence = look.entry(live), look.evidence(live, held)
        if (written := _written(worktree, look, live, held, author)) is not None:
            names["inputs_changed"].append(live.field.name)
            paths.update(written)
        elif held.log != evidence.log or evidence.log_is_behind or held.revocations != evidence.revocations:
            names["revoked"].append(live.field.name)
        elif entry and entry.value_id not in (held.value, value_id(value)):
            names["lost_race"].append(live.field.name)
    schema = offers[0].live.field.schema
    return next((PutResult(schema, None, why, found, sorted(paths)) for why, found in names.items() if found), None)


def store_values(worktree: Worktree, look: Look, offers: list[Offer], author: Author) -> PutResult:
    """Store all or none, of values that are known to be right for the look's versions. Raises OSError."""
    head = history.commit(worktree.repo)
    private = [not live.origin and has_private_input(worktree.index, live.key) for live, _, _ in offers]
    with look.store.writing() as ledger:
        look = look.with_ledger(ledger)
        if (refused := refusal(worktree, look, offers, "package")) is not None:  # only the log is checked again
            return refused
        for offer, is_private in zip(offers, private, strict=True):
            _write(look, offer, head, derived=author == "package", private=is_private)
    return PutResult(offers[0].live.field.schema, fields=[offer.live.field.name for offer in offers])


def invalidate(worktree: Worktree, schema: str, names: Sequence[str], reason: str) -> list[str]:
    if len(reason) > MAX_REASON:
        raise BadInput(f"the reason is longer than the limit of {MAX_REASON} characters; shorten it")
    fields = worktree.look().defined(schema, names)
    store, keys = worktree.store, [field.key for field in fields.values()]
    with must_write(), store.writing():
        # The receipt goes first, so that a crash can leave files behind but never a value that is still served.
        store.append(revocation(store, keys, reason))
        for entry in [entry for key in keys for entry in store.drop_untrusted(store.entries.of(key))]:
            store.entries.remove(entry.path)
    worktree.save()
    return list(fields)


def revocation(store: Store, keys: list[str], reason: str) -> Revocation:
    """The receipt that revokes these fields. Call it inside `store.writing()`."""
    ledger = store.read_ledger()
    # Copies of one `.git`, as in containers from one image, must not count their revocations as one.
    copy = digest(f"{os.uname().nodename} {os.stat(store.log.path).st_ino}".encode())[:6]
    writer = f"{writer_of(store.keyid, ledger.log)}-{copy}"
    number = 1 + max(ledger.revoked.get(key, {}).get(writer, 0) for key in keys)
    return Revocation(kind="invalidation", cause="revoked", fields=keys, reason=reason, writer=writer, number=number)


def _written(worktree: Worktree, look: Look, live: LiveField, held: Holding, author: Author) -> list[str] | None:
    """The inputs written since the holding was given, restored or not. None if there are none."""
    if live.problem or live.version != held.version:
        return look.changed(live, held)
    if author == "package" or live.origin:
        return None
    if live.versions.stamps.get(live.key, 0) != held.stamp:
        return written_since(worktree.index, live.key, held.newest)
    return (possibly_deleted_inputs(worktree.index, live.field, held.newest) or None) if author == "anyone" else None


def _write(look: Look, offer: Offer, head: str, *, derived: bool, private: bool) -> None:
    store, live, served = look.store, offer.live, look.entry(offer.live)
    key, new = live.key, value_id(offer.value)
    here = store.drop_untrusted(store.entries.at(key, live.version))
    is_settled = served and not any(entry.contradicts(served) for entry in here)
    if served and is_settled and served.rank == (max(entry.generation for entry in here), new):
        return
    floor, previous, _ = look.ledger.replacement(key, live.version)
    generation = 1 + max([floor, *(entry.generation for entry in here)])
    seen = [entry.value_id for entry in here] + [old for entry in here for old in entry.replaces]
    said = EntryPredicate(
        field=key,
        cache_version_signature=live.version,
        value=offer.value,
        generation=generation,
        after=look.ledger.revoked.get(key, {}),
        replaces=list(dict.fromkeys(seen))[:MOST_REPLACED],
        derived=derived,
    )
    store.entries.write(sign_entry(store.need_key(), said), live.versions.commit or head, private=private)
    if derived:
        store.entries.trim(key)
    if (served.value_id if served else previous) not in ("", new):
        # The receipt stays when the entry is pruned, so a holder of the old value is always told.
        receipt = Replacement(
            kind="invalidation",
            cause="replaced",
            fields=[key],
            cache_version_signature=live.version,
            generation=generation,
            value=new,
        )
        store.append(receipt)
    for entry in here:
        if entry.keyid == store.keyid:
            store.entries.remove(entry.path)
