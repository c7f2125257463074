"""The commands of `conventions`: how one installs, tests, lints, formats and builds; then the other tasks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from coherency_hooks.derive.commands import typed
from coherency_hooks.derive.commands.answers import Answer, Chooser, Run
from coherency_hooks.derive.commands.items import item_of
from coherency_hooks.derive.commands.parts import Parts
from coherency_hooks.derive.commands.shell import program_name
from coherency_hooks.derive.commands.tracing import Trace, Tracer
from coherency_hooks.derive.facts import ANSWERS
from coherency_hooks.derive.inventory import Inventory
from coherency_hooks.ecosystems import MAJOR, TOOLING, Files, Item, Project, quoted, read_knowledge, step_reader
from coherency_hooks.manifest import View

_COMMON = re.compile(r"test|build|lint|format|fmt|check|type-?check|dev\b|start\b")
_LIKELY_CI = (r"/(?:ci|tests?|main)\.", r"test|lint|\bci\b|check|build|format")
_MOST_OF_CI = 60_000
"""In characters. A large repository has dozens of workflows, and the first few hold the answers."""

type Answers = dict[str, Answer]


def choose_commands(view: View, found: Inventory) -> list[Item]:
    files, top = Files(view, found), found.package or ""
    tracer = Tracer(files, read_knowledge())
    runs = list(_runs(files, found, tracer))
    calls = [call for run in runs for call in run.trace.calls if call.source == run.job[0]]
    starts = [words for call in calls for words in ([*call.launcher, *call.words], call.words)]
    parts = Parts(files, found, {" ".join([program_name(words[0]), *words[1:n]]) for words in starts for n in (1, 2)})
    projects = parts.of_repository() if found.package is None else parts.in_folder(top)
    chosen = _answers([*projects, parts.without_manifest(top)], top, tracer, runs)
    if top:
        _inherit(*next(iter(chosen.items())), parts, tracer, runs)
    answers, main = dict[tuple[str, str], Answer](), next(iter(chosen.values()))
    for name, each in product(ANSWERS, chosen.values()):
        # One task may answer for several parts, and the main part says what it is for.
        if name in each and (each is main or each[name].line not in (answer.line for answer in main.values())):
            answers.setdefault((name, each[name].line), each[name])
    items = [item_of(view, name, answer) for (name, _), answer in answers.items()]
    lines = {line for _, line in answers}
    others = [
        item_of(view, answer.line if name in ANSWERS else name, answer)
        for folder in dict.fromkeys([top, *(project.folder for project in chosen)])
        for name, answer in _tasks(folder, parts, tracer)
        if answer.line not in lines
    ]
    for path in sorted(tracer.unfollowed):
        # With its digest, any change to the file is a change to the value.
        version = "" if view.is_private(path) else f" (version {view.digest(path)[:10]})"
        files.document(path).problem(f"its tasks are too many or too deeply nested to follow{version}")
    return items + sorted(others, key=lambda item: (not _COMMON.match(item["name"]), item["name"]))


def _runs(files: Files, found: Inventory, tracer: Tracer) -> Iterator[Run]:
    """What CI runs, with the files that are most likely to test first."""
    pipelines = {path: tool for tool, path in found.tools if tool.steps and path in files.view}
    room = _MOST_OF_CI
    for path in sorted(pipelines, key=lambda path: [not re.search(name, path.lower()) for name in _LIKELY_CI]):
        if room < 0 or not (text := files.text(path)).strip():
            continue
        with (file := files.document(path)).reading():
            steps = list(step_reader(pipelines[path].steps)(file))
            room -= len(text) * bool(steps)
            for step in steps:
                script = step.script or tracer.actions.get(step.action, "").format_map(defaultdict(str, step.inputs))
                for trace in tracer.of_script(script, step.folder, path):
                    yield Run((path, step.job), trace, step.unusual)


def _answers(projects: Sequence[Project], top: str, tracer: Tracer, runs: Sequence[Run]) -> dict[Project, Answers]:
    """The answers of each part that has any of its own, the main part first. The last project has only tasks."""
    *parts, only_tasks = projects
    real = [each for each in parts if each.weight > TOOLING]
    if not any(each.folder == top for each in real):
        # Tasks at the top that drive the parts below come before those parts.
        real.insert(0, parts[0] if parts and not real and parts[0].folder == top else only_tasks)
    chosen: dict[Project, Answers] = {}
    for project in dict.fromkeys([*real, *parts]):
        is_main = all(each.folder != project.folder for each in chosen)
        chosen[project] = Chooser(project, tracer, runs, is_main=is_main).answers()
    main, *others = sorted(chosen, key=lambda each: (each not in real, "test" not in chosen[each]))
    is_whole = main.ecosystem and main.weight == MAJOR and main.folder == top
    for project in others:
        # Such a manifest often serves only an extension, assets or helpers, so only what it declares counts.
        test = chosen[project].get("test")
        if (project.ecosystem, top) == (main.ecosystem, main.folder):
            is_part = bool(test and test.task)
        else:
            is_part = not is_whole or bool(test and not test.implied)
        if not (is_part and project in real):
            chosen[project] = {
                name: each for name, each in chosen[project].items() if each.task and not each.task.fallback
            }
    return {each: chosen[each] for each in (main, *others) if chosen[each] or each is main}


def _inherit(package: Project, own: Answers, parts: Parts, tracer: Tracer, runs: Sequence[Run]) -> None:
    """Gives a package the root's answers where it spells out none of its own."""
    roots = [each for each in parts.in_folder("") if each.ecosystem == package.ecosystem]
    theirs = Chooser(roots[0] if roots else parts.without_manifest(""), tracer, runs, is_main=True).answers()
    is_member = package.place.workspace == ""
    for name in ("install", "lint", "format"):
        is_better = is_member and name in theirs and (name == "install" or not theirs[name].implied)
        if name in theirs and (name not in own or (is_better and not own[name].task)):
            own[name] = theirs[name]
    # A member whose test runner only the root has is tested from the root.
    if is_member and "test" in own and not own["test"].source.startswith(package.folder + "/") and own["test"].implied:
        own |= {name: theirs[name] for name in ("test", "test one") if name in theirs}
        if (one := own.get("test one")) and one.line.endswith(" <file>") and one.line.count("<") == 1:
            own["test"] = one._replace(line=one.line.replace("<file>", quoted(package.folder)), trace=None)


def _tasks(folder: str, parts: Parts, tracer: Tracer) -> Iterator[tuple[str, Answer]]:
    """Each task that one can type. A change to a task that it calls shows in that task's own item, if it has one."""
    projects = [*parts.in_folder(folder), parts.without_manifest(folder)]
    for task in tracer.tasks_in(folder).values():
        if task.listed and not task.fallback:
            project = next((each for each in projects if each.ecosystem == tracer.ecosystems[task.runner]), projects[0])
            trace = tracer.of_task(task, folder)
            unlisted = [each for each in trace.tasks[1:] if not each.task.listed or each.task.runner == "script"]
            own = Trace([call for call in trace.calls if call.source == task.source], [*trace.tasks[:1], *unlisted])
            yield task.name, Answer(typed.task(trace, project, tracer), task.source, trace=own)
