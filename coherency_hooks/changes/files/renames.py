"""Finds the new names of files that are gone, whether or not Git has been told of the renames."""

from collections import Counter
from collections.abc import Sequence
from posixpath import basename
from typing import NamedTuple

from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.changes.files import content
from coherency_hooks.git import worktree
from coherency_hooks.git.repo import Repo
from coherency_hooks.tree import stats

_MOST_CANDIDATES = 2000
_MOST_COMPARED = 200
"""For each file: how many of the candidates are compared with it line by line. All are compared by version."""
_LEAST_SIMILAR = 0.5  # as for Git
_CLOCK_SLACK = 1  # seconds. File times come from a coarser clock


class Gone(NamedTuple):
    path: str
    version: str
    text: str | None
    commit: str
    since: float
    """These two say when the file was last seen."""


def new_names(repo: Repo, gone: Sequence[Gone]) -> dict[str, str]:
    """Each new file stands for one old file at most: the one that it resembles most."""
    try:
        untracked = worktree.untracked(repo)
        added = {commit: worktree.added_since(repo, commit) for commit in {each.commit for each in gone}}
    except Unverifiable:
        return {}
    names, earliest = {basename(each.path) for each in gone}, min(each.since for each in gone) - _CLOCK_SLACK
    paths = {*untracked, *(path for paths in added.values() for path in paths)}
    # Moving a folder changes no time of the files in it, but they keep their names.
    paths = {path for path in paths if basename(path) in names or _changed_at(repo, path) >= earliest}
    chosen = sorted(paths, key=lambda path: (basename(path) not in names, path))[:_MOST_CANDIDATES]
    candidates = {path: _summary(f"{repo.root}/{path}") for path in chosen}
    scores = []
    for each in gone:
        name, lines = basename(each.path), _lines(each.text)
        likely = sorted(candidates, key=lambda path: (basename(path) != name, _suffix(path) != _suffix(name)))
        for number, path in enumerate(likely):
            version, other = candidates[path]
            if version == each.version and (each.text != "" or basename(path) == name):
                scores.append((2.0, basename(path) == name, _shared_folders(path, each.path), each.path, path))
            elif number < _MOST_COMPARED and (score := _similarity(lines, other)) >= _LEAST_SIMILAR:
                scores.append((score, basename(path) == name, _shared_folders(path, each.path), each.path, path))
    found: dict[str, str] = {}
    for *_, old, new in sorted(scores, reverse=True):
        if old not in found and new in candidates:
            found[old] = new
            del candidates[new]
    return found


def _changed_at(repo: Repo, path: str) -> float:
    return stats.ctime(stats.signature(f"{repo.root}/{path}")) / 1e9


def _summary(path: str) -> tuple[str, Counter[int]]:
    found = content.on_disk(path)
    return found.version, _lines(found.text)


def _lines(text: str | None) -> Counter[int]:
    """How many characters each distinct line accounts for."""
    found = Counter[int]()
    for line in (text or "").split("\n"):
        found[hash(line := line.strip())] += len(line)
    return found


def _similarity(one: Counter[int], other: Counter[int]) -> float:
    return sum(min(one[line], other[line]) for line in one.keys() & other.keys()) / max(one.total(), other.total(), 1)


def _suffix(path: str) -> str:
    return path.rpartition(".")[2]


def _shared_folders(one: str, other: str) -> int:
    return len(set(one.split("/")) & set(other.split("/")))
