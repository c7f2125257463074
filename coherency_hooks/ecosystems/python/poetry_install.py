"""Compares `poetry.lock` with the project's virtual environment."""

import os
import shlex
from collections import Counter
lazy import base64
lazy import hashlib

from coherency_hooks.base.formats import Json
from coherency_hooks.ecosystems.installs import Folder, Install, Lag, short_commit
from coherency_hooks.ecosystems.python.environment import Environment, Group, canonical, mending

LOCK, COMMAND = "poetry.lock", "poetry install"


def cached_environment(folder: Folder) -> str:
    """The environment in Poetry's own folder, if the project has exactly one there."""
    caches = [os.environ.get("XDG_CACHE_HOME") or "~/.cache", "~/Library/Caches"]
    caches = [cache] if (cache := os.environ.get("POETRY_CACHE_DIR")) else [f"{each}/pypoetry" for each in caches]
    places = [path] if (path := os.environ.get("POETRY_VIRTUALENVS_PATH")) else [f"{c}/virtualenvs" for c in caches]
    # An environment is named PROJECT-DIGEST-pyVERSION.
    digest = hashlib.sha256(os.fsencode(os.path.realpath(folder.path("")))).digest()
    mark = f"-{base64.urlsafe_b64encode(digest).decode()[:8]}-py"
    existing = filter(folder.has, map(os.path.expanduser, places))
    found = [f"{place}/{name}" for place in existing for name in os.listdir(folder.path(place)) if mark in name]
    return found[0] if len(found) == 1 else ""


def behind(folder: Folder, environment: Environment) -> list[Install]:
    active = os.environ.get("VIRTUAL_ENV")
    if active and os.path.realpath(active) != os.path.realpath(folder.path(environment.name)):
        return []  # Poetry would install into that one
    lock = folder.toml(LOCK)
    packages: list[Json] = lock["package"]
    settings = folder.toml("pyproject.toml").get("tool", {}).get("poetry", {}).get("group", {})
    optional = {canonical(name) for name, group in settings.items() if group.get("optional")}
    indirect = {canonical(name) for package in packages for name in package.get("dependencies", ())}

    def lag(package: Json) -> Lag | None:
        source = package.get("source", {})
        commit, is_local = short_commit(source.get("resolved_reference", "")), source.get("type") == "directory"
        return environment.lag(canonical(package["name"]), package["version"], commit, fits=is_local)

    def members(group: str, extra: str = "") -> dict[str, Lag | None]:
        found = {}
        for package in packages:
            marker = package.get("markers", "")
            marker = marker.get(group, "") if isinstance(marker, dict) else marker
            if group in package["groups"] and environment.holds(marker, extra) and (marker or not package["optional"]):
                found[canonical(package["name"])] = lag(package)
        return found

    if lock["metadata"]["lock-version"] in ("1.0", "1.1", "2.0"):
        # These have no groups or markers, so only an installed package that is locked once can be judged.
        counts = Counter(package["name"] for package in packages)
        lags = [found for each in packages if counts[each["name"]] == 1 and (found := lag(each)) and found.installed]
        return folder.behind(LOCK, COMMAND, sorted(lags, key=lambda lag: lag.name in indirect))
    groups = []
    for name in sorted({name for package in packages for name in package["groups"]}):
        options = (f" --with {shlex.quote(name)}",) if canonical(name) in optional else ()
        groups.append(Group(options, not options, list(found_here := members(name)), found_here))
    main = members("main")
    for name in lock.get("extras", ()):
        own = {package: found for package, found in members("main", canonical(name)).items() if package not in main}
        groups.append(Group((f" --extras {shlex.quote(name)}",), False, list(own), own))
    chosen = environment.in_use(groups) if environment.installer else [each for each in groups if each.is_default]
    selecting, lags = mending(chosen)
    return folder.behind(LOCK, COMMAND + selecting, sorted(lags, key=lambda lag: lag.name in indirect))
