"""Detects that pre-commit or prek has taken a worktree's unstaged edits off the disk, as they do around a commit.

Each first saves the edits as a patch, whose name has its process id, and keeps the patch afterwards.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from coherency_hooks.base import files, platform
from coherency_hooks.git.repo import Repo

_PATCH = re.compile(r"(?:patch\d+-(\d+))|\d+-(\d+)\.patch")
_RUNNER = re.compile(r"pre[-_]commit|prek")
_LONGEST_RUN = 3600  # seconds


def is_stashed(repo: Repo) -> bool:
    """Where the system does not say what runs in a folder, a stash in any repository of this user counts."""
    runners = platform.processes_in(repo.root, _RUNNER)
    if runners is not None:
        return any(pid in _stashers(environment) for pid, environment in runners.items())
    return any(map(platform.process, _stashers(os.environ)))


def _stashers(environment: Mapping[str, str]) -> set[int]:
    """The processes that have saved a patch lately."""
    cache = environment.get("XDG_CACHE_HOME") or environment.get("HOME", "") + "/.cache"
    pre_commit, prek = environment.get("PRE_COMMIT_HOME"), environment.get("PREK_HOME")
    found = set()
    for folder in (pre_commit or cache + "/pre-commit", (prek or cache + "/prek") + "/patches"):
        with suppress(OSError):
            for patch in filter(None, map(_PATCH.fullmatch, os.listdir(folder))):
                if not files.is_older(f"{folder}/{patch[0]}", _LONGEST_RUN):
                    found.add(int(patch[1] or patch[2]))
    return found
