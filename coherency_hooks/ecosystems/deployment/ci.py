"""The steps that CI runs to check a change. Releases, deployments and chores do not say how to test."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.node import Node, lenient
from coherency_hooks.ecosystems.tasks import Step, Variables

_NEVER = re.compile(
    r"(?<![a-z])(?:docs?|documentation|pages|website|site|bench\w*|codspeed|perf\w*|fuzz\w*|codeql|stale|label\w*"
    r"|backport|downstream|third.party|ecosystem|external|examples?|copilot|claude|changelog|dependabot|renovate"
    r"|update|bump|lock)(?![a-z])"
)
_SHIPS = re.compile(r"releas|publish|deploy|(?<![a-z])(?:cd|wheels?|docker|images?|preview)(?![a-z])")
_UNUSUAL = re.compile(
    r"windows|macos|bsd|wasm|wasi|android|(?<![a-z])(?:ios|win|arm|cross|[atm]san)(?![a-z])|nightly|miri|msrv|minim"
    r"|sanitiz|valgrind|e2e|(?<!continuous.)integration|acceptance|smoke|browser|graal|pypy|loom"
    r"|compat|legacy|canary|lowest|oldest|free.?thread|unstable|experimental|--cfg"
)
_ON_CHANGE = re.compile(r"\b(?:push|pull_request|merge_group|workflow_call)\b")
_SCRIPT_KEYS = ("install", "before_script", "script", "run", "command", "commands", "bash")


def github(file: Document) -> Iterator[Step]:
    stem = file.name.rpartition(".")[0]
    if _is_aside(stem):
        return
    text = file.view.text(file.path)
    if not _ON_CHANGE.search(text.partition("\njobs:")[0]) or "steps" not in text:
        return
    data, local = _parsed(file), dict[str, list[Node]]()
    on = data["on"]
    if on.is_table and "pull_request" not in dict(on.items()) and _only_tags(on["push"]):
        return
    for name, job in data["jobs"].items():
        steps = [each for step in job["steps"].each() for each in _with_local_action(file, step, local)]
        if _is_aside(name.lower()) or any(map(_checks_out_another, steps)):
            continue
        folder = next((f for each in (job, data) if (f := each["defaults"]["run"]["working-directory"].text())), "")
        toolchains = [step["uses"].text().partition("@")[2] + step["with"]["toolchain"].text() for step in steps]
        flags = [each["env"]["RUSTFLAGS"].text() for each in (job, *steps)]
        unusual = bool(_UNUSUAL.search(f"{stem} {name} {job['runs-on'].value} {toolchains} {flags}".lower()))
        variables = Variables(r"\$(\w++)")
        for key, value in (*data["env"].items()[:100], *job["env"].items()):
            variables.define(key, value.text())
        for step in steps:
            inputs = {key: value.text() for key, value in step["with"].items()}
            script = variables.expand(re.sub(r"\$\{\{ *+env\.(\w++) *+\}\}", r"$\1", step["run"].text()))
            script = re.sub(r"\$\{\{ *+matrix\.([\w-]++) *+\}\}", partial(_first_options, job), script, count=5)
            action = step["uses"].text().partition("@")[0].lower()
            here = posixpath.normpath(step["working-directory"].text() or inputs.get("working-directory") or folder)
            yield Step(name, script, "" if here == "." else here, action, inputs, unusual)


def _first_options(job: Node, variable: re.Match[str]) -> str:
    """A variable of the matrix that holds options stands for its first value. Any other stays unknown."""
    matrix, name = job["strategy"]["matrix"], variable[1]
    values = [*matrix[name].each()[:1], *(each[name] for each in matrix["include"].each()[:1])]
    return values[0].text()[:200] if values and values[0].text().startswith("--") else variable[0]


def _with_local_action(file: Document, step: Node, read: dict[str, list[Node]]) -> list[Node]:
    """The steps of one of the repository's own actions, or else the step itself."""
    folder = step["uses"].text()
    if folder.startswith("./") and folder not in read:
        read[folder] = []
        for name in ("action.yml", "action.yaml"):
            if (action := file.input_at(f"../../{folder}/{name}")) and not file.view.is_private(action.path):
                with action.reading():
                    read[folder] = _parsed(action)["runs"]["steps"].each()[:30]
    return read.get(folder) or [step]


def _checks_out_another(step: Node) -> bool:
    """In the place of this repository, or to test it with this one."""
    return "checkout" in step["uses"].text() and step["with"]["repository"].text()[:1].isalnum()


def pipeline(file: Document) -> Iterator[Step]:
    """GitLab, CircleCI, Travis and others: each keeps its scripts under one of a few keys."""
    pending = [("", _parsed(file).value, False)]
    while pending:
        job, value, is_script = pending.pop()
        if isinstance(value, str) and is_script:
            yield Step(job, value, unusual=bool(_UNUSUAL.search(job)))
        elif isinstance(value, list):
            pending += [(job, each, is_script) for each in reversed(value)]
        elif isinstance(value, dict):
            label = " ".join(str(value[key]) for key in ("stage", "job") if key in value).lower()
            for key, each in reversed(value.items()) if not _is_aside(label) else ():
                script = key in _SCRIPT_KEYS or key.endswith("_script")
                if not (_is_aside(key.lower()) or key.startswith("after_")):
                    names_job = not (script or is_script or job or key in ("jobs", "steps", "commands"))
                    pending.append((key.lower() if names_job else job, each, script))


def _is_aside(name: str) -> bool:
    return bool(_NEVER.search(name) or (_SHIPS.search(name) and not re.search(r"(?<![a-z])(?:ci|tests?)\b", name)))


def _only_tags(push: Node) -> bool:
    return push.is_table and bool(push["tags"]) and not push["branches"]


def _parsed(file: Document) -> Node:
    """Any value may be an expression, so one of an unexpected shape is no problem."""
    return lenient(file.data().value)
