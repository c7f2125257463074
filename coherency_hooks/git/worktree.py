"""What Git knows about a working tree: what is tracked, what is ignored, and which files say so.

`git status` is never used: it misses changes under assume-unchanged, skip-worktree and a restored mtime.
"""

import os
from typing import NamedTuple

from coherency_hooks.base.digests import digest
from coherency_hooks.git import history, program
from coherency_hooks.git.repo import Repo, at

_MOST_ARGUMENTS = 100


class Tracked(NamedTuple):
    """What Git's index lists."""

    paths: list[str]
    gitlinks: dict[str, str]

    def fingerprint(self) -> str:
        """It stays the same when an edit is staged or Git refreshes the index."""
        return digest(os.fsencode("\0".join(self.paths) + repr(self.gitlinks)))


def tracked(repo: Repo) -> Tracked:
    output = program.run(repo, "ls-files", "--stage", "-z")
    records = program.fields(output)
    start = records[0].index("\t") + 1 if records else 0  # "mode id stage\tpath", in fixed widths
    links = [record for record in records if record.startswith("160000")] if b"160000 " in output else []
    return Tracked([record[start:] for record in records], {link[start:]: link.split()[1] for link in links})


def index_file(repo: Repo) -> str:
    return repo.git_dir + "/index"


def ignored(repo: Repo, paths: list[str]) -> set[str]:
    """The paths that an ignore rule matches, tracked or not."""
    # "./" keeps a leading colon from being read as pathspec magic. With the index, each path costs a scan of it.
    stdin = os.fsencode("".join(f"./{path}\0" for path in paths))
    args = ("check-ignore", "--no-index", "--stdin", "-z")
    output = program.run(repo, *args, stdin=stdin, ok=(0, 1), env={"GIT_FLUSH": "0"})
    return {path[2:] for path in program.fields(output)}


def ignored_and_untracked(repo: Repo, paths: list[str]) -> set[str]:
    """The paths that Git ignores. It does not ignore a tracked file, whatever rule matches it."""
    matched = ignored(repo, paths)
    if not matched or len(matched) > _MOST_ARGUMENTS:
        return matched and matched - set(tracked(repo).paths)
    return matched - set(program.fields(program.run(repo, "--literal-pathspecs", "ls-files", "-z", "--", *matched)))


def untracked(repo: Repo) -> list[str]:
    """Without those that Git ignores."""
    return program.fields(program.run(repo, "ls-files", "--others", "--exclude-standard", "-z"))


def added_since(repo: Repo, commit: str) -> list[str]:
    """The files in the index that a commit lacks. Without a commit, all of them."""
    if not commit:
        return tracked(repo).paths
    options = ("--cached", "--name-only", "--no-renames", "--diff-filter=A", "-z")
    return program.fields(program.run(repo, "diff-index", *options, commit, "--", ok=(0, 128)))


def ignore_sources(repo: Repo) -> set[str]:
    """Every file outside the tree whose creation or edit could change what is ignored."""
    home = os.path.expanduser("~")
    config_home = os.environ.get("XDG_CONFIG_HOME") or home + "/.config"
    sources = {
        *(f"{repo.common_dir}/{name}" for name in ("info/exclude", "config")),
        repo.git_dir + "/config.worktree",
        *(f"{config_home}/git/{name}" for name in ("ignore", "config")),
        os.environ.get("GIT_CONFIG_GLOBAL") or home + "/.gitconfig",
        os.environ.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig",
    }
    records = program.fields(program.run(repo, "config", "--list", "--show-origin", "-z"))
    for origin, setting in zip(records[::2], records[1::2], strict=True):
        key, _, value = setting.partition("\n")
        file = os.path.join(repo.root, origin.removeprefix("file:"))
        if origin.startswith("file:"):
            sources.add(file)
        if key == "core.excludesfile" and value:
            sources.add(os.path.join(repo.root, os.path.expanduser(value)))
        elif key.startswith(("include.", "includeif.")) and key.endswith(".path"):
            sources.add(os.path.join(os.path.dirname(file), os.path.expanduser(value)))
            if key.startswith("includeif.onbranch:"):
                sources.update(repo.head_files())
    return sources


def head_sources(repo: Repo) -> set[str]:
    """Every file that may be written when HEAD moves to another commit."""
    branch = history.branch_ref(repo)
    return {*repo.head_files(), *(repo.ref_files(branch) if branch else ())}


def hash_name(repo: Repo) -> str:
    return program.text(repo, "rev-parse", "--show-object-format")


def worktrees(repo: Repo) -> list[Repo]:
    """The working trees of this clone that are still on disk."""
    listing = program.text(repo, "worktree", "list", "--porcelain").split("\n")
    found = [line.removeprefix("worktree ") for line in listing if line.startswith("worktree ")]
    # For a submodule, Git lists its Git directory instead of its working tree.
    return list(filter(None, map(at, dict.fromkeys([*found, repo.root]))))
