"""`get` hands out the values at the live versions, and `verify` judges those that a holder has."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from coherency_hooks.base import files
from coherency_hooks.base.clock import FOREVER, Instant
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.store import Store
from coherency_hooks.verdict import FieldReport, Holding, Report, Verdict, encode_ticket
from coherency_hooks.verifier.holders import Holder
from coherency_hooks.verifier.live import Chosen, LiveField, package_id
from coherency_hooks.verifier.look import Look, Worktree
lazy from coherency_hooks.store import manifests
lazy from coherency_hooks.tree.nodes import InputChanged
lazy from coherency_hooks.verifier import derived, hidden, packages
lazy from coherency_hooks.verifier.derivation import Derivation, Deriver

_ROUNDS = 3
_KEPT_CHANGING = "its inputs kept changing while it was derived; try again"
_NO_DERIVER = "no value is stored for these inputs; derive one, and `put` it with this ticket"
_GONE = "the package that the ticket is for is gone"


class Wanted(NamedTuple):
    """The values that a call is about."""

    schema: str
    names: Sequence[str] = ()
    """The fields, or none for all."""
    package: str | None = None
    """A package's name, or its path from `start`."""
    start: str = "."


class Lookup(NamedTuple):
    """What a `get` found. The keys of the mappings are the fields' names."""

    report: Report
    look: Look
    fields: dict[str, LiveField]
    holdings: dict[str, Holding]


def get(worktree: Worktree, wanted: Wanted, derive: Deriver | None = None) -> Lookup:
    """Every field is judged by one look at the tree, and by the log as it is after the last derivation."""
    look, package = _look(worktree, wanted)
    began, fields, derivation = look.now, _fields(look, wanted, package), None
    if not look.ledger.log and _start_log(look.store):
        look, package = _look(worktree, wanted, began)
        fields = _fields(look, wanted, package)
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
            look, package = _look(worktree, wanted, began)
            fields = _fields(look, wanted, package)

    values, holdings, reports, cache = {}, {}, {}, look.store.shared_or_local
    is_writable = cache.writable()
    for name, live in fields.items():
        value, held = None, look.holding(live)
        if entry := entries[name]:
            value, held = entry.value, look.holding(live, entry.value_id, entry.keyid, is_derived=entry.derived)
        elif derivation and (made := derivation.holding(look, live)):
            value, held = derivation.values[name], made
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
                derived.hidden_digests(look.store, live)
        if live.version:
            holdings[name] = held if report.verdict.proceed else held._replace(value="")
        if live.version and not live.problem:  # so that a later report can name the files that changed
            manifests.keep(cache, live.versions, live.key)
    return Lookup(_report(look, wanted, package, reports, holdings)._replace(values=values), look, fields, holdings)


def verify(
    worktree: Worktree, holder: Holder, wanted: Wanted, ceiling: float, *, only_held: bool, ticket_package: str = ""
) -> Report:
    """Judges the fields, and renews the holdings that match. The new ticket covers the same fields.

    With `only_held`, a call that names no fields is about those that the holder holds, if there are any.
    A holding keeps its version, also where only the value matches: a `put` with the new ticket must still be refused.
    """
    (look, package), reports, holdings = _look(worktree, wanted, ticket_package=ticket_package), {}, {}
    strict, wanted_id = bool(wanted.names), package_id(package) or ticket_package
    if only_held and not strict:
        wanted = wanted._replace(names=list(holder.values(wanted.schema, wanted_id)))
    if wanted_id and package is None:
        gone = FieldReport(Verdict.CACHE_STALE_INVALIDATE, reason=_GONE)
        return Report(wanted.schema, dict.fromkeys(look.defined(wanted.schema, wanted.names), gone), values={})
    for name, live in _fields(look, wanted, package, ceiling, strict=strict).items():
        held = (held := holder.holding(live.thing)) and look.completed(live, held)
        reports[name] = look.judge(live, held)
        if held and reports[name].verdict is Verdict.CACHE_CURRENT:
            holder.renew(live.thing, held, look.match, timed=live.is_timed)
            held = held._replace(match=look.match)
        if held:
            holdings[name] = held
    worktree.save()
    return _report(look, wanted, package, reports, holdings)


def _look(
    worktree: Worktree, wanted: Wanted, began: Instant | None = None, ticket_package: str = ""
) -> tuple[Look, Chosen | None]:
    """A look, and the package that is wanted, or else the one with the id `ticket_package`."""
    for _ in range(_ROUNDS):
        look = worktree.look(began=began)
        if wanted.package is None and not ticket_package:
            return look, None
        with suppress(InputChanged):
            if wanted.package is None:
                return look, packages.with_id(look, ticket_package)
            return look, packages.named(look, wanted.package, wanted.start)
    raise Unverifiable("the packages' manifests kept changing while they were read; try again")


def _fields(
    look: Look, wanted: Wanted, package: Chosen | None, ceiling: float = FOREVER, *, strict: bool = True
) -> dict[str, LiveField]:
    fields = look.fields(wanted.schema, wanted.names, ceiling=ceiling, strict=strict)
    return fields if package is None else packages.narrowed(fields, package)


def _report(
    look: Look, wanted: Wanted, package: Chosen | None, reports: dict[str, FieldReport], holdings: dict[str, Holding]
) -> Report:
    ticket = encode_ticket(wanted.schema, holdings, package_id(package)) if holdings else None
    folder = (package.folder or ".") if package else None
    return Report(wanted.schema, reports, ticket, {}, untrusted=sorted(look.store.untrusted), package=folder)


def _start_log(store: Store) -> bool:
    """A ticket names its log, so the log must exist before the first ticket does."""
    try:
        with store.writing():
            return True
    except OSError, files.Busy:
        return False
