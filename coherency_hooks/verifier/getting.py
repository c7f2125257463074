"""`get`: hand out values at the live version, deriving those that can be derived."""

from collections.abc import Sequence
from typing import Any

from coherency_hooks.base import files
from coherency_hooks.store import manifests
from coherency_hooks.store.entries import value_id
from coherency_hooks.verdict.decide import Verdict
from coherency_hooks.verdict.report import FieldReport, Report
from coherency_hooks.verdict.ticket import Holding, Ticket
from coherency_hooks.verifier import hidden
from coherency_hooks.verifier.survey import Survey
from coherency_hooks.verifier.workspace import Workspace
lazy from coherency_hooks.verifier.deriving import Deriver, Filler

_ROUNDS = 3
_NO_DERIVER = "no value is stored for these inputs; derive one, and `put` it with this ticket"


def get(
    workspace: Workspace, schema: str, names: Sequence[str], derive: Deriver | None = None
) -> tuple[Report, dict[str, Holding], Survey]:
    """What is handed out is judged by one look at the tree, and by the log as it is after the last derivation."""
    survey = workspace.moment().survey(schema, names)
    began, filler = survey.now, None
    if not survey.ledger.log and _start_log(workspace):
        survey = workspace.moment(began=began).survey(schema, names)
    for rounds_left in range(_ROUNDS, -1, -1):
        entries = {name: survey.entry(name) for name in survey.sources}
        missing = [name for name, entry in entries.items() if not entry and _is_wanted(survey, name, derive, filler)]
        if not missing or not rounds_left:
            break
        filler = filler or Filler(workspace, schema, derive, began)
        if filler.fill(survey, missing) and (ledger := workspace.store.ledger()).log == survey.ledger.log:
            survey = survey.with_ledger(ledger)
        else:
            survey = workspace.moment(began=began).survey(schema, names)

    values: dict[str, Any] = {}
    holdings: dict[str, Holding] = {}
    fields: dict[str, FieldReport] = {}
    for name, source in survey.sources.items():
        if entry := entries[name]:
            value, held = entry.value, survey.holding(name, entry.value_id, entry)
        elif filler and filler.is_ready(survey, name):
            value = filler.derived[name][1]
            held = survey.holding(name, value_id(value))
        else:
            value, held = None, survey.holding(name, "")
        report = survey.judge(name, held)
        failure = filler.failures.get((name, source.version)) if filler else None
        if failure or name in missing:
            failure = failure or "its inputs kept changing while it was derived; try again"
            report = report._replace(verdict=Verdict.UNVERIFIABLE, reason=failure)
        elif report.verdict is Verdict.CACHE_MISS:
            report = report._replace(reason=_NO_DERIVER)
        if report.verdict.proceed:
            values[name] = value
            hidden.keep(survey.store, source)
        fields[name] = report
        if source.version:
            holdings[name] = held if report.verdict.proceed else held._replace(value="")
    keep_manifests(survey)
    ticket = Ticket(schema, holdings).encode() if holdings else None
    return Report(schema, fields, ticket, values, untrusted=sorted(survey.store.strangers)), holdings, survey


def keep_manifests(survey: Survey) -> None:
    """So that a later report can name the files that changed."""
    cache = survey.store.shared_or_local
    for source in survey.sources.values() if cache.writable() else ():
        if source.version and not source.problem and not manifests.has(cache, source.version):
            manifest = source.open()[1]
            if manifest.versions.get(source.field.key) == source.version:
                manifests.save(cache, source.version, manifest.inputs(source.field.key))


def _is_wanted(survey: Survey, name: str, derive: object, filler: Filler | None) -> bool:
    source = survey.sources[name]
    if source.problem or not (derive or source.field.derivable):
        return False
    return not (filler and (filler.is_ready(survey, name) or (name, source.version) in filler.failures))


def _start_log(workspace: Workspace) -> bool:
    """A ticket names its log, so the log must exist before the first ticket does."""
    try:
        with workspace.store.writing():
            return True
    except OSError, files.Busy:
        return False
