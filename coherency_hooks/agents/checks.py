"""For `doctor`: whether each agent's hooks run with a desktop launcher's PATH. A test run stores nothing."""

import json
import os
import subprocess
from collections.abc import Iterator

from coherency_hooks.agents import clones
from coherency_hooks.agents.adapters import ADAPTERS
from coherency_hooks.agents.entry import TEST_RUN
from coherency_hooks.agents.install import installing, launcher
from coherency_hooks.agents.install.settings_file import SettingsFile
from coherency_hooks.base.diagnosis import Diagnosis, ok, problem, warning
from coherency_hooks.base.errors import BadInput
from coherency_hooks.git.repo import Repo

_CHECK = "agents"
_MINIMAL_PATH = "/usr/bin:/bin"
_SECONDS = 30


def check_agents(repo: Repo) -> Iterator[Diagnosis]:
    working = set()
    for file in installing.user_files():
        yield (finding := _in_user_settings(repo, file))
        if finding.status == "ok":
            working.add(file.agent)
    for name in ADAPTERS:
        if (file := installing.project_file(repo, name)).commands() and name not in working:
            yield _in_project(repo, file)


def _in_user_settings(repo: Repo, file: SettingsFile) -> Diagnosis:
    again = f"run `coherency init --agent {file.agent}`"
    if not (clone := clones.find(repo)):
        return warning(_CHECK, f"the hooks in {file.shown} do not act in this clone", "run `coherency init`")
    try:
        if ADAPTERS[file.agent].is_off(file.settings()):
            return problem(_CHECK, f"hooks are turned off in {file.shown}", "turn them on there")
    except BadInput as error:
        return problem(_CHECK, str(error), f"fix that, and {again}")
    events = ADAPTERS[file.agent].events
    missing = sorted(events.keys() - file.commands().keys())
    if any(events[event] != "gate" for event in missing):
        return problem(_CHECK, f"{file.shown} lacks our hook for {', '.join(missing)}", again)
    if (trouble := _test_run(repo, file.command, _MINIMAL_PATH)) is None:
        trouble = f"{launcher.path()} or {clone.python} is gone, or the package is no longer installed there"
    if trouble:
        return problem(_CHECK, f"the hook in {file.shown} does not work: {trouble}", again)
    if missing:
        return warning(_CHECK, f"{file.shown} lacks our hook for {missing[0]}, so no stale overwrite is denied", again)
    return ok(_CHECK, f"the hook in {file.shown} answers with PATH={_MINIMAL_PATH}")


def _in_project(repo: Repo, file: SettingsFile) -> Diagnosis:
    """The test runs our own command, never the file's: a repository must not choose what is run."""
    remedy = f"run `coherency init --agent {file.agent}`, whose hooks need no PATH"
    if file.former_command != file.command and file.former_command in file.commands().values():
        detail = f"the hooks in {file.shown} are from an earlier release, and never get their payload"
        return problem(_CHECK, detail, f"run `coherency init --agent {file.agent} --project`")
    if (trouble := _test_run(repo, file.command, _MINIMAL_PATH)) == "":
        return ok(_CHECK, f"the hook in {file.shown} answers with PATH={_MINIMAL_PATH}")
    if trouble is None and (trouble := _test_run(repo, file.command, os.environ.get("PATH", ""))) == "":
        return warning(_CHECK, f"the hook in {file.shown} does not run with PATH={_MINIMAL_PATH}", remedy)
    trouble = trouble or "this release of coherency is not on PATH"
    return problem(_CHECK, f"the hook in {file.shown} does not work: {trouble}", remedy)


def _test_run(repo: Repo, command: str, path: str) -> str | None:
    """What the hook finds wrong, or "". None if it gives no answer."""
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", command],
            cwd=repo.root,
            env={"HOME": os.path.expanduser("~"), "PATH": path},
            input=json.dumps({"hook_event_name": TEST_RUN, "cwd": repo.root}).encode(),
            capture_output=True,
            timeout=_SECONDS,
        )
        return str(json.loads(done.stdout)["trouble"])
    except subprocess.TimeoutExpired, ValueError, LookupError, TypeError:
        return None
