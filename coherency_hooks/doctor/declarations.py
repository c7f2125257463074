"""What the repository declares: its schemas, settings and patterns, and whether receipts cover them."""

import json
import os
from collections.abc import Iterator

from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.base.text import quoted, some
from coherency_hooks.doctor.findings import Finding, ok, problem, warning
from coherency_hooks.git import history
from coherency_hooks.git.repo import Repo
from coherency_hooks.schema.model import NOTES, SETTINGS, Definitions, Notes
from coherency_hooks.store import notes
from coherency_hooks.store.ledger import Ledger
from coherency_hooks.store.store import Store
from coherency_hooks.verifier import note_inputs
from coherency_hooks.verifier.commits import CommitManifest
from coherency_hooks.verifier.workspace import Workspace


def check_schemas(repo: Repo) -> Iterator[Finding]:
    workspace = Workspace(repo)
    ledger = _ledger(workspace.store)
    noted = notes.patterns(notes.read(workspace.store)) if ledger else {}
    summary, definitions = workspace.snapshot.look(noted), workspace.snapshot.definitions
    for error in definitions.errors.values():
        yield problem("schemas", error, "mend it; `coherency validate` checks it again")
    if not definitions.errors:
        yield ok("schemas", f"the settings and {some(sorted(definitions.documents), 20)} are valid")
    for why in dict.fromkeys(summary.problems.values()):
        cause, _, remedy = why.rpartition("; ")
        yield problem("inputs", cause, remedy)
    yield from _check_patterns(workspace, noted)
    if ledger:
        signed = ledger.worktree(workspace.store.worktree())["tolerances"]
        yield from _check_tolerances(definitions, signed)


def check_head(repo: Repo) -> Iterator[Finding]:
    store = Store(repo)
    if not (head := history.commit(repo)):
        yield ok("HEAD", "there is no commit yet; the first one gets the receipts")
        return
    if not (ledger := _ledger(store)):
        return
    if not (recorded := ledger.worktree(store.worktree())["versions"]):
        yield problem("HEAD", "not recorded: this worktree has no receipts", "run `coherency init`")
        return
    # Most commits move no field and so get no receipt: what counts is the versions.
    commits = CommitManifest(store, store.local, "head")
    commits.move_to(head)
    local = [key for key, field in commits.definitions.fields.items() if not field.origin]
    versions = {key: commits.manifest.versions[key] for key in local}
    if moved := sorted({key for key, _ in versions.items() ^ recorded.items()}):
        detail = f"not recorded: {some(moved)} moved with no receipt, as after `git reset` or `git am`"
        yield warning("HEAD", detail, "the next hook catches up, or run `coherency init`")
    else:
        yield ok("HEAD", f"the receipts cover {head[:12]}")


def _check_patterns(workspace: Workspace, noted: Notes) -> Iterator[Finding]:
    definitions, idle = workspace.snapshot.definitions, []
    for key, field in definitions.fields.items():
        if field.shipped or field.origin:  # an origin's files need not be in this checkout
            continue
        if field.schema == NOTES:
            written = noted.get(field.name, [])
        else:
            spec = json.loads(definitions.documents[field.schema])["properties"][field.name]
            written = [*spec.get("x-inputs", []), *spec.get("x-listing", [])]
        inputs = workspace.snapshot.scan.manifest.inputs(key)
        idle += [(key, pattern) for pattern in written if note_inputs.matches_nothing(pattern, inputs)]
        if field.file and not os.path.exists(f"{workspace.repo.root}/{field.file}"):
            idle.append((key, field.file))
    for key, pattern in idle:
        remedy = "correct it, from the root as in a .gitignore; `coherency explain PATH` tries a path"
        yield problem("patterns", f"{quoted(pattern)} of {key} matches no file", remedy)
    if not idle:
        yield ok("patterns", "each matches a file")


def _check_tolerances(definitions: Definitions, signed: dict[str, float]) -> Iterator[Finding]:
    for key, seconds in definitions.settings["tolerance"].items():
        field = definitions.fields.get(key)
        if field and not field.origin and seconds > signed.get(key, 0):
            detail = f"{seconds:g}s for {key} is not signed yet, so {signed.get(key, 0):g}s applies"
            yield warning("tolerance", detail, f"commit {SETTINGS}; if it is committed, run `coherency init`")


def _ledger(store: Store) -> Ledger | None:
    try:
        return store.ledger()
    except Unverifiable:
        return None  # the check of the log says why
