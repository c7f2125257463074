"""A worktree's private folder under TMPDIR, used when `.git` is read-only, as in an agent's sandbox."""

import os

from coherency_hooks.base import files
from coherency_hooks.base.digests import digest
from coherency_hooks.git.repo import Repo

MOST_FOLDERS = 1000


def temporary_folder(repo: Repo) -> str:
    """The path, which may not exist. It is "" unless its parent is private to the user."""
    try:
        status = os.lstat(parent := _parent())
    except OSError:
        return ""
    if status.st_uid != os.getuid() or status.st_mode & 0o170077 != 0o040000 or not os.path.isabs(parent):
        return ""
    # Git does not delete this folder with the worktree, so a new worktree at the same path must get another.
    return f"{parent}/{digest(os.fsencode(f'{repo.git_dir} {repo.made_at()}'))[:16]}"


def make_temporary_folder(repo: Repo) -> str:
    """Returns "" unless the folder is private to the user and can be written."""
    try:
        os.makedirs(parent := _parent(), 0o700, exist_ok=True)
        if not (folder := temporary_folder(repo)) or not os.access(parent, os.W_OK):
            return ""
        if not os.path.isdir(folder):
            os.makedirs(folder, exist_ok=True)
            files.keep_newest(parent, MOST_FOLDERS)
    except OSError:
        return ""
    return folder


def _parent() -> str:
    return os.path.join(os.environ.get("TMPDIR") or "/tmp", f"coherency-{os.getuid()}")
