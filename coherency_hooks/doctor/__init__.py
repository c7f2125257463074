"""Looks for anything that would make the hooks or the store fail silently. It fixes nothing itself."""

import json
import os
import shlex
import stat
from collections.abc import Iterator

from coherency_hooks.agents import check_agents
from coherency_hooks.base.diagnosis import Diagnosis, ok, problem, warning
from coherency_hooks.base.errors import CoherencyError, Unverifiable
from coherency_hooks.base.text import quoted, some, word
from coherency_hooks.git import history
from coherency_hooks.git.repo import Repo
from coherency_hooks.githooks import check_failures, check_routes
from coherency_hooks.index import Versions
from coherency_hooks.manifest import matches_nothing
from coherency_hooks.schema import NOTES, SETTINGS, NotePatterns
from coherency_hooks.store import Damaged, Ledger, Store, keys, patterns_of, read_histories
from coherency_hooks.verifier import Worktree, head_index, local_versions

_MOST_KEYS = 20


def examine(repo: Repo) -> Iterator[Diagnosis]:
    """A check that raises an error is reported as a problem, and the other checks still run."""
    checks = {"hooks": check_routes, "failures": check_failures, "key": _key, "log": _log, "notes": _notes}
    if not repo.bare:
        checks |= {"schemas": _schemas, "HEAD": _head, "agents": check_agents}
    for name, check in checks.items():
        try:
            yield from check(repo)
        except (CoherencyError, OSError) as error:
            yield problem(name, f"cannot be checked: {error}", "fix that, and run `coherency doctor` again")


def _key(repo: Repo) -> list[Diagnosis]:
    key, path = Store(repo).key, keys.key_path()
    if key is None and os.path.lexists(path):
        return [problem("key", f"{word(path, 500)} cannot be read", "make it a file that you can read")]
    if key is None:
        return [problem("key", f"there is none at {word(path, 500)}", "run `coherency init`")]
    try:
        public = key.id
    except Unverifiable as error:
        cause, _, remedy = str(error).rpartition("; ")
        return [problem("key", cause, remedy)]
    if (mode := stat.S_IMODE(os.stat(path).st_mode)) & 0o077:
        detail = f"others have access to the private key (mode {mode:04o})"
        return [problem("key", detail, f"run `chmod 600 {shlex.quote(path)}`")]
    return [ok("key", public)]


def _log(repo: Repo) -> Iterator[Diagnosis]:
    store = Store(repo)
    for path in (store.folder, store.log.path):
        if os.path.exists(path) and not os.access(path, os.W_OK):
            yield problem("log", f"hooks cannot write {word(path, 500)}", "allow writing there")
    try:
        store.read_ledger()
        count = store.log.check()
    except Damaged as error:
        remedy = "run `coherency init`, which sets it aside, keeps the notes and starts a new log"
        yield problem("log", str(error).rpartition("; ")[0], remedy)
        return
    yield ok("log", f"every signature and link is valid; receipts: {count}")
    for name in [*store.entries.keys(notes=True), *store.entries.keys(notes=False)]:
        store.drop_untrusted(store.entries.of(name))  # this adds their keys to `store.untrusted`
    for key in sorted(store.untrusted)[:_MOST_KEYS]:
        detail = f"records signed by {key[:16]} are ignored"
        yield problem("trust", detail, "if you know whose key it is, run", f"coherency trust add {key}")


def _notes(repo: Repo) -> Iterator[Diagnosis]:
    entries = Store(repo).entries
    names = entries.keys(notes=True)
    damaged = [path for name in names for path in entries.damaged(name)]
    for path in damaged:
        remedy = "delete the file, and add the note again if `coherency note list` lacks it"
        yield problem("notes", f"{word(path, 500)} is damaged, and is ignored", remedy)
    if not damaged:
        yield ok("notes", f"no file is damaged; notes: {len(names)}")


def _schemas(repo: Repo) -> Iterator[Diagnosis]:
    worktree = Worktree(repo)
    ledger = _ledger(worktree.store)
    note_patterns = patterns_of(read_histories(worktree.store)) if ledger else {}
    definitions = (versions := worktree.index.versions(notes=note_patterns)).definitions
    for error in definitions.errors.values():
        yield problem("schemas", error, "fix it; `coherency validate` checks it again")
    if not definitions.errors:
        yield ok("schemas", f"the settings and {some(sorted(definitions.documents), 20)} are valid")
    for why in dict.fromkeys(versions.problems.values()):
        cause, _, remedy = why.rpartition("; ")
        yield problem("inputs", cause, remedy)
    yield from _patterns(repo, versions, note_patterns)
    if ledger:
        signed = ledger.worktree(worktree.store.worktree_name())["tolerances"]
        for key, seconds in definitions.settings.tolerance.items():
            field = definitions.fields.get(key)
            if field and not field.origin and seconds > signed.get(key, 0):
                detail = f"{seconds:g}s for {key} is not signed yet, so {signed.get(key, 0):g}s applies"
                yield warning("tolerance", detail, f"commit {SETTINGS}; if it is committed, run `coherency init`")


def _head(repo: Repo) -> list[Diagnosis]:
    store = Store(repo)
    if not (head := history.commit(repo)):
        return [ok("HEAD", "there is no commit yet; the first one gets the receipts")]
    if not (ledger := _ledger(store)):
        return []
    if not (recorded := ledger.worktree(store.worktree_name())["versions"]):
        return [problem("HEAD", "not recorded: this worktree has no receipts", "run `coherency init`")]
    # Most commits change no field and get no receipt, so compare the versions and not the commit ids.
    versions = local_versions(head_index(store).versions(head))
    if changed := sorted({key for key, _ in versions.items() ^ recorded.items()}):
        detail = f"not recorded: {some(changed)} changed with no receipt, as after `git reset` or `git am`"
        return [warning("HEAD", detail, "the next hook records it, or run `coherency init`")]
    return [ok("HEAD", f"the receipts cover {head[:12]}")]


def _patterns(repo: Repo, versions: Versions, note_patterns: NotePatterns) -> Iterator[Diagnosis]:
    definitions, unmatched = versions.definitions, []
    for key, field in definitions.fields.items():
        if field.shipped or field.origin:  # an origin's files need not be in this checkout
            continue
        if field.schema == NOTES:
            written = note_patterns.get(field.name, [])
        else:
            spec = json.loads(definitions.documents[field.schema])["properties"][field.name]
            written = [*spec.get("x-inputs", []), *spec.get("x-listing", [])]
        inputs = versions.inputs(key)
        unmatched += [(key, pattern) for pattern in written if matches_nothing(pattern, inputs)]
        if field.file and not os.path.exists(f"{repo.root}/{field.file}"):
            unmatched.append((key, field.file))
    for key, pattern in unmatched:
        remedy = "correct it; patterns start at the root, as in a .gitignore, and `coherency explain PATH` tests a path"
        yield problem("patterns", f"{quoted(pattern)} of {key} matches no file", remedy)
    if not unmatched:
        yield ok("patterns", "each matches a file")


def _ledger(store: Store) -> Ledger | None:
    try:
        return store.read_ledger()
    except Unverifiable:
        return None  # the log check reports it
