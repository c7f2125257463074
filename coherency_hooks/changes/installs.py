"""Installs that are behind their lock files, at the root and in the packages that a holder has touched.

An install is a thing only while it is behind. The answer for a folder is kept until a file that it came from changes.
"""

import os
import time
from collections.abc import Mapping

from coherency_hooks.base.cache import THIS_INSTALLATION, CacheFile, Dump
from coherency_hooks.base.digests import digest
from coherency_hooks.changes.packages import Packages
from coherency_hooks.changes.things import Things
from coherency_hooks.tree import stats
from coherency_hooks.verdict import Thing
from coherency_hooks.verifier import Holder
lazy from coherency_hooks.changes.change import INSTALL, Change
lazy from coherency_hooks.ecosystems import installs_behind

type _Signatures = dict[str, stats.Signature | None]
type _ByFolder = dict[str, tuple[_Signatures, list[Dump]]]
"""The files that were looked at, and for each install its lock file, command and lags."""
_KNOWN: CacheFile[tuple[list[str | None], _ByFolder]] = CacheFile("installs", format=THIS_INSTALLATION)
_VARIABLES = (
    *("VIRTUAL_ENV", "CONDA_DEFAULT_ENV", "UV_PROJECT_ENVIRONMENT", "COMPOSER_VENDOR_DIR"),
    *("POETRY_CACHE_DIR", "POETRY_VIRTUALENVS_PATH", "XDG_CACHE_HOME"),
)
"""They say where an install is, so the answers are kept with their values."""
_MOST_FOLDERS = 2000


class Installs(Things):
    kind, announces_new = "install", True

    def versions(self) -> Mapping[Thing, str]:
        self._variables = [os.environ.get(name) for name in _VARIABLES]
        variables, known = self.worktree.store.local.get(_KNOWN) or ([], {})
        self._known, self._checked = known if variables == self._variables else {}, set[str]()
        return {}  # they depend on the holder's packages

    def differing(self, holder: Holder) -> list[Thing]:
        folders = ["", *(thing.name for thing in holder.things(Packages.kind))]
        self._check([folder for folder in folders if folder not in self._checked])
        self._behind = {
            Thing(self.kind, lock): (at, command, lags) for at in folders for lock, command, lags in self._known[at][1]
        }
        self.found = {thing: digest(ascii(each).encode())[:32] for thing, each in self._behind.items()}
        return super().differing(holder)

    def update(self, holder: Holder, differing: list[Thing]) -> list[Change]:
        found = []
        for thing in differing:
            if thing not in self._behind:
                holder.release(thing)
                continue
            # While an install is under way the lags only get fewer, which is no news.
            (folder, command, lags), told = self._behind[thing], holder.copies.get(thing)
            news = [lag for lag in lags if _identity(lag) not in (told or ())]
            if told is None or (told and news):
                change = Change(thing, "stale" if lags else "removed", INSTALL, thing.name, new=command, file=folder)
                found.append(change._replace(lags=tuple(dict.fromkeys([*news, *lags])), is_from_files=True))
            holder.hold(thing, self.holding(self.found[thing]))
            holder.copies[thing] = set(map(_identity, lags))
        return found

    def _check(self, folders: list[str]) -> None:
        self._checked.update(folders)
        stale = [at for at in folders if at not in self._known or not _are_same(self._known[at][0])]
        for folder in stale:
            self._known.pop(folder, None)
            self._known[folder] = self._read(folder)
        if stale:
            self.worktree.store.local.save(_KNOWN, (self._variables, dict(list(self._known.items())[-_MOST_FOLDERS:])))

    def _read(self, folder: str) -> tuple[_Signatures, list[Dump]]:
        signatures: _Signatures = {}
        root = self.worktree.repo.root
        listing = _settled_signature(path := os.path.join(root, folder))
        installs = installs_behind(root, folder, lambda each: signatures.update({each: _settled_signature(each)}))
        # Most packages have no lock file. One that appears changes its folder, so one `stat` is enough for those.
        watched = signatures if any(signatures.values()) else {path: listing}
        return watched, [(each.lock, each.command, list(map(tuple, each.lags))) for each in installs]


def _identity(lag: Dump) -> Dump:
    """A package that is missing stays so, whatever version is locked."""
    name, locked, installed = lag
    return name, installed and locked


def _settled_signature(path: str) -> stats.Signature | None:
    """For a file that was just written, one that will not match."""
    found = _signature(path)
    return (0, 0, 0, 0) if found and stats.is_racy(found, time.time_ns()) else found


def _are_same(signatures: _Signatures) -> bool:
    return all(_signature(path) == was for path, was in signatures.items())


def _signature(path: str) -> stats.Signature | None:
    """It follows symlinks, since worktrees often share one `node_modules` or `.venv` in that way."""
    try:
        return stats.signature_of(os.stat(path))
    except OSError:
        return None
