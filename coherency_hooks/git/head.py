"""Where a worktree's HEAD is, and whether a merge or a rebase has stopped there on conflicts."""

import os
from typing import NamedTuple

from coherency_hooks.base import files
from coherency_hooks.git import history
from coherency_hooks.git.repo import Repo
lazy from coherency_hooks.git import program

_OPERATIONS = {
    "rebase-merge": "a rebase",
    "rebase-apply/rebasing": "a rebase",
    "rebase-apply": "`git am`",
    "MERGE_HEAD": "a merge",
    "SQUASH_MSG": "a merge",
    "MERGE_MSG": "a cherry-pick or a revert",  # with reftable, their own refs are no files
}
"""By what each leaves in the Git folder. The first that is there counts."""


class Head(NamedTuple):
    branch: str
    """During a rebase, the branch that is being rebased. Empty if HEAD is detached."""
    commit: str
    operation: str
    conflicts: tuple[str, ...]
    """The files that the operation has left unmerged."""


def read_head(repo: Repo) -> Head:
    """Starts Git. Raises Unverifiable."""
    operation, branch, conflicts = _operation(repo), history.branch_name(repo), list[str]()
    for folder in ("rebase-merge", "rebase-apply") if operation and not branch else ():
        name = os.fsdecode(files.read(f"{repo.git_dir}/{folder}/head-name") or b"").strip()
        branch = name.removeprefix("refs/heads/") if name.startswith("refs/heads/") else branch
    if operation:
        conflicts = [each.partition("\t")[2] for each in program.fields(program.run(repo, "ls-files", "-u", "-z"))]
    return Head(branch, history.commit(repo), operation, tuple(dict.fromkeys(conflicts)))


def files_of_head(repo: Repo) -> list[str]:
    """Every file that is written when `read_head` would give another answer."""
    ref = history.ref_in_head_file(repo)
    states = [*_OPERATIONS, *(["index"] if _operation(repo) else [])]
    return [*repo.head_files(), *(repo.ref_files(ref) if ref else ()), *(f"{repo.git_dir}/{name}" for name in states)]


def _operation(repo: Repo) -> str:
    return next((name for path, name in _OPERATIONS.items() if os.path.lexists(f"{repo.git_dir}/{path}")), "")
