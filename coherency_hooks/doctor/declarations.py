"""What the repository declares: its schemas, settings and patterns, and whether receipts cover them."""

import json
import os
from collections.abc import Iterator, Mapping

from coherency_hooks.base.diagnosis import Diagnosis, ok, problem, warning
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.base.text import quoted, some
from coherency_hooks.git import history
from coherency_hooks.git.repo import Repo
from coherency_hooks.index import Versions
from coherency_hooks.manifest import matches_nothing
from coherency_hooks.schema import NOTES, SETTINGS, Definitions, NotePatterns
from coherency_hooks.store import Ledger, Store, patterns_of, read_histories
from coherency_hooks.verifier import Worktree, head_index, local_versions


def check_schemas(repo: Repo) -> Iterator[Diagnosis]:
    worktree = Worktree(repo)
    ledger = _ledger(worktree.store)
    noted = patterns_of(read_histories(worktree.store)) if ledger else {}
    definitions = (versions := worktree.index.versions(notes=noted)).definitions
    for error in definitions.errors.values():
        yield problem("schemas", error, "mend it; `coherency validate` checks it again")
    if not definitions.errors:
        yield ok("schemas", f"the settings and {some(sorted(definitions.documents), 20)} are valid")
    for why in dict.fromkeys(versions.problems.values()):
        cause, _, remedy = why.rpartition("; ")
        yield problem("inputs", cause, remedy)
    yield from _check_patterns(repo, versions, noted)
    if ledger:
        signed = ledger.worktree(worktree.store.worktree_name())["tolerances"]
        yield from _check_tolerances(definitions, signed)


def check_head(repo: Repo) -> Iterator[Diagnosis]:
    store = Store(repo)
    if not (head := history.commit(repo)):
        yield ok("HEAD", "there is no commit yet; the first one gets the receipts")
        return
    if not (ledger := _ledger(store)):
        return
    if not (recorded := ledger.worktree(store.worktree_name())["versions"]):
        yield problem("HEAD", "not recorded: this worktree has no receipts", "run `coherency init`")
        return
    # Most commits move no field and so get no receipt: what counts is the versions.
    versions = local_versions(head_index(store).versions(head))
    if moved := sorted({key for key, _ in versions.items() ^ recorded.items()}):
        detail = f"not recorded: {some(moved)} moved with no receipt, as after `git reset` or `git am`"
        yield warning("HEAD", detail, "the next hook catches up, or run `coherency init`")
    else:
        yield ok("HEAD", f"the receipts cover {head[:12]}")


def _check_patterns(repo: Repo, versions: Versions, noted: NotePatterns) -> Iterator[Diagnosis]:
    definitions, idle = versions.definitions, []
    for key, field in definitions.fields.items():
        if field.shipped or field.origin:  # an origin's files need not be in this checkout
            continue
        if field.schema == NOTES:
            written = noted.get(field.name, [])
        else:
            spec = json.loads(definitions.documents[field.schema])["properties"][field.name]
            written = [*spec.get("x-inputs", []), *spec.get("x-listing", [])]
        inputs = versions.inputs(key)
        idle += [(key, pattern) for pattern in written if matches_nothing(pattern, inputs)]
        if field.file and not os.path.exists(f"{repo.root}/{field.file}"):
            idle.append((key, field.file))
    for key, pattern in idle:
        remedy = "correct it, from the root as in a .gitignore; `coherency explain PATH` tries a path"
        yield problem("patterns", f"{quoted(pattern)} of {key} matches no file", remedy)
    if not idle:
        yield ok("patterns", "each matches a file")


def _check_tolerances(definitions: Definitions, signed: Mapping[str, float]) -> Iterator[Diagnosis]:
    for key, seconds in definitions.settings.tolerance.items():
        field = definitions.fields.get(key)
        if field and not field.origin and seconds > signed.get(key, 0):
            detail = f"{seconds:g}s for {key} is not signed yet, so {signed.get(key, 0):g}s applies"
            yield warning("tolerance", detail, f"commit {SETTINGS}; if it is committed, run `coherency init`")


def _ledger(store: Store) -> Ledger | None:
    try:
        return store.ledger()
    except Unverifiable:
        return None  # the check of the log says why
