"""The versions of the origin's commit, which also gives origin-scoped fields their definition and tolerance.

A value that a holder may proceed on was the origin's at some instant between `tolerance` seconds before the call
began and its end. This holds because a contact is dated before the remote is asked, by this machine's clocks alone.
"""

from collections.abc import Mapping
from contextlib import ExitStack

from coherency_hooks.base import files
from coherency_hooks.base.cache import THIS_INSTALLATION, CacheFile, Dump
from coherency_hooks.base.clock import FOREVER, Clock, Instant
from coherency_hooks.base.digests import digest
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.base.text import word
from coherency_hooks.git.repo import tracking_ref
from coherency_hooks.index.versions import Caches, Versions
from coherency_hooks.schema import Definitions, OriginSettings
from coherency_hooks.tree import stats
lazy from coherency_hooks.git import history, remote
lazy from coherency_hooks.index.commit import CommitIndex
lazy from coherency_hooks.manifest import Manifest
lazy from coherency_hooks.tree.nodes import Tree


class _Known:
    """What this clone knows of the origin. Its worktrees share this record, and so share each contact."""

    def __init__(self, saved: Mapping[str, object]) -> None:
        self.commit, self.definitions = "", Definitions().dump()
        self.versions: Mapping[str, str] = {}
        self.problems: Mapping[str, str] = {}
        self.contacts: dict[str, Dump] = {}
        """By key: when the last contact that showed its version began."""
        self.url, self.fetched = "", ""
        """A digest of the remote's URL, and the commit of the user's own last fetch or push."""
        self.signatures: list[stats.Signature | None] = []
        """Of the files that change when either of those does."""
        vars(self).update(saved)


