"""For `doctor`: whether each Git event starts our hook."""

import os
import subprocess
from collections.abc import Iterator

from coherency_hooks.base.diagnosis import Diagnosis, ok, problem, warning
from coherency_hooks.base.text import some
from coherency_hooks.git import hooks
from coherency_hooks.git.repo import Repo
from coherency_hooks.githooks import entry, installing, managers, placement, routes, scripts
from coherency_hooks.githooks.routes import Route, shown_path

_INIT = "run `coherency init`"
_INIT_OR_COMMIT = f"{_INIT}; or, once pre-commit is installed here, your next commit does it"
_RUNNERS = ("pre-commit", "prek")
_TEST_RUN = {entry.TEST_RUN_VARIABLE: "1"}
_TEST_RUN_SECONDS = 30


def check_routes(repo: Repo) -> Iterator[Diagnosis]:
    configured, plan = hooks.configured(repo), routes.plan(repo)
    config = None if repo.bare else managers.runner_config(repo.root)
    runners = {route.event: name for route in plan if config and (name := _runner(route, configured))}
    recorded_by_id = False
    for route in plan:
        registered = route.event in configured.get(route.config_name, ())
        if _will_be_restored(route) or not (fault := _fault_in_files(repo, route, registered)):
            yield _test_run(repo, route)
        elif not config or installing.is_uninstalled(repo):
            yield fault
        elif route.event in runners and route.event in (config.stages or hooks.EVENTS):
            recorded_by_id = True
            yield ok(route.event, f"not tested: {runners[route.event]} runs the hook id coherency for it")
        else:
            yield fault._replace(remedy=_INIT_OR_COMMIT) if fault.remedy == _INIT else fault
        if registered and route.kind not in ("config", "manual"):
            detail = "it starts by two routes, which costs time; only the first signs receipts"
            yield warning(route.event, detail, _INIT)
    if config:
        yield from _check_stages(config, runners, needs_init=recorded_by_id)


def _runner(route: Route, configured: dict[str, list[str]]) -> str:
    """pre-commit or prek, if Git starts it for this event."""
    if f"prek-managed-{route.event}" in configured:
        return "prek"
    return route.manager if route.manager in _RUNNERS else ""


def _check_stages(config: managers.RunnerConfig, runners: dict[str, str], *, needs_init: bool) -> Iterator[Diagnosis]:
    """A runner stashes at each stage that it is installed for, even if it has no hook to run there."""
    needless = {event: name for event, name in runners.items() if event not in config.stages_of_others}
    steps = []
    if listed := [e for e in config.installed_types if e in hooks.EVENTS and e not in config.stages_of_others]:
        steps.append(f"take {some(listed, 5)} out of default_install_hook_types")
    if config.stages and "pre-commit" not in config.stages:
        steps.append("delete the stages of the id coherency")
    edit = [f"in {config.file}, {' and '.join(steps)}"] if steps else []
    for name in dict.fromkeys(needless.values()):
        events = [event for event in needless if needless[event] == name]
        detail = f"{name} stashes unstaged edits at {some(events, 5)}, and can lose them there"
        update = [f"update the rev of coherency with `{name} autoupdate`"] if needs_init else []
        remedy = "unless another hook needs these stages: " + "; ".join([*edit, *update, "run this in each clone"])
        line = f"{name} uninstall -t {' -t '.join(events)}" + (" && coherency init" if needs_init else "")
        yield Diagnosis("pre-commit", "warning", detail, remedy, line)
    if edit and not needless:
        detail = "a new clone would run the id coherency after checkouts, and not only at commits"
        yield warning("pre-commit", detail, edit[0])


def _will_be_restored(route: Route) -> bool:
    """Whether Git LFS has removed our script, and our post-index-change hook has yet to put it back."""
    restored = route.kind == "script" and route.event in placement.restored_events(os.path.dirname(route.path))
    return restored and placement.is_free(route.path, route.event)


