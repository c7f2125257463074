"""The `Verifier` of the public API, which the commands and the MCP server use too."""

import os
from _thread import RLock
from collections.abc import Mapping, Sequence
from typing import Any

from coherency_hooks.base.clock import FOREVER, Clock, now
from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.base.text import quoted, word
from coherency_hooks.git.repo import NoRepository, locate
from coherency_hooks.schema import NOTES, seconds
from coherency_hooks.verdict import FieldReport, Holding, Report, Ticket, Verdict, decode_ticket, encode_ticket
from coherency_hooks.verifier import Holder, Wanted, Worktree, get, hand_out, package_id, verify
lazy from coherency_hooks.changes import FileChange, HeldFiles, differences
lazy from coherency_hooks.verifier import CommandHolder, Deriver, PutResult, caller, invalidate, put


class Verifier:
    """Hands out a schema's values, and says whether they and the files that the caller read are still current.

    Keep one for as long as you like: every call looks at the disk again. Bad arguments, schemas and
    settings raise BadInput. Whatever cannot be checked is reported as UNVERIFIABLE.
    Each Verifier is a holder of its own: without a ticket, `verify` judges what this one handed out.
    """

    _verifies_only_held = False

    def __init__(self, path: str | os.PathLike[str] = ".", schema: str = "profile", *, clock: Clock = now) -> None:
        if schema == NOTES:
            raise BadInput("notes are no schema; use `coherency note`")
        self.path, self.schema, self._clock = os.path.abspath(path), schema, clock
        self._worktree: Worktree | None = None
        self._holder, self._lock = Holder(), RLock()

    def get(
        self, *fields: str, package: str | None = None, derive: Deriver | None = None, since: str | None = None
    ) -> Report:
        """The values of these fields, or of all. A miss gives no value, and a ticket for `put`.

        `package` is the name or path of one package of the profile's repository.
        `derive(field, view)` fills misses, once however many processes miss together.
        `since` is an older ticket: the report then lists what differs from its values.
        """
        if derive and package is not None:
            raise BadInput("a package's values come from the shipped derivers; leave out derive or package")
        old = None if since is None else self._read(since)
        return self._get(self._wanted(fields, package), derive, old and Holder.bearing(old), old and old.package)

    def verify(
        self,
        *fields: str,
        package: str | None = None,
        ticket: str | None = None,
        max_staleness: str | float | None = None,
    ) -> Report:
        """Whether what the caller holds may be acted on. Without fields: the ticket's, or else all."""
        ceiling = FOREVER if max_staleness is None else seconds(max_staleness)
        given = Ticket(self.schema, {}) if ticket is None else self._read(ticket)
        bearer, wanted = Holder.bearing(given), self._wanted(fields, package)
        with self._lock:
            try:
                worktree = self._open()
                holder = self._holder_in(worktree) if ticket is None else bearer
                only_held = ticket is not None or self._verifies_only_held
                report = verify(worktree, holder, wanted, ceiling, only_held=only_held, ticket_package=given.package)
            except (Unverifiable, NoRepository) as error:
                return self._unverifiable(fields or list(given.holdings), error)._replace(ticket=ticket)
        if not given.holdings or (report.ticket and not fields):
            return report
        # The ticket also keeps the fields that were not judged.
        return report._replace(
            ticket=encode_ticket(self.schema, bearer.values(self.schema, given.package), given.package)
        )

    def put(self, values: Mapping[str, Any], *, ticket: str, source: str = "the values") -> PutResult:
        """Store `{field: value}`, unless the inputs or the entry changed since the ticket.

        `source` names the values in error messages.
        """
        if (given := self._read(ticket)).package:
            raise BadInput("the ticket is for one package, whose values are always derived; `get` without a package")
        return self._put(values, given.holdings, source)

    def invalidate(self, *fields: str, reason: str = "") -> list[str]:
        """Revoke these fields' values, or all, at every version and in every worktree. Returns the fields."""
        with self._lock:
            return invalidate(self._open(), self.schema, fields, reason)

    def hold(self, *paths: str | os.PathLike[str], text: str | None = None) -> None:
        """Record that the caller has read or written these files. A relative path starts from this one's `path`.

        `text` is what it was given of one file. Without that, the file may change between its read and this call.
        """
        with self._lock:
            self._files().hold([os.fspath(path) for path in paths], text)

    def release(self, *paths: str | os.PathLike[str]) -> None:
        """Stop following these files."""
        with self._lock:
            self._files().release([os.fspath(path) for path in paths])

    def changes(self) -> list[FileChange]:
        """What has happened to the held files. Each change is returned once."""
        with self._lock:
            return self._files().changes()

    def is_current(self, path: str | os.PathLike[str]) -> bool:
        """Whether a file is held and has not changed since `hold`, so that writing all of it would destroy nothing."""
        with self._lock:
            return self._files().is_current(os.fspath(path))

    def _files(self) -> HeldFiles:
        return HeldFiles(self._open(), self._holder, self.path)

    def _get(self, wanted: Wanted, derive: Deriver | None, old: Holder | None, old_package: str | None) -> Report:
        """`old` has the values to compare with. `old_package` is the id of its ticket's package, if it has a ticket."""
        with self._lock:
            try:
                found = get(worktree := self._open(), wanted, derive)
                if old_package is not None and any(package_id(f.package) != old_package for f in found.fields.values()):
                    raise BadInput("the older ticket is for other values; name the package that it is for, or none")
                report = found.report._replace(differences=None if old is None else differences(old, found))
            except (Unverifiable, NoRepository) as error:
                return self._unverifiable(wanted.names, error)
            hand_out(worktree, self._holder_in(worktree), found.fields, found.holdings)
            return report

    def _put(self, values: Mapping[str, Any], given: Mapping[str, Holding], source: str) -> PutResult:
        with self._lock:
            result, fields, stored = put(worktree := self._open(), self.schema, values, given, source)
            hand_out(worktree, self._holder_in(worktree), fields, stored)
        return result._replace(ticket=encode_ticket(self.schema, {**given, **stored})) if result.stored else result

    def _wanted(self, fields: tuple[str, ...], package: str | None) -> Wanted:
        if package is not None and self.schema != "profile":
            raise BadInput(f"only the profile has packages, and {word(self.schema)} does not; leave out the package")
        return Wanted(self.schema, fields, None if package is None else os.fspath(package), self.path)

    def _read(self, ticket: str) -> Ticket:
        if (found := decode_ticket(ticket)).schema != self.schema:
            raise BadInput(f"the ticket is for the schema {quoted(found.schema)}; pass -s {word(found.schema)}")
        return found

    def _open(self) -> Worktree:
        repo = locate(self.path)
        if self._worktree is None or self._worktree.repo != repo:
            self._worktree = Worktree(repo, self._clock)
        return self._worktree

    def _holder_in(self, worktree: Worktree) -> Holder:
        return self._holder

    def _unverifiable(self, fields: Sequence[str], error: Exception) -> Report:
        reports = {name: FieldReport(Verdict.UNVERIFIABLE, reason=str(error)) for name in fields}
        return Report(self.schema, reports, values={}, problem=str(error))


class CommandVerifier(Verifier):
    """A command ends after one call, so what its caller holds is kept in files."""

    def _holder_in(self, worktree: Worktree) -> Holder:
        return CommandHolder(worktree.store, caller())


class ClientVerifier(Verifier):
    """An MCP client stays one holder for longer than the server keeps a verifier, and need not pass tickets."""

    _verifies_only_held = True

    def __init__(self, path: str, schema: str, holder: Holder) -> None:
        super().__init__(path, schema)
        self._holder = holder

    def get_again(self, *fields: str, package: str | None) -> Report:
        """Like `get`, with what differs from the values that the client was given before."""
        has_values = any(
            kind == "value" and name.partition(".")[0] == self.schema for kind, name in self._holder.holdings
        )
        return self._get(self._wanted(fields, package), None, self._holder if has_values else None, None)

    def put_held(self, values: Mapping[str, Any]) -> PutResult:
        """Like `put`, against the client's last `get`."""
        given = self._holder.values(self.schema)
        if unasked := [name for name in values if name not in given]:
            raise BadInput(f"you have not asked for {word(unasked[0])}; call get, read its inputs, then put")
        return self._put(values, given, "the values")
