"""What a hook does when it fires. This runs on every commit, so it imports only what it must."""

import os
import sys
from collections.abc import Sequence
lazy import traceback

from coherency_hooks.base.errors import CoherencyError
from coherency_hooks.base.text import plain, some
from coherency_hooks.git import history, hooks
from coherency_hooks.git.repo import NoRepository, Repo, locate
from coherency_hooks.githooks import failures, signing
from coherency_hooks.store import Store
from coherency_hooks.verifier import Outcome, record
lazy from coherency_hooks.githooks import installing
lazy from coherency_hooks.sync import publish_origin

PROBE = "COHERENCY_PROBE"
"""While this is set a hook records nothing, and answers whether it could have."""
READY = "coherency: ready to record"

_BY_ID = "pre-commit"
"""The event of a call by the pre-commit id, unless a variable names a later stage."""

# pre-commit passes none of Git's arguments, and names no stage. These tell both, where there are any.
_PRE_COMMIT = {
    "post-checkout": ("PRE_COMMIT_FROM_REF", "PRE_COMMIT_TO_REF", "PRE_COMMIT_CHECKOUT_TYPE"),
    "post-rewrite": ("PRE_COMMIT_REWRITE_COMMAND",),
    "post-merge": ("PRE_COMMIT_IS_SQUASH_MERGE",),
}


def main() -> None:
    if said := fire(".", sys.argv[1], sys.argv[2:]):
        sys.stderr.write(said + "\n")


def fire(directory: str, event: str | None, arguments: Sequence[str]) -> str:
    """Returns the line to print, if any. A failure is kept for `doctor`, and never raised."""
    by_id = event is None and bool(os.environ.get("PRE_COMMIT"))
    if event is None:
        event, arguments = _from_pre_commit() if by_id else ("post-commit", [])
    if not by_id and event not in (*hooks.EVENTS, hooks.INDEX_CHANGE):
        return f"coherency: {some([event])} is not one of {some(hooks.EVENTS, 5)}; pass the Git hook's name"
    try:
        repo = locate(directory, bare=event == hooks.RECEIVE)
    except (NoRepository, OSError) as error:
        return f"coherency: {plain(str(error))}"  # there is nowhere to keep it
    if os.environ.get(PROBE):
        return _answer_probe(repo)
    said, errors = "", list[str]()
    try:
        if event == hooks.INDEX_CHANGE:
            return "\n".join(f"coherency: {remark}" for remark in installing.restore(repo))
        # The id records HEAD only where no hook has: the commit under way needs a baseline. It leaves the rest
        # to the hooks, which may be of another release, with other versions for the same commit.
        if by_id and (installing.is_uninstalled(repo) or (installing.complete(repo) and _has_baseline(repo))):
            return ""
        if event != hooks.RECEIVE and _is_idle(repo, event, arguments):
            return ""
        with signing.as_installed(repo):
            if event == hooks.RECEIVE:
                publish(repo)
            else:
                recorded = record(Store(repo), event)
                said, errors = describe(recorded), list(recorded.errors)
    except Exception as error:
        errors = [_cause(error)]
    try:
        failures.note(repo, event, "; ".join(errors)) if errors else failures.note_success(repo)
    except OSError:
        pass  # `doctor` finds a store that cannot be written by itself
    return said


def publish(repo: Repo) -> int:
    return publish_origin(repo, remote=".", branch=None)


def describe(recorded: Outcome) -> str:
    """One line on what was invalidated, or ""."""
    if not recorded.invalidated:
        return ""
    fields = [key.removeprefix("profile.") for key in recorded.invalidated]
    # A field with few changed paths names the most telling one.
    paths = dict.fromkeys(path for found in sorted(recorded.invalidated.values(), key=len) for path in found)
    return f"coherency: invalidated {some(fields, 8)} ({some(list(paths), 2) or 'the definitions'} changed)"


def _from_pre_commit() -> tuple[str, list[str]]:
    for event, names in _PRE_COMMIT.items():
        if names[-1] in os.environ:
            return event, [os.environ.get(name, "") for name in names]
    return "post-commit" if os.environ.get("PREK_HOOK_STAGE") == "post-commit" else _BY_ID, []


def _has_baseline(repo: Repo) -> bool:
    with signing.as_installed(repo):
        store = Store(repo)
        return bool(store.ledger().worktree(store.worktree_name())["versions"])


def _is_idle(repo: Repo, event: str, arguments: Sequence[str]) -> bool:
    of_files = event == "post-checkout" and list(arguments[2:]) == ["0"]
    return of_files or history.mid_rebase(repo, event, arguments[0] if arguments else "")


def _answer_probe(repo: Repo) -> str:
    try:
        # A damaged installation may lack what only a commit that moves a field would import.
        for library in ("pygit2", "jsonschema", "msgspec", "filelock", "cryptography.hazmat.primitives.serialization"):
            __import__(library)
        with signing.as_installed(repo):
            history.commit(repo)
    except Exception as error:
        return plain(_cause(error))
    return READY


def _cause(error: Exception) -> str:
    if isinstance(error, CoherencyError | OSError | ImportError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"a bug in coherency-hooks, please report it: {error!r} at {place.filename}:{place.lineno}"