def _fault_in_files(repo: Repo, route: Route, registered: bool) -> Diagnosis | None:
    """A problem that can be seen without running the hook."""
    event, has_launcher = route.event, os.path.exists(scripts.launcher_path(repo))
    if route.kind == "manual":
        skipped = "this Git is too old for the config-based hook" if registered else ""
        detail = skipped or _how_displaced(repo, route, has_launcher) or route.summary(repo)
        first = "" if has_launcher else f"{_INIT}, then "
        return problem(event, detail, first + route.how_to_add_line(repo), route.line)
    if route.kind == "config" and registered:
        return None
    if route.kind == "config" or (route.kind == "script" and scripts.event_of(scripts.read(route.path)) != event):
        return problem(event, _how_displaced(repo, route, has_launcher) or "not installed", _INIT)
    if route.manager and not (hooks.is_executable(route.git_hook) and managers.manager_of(route.git_hook)):
        command = "npx husky" if route.manager == "husky" else f"{route.manager} install"
        option = f" -t {event}" if route.manager in _RUNNERS else ""
        return problem(event, f"{route.manager} has no working hook for it here", f"run `{command}{option}`")
    if route.manager not in ("husky", "lefthook") and not hooks.is_executable(route.path):
        path = shown_path(repo, route.path)
        return problem(event, f"{path} is not executable, so it is skipped", f"run `chmod +x {path}`")
    if route.kind == "line" and not has_launcher:
        return problem(event, f"{route.summary(repo)} has no script to call", _INIT)
    return None


def _how_displaced(repo: Repo, route: Route, has_launcher: bool) -> str:
    for folder in installing.own_folders(repo):
        for path in placement.our_scripts(folder, route.event):
            if folder != os.path.dirname(route.git_hook):
                return f"displaced: core.hooksPath makes Git skip {shown_path(repo, path)}"
            return f"displaced: {route.manager or 'something'} has moved it to {shown_path(repo, path)}"
    if has_launcher and route.kind == "script":
        how = "overwritten" if os.path.lexists(route.path) else "removed"
        return f"displaced: {shown_path(repo, route.path)} was {how}"
    return ""


def _test_run(repo: Repo, route: Route) -> Diagnosis:
    """Git starts the hook if that runs nobody else's commands. Otherwise our script is called directly."""
    text, launcher = scripts.read(route.path), scripts.launcher_path(repo)
    ours_is_first = route.kind == "script" and scripts.starts_with_ours(text)
    only_the_line = route.kind == "line" and route.manager in ("", "husky") and scripts.commands(text) == [route.line]
    config_name = route.config_name if route.kind == "config" else None
    started, said = "Git starts it", None
    try:
        if config_name or only_the_line or (ours_is_first and route.path == route.git_hook):
            said = hooks.dispatch(repo, route.event, config_name, _TEST_RUN, _TEST_RUN_SECONDS)
        if said is None:
            started, said = "called directly", _shell(repo, [route.path] if ours_is_first else [launcher, route.event])
    except subprocess.TimeoutExpired as error:
        said = f"no answer within {error.timeout:g} s"
    if entry.READY in said:
        return ok(route.event, f"fires when {started}: {route.summary(repo)}")
    said = " ".join(said.split())[-400:] or "it gave no answer"
    remedy = f"fix that, or reinstall coherency-hooks, and {_INIT}"
    script = text if route.kind == "script" else scripts.read(launcher)
    if scripts.installer_of(script) == "pre-commit" and not hooks.is_executable(scripts.interpreter_of(script)):
        remedy = _INIT_OR_COMMIT
    return problem(route.event, f"does not fire ({route.summary(repo)}): {said}", remedy)


def _shell(repo: Repo, arguments: list[str]) -> str:
    return subprocess.run(
        ["/bin/sh", *arguments],
        cwd=repo.root,
        env=os.environ | _TEST_RUN,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=_TEST_RUN_SECONDS,
    ).stdout.decode(errors="replace")