class OriginIndex:
    def __init__(self, caches: Caches, settings: OriginSettings, clock: Clock, now: Instant, began: Instant) -> None:
        """`began` is when the call started, which may be before `now`."""
        self._caches, self.settings, self._clock, self._now, self._began = caches, settings, clock, now, began
        self._name = "origin-" + digest(f"{settings.remote} {settings.branch}".encode())[:12]
        self._file: CacheFile[Mapping[str, object]] = CacheFile(self._name, format=THIS_INSTALLATION)
        self._commits: CommitIndex | None = None
        self._opened: Versions | None = None
        self._asked: Instant | None = None
        self._load()

    @property
    def unconfirmed(self) -> str:
        """How a field's problem starts when the origin did not answer."""
        return f"cannot confirm {word(self.settings.remote)}/{word(self.settings.branch)}"

    def versions(self, ceilings: Mapping[str, float] = frozendict()) -> Versions:
        """Asks the remote, unless the last contact is recent enough for each key in `ceilings`.

        A ceiling lowers the field's tolerance. The versions of other keys are those last known.
        """
        failure = ""
        if not self._are_confirmed(ceilings):
            try:
                self.contact(ceilings)
            except Unverifiable as error:
                failure = f"{self.unconfirmed}: {error}"
        known = self._known
        problems = {key: self._problem(key, ceiling, failure) for key, ceiling in ceilings.items()}
        contacts = {key: at for key in ceilings if (at := self._last_contact(key)) and not self._is_in_call(at)}
        return Versions(self._definitions, known.versions, problems, self._open, known.commit, contacts=contacts)

    def tolerance(self, key: str, ceiling: float) -> float:
        return float(min(self._definitions.settings.tolerance.get(key, 0), ceiling))

    def contact(self, ceilings: Mapping[str, float] = frozendict()) -> None:
        """Ask the remote, unless another process has just confirmed every key in `ceilings`. Raises Unverifiable."""
        repo, ref = self._caches.repo, f"refs/heads/{self.settings.branch}"
        server = remote.Remote(repo, self.settings.remote, self.settings.timeout)
        with self._locked(self.settings.timeout):
            self._apply_fetches()
            if ceilings and self._are_confirmed(ceilings):
                return
            asked = self._clock()
            if not (commit := server.refs(ref).get(ref)):
                raise Unverifiable("the remote has no such branch; push it, or fix [origin]")
            if not history.commit(repo, commit):
                server.fetch({ref: (kept := f"refs/coherency/fetched/{self._name}")})
                commit = history.commit(repo, kept)
            if commit != self._known.commit or self._known.problems:
                self._update(commit, server.seconds_left)
            self._asked, self._known.contacts = asked, dict.fromkeys(self._known.versions, tuple(asked))
            self._caches.shared.save(self._file, vars(self._known))

    def read_fetches(self) -> None:
        """Read a newer commit from the user's own fetch or push, which ends a tolerance without a contact."""
        if self._known.signatures != self._signatures():
            try:
                with self._locked(0.2):
                    self._apply_fetches()
                    self._caches.shared.save(self._file, vars(self._known))
            except files.Busy:  # a slow contact must not delay a call that may not need the origin
                self._apply_fetches()

    def _last_contact(self, key: str) -> Instant | None:
        return Instant(*saved) if (saved := self._known.contacts.get(key)) else None

    def _is_in_call(self, contact: Instant) -> bool:
        return contact == self._asked or 0 < contact.since(self._began) < FOREVER

    def _is_confirmed(self, key: str, ceiling: float) -> bool:
        at, tolerance = self._last_contact(key), self.tolerance(key, ceiling)
        return at is not None and (self._is_in_call(at) or (tolerance > 0 and self._now.since(at) <= tolerance))

    def _are_confirmed(self, ceilings: Mapping[str, float]) -> bool:
        return all(self._is_confirmed(key, ceiling) for key, ceiling in ceilings.items())

    def _problem(self, key: str, ceiling: float, failure: str) -> str:
        if failure and not self._is_confirmed(key, ceiling):
            return failure
        if error := self._definitions.errors.get(key.partition(".")[0]) or self._definitions.errors.get(""):
            return f"at the origin, {error}"
        if key not in self._known.versions:
            return f"the origin's commit does not define {key}; push its schema"
        if not self._last_contact(key):
            return "the origin has not confirmed it; try again"
        return self._known.problems.get(key, "")

    def _load(self) -> None:
        self._known = _Known(self._caches.shared.get(self._file) or {})
        self._definitions = Definitions.restore(self._known.definitions)

    def _signatures(self) -> list[stats.Signature | None]:
        repo = self._caches.repo
        ref = tracking_ref(self.settings.remote, self.settings.branch)
        return [stats.signature(path) for path in (*repo.ref_files(ref), repo.common_dir + "/config")]

    def _locked(self, seconds: float) -> ExitStack:
        """One process at a time updates the record. Where nothing can be written, each has its own."""
        if not self._caches.ensure_key():
            return ExitStack()
        lock = files.locked_if_writable(f"{self._caches.folder}/{self._name}.lock", seconds)
        if self._caches.shared.writable():
            self._load()
        return lock

    def _apply_fetches(self) -> None:
        repo, known, signatures = self._caches.repo, self._known, self._signatures()
        if signatures == known.signatures:
            return
        url = digest(remote.url(repo, self.settings.remote).encode(errors="replace"))
        fetched = history.commit(repo, tracking_ref(self.settings.remote, self.settings.branch))
        if url != known.url:
            known.contacts = {}
        if fetched and fetched not in (known.fetched, known.commit):
            try:
                self._update(fetched, None)
            except Unverifiable:
                known.contacts = {}
        known.signatures, known.url, known.fetched = signatures, url, fetched

    def _update(self, commit: str, fetch_seconds: float | None) -> None:
        known, (index, new) = self._known, self._read_commit(commit, fetch_seconds)
        known.contacts = {k: at for k, at in known.contacts.items() if known.versions[k] == new.fields.get(k)}
        known.commit, known.versions, known.problems = commit, new.fields, new.problems
        known.definitions, self._definitions = new.definitions.dump(), new.definitions
        index.save()

    def _read_commit(self, commit: str, fetch_seconds: float | None) -> tuple[CommitIndex, Versions]:
        index, self._commits = self._commits, None  # an index that raises cannot be used again
        index = index or CommitIndex(self._caches, self._caches.shared, "origin", descend=False)
        versions, self._commits = index.versions(commit, fetch_seconds), index
        return index, versions

    def _open(self) -> tuple[Tree, Manifest]:
        if self._opened is None or self._opened.commit != self._known.commit:
            _, self._opened = self._read_commit(self._known.commit, self.settings.timeout)
        return self._opened.open()
