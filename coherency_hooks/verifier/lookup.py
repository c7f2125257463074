"""`get` hands out the values at the live versions, and `verify` judges those that a holder has."""

from collections.abc import Sequence
from typing import NamedTuple

from coherency_hooks.base import files
from coherency_hooks.store import Store, value_id
from coherency_hooks.verdict import Holding, Report, Thing, Verdict, encode_ticket
from coherency_hooks.verifier.holders import Holder
from coherency_hooks.verifier.look import LiveField, Look, Worktree
lazy from coherency_hooks.store import manifests
lazy from coherency_hooks.verifier import hidden
lazy from coherency_hooks.verifier.derivation import Derivation, Deriver

_ROUNDS = 3
_KEPT_CHANGING = "its inputs kept changing while it was derived; try again"
_NO_DERIVER = "no value is stored for these inputs; derive one, and `put` it with this ticket"


class Lookup(NamedTuple):
    """What a `get` found. The keys of the mappings are the fields' names."""

    report: Report
    look: Look
    fields: dict[str, LiveField]
    holdings: dict[str, Holding]


def get(worktree: Worktree, schema: str, names: Sequence[str], derive: Deriver | None = None) -> Lookup:
    """Every field is judged by one look at the tree, and by the log as it is after the last derivation."""
    look = worktree.look()
    began, fields, derivation = look.now, look.fields(schema, names), None
    if not look.ledger.log and _start_log(look.store):
        fields = (look := worktree.look(began=began)).fields(schema, names)
    for rounds_left in range(_ROUNDS, -1, -1):
        entries = {name: look.entry(live) for name, live in fields.items()}
        missing = {
            name: live
            for name, live in fields.items()
            if not (entries[name] or live.problem or (derivation and derivation.has_tried(look, live)))
            and (derive or live.field.derivable)
        }
        if not missing or not rounds_left:
            break
        derivation = derivation or Derivation(worktree, derive, began)
        if derivation.fill(look, missing) and (ledger := look.store.read_ledger()).log == look.ledger.log:
            look = look.with_ledger(ledger)
        else:
            fields = (look := worktree.look(began=began)).fields(schema, names)

    values, holdings, reports, cache = {}, {}, {}, look.store.shared_or_local
    is_writable = cache.writable()
    for name, live in fields.items():
        value, held = None, look.holding(live)
        if entry := entries[name]:
            value, held = entry.value, look.holding(live, entry.value_id, entry.keyid)
        elif derivation and derivation.has_value(look, live):
            value = derivation.values[name]
            held = look.holding(live, value_id(value))
        failure = derivation and derivation.failures.get((name, live.version))
        failure = failure or (_KEPT_CHANGING if name in missing else "")
        report = look.judge(live._replace(problem=failure) if failure else live, held)
        if report.verdict is Verdict.CACHE_MISS:
            report = report._replace(reason=_NO_DERIVER)
        reports[name] = report
        if report.verdict.proceed:
            values[name] = value
            # A peer's entry, or one that was `put`, comes without the digests of its hidden parts.
            if is_writable and hidden.applies(live.field):
                hidden.load_or_derive(look.store, live)
        if live.version:
            holdings[name] = held if report.verdict.proceed else held._replace(value="")
        if live.version and not live.problem:  # so that a later report can name the files that changed
            manifests.keep(cache, live.versions, live.key)
    ticket = encode_ticket(schema, holdings) if holdings else None
    untrusted = sorted(look.store.untrusted)
    return Lookup(Report(schema, reports, ticket, values, untrusted=untrusted), look, fields, holdings)


def verify(
    worktree: Worktree, holder: Holder, schema: str, names: Sequence[str], ceiling: float, *, strict: bool
) -> Report:
    """Judges these fields, or all, and renews the holdings that match. The new ticket covers the same fields."""
    look, reports, holdings = worktree.look(), {}, {}
    for name, live in look.fields(schema, names, ceiling=ceiling, strict=strict).items():
        held = holder.holding(thing := Thing.value(live.key))
        reports[name] = look.judge(live, held)
        if held and reports[name].verdict is Verdict.CACHE_CURRENT:
            holder.renew(thing, held, look.match, timed=live.is_timed)
            held = held._replace(match=look.match)
        if held:
            holdings[name] = held
    worktree.save()
    ticket = encode_ticket(schema, holdings) if holdings else None
    return Report(schema, reports, ticket, {}, untrusted=sorted(look.store.untrusted))


def _start_log(store: Store) -> bool:
    """A ticket names its log, so the log must exist before the first ticket does."""
    try:
        with store.writing():
            return True
    except OSError, files.Busy:
        return False
