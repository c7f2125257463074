"""Says in words how an event reaches us, and what to do where it does not."""

import os

from coherency_hooks.base.text import word
from coherency_hooks.git.repo import Repo
from coherency_hooks.githooks import scripts
from coherency_hooks.githooks.routes import Route


def shown(repo: Repo, path: str) -> str:
    return word(path.removeprefix(repo.root + "/"), 500)


def summary(repo: Repo, route: Route) -> str:
    path = shown(repo, route.path)
    return {
        "script": f"{path}, which {route.manager} runs first" if route.manager else path,
        "line": f"your line in {route.manager}'s file" if route.manager == "lefthook" else f"your line in {path}",
        "config": f"a config-based hook, since {route.reason}",
        "manual": f"not installed, since {route.reason}",
    }[route.kind]


def addition(repo: Repo, route: Route) -> str:
    """Where the route's line belongs."""
    path = shown(repo, route.path)
    if route.path.startswith(os.devnull):
        return "unset core.hooksPath, which turns all hooks off, and run `coherency init`"
    if route.manager == "lefthook":
        what = "this line" if route.path.endswith((".yml", ".yaml")) else "the equivalent of this YAML"
        return f"add {what} to {path}, and run `lefthook install`"
    if route.manager == "husky":  # it stops at the first command that fails
        return f"add this line at the top of {path}"
    if not scripts.is_shell(scripts.read(route.path)):
        return f"have {path} run this shell command, with its own arguments"
    if os.path.exists(route.path):
        return f"add this line to {path}, before its first command"
    return f"make {path} an executable file of #!/bin/sh and this line"
