"""Compares `uv.lock` with the project's virtual environment."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from functools import cache

lazy import tomli

from coherency_hooks.base.formats import Json
from coherency_hooks.ecosystems.installs import Folder, Install, Lag, reachable, short_commit
from coherency_hooks.ecosystems.python.environment import Environment, Group, canonical, mending

LOCK, COMMAND = "uv.lock", "uv sync --frozen"
_KINDS = ("extra", "group")
_LOCAL = ("editable", "directory", "virtual")

type _Node = tuple[int, str]
"""A package's position in the lock file, and one of its extras or none."""


def absent(folder: Folder) -> list[Install]:
    """For a folder without `.venv`. Nothing if there is a sign that the environment is elsewhere."""
    if (
        os.path.basename(os.environ.get("VIRTUAL_ENV") or ".venv") != ".venv"  # `.venv` is another project's
        or os.environ.get("CONDA_DEFAULT_ENV", "base") != "base"
        or os.environ.get("UV_PROJECT_ENVIRONMENT")
        or any("UV_PROJECT_ENVIRONMENT" in folder.text(name) for name in (".envrc", "mise.toml", ".mise.toml"))
        or any(f'= "{path}" }}' in above.text(LOCK) for above, path in folder.above())  # a workspace's member
        or not folder.has("pyproject.toml")
    ):
        return []
    needed = any("virtual" not in package["source"] for package in _read(folder)["package"])
    return folder.absent(LOCK, COMMAND) if needed else []


def behind(folder: Folder, environment: Environment) -> list[Install]:
    lock = _read(folder)
    groups = list(_Lock(lock, environment).groups(folder.toml("pyproject.toml")))
    chosen = environment.in_use(groups)
    if not environment.installer:  # an empty environment
        chosen = [group for group in groups if group.is_default and not group.options]
    options, lags = mending(chosen, every_option="conflicts" in lock)
    return folder.behind(LOCK, f"{COMMAND} --inexact{options}", lags)


def _read(folder: Folder) -> Json:
    # The lists of files are most of the text.
    lock = tomli.loads(re.sub(r'\n(?:    \{ url = "|sdist = \{ ).*\},?(?=\n)', "", folder.text(LOCK)))
    if lock["version"] != 1:
        raise KeyError("version")
    return lock


class _Lock:
    def __init__(self, lock: Json, environment: Environment) -> None:
        self.packages: list[Json] = lock["package"]
        self.manifest, self.environment = lock.get("manifest", {}), environment
        self.named: dict[str, list[int]] = {}
        for position, package in enumerate(self.packages):
            self.named.setdefault(package["name"], []).append(position)
        self.rivals: dict[str, set[str]] = {}
        """For each extra or group that has a conflict, those that cannot be installed with it."""
        for conflict in lock.get("conflicts", ()):
            labels = {_label(kind, each["package"], each[kind]) for each in conflict for kind in _KINDS if kind in each}
            for label in labels:
                self.rivals.setdefault(label, set()).update(labels - {label})
        self._needs, self._lag = cache(self._find_needs), cache(self._find_lag)  # many groups share a package
        # --no-install-workspace and --no-install-local leave out all local packages.
        self.has_local = any(_path(each) and each["name"] in environment.versions for each in self.packages)

    def groups(self, project: Json) -> Iterator[Group]:
        defaults = project.get("tool", {}).get("uv", {}).get("default-groups", ["dev"])

        def dev_groups(groups: Json, owner: str, member: tuple[str, ...]) -> Iterator[Group]:
            for name, needs in groups.items():
                is_default = not member and (defaults == "all" or name in map(canonical, defaults))
                options = () if is_default else (*member, f" --group {shlex.quote(name)}")
                yield self._group(options, is_default, needs, _label("group", owner, name))

        for package in self.packages:
            owner, is_root = package["name"], _path(package) == "."
            if is_root or owner in self.manifest.get("members", ()):
                # Without a project at the root, `uv sync` installs every member.
                names = () if is_root or "project" not in project else (project["project"]["name"], owner)
                member = tuple(f" --package {shlex.quote(canonical(name))}" for name in names)
                needs = [{"name": owner, "source": package["source"]}, *package.get("dependencies", ())]
                yield self._group(member, not member or owner in self.environment.versions, needs, "")
                for name, needs in package.get("optional-dependencies", {}).items():
                    options = (*member, f" --extra {shlex.quote(name)}")
                    yield self._group(options, False, needs, _label("extra", owner, name))
                selecting = member or (() if is_root else (" --all-packages",))
                yield from dev_groups(package.get("dev-dependencies", {}), owner, selecting)
        yield from dev_groups(self.manifest.get("dependency-groups", {}), "", ())

    def _group(self, options: tuple[str, ...], is_default: bool, needs: list[Json], label: str) -> Group:
        label = label if label in self.rivals else ""
        starts = list(self._nodes(needs, label))
        nodes = reachable(starts, lambda node: self._needs(node, label))
        found = {self.packages[position]["name"]: self._lag(position) for position, _ in nodes}
        return Group(options, is_default, [self.packages[position]["name"] for position, _ in starts], found)

    def _find_needs(self, node: _Node, label: str) -> list[_Node]:
        package, extra = self.packages[node[0]], node[1]
        needs = package.get("optional-dependencies", {}).get(extra) if extra else package.get("dependencies")
        return list(self._nodes(needs or (), label))

    def _nodes(self, needs: Iterable[Json], label: str) -> Iterator[_Node]:
        for need in needs:
            if self.environment.holds(need.get("marker", ""), label, self.rivals.get(label, ())):
                keys = need.keys() & {"version", "source"}
                found = [
                    position
                    for position in self.named.get(need["name"], ())
                    if all(self.packages[position].get(key) == need[key] for key in keys)
                ]
                if len(found) == 1:
                    yield from ((found[0], extra) for extra in ("", *need.get("extra", ())))

    def _find_lag(self, position: int) -> Lag | None:
        package = self.packages[position]
        path, source = _path(package), package["source"]
        if path and (path == "." or "virtual" in source or not self.has_local):
            return None
        commit = short_commit(source.get("git", ""))
        return self.environment.lag(package["name"], package.get("version", ""), commit, fits=bool(path))


def _path(package: Json) -> str:
    """The folder of a local package."""
    return next((package["source"][kind] for kind in _LOCAL if kind in package["source"]), "")


def _label(kind: str, package: str, name: str) -> str:
    """The name of an extra or group in the markers of a lock file with conflicts."""
    return f"{kind}-{len(package)}-{package}-{name}"
