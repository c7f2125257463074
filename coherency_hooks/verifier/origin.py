"""Origin-scoped fields: their definition, version and tolerance, from the origin branch's commit.

The invariant: a value that may be proceeded on was the origin's at some instant between `tolerance`
seconds before the call began and its end. It holds because a contact is dated from before the remote is
asked, on this machine's clocks alone.
"""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from coherency_hooks.base import files, package
from coherency_hooks.base.clock import Clock, Instant
from coherency_hooks.base.digests import digest
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.base.text import word
from coherency_hooks.git.repo import tracking_ref
from coherency_hooks.schema.model import Definitions, Field
from coherency_hooks.store.store import Store
from coherency_hooks.tree import stats
from coherency_hooks.verifier.survey import Source
lazy from coherency_hooks.git import history, remote
lazy from coherency_hooks.git.remote import Remote
lazy from coherency_hooks.manifest.build import Manifest
lazy from coherency_hooks.tree.nodes import Tree
lazy from coherency_hooks.verifier.commits import CommitManifest

UNCONFIRMED = "cannot confirm"
"""Starts the problem of a field whose origin did not answer."""


class Origin:
    """What this clone knows of the origin. All of its worktrees share that, and so share each contact."""

    def __init__(self, store: Store, settings: dict[str, Any], clock: Clock, now: Instant, began: Instant) -> None:
        self._store, self._clock, self._now, self._began = store, clock, now, began
        self.remote, self.branch, self._seconds = settings["remote"], settings["branch"], settings["timeout"]
        self._name = "origin-" + digest(f"{self.remote} {self.branch}".encode())[:12]
        self._commits: CommitManifest | None = None
        self._asked: Instant | None = None
        self._load()
        if self._known["marks"] != self._marks():
            self._notice_fetches()
        self._announced: dict[str, str] = self.versions

    @property
    def commit(self) -> str:
        return str(self._known["commit"])

    @property
    def versions(self) -> dict[str, str]:
        return dict(self._known["versions"])

    def fields(self, schema: str) -> dict[str, Field]:
        return {field.name: field for field in self.definitions.fields.values() if field.schema == schema}

    def sources(self, local: dict[str, Source], ceilings: dict[str, float]) -> dict[str, Source]:
        """Asks the remote, unless the last contact covers every one of these fields."""
        failure = ""
        if not self._covers(local, ceilings):
            try:
                self.contact(lambda: self._covers(local, ceilings))
            except Unverifiable as error:
                failure = f"{UNCONFIRMED} {word(self.remote)}/{word(self.branch)}: {error}"
        return {name: self._source(source, ceilings[name], failure) for name, source in local.items()}

    def contact(self, needless: Callable[[], bool] = bool) -> None:
        """Ask the remote, unless by the time of this caller's turn that is `needless()`. Raises Unverifiable."""
        repo, ref = self._store.repo, f"refs/heads/{self.branch}"
        remote = Remote(repo, self.remote, self._seconds)
        with self._turn(self._seconds):
            if self._known["marks"] != self._marks():
                self._take_in_fetches()
            if needless():
                return
            asked = self._clock()
            if not (commit := remote.refs(ref).get(ref)):
                raise Unverifiable("the remote has no such branch; push it, or mend [origin]")
            if not history.commit(repo, commit):
                remote.fetch({ref: (kept := f"refs/coherency/fetched/{self._name}")})
                commit = history.commit(repo, kept)
            if commit != self.commit or self._known["problems"]:
                self._move_to(commit, remote.seconds_left)
            self._asked, self._known["contacts"] = asked, dict.fromkeys(self.versions, asked[:])
            self._store.shared.save(self._name, self._known)

    def _tolerance(self, key: str, ceiling: float) -> float:
        return float(min(self.definitions.settings.get("tolerance", {}).get(key, 0), ceiling))

    def _last_contact(self, key: str) -> tuple[Instant | None, bool]:
        """The last contact that showed the field's version, and whether it began in this call."""
        saved = self._known["contacts"].get(key)
        contact = Instant(*saved) if saved else None
        return contact, contact is not None and (contact == self._asked or 0 < contact.since(self._began) < 1e12)

    def _is_covered(self, key: str, ceiling: float) -> bool:
        (contact, in_call), tolerance = self._last_contact(key), self._tolerance(key, ceiling)
        return in_call or (contact is not None and tolerance > 0 and self._now.since(contact) <= tolerance)

    def _covers(self, local: dict[str, Source], ceilings: dict[str, float]) -> bool:
        return all(self._is_covered(source.field.key, ceilings[name]) for name, source in local.items())

    def _source(self, local: Source, ceiling: float, failure: str) -> Source:
        key, schema, errors = local.field.key, local.field.schema, self.definitions.errors
        version = self._known["versions"].get(key, "")
        problem = "" if self._is_covered(key, ceiling) else failure
        if not problem and (error := errors.get(schema) or errors.get("")):
            problem = f"at the origin, {error}"
        elif not problem and not version:
            problem = f"the origin's commit does not define {key}; push its schema"
        contact, in_call = self._last_contact(key)
        if not (problem or contact):
            problem = "the origin has not confirmed it; try again"
        return Source(
            self.definitions.fields.get(key, local.field),
            self.definitions.documents.get(schema, ""),
            version,
            self._open,
            problem or self._known["problems"].get(key, ""),
            self._tolerance(key, ceiling),
            origin={"commit": self.commit or None, "local_differs": local.version != version},
            contact=None if in_call else contact,
            announced=self._announced.get(key, ""),
        )

    def _load(self) -> None:
        known = self._store.shared.get(self._name)
        if not known or known["revision"] != package.revision():
            known = {"revision": package.revision(), "marks": None, "url": "", "fetched": "", "commit": ""}
            known |= {"definitions": ([], {}, {}, {}), "versions": {}, "problems": {}, "contacts": {}}
        self._known: dict[str, Any] = known
        self.definitions = Definitions.restore(known["definitions"])

    def _marks(self) -> list[stats.Signature | None]:
        repo = self._store.repo
        watched = [*repo.ref_files(tracking_ref(self.remote, self.branch)), repo.common_dir + "/config"]
        return [stats.signature(path) for path in watched]

    def _turn(self, seconds: float) -> ExitStack:
        """One process at a time updates the record. Where nothing can be written, each has its own."""
        if not self._store.has_key():
            return ExitStack()
        turn = files.locked_if_writable(f"{self._store.folder}/{self._name}.lock", seconds)
        if self._store.shared.writable():
            self._load()
        return turn

    def _notice_fetches(self) -> None:
        """The user's own fetch or push may have brought news, which ends a tolerance without any contact."""
        try:
            with self._turn(0.2):
                self._take_in_fetches()
                self._store.shared.save(self._name, self._known)
        except files.Busy:  # a slow contact must not hold up a call that may not even need the origin
            self._take_in_fetches()

    def _take_in_fetches(self) -> None:
        repo, known, marks = self._store.repo, self._known, self._marks()
        url = digest(remote.url(repo, self.remote).encode(errors="replace"))
        fetched = history.commit(repo, tracking_ref(self.remote, self.branch))
        if url != known["url"]:
            known["contacts"] = {}
        if fetched and fetched not in (known["fetched"], self.commit):
            try:
                self._move_to(fetched, None)
            except Unverifiable:
                known["contacts"] = {}
        known.update(marks=marks, url=url, fetched=fetched)

    def _move_to(self, commit: str, fetch_seconds: float | None) -> None:
        commits, known = self._at(commit, fetch_seconds), self._known
        versions = dict(commits.manifest.versions)
        known["contacts"] = {k: at for k, at in known["contacts"].items() if known["versions"][k] == versions.get(k)}
        known.update(commit=commit, versions=versions, problems=commits.manifest.problems({}))
        known["definitions"], self.definitions = commits.definitions.dump(), commits.definitions
        commits.save()

    def _at(self, commit: str, fetch_seconds: float | None) -> CommitManifest:
        commits, self._commits = self._commits, None
        commits = commits or CommitManifest(self._store, self._store.shared, "origin", descend=False)
        commits.move_to(commit, fetch_seconds)
        self._commits = commits
        return commits

    def _open(self) -> tuple[Tree, Manifest]:
        commits = self._at(self.commit, self._seconds)
        return commits.tree, commits.manifest
