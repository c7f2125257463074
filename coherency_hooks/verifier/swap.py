"""The one way in which a value enters the store: a compare-and-swap against the ticket."""

from collections.abc import Mapping
from typing import Any, Literal

from coherency_hooks.base.clock import Instant
from coherency_hooks.store import entries
from coherency_hooks.store.entries import value_id
from coherency_hooks.verdict.report import PutResult
from coherency_hooks.verdict.ticket import Holding
from coherency_hooks.verifier.survey import Survey
from coherency_hooks.verifier.workspace import Workspace
lazy from coherency_hooks.git import history

REASONS = ("inputs_changed", "revoked", "lost_race")
MOST_REPLACED = 100

type Reader = Literal["shipped", "callback", "anyone"]
"""Who made the values, which says what could have misled them. A shipped deriver reads only through a view,
which checks every byte. A callback is told the paths by one, but may open them. Anyone else finds its own."""


def swap(
    workspace: Workspace,
    schema: str,
    values: Mapping[str, Any],
    holdings: Mapping[str, Holding],
    *,
    began: Instant | None = None,
    reader: Reader = "anyone",
) -> tuple[PutResult, Survey]:
    """Store all of the values or none. Raises OSError where nothing can be written."""
    # The tree is looked at before the lock is taken, so that a slow disk or remote holds nobody up.
    survey = workspace.moment(began=began).survey(schema, list(values), strict=False)
    if refused := refusal(workspace, schema, survey, values, holdings, reader):
        return refused[0], survey
    return swap_at(workspace, schema, survey, values, holdings, derived=False)


def swap_at(
    workspace: Workspace,
    schema: str,
    survey: Survey,
    values: Mapping[str, Any],
    holdings: Mapping[str, Holding],
    *,
    derived: bool = True,
) -> tuple[PutResult, Survey]:
    """`swap` for values that are known to be right for the survey's versions. Only the log is read again."""
    head, sources = history.commit(workspace.repo), survey.sources
    private = {n: not sources[n].origin and workspace.snapshot.scan.is_private(sources[n].field.key) for n in values}
    with workspace.store.writing() as ledger:
        survey = survey.with_ledger(ledger)
        if refused := refusal(workspace, schema, survey, values, holdings, "shipped"):
            return refused[0], survey
        for name, value in values.items():
            _write(survey, name, value, head, derived=derived, private=private[name])
    return PutResult(schema, fields=list(values)), survey


def refusal(
    workspace: Workspace,
    schema: str,
    survey: Survey,
    values: Mapping[str, Any],
    holdings: Mapping[str, Holding],
    reader: Reader,
) -> list[PutResult]:
    """Why these values cannot be stored, gravest first."""
    found: dict[str, tuple[list[str], set[str]]] = {reason: ([], set()) for reason in REASONS}
    for name, value in values.items():
        held, entry = holdings[name], survey.entry(name)
        evidence, paths = survey.evidence(name, held), _written(workspace, survey, name, held, reader)
        if paths is not None:
            found["inputs_changed"][0].append(name)
            found["inputs_changed"][1].update(paths)
        elif held.log != evidence.log or evidence.log_is_behind or held.revocations != evidence.revocations:
            found["revoked"][0].append(name)
        elif entry and entry.value_id not in (held.value, value_id(value)):
            found["lost_race"][0].append(name)
    return [PutResult(schema, None, why, names, sorted(paths)) for why, (names, paths) in found.items() if names]


def _written(workspace: Workspace, survey: Survey, name: str, held: Holding, reader: Reader) -> list[str] | None:
    """The inputs written since the ticket, restored or not. None if there are none."""
    source = survey.sources[name]
    if source.problem or source.version != held.version:
        return survey.changed(name, held)
    if reader == "shipped" or source.origin:
        return None
    scan, key = workspace.snapshot.scan, source.field.key
    if source.stamp != held.stamp:
        return scan.written_since(key, held.newest)
    return (scan.came_and_went(source.field, held.newest) or None) if reader == "anyone" else None


def _write(survey: Survey, name: str, value: Any, head: str, *, derived: bool, private: bool) -> None:
    store, source, standing = survey.store, survey.sources[name], survey.entry(name)
    key, new = source.field.key, value_id(value)
    here = store.vouched(store.entries.at(key, source.version))
    settled = standing and not any(entry.contradicts(standing) for entry in here)
    if standing and settled and standing.rank == (max(entry.generation for entry in here), new):
        return
    floor, previous, _ = survey.ledger.replacement(key, source.version)
    generation = 1 + max([floor, *(entry.generation for entry in here)])
    seen = [e.value_id for e in here] + [old for e in here for old in e.signed.predicate["replaces"]]
    history = {
        "derived": derived,
        "after": survey.ledger.revoked.get(key, {}),
        "replaces": list(dict.fromkeys(seen))[:MOST_REPLACED],
    }
    signed = entries.sign(store.need_key(), key, source.version, value, generation=generation, **history)
    store.entries.write(signed, source.origin["commit"] if source.origin else head, private=private)
    if derived:
        store.entries.trim(key)
    if (standing.value_id if standing else previous) not in ("", new):
        # The receipt outlives the entry, so a holder of the old value hears of it whatever is deleted.
        about = {"cache_version_signature": source.version, "generation": generation, "value": new}
        store.append({"kind": "invalidation", "cause": "replaced", "fields": [key], **about})
    for entry in here:
        if entry.signed.keyid == store.keyid:
            store.entries.remove(entry.path)
