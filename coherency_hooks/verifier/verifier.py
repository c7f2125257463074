"""The public verifier."""

import os
from _thread import RLock
from collections.abc import Mapping
from typing import Any

from coherency_hooks.base.clock import Clock, now
from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.base.text import quoted, word
from coherency_hooks.git.repo import NoRepository, locate
from coherency_hooks.schema.model import NOTES, seconds
from coherency_hooks.store.entries import value_id
from coherency_hooks.verdict import ticket as tickets
from coherency_hooks.verdict.decide import Verdict
from coherency_hooks.verdict.report import FieldReport, PutResult, Report
from coherency_hooks.verdict.ticket import Holding, Ticket
from coherency_hooks.verifier import getting, handouts, holders
from coherency_hooks.verifier.survey import Survey
from coherency_hooks.verifier.workspace import Workspace
lazy from coherency_hooks.verifier import differences, putting
lazy from coherency_hooks.verifier.deriving import Deriver


class Verifier:
    """Hands out a schema's values, and says whether they still hold.

    Keep one for as long as you like: every call looks at the disk again. Bad arguments, schemas and
    settings raise BadInput. Whatever cannot be checked is reported as UNVERIFIABLE.
    Each Verifier is a holder of its own: without a ticket, `verify` judges what this one handed out.
    """

    def __init__(self, path: str | os.PathLike[str] = ".", schema: str = "profile", *, clock: Clock = now) -> None:
        if schema == NOTES:
            raise BadInput("notes are no schema; use `coherency note`")
        self.path, self.schema, self._clock = os.path.abspath(path), schema, clock
        self._workspace: Workspace | None = None
        self._holder = self._new_holder()
        self._lock = RLock()

    def get(self, *fields: str, derive: Deriver | None = None, since: str | None = None) -> Report:
        """The values of these fields, or of all. A miss gives no value, and a ticket for `put`.

        `derive(field, view)` fills misses, once however many processes miss together.
        `since` is an older ticket: the report then lists what differs from its values.
        """
        old = None if since is None else self._decode(since)
        with self._lock:
            try:
                workspace = self._open()
                report, holdings, survey = getting.get(workspace, self.schema, fields, derive)
                if old is not None:
                    report = report._replace(differences=differences.between(survey, old, holdings, report))
            except (Unverifiable, NoRepository) as error:
                return self._unverifiable(fields, error)
            self._hand_out(workspace, survey, holdings)
            return report

    def verify(self, *fields: str, ticket: str | None = None, max_staleness: str | float | None = None) -> Report:
        """Whether what the caller holds may be acted on. Without fields: the ticket's, or else all."""
        ceiling = None if max_staleness is None else seconds(max_staleness)
        given = None if ticket is None else self._decode(ticket)
        with self._lock:
            try:
                workspace = self._open()
                names = fields or list(given or ())
                survey = workspace.moment().survey(self.schema, names, max_staleness=ceiling, strict=bool(fields))
                holdings = {} if given is None else given
                reports = {name: self._judge(survey, name, holdings, given is None) for name in survey.sources}
            except (Unverifiable, NoRepository) as error:
                return self._unverifiable(fields or tuple(given or ()), error)._replace(ticket=ticket)
            workspace.save()
            renewed = Ticket(self.schema, holdings).encode() if holdings else None
            return Report(self.schema, reports, renewed, {}, untrusted=sorted(survey.store.strangers))

    def put(self, values: Mapping[str, Any], *, ticket: str, source: str = "the values") -> PutResult:
        """Store `{field: value}`, unless anything has happened since the ticket. `source` names it in errors."""
        holdings = self._decode(ticket)
        with self._lock:
            workspace = self._open()
            result, survey, plain = putting.put(workspace, self.schema, values, holdings, source)
            if not result.stored:
                workspace.save()
                return result
            stored = {name: survey.holding(name, value_id(value)) for name, value in plain.items()}
            self._hand_out(workspace, survey, stored)
            return result._replace(ticket=Ticket(self.schema, holdings | stored).encode())

    def invalidate(self, *fields: str, reason: str = "") -> list[str]:
        """Revoke these fields' values, or all, at every version and in every worktree. Returns the fields."""
        with self._lock:
            return putting.invalidate(self._open(), self.schema, fields, reason)

    def _open(self) -> Workspace:
        repo = locate(self.path)
        if self._workspace is None or self._workspace.repo != repo:
            self._workspace = Workspace(repo, self._clock)
        return self._workspace

    def _decode(self, text: str) -> dict[str, Holding]:
        schema, holdings = tickets.decode(text)
        if schema != self.schema:
            raise BadInput(f"the ticket is for the schema {quoted(schema)}; pass -s {word(schema)}")
        return holdings

    def _judge(self, survey: Survey, name: str, holdings: dict[str, Holding], ticketless: bool) -> FieldReport:
        """Judge one field, and renew its holding in `holdings` if it matches."""
        source = survey.sources[name]
        if ticketless and (held := self._holder.holding(survey.store, source.field.key)):
            holdings[name] = held
        report = survey.judge(name, held := holdings.get(name))
        if held and report.verdict is Verdict.CACHE_CURRENT:
            holdings[name] = held._replace(match=survey.match)
            if ticketless:
                self._holder.renew(survey.store, source, held, survey.match)
        return report

    def _hand_out(self, workspace: Workspace, survey: Survey, holdings: dict[str, Holding]) -> None:
        workspace.save()
        for name, held in holdings.items():
            self._holder.hold(workspace.store, survey.sources[name], held)
            handouts.save(workspace.store.local, survey.sources[name].field.key, held)

    def _new_holder(self) -> holders.Holder:
        return holders.InMemory()

    def _unverifiable(self, fields: tuple[str, ...], error: Exception) -> Report:
        reports = {name: FieldReport(Verdict.UNVERIFIABLE, reason=str(error)) for name in fields}
        return Report(self.schema, reports, values={}, problem=str(error))


class CommandVerifier(Verifier):
    """A command ends after one call, so what its caller holds is kept in files."""

    def _new_holder(self) -> holders.Holder:
        return holders.OnDisk(holders.caller())
