"""For `doctor`: whether each Git event starts our hook, and whether a hook has failed."""

import os
import time
from collections.abc import Iterator

from coherency_hooks.base.diagnosis import Diagnosis, ok, problem, warning
from coherency_hooks.base.text import some
from coherency_hooks.git import hooks
from coherency_hooks.git.repo import Repo
from coherency_hooks.githooks import advice, failures, installing, managers, placement, probes, routes, scripts
from coherency_hooks.githooks.routes import Route

_INIT = "run `coherency init`"
_INIT_OR_COMMIT = f"{_INIT}; or, once pre-commit is installed here, your next commit does it"


def check_routes(repo: Repo) -> Iterator[Diagnosis]:
    configured, plan = hooks.configured(repo), routes.plan(repo)
    stanza = None if repo.bare else managers.stanza(repo.root)
    runners = {route.event: name for route in plan if stanza and (name := _runner(route, configured))}
    left_to_id = []
    for route in plan:
        registered = route.event in configured.get(routes.config_name(route.event), ())
        if not (absence := None if _comes_back(route) else _absence(repo, route, registered)):
            yield _trial(repo, route)
        elif not stanza or installing.is_uninstalled(repo):
            yield absence
        elif route.event in runners and route.event in (stanza.stages or hooks.EVENTS):
            left_to_id.append(route.event)
            yield ok(route.event, f"not tried: left to the id coherency, under {runners[route.event]}")
        else:
            yield absence._replace(remedy=_INIT_OR_COMMIT) if absence.remedy == _INIT else absence
        if registered and route.kind not in ("config", "manual"):
            detail = "it starts by two routes, which costs time; only the first signs receipts"
            yield warning(route.event, detail, _INIT)
    if stanza:
        yield from _check_stanza(stanza, runners, needs_init=bool(left_to_id))


def _runner(route: Route, configured: dict[str, list[str]]) -> str:
    """pre-commit or prek, if Git starts it for this event."""
    if f"prek-managed-{route.event}" in configured:
        return "prek"
    return route.manager if route.manager in ("pre-commit", "prek") else ""


def _check_stanza(stanza: managers.Stanza, runners: dict[str, str], *, needs_init: bool) -> Iterator[Diagnosis]:
    """A runner stashes at each stage that it is installed for, whether or not any hook is due there."""
    needless = {event: name for event, name in runners.items() if event not in stanza.stages_of_others}
    steps = []
    if listed := [e for e in stanza.installed_types if e in hooks.EVENTS and e not in stanza.stages_of_others]:
        steps.append(f"take {some(listed, 5)} out of default_install_hook_types")
    if stanza.stages and "pre-commit" not in stanza.stages:
        steps.append("delete the stages of the id coherency")
    edit = [f"in {stanza.file}, {' and '.join(steps)}"] if steps else []
    for name in dict.fromkeys(needless.values()):
        events = [event for event in needless if needless[event] == name]
        detail = f"{name} takes unstaged edits off the disk at {some(events, 5)}, and can lose them there"
        update = [f"update the rev of coherency with `{name} autoupdate`"] if needs_init else []
        remedy = "unless another hook needs these stages: " + "; ".join([*edit, *update, "run this in each clone"])
        line = f"{name} uninstall -t {' -t '.join(events)}" + (" && coherency init" if needs_init else "")
        yield Diagnosis("pre-commit", "warning", detail, remedy, line)
    if edit and not needless:
        yield warning(
            "pre-commit", "a new clone would run the id coherency after checkouts, and not only at commits", edit[0]
        )


def _comes_back(route: Route) -> bool:
    """Whether Git LFS has taken our script away, and our post-index-change hook has yet to put it back."""
    restored = route.kind == "script" and route.event in placement.restored(os.path.dirname(route.path))
    return restored and placement.is_vacant(route.path, route.event)


def check_failures(repo: Repo) -> Iterator[Diagnosis]:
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


def _absence(repo: Repo, route: Route, registered: bool) -> Diagnosis | None:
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
    if route.manager not in ("husky", "lefthook") and not hooks.fires(route.path):
        path = advice.shown(repo, route.path)
        return problem(event, f"{path} is not executable, so it is skipped", f"run `chmod +x {path}`")
    if route.kind == "line" and not os.path.exists(scripts.runner_path(repo)):
        return problem(event, f"{advice.summary(repo, route)} has no script to call", _INIT)
    return None


def _displacement(repo: Repo, route: Route) -> str:
    for folder in installing.own_folders(repo):
        for path in placement.ours(folder, route.event):
            if folder != os.path.dirname(route.front):
                return f"displaced: core.hooksPath leads Git away from {advice.shown(repo, path)}"
            return f"displaced: {route.manager or 'something'} has moved it to {advice.shown(repo, path)}"
    if os.path.exists(scripts.runner_path(repo)) and route.kind == "script":
        how = "overwritten" if os.path.lexists(route.path) else "removed"
        return f"displaced: {advice.shown(repo, route.path)} was {how}"
    return ""


def _trial(repo: Repo, route: Route) -> Diagnosis:
    how = advice.summary(repo, route)
    answer = probes.probe(repo, route)
    if answer.ready:
        started = "called directly" if answer.started_by == "doctor" else f"{answer.started_by} starts it"
        return ok(route.event, f"fires when {started}: {how}")
    said = " ".join(answer.said.split())[-400:] or "it gave no answer"
    remedy = f"mend that, or reinstall coherency-hooks, and {_INIT}"
    text = scripts.read(route.path if route.kind == "script" else scripts.runner_path(repo))
    if scripts.installer_of(text) == "pre-commit" and not hooks.fires(scripts.interpreter_of(text)):
        remedy = _INIT_OR_COMMIT
    return problem(route.event, f"does not fire ({how}): {said}", remedy)
