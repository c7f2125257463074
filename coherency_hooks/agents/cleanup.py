"""Housekeeping at the start of a session, so that nobody has to remember `coherency gc`."""

import os
import subprocess
import sys

from coherency_hooks.agents.conversation import DAY, RECORDS, trace_folders
from coherency_hooks.base import files
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.store import Store
from coherency_hooks.verifier import KEEP_SECONDS

_TRACE_SECONDS = 365 * DAY


def clean_up(store: Store) -> None:
    try:
        _daily(store)
        for folder in {cache.folder(RECORDS) for cache in (store.shared, store.local)}:
            _prune(folder, KEEP_SECONDS)
    except OSError, Unverifiable:
        pass


def _prune(folder: str, seconds: float) -> None:
    for path in (f"{folder}/{name}" for name in files.names(folder)):
        if files.is_older(path, seconds):
            files.remove(path)


def _daily(store: Store) -> None:
    """`gc` runs in a process of its own: it looks at every worktree, and the agent must not wait."""
    stamp = store.folder + "/collected"
    due = files.is_older(stamp, DAY)
    if store.shared.writable() and (due or not os.path.exists(stamp)):
        files.write(stamp)
        if due:
            command = [sys.executable, "-E", "-P", "-m", "coherency_hooks", "-C", store.repo.root, "gc"]
            quiet = subprocess.DEVNULL
            subprocess.Popen(command, cwd="/", stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        for folder in trace_folders(store):
            _prune(folder, _TRACE_SECONDS)
