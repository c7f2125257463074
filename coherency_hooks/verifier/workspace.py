"""One worktree with its store and snapshot: what the verifier, the notes and the agent hooks share."""

from collections.abc import Sequence

from coherency_hooks.base import clock
from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.base.text import quoted, some
from coherency_hooks.git.repo import Repo
from coherency_hooks.schema.model import NOTES, Field, Notes
from coherency_hooks.store.ledger import Ledger
from coherency_hooks.store.store import Store
from coherency_hooks.verifier.origin import Origin
from coherency_hooks.verifier.snapshot import Snapshot, Summary
from coherency_hooks.verifier.survey import Source, Survey
lazy from coherency_hooks.manifest.build import Manifest
lazy from coherency_hooks.tree.nodes import Tree


class Moment:
    """The clock, the log and the tree, each read once. Several schemas can be surveyed from one."""

    def __init__(self, workspace: Workspace, began: clock.Instant | None, notes: Notes | None) -> None:
        self._workspace, self.store = workspace, workspace.store
        self.now = workspace.clock()
        self.ledger: Ledger = self.store.ledger()
        self.summary: Summary = workspace.snapshot.look(notes, self.now)
        self.definitions = workspace.snapshot.definitions
        settings = self.definitions.settings["origin"]
        self.origin: Origin | None = settings and Origin(
            self.store, settings, workspace.clock, self.now, began or self.now
        )

    def fields(self, schema: str, names: Sequence[str] = ()) -> dict[str, Field]:
        """These or all. Raises BadInput. An origin-scoped field exists whatever the local checkout holds."""
        remote = self.origin.fields(schema) if self.origin else {}
        scoped = {name: field for name, field in remote.items() if field.origin}
        covered = scoped and scoped.keys() >= set(names or remote)
        fields = ({} if covered and schema in self.definitions.errors else self.definitions.of(schema)) | scoped
        if not fields and schema != NOTES:
            raise self.definitions.unknown(schema)
        if unknown := [name for name in names if name not in fields]:
            raise BadInput(f"{schema} has no field {quoted(unknown[0])}; use one of {some(list(fields), 20)}")
        return {name: fields[name] for name in names or fields}

    def survey(
        self,
        schema: str,
        names: Sequence[str] = (),
        *,
        max_staleness: float | None = None,
        strict: bool = True,
    ) -> Survey:
        """Of these fields, or all. Unless `strict`, one that no longer exists has a version that none holds."""
        fields, sources = self.fields(schema, names if strict else ()), {}
        ceiling = float("inf") if max_staleness is None else max_staleness
        signed = self.ledger.worktree(self.store.worktree())["tolerances"]
        written, summary = self.definitions.settings["tolerance"], self.summary
        for name in names or fields:
            field = fields.get(name) or Field(schema, name, "", [], [], cache=False)
            key = field.key
            sources[name] = Source(
                field,
                self.definitions.documents.get(schema, ""),
                summary.versions.get(key, ""),
                self._open,
                summary.problems.get(key, ""),
                min(signed.get(key, 0), written.get(key, 0), ceiling),
                summary.stamps.get(key, 0),
                summary.newest,
            )
        if self.origin and (remote := {name: s for name, s in sources.items() if s.field.origin}):
            ceilings = {name: min(written.get(s.field.key, ceiling), ceiling) for name, s in remote.items()}
            sources |= self.origin.sources(remote, ceilings)
        return Survey(self.store, self.now, self.ledger, sources)

    def _open(self) -> tuple[Tree, Manifest]:
        scan = self._workspace.snapshot.scan
        return scan.tree, scan.manifest


class Workspace:
    def __init__(self, repo: Repo, clock: clock.Clock = clock.now) -> None:
        self.repo, self.clock, self.store = repo, clock, Store(repo)
        self.snapshot = Snapshot(self.store)

    def moment(self, *, began: clock.Instant | None = None, notes: Notes | None = None) -> Moment:
        """`began` is when the call started, if this is not its first look. Raises Unverifiable."""
        self.store.refresh()
        return Moment(self, began, notes)

    def reread(self) -> None:
        """Hash every input again, which finds writes that moved no timestamp."""
        if self.snapshot.exists():
            self.snapshot.reread()
            try:
                self.snapshot.look(at=self.clock())
            except Unverifiable:
                return  # the next look tries again, and reports it
            self.save()

    def save(self) -> None:
        """Keep the caches, where that is possible. Only a call that had good input gets here."""
        if self.store.has_key():
            self.snapshot.save()
            self.store.save()
