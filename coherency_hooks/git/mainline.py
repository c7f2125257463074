"""Finds where HEAD forked from the main branch, and the files that change when either one moves."""

from typing import NamedTuple

from coherency_hooks.git import history, program
from coherency_hooks.git.repo import Repo, tracking_ref

_USUAL = ("main", "master", "trunk")


class Fork(NamedTuple):
    name: str
    """The main branch's short name: `main` or `origin/main`."""
    base: str
    """The last commit that HEAD shares with it."""
    tip: str


def candidates(repo: Repo, remote: str, branch: str) -> list[list[str]]:
    """The possible main branches, likeliest first. Each is a remote-tracking ref and a local ref."""
    if not branch:
        prefix = tracking_ref(remote, "")
        branch = program.text(repo, "symbolic-ref", "-q", prefix + "HEAD", ok=(0, 1, 128)).removeprefix(prefix)
    names = dict.fromkeys(filter(None, [branch, *_USUAL]))
    return [[tracking_ref(remote, name), tracking_ref(".", name)] for name in names]


def watched(repo: Repo, remote: str, refs: list[list[str]]) -> list[str]:
    """Every file that is written when HEAD or one of these refs moves."""
    own = [head] if (head := history.ref_in_head_file(repo)) else []
    every = [*own, tracking_ref(remote, "HEAD"), *(*pair for pair in refs)]
    return sorted({*repo.head_files(), *(*repo.ref_files(ref) for ref in every)})


def fork(repo: Repo, head: str, refs: list[list[str]]) -> Fork | None:
    """None if there is no main branch, or HEAD contains it."""
    for pair in refs:
        if tips := {ref: tip for ref in pair if (tip := history.commit(repo, ref))}:
            break
    else:
        return None
    if len(set(tips.values())) == 2 and history.is_ancestor(repo, *tips.values()):
        del tips[pair[0]]  # the local branch is ahead, with work that is not pushed yet
    for ref, tip in tips.items():
        base = program.text(repo, "merge-base", head, tip, ok=(0, 1, 128))
        if base and base != tip:
            return Fork(ref.split("/", 2)[2], base, tip)
    return None
