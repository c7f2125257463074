"""Finds and compares commits, finds where HEAD forked from the main branch, and detects a rebase in progress."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from coherency_hooks.base import files
from coherency_hooks.git.repo import Repo, tracking_ref
lazy from coherency_hooks.git import program

LINK, GITLINK, FOLDER = 0o120000, 0o160000, 0o040000
_USUAL_MAIN = ("main", "master", "trunk")


def commit(repo: Repo, name: str = "HEAD") -> str:
    """The commit of this name; "" if HEAD is unborn, or the commit is not in this clone."""
    return program.text(repo, "rev-parse", "-q", "--verify", "--end-of-options", name + "^{commit}", ok=(0, 1))


def is_ancestor(repo: Repo, old: str, new: str) -> bool:
    return program.text(repo, "merge-base", old, new, ok=(0, 1, 128)) == old


def differences(repo: Repo, old: str, new: str) -> Iterator[tuple[str, int, int, str]]:
    """(path, old mode, new mode, new id) of each file or folder that differs. An absent one has mode 0.

    `old` may be "". Running Git is thirty times faster than importing pygit2, which most commits never need.
    """
    if not old:
        for record in program.fields(program.run(repo, "ls-tree", "-r", "-z", "--full-tree", new)):
            about, _, path = record.partition("\t")
            yield path, 0, int(about[:6], 8), about.rpartition(" ")[2]
        return
    options = ("-r", "-t", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none")
    records = program.fields(program.run(repo, "diff-tree", *options, old, new))
    for about, path in zip(records[::2], records[1::2], strict=True):
        before, after, _, oid, _ = about[1:].split()
        yield path, int(before, 8), int(after, 8), oid


def mid_rebase(repo: Repo, event: str, argument: str) -> bool:
    """Whether a hook fires in a rebase that will end with a post-rewrite call of its own."""
    if event == "post-rewrite" and argument == "rebase":
        return False
    state = repo.git_dir + "/rebase-merge"
    if os.path.isdir(state):
        # With nothing to replay, the checkout of the new base is the only hook call.
        replays = os.path.exists(state + "/msgnum") or files.read(state + "/git-rebase-todo")
        return event != "post-checkout" or bool(replays)
    if os.path.exists(repo.git_dir + "/rebase-apply/rebasing"):
        return True
    # `rebase --apply` checks out the new base before it writes any state.
    if event == "post-checkout" and os.path.exists(repo.git_dir + "/ORIG_HEAD") and "(start)" in last_move(repo):
        return not is_ancestor(repo, commit(repo, "ORIG_HEAD"), commit(repo))
    return False


def last_move(repo: Repo) -> str:
    """What last moved HEAD, as the reflog has it: "merge topic", "rebase (start)", "commit"."""
    args = ("log", "-g", "-1", "--no-show-signature", "--format=%gs", "HEAD", "--")
    return program.text(repo, *args, ok=(0, 128)).partition(":")[0]


def refs(repo: Repo, prefix: str) -> dict[str, str]:
    lines = program.text(repo, "for-each-ref", "--format=%(objectname) %(refname)", prefix).splitlines()
    return {ref: oid for oid, ref in (line.split(" ", 1) for line in lines)}


def branch_ref(repo: Repo) -> str:
    """The full name of the branch that HEAD is on, or "". It starts Git."""
    return program.text(repo, "symbolic-ref", "-q", "HEAD", ok=(0, 1))


def branch_name(repo: Repo) -> str:
    """The branch's short name. Git is started only with reftable or a detached HEAD."""
    ref = ref_in_head_file(repo)
    is_usable = ref.startswith("refs/heads/") and not ref.endswith("/.invalid")
    return (ref if is_usable else branch_ref(repo)).removeprefix("refs/heads/")


def ref_in_head_file(repo: Repo) -> str:
    """Empty if HEAD is detached. With reftable it is a placeholder."""
    head = os.fsdecode(files.read(repo.git_dir + "/HEAD") or b"").strip()
    return head.removeprefix("ref: ") if head.startswith("ref: ") else ""


class Fork(NamedTuple):
    name: str
    """The main branch's short name: `main` or `origin/main`."""
    base: str
    """The last commit that HEAD shares with it."""
    tip: str


def main_candidates(repo: Repo, remote: str, branch: str) -> list[list[str]]:
    """The possible main branches, likeliest first. Each is a remote-tracking ref and a local ref."""
    if not branch:
        prefix = tracking_ref(remote, "")
        branch = program.text(repo, "symbolic-ref", "-q", prefix + "HEAD", ok=(0, 1, 128)).removeprefix(prefix)
    names = dict.fromkeys(filter(None, [branch, *_USUAL_MAIN]))
    return [[tracking_ref(remote, name), tracking_ref(".", name)] for name in names]


def files_of_refs(repo: Repo, remote: str, refs: list[list[str]]) -> list[str]:
    """Every file that is written when HEAD or one of these refs moves."""
    own = [head] if (head := ref_in_head_file(repo)) else []
    every = [*own, tracking_ref(remote, "HEAD"), *(*pair for pair in refs)]
    return sorted({*repo.head_files(), *(*repo.ref_files(ref) for ref in every)})


def fork(repo: Repo, head: str, refs: list[list[str]]) -> Fork | None:
    """None if there is no main branch, or HEAD contains it."""
    for pair in refs:
        if tips := {ref: tip for ref in pair if (tip := commit(repo, ref))}:
            break
    else:
        return None
    if len(set(tips.values())) == 2 and is_ancestor(repo, *tips.values()):
        del tips[pair[0]]  # the local branch is ahead, with work that is not pushed yet
    for ref, tip in tips.items():
        base = program.text(repo, "merge-base", head, tip, ok=(0, 1, 128))
        if base and base != tip:
            return Fork(ref.split("/", 2)[2], base, tip)
    return None
