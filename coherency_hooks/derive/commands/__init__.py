"""The commands of `conventions`: the answers to how one installs, tests, lints, formats and builds; then other tasks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from coherency_hooks.base.digests import digest
from coherency_hooks.base.secrets import redact
from coherency_hooks.derive.commands.answers import NAMES, Answer, Chooser, Run
from coherency_hooks.derive.commands.parts import Parts
from coherency_hooks.derive.commands.tracing import Located, Trace, Tracer
from coherency_hooks.derive.inventory import Inventory
from coherency_hooks.ecosystems import TOOLING, Files, Item, Project, read_knowledge, step_reader
from coherency_hooks.manifest import View

_INHERITED = ("install", "lint", "format")
_COMMON = re.compile(r"test|build|lint|format|fmt|check|type-?check|dev\b|start\b")
_LONGEST_SHOWN = 300


def choose_commands(view: View, found: Inventory) -> list[Item]:
    files = Files(view, found)
    knowledge = read_knowledge()
    tracer, parts, top = Tracer(files, knowledge), Parts(files, found, knowledge), found.package or ""
    runs = list(_runs(files, found, tracer))
    projects = parts.of_repository() if found.package is None else parts.in_folder(top)
    projects = [each for each in projects if each.weight > TOOLING] or projects[:1]
    if not any(each.folder == top for each in projects):
        projects.insert(0, parts.without_manifest(top))
    choosers = [Chooser(each, tracer, runs, is_main=_is_first_in_folder(each, projects)) for each in projects]
    answers = [chooser.answers() for chooser in choosers]
    if top:
        _inherit(answers[0], projects[0], parts, tracer, runs)
    items = _answer_items(view, answers)
    taken = {(a.trace.tasks[0].task.source, a.trace.tasks[0].task.invoke) for each in answers for a in each.values() if a.trace and a.trace.tasks}
    others = []
    for folder in dict.fromkeys(project.folder for project in projects):
        beside = {each.ecosystem: Chooser(each, tracer, (), is_main=True) for each in parts.in_folder(folder)}
        main = next(chooser for chooser, each in zip(choosers, projects, strict=True) if each.folder == folder)
        for task in tracer.tasks_in(folder).values():
            if task.listed and not task.fallback and (task.source, task.invoke) not in taken:
                chooser = beside.get(tracer.ecosystems[task.runner], main)
                trace = tracer.of_task(task, folder)
                line = chooser.typed(Located(task, folder), trace)
                answer = Answer(line, task.source, trace=Trace([], [Located(task, folder)]))
                others.append(_item(view, line if task.name in NAMES else task.name, answer))
    return items + sorted(others, key=lambda item: not _COMMON.match(item["name"]))


def _is_first_in_folder(project: Project, projects: Sequence[Project]) -> bool:
    return next(each for each in projects if each.folder == project.folder) is project


def _runs(files: Files, found: Inventory, tracer: Tracer) -> Iterator[Run]:
    """What CI runs, with the files that are most likely to test first."""
    pipelines = [(tool, path) for tool, path in found.tools if tool.steps and files.text(path)]
    for tool, path in sorted(pipelines, key=lambda each: not re.search(r"\b(?:ci|tests?|main)\.", each[1])):
        with (file := files.document(path)).reading():
            for step in step_reader(tool.steps)(file):
                inputs = defaultdict(str, step.inputs)
                script = step.script or tracer.actions.get(step.action, "").format_map(inputs)
                for trace in tracer.of_script(script, step.folder, path):
                    yield Run((path, step.job), trace, step.unusual)


def _inherit(own: dict[str, Answer], package: Project, parts: Parts, tracer: Tracer, runs: Sequence[Run]) -> None:
    """Gives a package the root's answers where it spells out none of its own."""
    roots = [each for each in parts.in_folder("") if each.ecosystem == package.ecosystem]
    theirs = Chooser(roots[0] if roots else parts.without_manifest(""), tracer, runs, is_main=True).answers()
    is_member = package.place.workspace == ""
    for name in _INHERITED:
        if name in theirs and (name not in own or (is_member and own[name].implied and not theirs[name].implied)):
            own[name] = theirs[name]


def _answer_items(view: View, answers: Sequence[dict[str, Answer]]) -> list[Item]:
    items: dict[tuple[str, str], Item] = {}
    for name in NAMES:
        for each in answers:
            if answer := each.get(name):
                items.setdefault((name, answer.line), _item(view, name, answer))
    return list(items.values())


def _item(view: View, name: str, answer: Answer) -> Item:
    tasks = [task for task, _ in answer.trace.tasks] if answer.trace else []
    item = Item(name=name, run=answer.line, source=answer.source)
    if answer.implied:
        item["implied"] = True
    if not tasks:
        return item
    task = tasks[0]
    shown = task.script or " && ".join(task.invoke.removesuffix(task.name).strip() + f" {need}" for need in task.needs)
    if len(shown) > _LONGEST_SHOWN and "\n" in shown:
        lines = (" ".join(call.words) for call in answer.trace.calls if call.program) if answer.trace else ()
        shown = "\n".join(line for line in list(dict.fromkeys(lines))[:3] if len(line) < _LONGEST_SHOWN)
    if shown:
        item |= {"run": shown, "invoke": answer.line}
    if len(tasks) > 1 or task.context or shown != task.script or task.needs:
        written = ["\n".join([each.script, *each.needs, each.context]) for each in tasks]
        # A short secret could be guessed from a digest of it, so the digest covers only what may be shown.
        public = [redact.command(text) for text, each in zip(written, tasks, strict=True) if not view.is_private(each.source)]
        item["digest"] = digest("\0".join(public).encode(errors="backslashreplace"))[:16]
        if public != written:
            item["unshown"] = written
    return item
