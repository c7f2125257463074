"""Whether each event reaches us, and whether a hook has failed."""

import os
import shutil
import time
from collections.abc import Iterator

from coherency_hooks.agents import settings as agent_settings
from coherency_hooks.base.text import some
from coherency_hooks.doctor import probes
from coherency_hooks.doctor.findings import Finding, ok, problem, warning
from coherency_hooks.git import hooks
from coherency_hooks.git.repo import Repo
from coherency_hooks.githooks import advice, failures, installing, managers, routes, scripts, slots
from coherency_hooks.githooks.routes import Route

_INIT = "run `coherency init`"


def check_routes(repo: Repo) -> Iterator[Finding]:
    configured = hooks.configured(repo)
    for route in routes.plan(repo):
        registered = route.event in configured.get(routes.config_name(route.event), ())
        yield _absence(repo, route, registered) or _trial(repo, route)
        also_script = route.kind == "pre-commit" and slots.ours(hooks.folder(repo).path, route.event)
        if also_script or (registered and route.kind not in ("config", "manual")):
            detail = "it starts by two routes, which costs time; only the first signs receipts"
            yield warning(route.event, detail, _INIT)


def check_failures(repo: Repo) -> Iterator[Finding]:
    found = failures.read(repo)
    for failure in found:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(failure.time))
        detail = f"{failure.event} failed on {when}: {failure.cause}"
        if failure.past:
            yield warning("failures", detail, f"a hook has succeeded since; to clear this, {_INIT}")
        else:
            yield problem("failures", detail, f"mend that, and {_INIT}")
    if not found:
        yield ok("failures", "no hook has recorded one")


def check_agents(repo: Repo) -> Iterator[Finding]:
    if not (names := agent_settings.installed(repo)):
        return
    if shutil.which("coherency"):
        yield ok("agents", f"the settings of {some(names, 9)} call coherency")
    else:
        detail = f"the settings of {some(names, 9)} call coherency, which is not on PATH"
        yield problem("agents", detail, "put it on the PATH that the agent starts with")


def _absence(repo: Repo, route: Route, registered: bool) -> Finding | None:
    """What the files alone show to be missing."""
    event = route.event
    if route.kind == "manual":
        skipped = "this Git is too old for the config-based hook" if registered else ""
        detail = skipped or _displacement(repo, route) or advice.summary(repo, route)
        first = "" if os.path.exists(scripts.runner_path(repo)) else f"{_INIT}, then "
        return problem(event, detail, first + advice.addition(repo, route), route.line)
    if route.kind == "config":
        return None if registered else problem(event, _displacement(repo, route) or "not installed", _INIT)
    if route.kind == "script" and scripts.event_of(scripts.read(route.path)) != event:
        return problem(event, _displacement(repo, route) or "not installed", _INIT)
    if route.manager and route.front and not (hooks.fires(route.front) and managers.generator(route.front)):
        command = "npx husky" if route.manager == "husky" else f"{route.manager} install"
        option = f" -t {event}" if route.manager in ("pre-commit", "prek") else ""
        return problem(event, f"{route.manager} has no working hook for it here", f"run `{command}{option}`")
    if route.kind != "pre-commit" and route.manager not in ("husky", "lefthook") and not hooks.fires(route.path):
        path = advice.shown(repo, route.path)
        return problem(event, f"{path} is not executable, so it is skipped", f"run `chmod +x {path}`")
    if route.kind == "line" and not os.path.exists(scripts.runner_path(repo)):
        return problem(event, f"{advice.summary(repo, route)} has no script to call", _INIT)
    return None


def _displacement(repo: Repo, route: Route) -> str:
    for folder in installing.own_folders(repo):
        for path in slots.ours(folder, route.event):
            if folder != os.path.dirname(route.front):
                return f"displaced: core.hooksPath leads Git away from {advice.shown(repo, path)}"
            return f"displaced: {route.manager or 'something'} has moved it to {advice.shown(repo, path)}"
    if os.path.exists(scripts.runner_path(repo)) and route.kind == "script":
        how = "overwritten" if os.path.lexists(route.path) else "removed"
        return f"displaced: {advice.shown(repo, route.path)} was {how}"
    return ""


def _trial(repo: Repo, route: Route) -> Finding:
    how = advice.summary(repo, route)
    if (answer := probes.probe(repo, route)) is None:
        remedy = f"put {route.manager} on PATH, and run `coherency doctor` again"
        return warning(route.event, f"not tried: {how}", remedy)
    if answer.ready:
        started = "called directly" if answer.started_by == "doctor" else f"{answer.started_by} starts it"
        return ok(route.event, f"fires when {started}: {how}")
    said = " ".join(answer.said.split())[-400:] or "it gave no answer"
    remedy = f"mend that, or reinstall coherency-hooks, and {_INIT}"
    if route.kind == "pre-commit":
        remedy = f"mend that, and run `{route.manager} install --install-hooks`"
    return problem(route.event, f"does not fire ({how}): {said}", remedy)
