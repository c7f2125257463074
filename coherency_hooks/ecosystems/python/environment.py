"""What a virtual environment has installed, read from `pyvenv.cfg` and the folders in `site-packages`."""

import os
import re
from collections import Counter
from collections.abc import Container, Iterable
from functools import cached_property
from typing import NamedTuple

lazy from packaging.markers import Marker
lazy from packaging.version import Version

from coherency_hooks.ecosystems.installs import Folder, Lag, read_json, read_text

SEEDS = frozenset({"pip", "setuptools", "wheel"})
"""These can come with a new environment."""


class Group(NamedTuple):
    """Packages that are installed or left out together: the main ones, an extra, a group or a file of requirements."""

    options: tuple[str, ...]
    """What selects it in a command, each with a space before it."""
    is_default: bool
    direct: list[str]
    packages: dict[str, Lag | None]
    """Each package that it needs, the direct ones first."""

    @property
    def lags(self) -> list[Lag]:
        return [lag for lag in self.packages.values() if lag]


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


class Environment:
    def __init__(self, folder: Folder, name: str) -> None:
        """Raises LookupError or ValueError if the folder is not a whole environment."""
        self.name = name
        settings = dict(re.findall(r"^([\w-]++) *+= *+(.*)", folder.text(f"{name}/pyvenv.cfg"), re.M))
        self._release = re.findall(r"\d++", settings.get("version_info") or settings["version"])[:3]
        self._sees_system = settings.get("include-system-site-packages", "").lower() == "true"
        minor = ".".join(self._release[:2])
        names = (f"{name}/lib/{each}/site-packages" for each in (f"python{minor}", f"python{minor}t", f"pypy{minor}"))
        self._site = folder.path(next(filter(folder.has, names), f"{name}/lib/python{minor}/site-packages"))
        self._is_pypy = self._site.endswith(f"pypy{minor}/site-packages")
        self._markers: dict[str, bool] = {}
        self.versions: dict[str, str] = {}
        """The version is empty for a folder that setuptools has linked."""
        self._entries: dict[str, str] = {}
        for entry in sorted(os.listdir(self._site)):
            if found := re.fullmatch(r"(.+?)(?:-(\d[^-]*)(?:-py.*)?)?\.(?:dist-info|egg-info|egg-link|egg)", entry):
                self.versions[canonical(found[1])], self._entries[canonical(found[1])] = found[2] or "", entry

    def _file(self, package: str, name: str) -> str:
        return f"{self._site}/{self._entries[package]}/{name}"

    @cached_property
    def installer(self) -> str:
        """The program that installed most packages, in lower case. Empty if there are none."""
        texts = (read_text(self._file(package, "INSTALLER")) for package in self.versions.keys() - SEEDS)
        counts = Counter(word for text in texts for word in text.lower().split()[:1])
        return max(sorted(counts), key=counts.__getitem__, default="")

    def is_local(self, package: str) -> bool:
        """Whether it was installed from a folder."""
        return not self.versions[package] or "dir_info" in read_json(self._file(package, "direct_url.json"))

    def required(self) -> set[str]:
        """The packages that others have brought with them."""
        texts = (read_text(self._file(package, "METADATA")) for package in self.versions if not self.is_local(package))
        lines = (re.findall(r"\nRequires-Dist: ([\w.-]++)(?!.*extra *==)", text) for text in texts)
        return {canonical(name) for names in lines for name in names}

    def holds(self, marker: str, extra: str = "", excluded: Container[str] = ()) -> bool:
        """Whether a marker is surely true here. `extra` is chosen, those in `excluded` are not, and others may be."""

        def known(test: re.Match[str]) -> str:
            is_true = canonical(test[2]) == extra if test[1] == "==" else test[2] in excluded
            return 'os_name != ""' if is_true else 'os_name == ""'

        marker = re.sub(r"""\bextra *([=!]=) *["']([^"']*+)["']""", known, marker)
        if marker and marker not in self._markers:
            minor = ".".join(self._release[:2])
            values = {
                "python_version": minor,
                "implementation_name": "pypy" if self._is_pypy else "cpython",
                "platform_python_implementation": "PyPy" if self._is_pypy else "CPython",
            }
            # uv may record only the minor version.
            versions = [f"{minor}.{patch}" for patch in self._release[2:] or ("0", "99")]
            self._markers[marker] = all(
                Marker(marker).evaluate(values | {"python_full_version": each, "implementation_version": each})
                for each in versions
            )
        return not marker or self._markers[marker]

    def lag(self, package: str, locked: str, commit: str = "", fits: bool = False) -> Lag | None:
        """`fits` accepts the installed version, whatever it is."""
        if package not in self.versions:
            return None if self._sees_system else Lag(package, locked or commit or "*", "")
        found = self.versions[package]
        if commit and (origin := read_json(self._file(package, "direct_url.json")).get("vcs_info")):
            return None if origin["commit_id"].startswith(commit) else Lag(package, commit, origin["commit_id"][:7])
        if fits or locked in (found, "") or self.is_local(package):  # a local copy was installed on purpose
            return None
        is_same = locked[0].isdigit() and Version(locked) in (Version(found), Version(found.partition("+")[0]))
        return None if is_same else Lag(package, locked, found)

    def in_use(self, groups: list[Group], explained: Iterable[str] = ()) -> list[Group]:
        """The groups that were installed, the default ones first. No manager records them."""
        known = {*SEEDS, *explained}
        lags = {lag for group in self._needed(groups, known) for lag in group.lags}
        # Small groups may fit better than a default one that contains them, and then stand for it.
        defaults = [group for group in groups if group.is_default and lags.issuperset(group.lags)]
        others = self._needed(
            [group for group in groups if not group.is_default], known.union(*(group.packages for group in defaults))
        )
        return sorted(defaults, key=lambda group: bool(group.options)) + others

    def _needed(self, groups: list[Group], explained: set[str]) -> list[Group]:
        """The groups that account for what is installed. Those that fit best are tried first.

        One counts if most of its direct packages that no earlier group explains are installed. For a default group,
        one such package is enough.
        """
        chosen, known = [], set(explained)
        for group in sorted(groups, key=lambda group: (len(group.lags), not group.is_default)):
            own = set(group.direct) - known
            present = len(own & self.versions.keys())
            if is_needed := present and (group.is_default or present * 2 > len(own)):
                chosen.append(group)
            if is_needed or not group.lags:
                known |= group.packages.keys()
        return chosen


def mending(groups: Iterable[Group], every_option: bool = False) -> tuple[str, list[Lag]]:
    """The options that select the groups which are behind, and the lags."""
    lags: dict[Lag, bool] = {}
    options: list[str] = []
    for group in groups:
        new = {lag: lag.name in group.direct for lag in group.lags if lag not in lags}
        lags |= new
        options += group.options if new or (every_option and not group.is_default) else ()
    return "".join(dict.fromkeys(options)), sorted(lags, key=lambda lag: not lags[lag])
