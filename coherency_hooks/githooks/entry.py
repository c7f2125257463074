"""What a hook does when it fires. This runs on every commit, so it imports only what it must."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
lazy import traceback

from coherency_hooks.base.errors import CoherencyError
from coherency_hooks.base.text import plain, some
from coherency_hooks.git import history, hooks
from coherency_hooks.git.repo import NoRepository, Repo, locate
from coherency_hooks.githooks import failures, signing
from coherency_hooks.store import Store
from coherency_hooks.verifier import record
lazy from coherency_hooks.githooks import installing
lazy from coherency_hooks.githooks.line import line
lazy from coherency_hooks.sync import publish_origin

TEST_RUN_VARIABLE = "COHERENCY_PROBE"
"""While this is set a hook records nothing, and prints READY if it could have."""
READY = "coherency: ready to record"

# pre-commit passes none of Git's arguments, and names no stage. These variables give both.
_PRE_COMMIT_VARIABLES = {
    "post-checkout": ("PRE_COMMIT_FROM_REF", "PRE_COMMIT_TO_REF", "PRE_COMMIT_CHECKOUT_TYPE"),
    "post-rewrite": ("PRE_COMMIT_REWRITE_COMMAND",),
    "post-merge": ("PRE_COMMIT_IS_SQUASH_MERGE",),
}


def main() -> None:
    if said := run_hook(".", sys.argv[1], sys.argv[2:]):
        sys.stderr.write(said + "\n")


def run_hook(directory: str, event: str | None, arguments: Sequence[str]) -> str:
    """Returns the line to print, if any. A failure is saved for `doctor`, and never raised."""
    by_id = event is None and bool(os.environ.get("PRE_COMMIT"))
    if event is None:
        event, arguments = _from_pre_commit() if by_id else ("post-commit", [])
    if not by_id and event not in (*hooks.EVENTS, hooks.INDEX_CHANGE):
        return f"coherency: {some([event])} is not one of {some(hooks.EVENTS, 5)}; pass the Git hook's name"
    try:
        repo = locate(directory, bare=event == hooks.RECEIVE)
    except (NoRepository, OSError) as error:
        return f"coherency: {plain(str(error))}"  # there is nowhere to save the failure
    if os.environ.get(TEST_RUN_VARIABLE):
        return _answer_test_run(repo)
    said, errors = "", list[str]()
    try:
        if event == hooks.INDEX_CHANGE:
            return "\n".join(f"coherency: {remark}" for remark in installing.restore_scripts(repo))
        # The id records HEAD only if no hook has, so that the new commit has something to be compared with. The
        # hooks record the rest: they may be of another release, which computes other versions for the same commit.
        if by_id and (installing.is_uninstalled(repo) or (installing.install_missing(repo) and _has_receipts(repo))):
            return ""
        if event != hooks.RECEIVE and _can_skip(repo, event, arguments):
            return ""
        with signing.remembered_keys(repo):
            if event == hooks.RECEIVE:
                publish_origin(repo, remote=".", branch=None)
            else:
                recorded = record(store := Store(repo), event)
                errors = list(recorded.errors)
                said = line(store, recorded) if recorded.invalidated else ""
    except Exception as error:
        errors = [_cause(error)]
    with suppress(OSError):  # `doctor` has its own check for a store that cannot be written
        failures.note(repo, event, "; ".join(errors)) if errors else failures.note_success(repo)
    return said


def _from_pre_commit() -> tuple[str, list[str]]:
    for event, names in _PRE_COMMIT_VARIABLES.items():
        if names[-1] in os.environ:
            return event, [os.environ.get(name, "") for name in names]
    return "post-commit" if os.environ.get("PREK_HOOK_STAGE") == "post-commit" else "pre-commit", []


def _has_receipts(repo: Repo) -> bool:
    with signing.remembered_keys(repo):
        store = Store(repo)
        return bool(store.read_ledger().worktree(store.worktree_name())["versions"])


def _can_skip(repo: Repo, event: str, arguments: Sequence[str]) -> bool:
    is_file_checkout = event == "post-checkout" and list(arguments[2:]) == ["0"]
    return is_file_checkout or history.mid_rebase(repo, event, arguments[0] if arguments else "")


def _answer_test_run(repo: Repo) -> str:
    try:
        # A damaged installation may lack a library that is imported only when a field's version changes.
        for library in ("pygit2", "jsonschema", "msgspec", "filelock", "cryptography.hazmat.primitives.serialization"):
            __import__(library)
        with signing.remembered_keys(repo):
            history.commit(repo)
    except Exception as error:
        return plain(_cause(error))
    return READY


def _cause(error: Exception) -> str:
    if isinstance(error, CoherencyError | OSError | ImportError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"a bug in coherency-hooks, please report it: {error!r} at {place.filename}:{place.lineno}"
