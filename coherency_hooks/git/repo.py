"""Finds a repository from its files on disk, without starting Git."""

import os
from typing import NamedTuple

from coherency_hooks.base import files
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import word


class NoRepository(BadInput):
    """There is no repository here. A report says UNVERIFIABLE; other commands call it bad usage."""


class Repo(NamedTuple):
    root: str
    """The top of the working tree. In a bare repository, the repository itself."""
    git_dir: str
    common_dir: str

    @property
    def bare(self) -> bool:
        return self.root == self.git_dir

    @property
    def linked(self) -> bool:
        return self.git_dir != self.common_dir

    def ref_files(self, ref: str) -> list[str]:
        """Every file that may be written when a shared ref moves, in either ref format."""
        return [f"{self.common_dir}/{name}" for name in (ref, "packed-refs", "reftable/tables.list")]

    def head_files(self) -> list[str]:
        """The files that may hold this worktree's HEAD, in either ref format."""
        return [self.git_dir + "/HEAD", self.git_dir + "/reftable/tables.list"]

    def made_at(self) -> int:
        """The mtime of a file that Git writes only once. An earlier worktree at the same path had another."""
        try:
            return os.lstat(self.git_dir + ("/commondir" if self.linked else "/description")).st_mtime_ns
        except OSError:
            return 0

    def linked_names(self) -> list[str]:
        return files.names(self.common_dir + "/worktrees")


def locate(start: str, *, bare: bool = False) -> Repo:
    """The repository around `start`.

    GIT_DIR alone is not followed: inside a hook it names the hook's repository, whatever `start` is.
    A bare repository counts only outside every working tree, because a commit can contain a folder that looks
    like one, with settings that run commands.
    """
    folder = first = os.path.realpath(start)
    if not os.path.isdir(folder):
        raise NoRepository(f"{word(start)} is not a directory; pass one inside a Git repository")
    git_dir, work_tree = os.environ.get("GIT_DIR"), os.environ.get("GIT_WORK_TREE")
    while True:
        if repo := at(folder):
            return repo
        if git_dir and work_tree and os.path.realpath(work_tree) == folder:
            if repo := _repo_if_valid(folder, os.path.realpath(git_dir)):
                return repo
        elif os.path.isfile(folder + "/.git"):
            raise NoRepository(f"{word(folder)}/.git does not point to a repository; try `git worktree repair`")
        if folder == (folder := os.path.dirname(folder)):
            break
    if bare and (repo := _repo_if_valid(first, first)):
        return repo
    raise NoRepository(f"{word(first)} is not in a Git working tree; run this inside one, or pass -C DIR")


def at(root: str) -> Repo | None:
    """The repository whose working tree starts exactly here."""
    git_dir = os.path.join(root, ".git")
    if os.path.isfile(git_dir):
        pointer = os.fsdecode(files.read(git_dir) or b"").rstrip("\r\n")
        if not pointer.startswith("gitdir: "):
            return None
        git_dir = os.path.realpath(os.path.join(root, pointer.removeprefix("gitdir: ")))
    return _repo_if_valid(root, git_dir)


def _repo_if_valid(root: str, git_dir: str) -> Repo | None:
    if not os.path.lexists(git_dir + "/HEAD"):
        return None
    common = os.fsdecode(files.read(git_dir + "/commondir") or b"").rstrip("\r\n")
    common_dir = os.path.normpath(os.path.join(git_dir, common)) if common else git_dir
    return Repo(root, git_dir, common_dir) if os.path.isdir(common_dir + "/objects") else None


def ignore_environment() -> tuple[str | None, ...]:
    """The variables that decide which settings, and so which ignore rules, Git reads."""
    get = os.environ.get
    names = ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"]
    if (count := get("GIT_CONFIG_COUNT", "")).isdigit():
        names += [f"GIT_CONFIG_{part}_{n}" for n in range(min(int(count), 100)) for part in ("KEY", "VALUE")]
    return tuple(map(get, [*names, "GIT_CONFIG_PARAMETERS"]))


def tracking_ref(remote: str, branch: str) -> str:
    """The ref that the user's own fetches and pushes of a remote's branch update."""
    return f"refs/heads/{branch}" if remote == "." else f"refs/remotes/{remote}/{branch}"
