"""The `Verifier` of the public API, which the commands and the MCP server use too."""

import os
from _thread import RLock
from collections.abc import Mapping
from typing import Any

from coherency_hooks.base.clock import FOREVER, Clock, now
from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.git.repo import NoRepository, locate
from coherency_hooks.schema import NOTES, seconds
from coherency_hooks.verdict import FieldReport, Report, Verdict, encode_ticket
from coherency_hooks.verifier import Holder, Worktree, get, hand_out, verify
lazy from coherency_hooks.changes import differences
lazy from coherency_hooks.verifier import CommandHolder, Deriver, PutResult, caller, invalidate, put


class Verifier:
    """Hands out a schema's values, and says whether they are still current.

    Keep one for as long as you like: every call looks at the disk again. Bad arguments, schemas and
    settings raise BadInput. Whatever cannot be checked is reported as UNVERIFIABLE.
    Each Verifier is a holder of its own: without a ticket, `verify` judges what this one handed out.
    """

    def __init__(self, path: str | os.PathLike[str] = ".", schema: str = "profile", *, clock: Clock = now) -> None:
        if schema == NOTES:
            raise BadInput("notes are no schema; use `coherency note`")
        self.path, self.schema, self._clock = os.path.abspath(path), schema, clock
        self._worktree: Worktree | None = None
        self._holder, self._lock = Holder(), RLock()

    def get(self, *fields: str, derive: Deriver | None = None, since: str | None = None) -> Report:
        """The values of these fields, or of all. A miss gives no value, and a ticket for `put`.

        `derive(field, view)` fills misses, once however many processes miss together.
        `since` is an older ticket: the report then lists what differs from its values.
        """
        old = None if since is None else Holder().take(since, self.schema)
        with self._lock:
            try:
                found = get(worktree := self._open(), self.schema, fields, derive)
                report = found.report._replace(differences=None if old is None else differences(old, found))
            except (Unverifiable, NoRepository) as error:
                return self._unverifiable(fields, error)
            hand_out(worktree, self._holder_in(worktree), found.fields, found.holdings)
            return report

    def verify(self, *fields: str, ticket: str | None = None, max_staleness: str | float | None = None) -> Report:
        """Whether what the caller holds may be acted on. Without fields: the ticket's, or else all."""
        ceiling = FOREVER if max_staleness is None else seconds(max_staleness)
        bearer = None if ticket is None else Holder().take(ticket, self.schema)
        names = fields or tuple(bearer.values(self.schema) if bearer else ())
        with self._lock:
            try:
                worktree = self._open()
                holder = bearer or self._holder_in(worktree)
                report = verify(worktree, holder, self.schema, names, ceiling, strict=bool(fields))
            except (Unverifiable, NoRepository) as error:
                return self._unverifiable(names, error)._replace(ticket=ticket)
        if bearer and fields and bearer.holdings:  # its ticket also keeps the fields that were not judged
            return report._replace(ticket=bearer.ticket(self.schema))
        return report

    def put(self, values: Mapping[str, Any], *, ticket: str, source: str = "the values") -> PutResult:
        """Store `{field: value}`, unless the inputs or the entry changed since the ticket.

        `source` names the values in error messages.
        """
        given = Holder().take(ticket, self.schema).values(self.schema)
        with self._lock:
            result, fields, stored = put(worktree := self._open(), self.schema, values, given, source)
            hand_out(worktree, self._holder_in(worktree), fields, stored)
        return result._replace(ticket=encode_ticket(self.schema, given | stored)) if result.stored else result

    def invalidate(self, *fields: str, reason: str = "") -> list[str]:
        """Revoke these fields' values, or all, at every version and in every worktree. Returns the fields."""
        with self._lock:
            return invalidate(self._open(), self.schema, fields, reason)

    def _open(self) -> Worktree:
        repo = locate(self.path)
        if self._worktree is None or self._worktree.repo != repo:
            self._worktree = Worktree(repo, self._clock)
        return self._worktree

    def _holder_in(self, worktree: Worktree) -> Holder:
        return self._holder

    def _unverifiable(self, fields: tuple[str, ...], error: Exception) -> Report:
        reports = {name: FieldReport(Verdict.UNVERIFIABLE, reason=str(error)) for name in fields}
        return Report(self.schema, reports, values={}, problem=str(error))


class CommandVerifier(Verifier):
    """A command ends after one call, so what its caller holds is kept in files."""

    def _holder_in(self, worktree: Worktree) -> Holder:
        return CommandHolder(worktree.store, caller())
