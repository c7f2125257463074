"""Compares files of requirements with the project's virtual environment."""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import islice

lazy from packaging.requirements import InvalidRequirement, Requirement

from coherency_hooks.ecosystems.installs import Folder, Install, Lag, reachable, short_commit
from coherency_hooks.ecosystems.python.environment import Environment, Group, canonical

MAX_FILES = 12
"""Each file is watched. A folder with more is not judged."""


def behind(folder: Folder, environment: Environment, names: list[str]) -> list[Install]:
    paths = [name for name in names if name != "requirements"]
    if "requirements" in names and os.path.isdir(folder.path("requirements")):
        listed = sorted(os.listdir(folder.path("requirements")))
        paths += [f"requirements/{name}" for name in listed if name.endswith(".txt") and "constraint" not in name]

    def included(path: str) -> list[str]:
        found = re.findall(r"^[ \t]*+(?:-r|--requirement)[ =]*+([^\s:]++)(?!:)", folder.text(path), re.M)
        return [os.path.normpath(os.path.join(os.path.dirname(path), name)) for name in found]

    files = [] if len(paths) > MAX_FILES else list(islice(reachable(paths, included), MAX_FILES + 1))
    if not 0 < len(files) <= MAX_FILES:
        return []
    wanted = {path: list(_requirements(folder.text(path), environment)) for path in files}
    groups = []
    for path in paths:
        packages: dict[str, Lag | None] = {}
        for name, _, lag in (line for file in reachable([path], included) for line in wanted[file]):
            packages[name] = packages.get(name) or lag
        groups.append(Group((path,), path == "requirements.txt", list(packages), packages))
    if not any(group.lags for group in groups):
        return []
    # A package that another one brought is no sign that a file was installed, except for the main file.
    main = {name for group in groups if group.is_default for name in group.direct}
    chosen = environment.in_use(groups, environment.required() - main)
    # Where two installed files pin a package differently, no install can satisfy both.
    settled = {name for group in chosen for name, is_pin, lag in wanted[group.options[0]] if is_pin and not lag}
    installs: list[Install] = []
    for group in chosen:
        lags, path = [lag for lag in group.lags if lag.name not in settled], group.options[0]
        settled |= {lag.name for lag in lags}
        python = f"{environment.name}/bin/python"
        program = f"uv pip install --python {python}" if environment.installer == "uv" else f"{python} -m pip install"
        installs += folder.behind(path, f"{program} -r {shlex.quote(path)}", lags)
    return installs


def _requirements(text: str, environment: Environment) -> Iterator[tuple[str, bool, Lag | None]]:
    """The name of each requirement that applies here, whether it pins a version, and its lag."""
    for line in text.replace("\\\n", " ").splitlines():
        try:
            need = Requirement(re.split(r"(?:^|\s)#|\s--", line, maxsplit=1)[0].strip())
        except InvalidRequirement:
            continue  # an option, a path, or an address without a name
        if re.search(r"\.(?:whl|zip|tgz|tar\.\w+)$", need.name) or not environment.holds(str(need.marker or "")):
            continue
        name, specifier = canonical(need.name), str(need.specifier)
        fits = need.specifier.contains(environment.versions.get(name) or "0", prereleases=True)
        commit = short_commit(need.url) if need.url and need.url.startswith("git+") else ""
        yield name, specifier.startswith("=="), environment.lag(name, specifier, commit, fits)
