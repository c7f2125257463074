"""Fires a hook for a trial, from as far out as can be done without running anyone else's commands."""

import os
import subprocess
from typing import NamedTuple

from coherency_hooks.git import hooks
from coherency_hooks.git.repo import Repo
from coherency_hooks.githooks import entry, routes, scripts
from coherency_hooks.githooks.routes import Route

_SECONDS = 30
_ASKING = {entry.PROBE: "1"}


class Answer(NamedTuple):
    started_by: str
    said: str

    @property
    def ready(self) -> bool:
        return entry.READY in self.said


def probe(repo: Repo, route: Route) -> Answer:
    try:
        return _probe(repo, route)
    except subprocess.TimeoutExpired as error:
        return Answer("doctor", f"no answer within {error.timeout:g} s")


def _probe(repo: Repo, route: Route) -> Answer:
    text = scripts.read(route.path)
    alone = {
        "config": True,
        "script": route.path == route.front and scripts.starts_with_ours(text),
        "line": route.manager in ("", "husky") and scripts.commands(text) == [route.line],
    }[route.kind]
    only = routes.config_name(route.event) if route.kind == "config" else None
    if alone and (said := hooks.dispatch(repo, route.event, only, _ASKING, _SECONDS)) is not None:
        return Answer("Git", said)
    if route.kind == "script" and scripts.starts_with_ours(text):
        return Answer("doctor", _run(repo, ["/bin/sh", route.path]))
    return Answer("doctor", _run(repo, ["/bin/sh", scripts.runner_path(repo), route.event]))


def _run(repo: Repo, command: list[str]) -> str:
    done = subprocess.run(
        command,
        cwd=repo.root,
        env=os.environ | _ASKING,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=_SECONDS,
    )
    return done.stdout.decode(errors="replace")
