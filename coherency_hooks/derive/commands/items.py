"""Writes a command as an item of the value."""

from functools import lru_cache

from coherency_hooks.base.digests import digest
from coherency_hooks.base.secrets import redact
from coherency_hooks.derive.commands.answers import Answer
from coherency_hooks.derive.commands.tracing import Trace
from coherency_hooks.ecosystems import Item
from coherency_hooks.manifest import View

_MOST_LINES = 5
_MOST_CHARACTERS = 400


def item_of(view: View, name: str, answer: Answer) -> Item:
    item = Item(name=name, run=answer.line, source=answer.source)
    if answer.implied:
        item["implied"] = True
    if not answer.trace or not answer.trace.tasks:
        return item
    tasks = [task for task, _ in answer.trace.tasks]
    if shown := _shown(answer.trace):
        item |= {"run": shown, "invoke": answer.line}
    is_whole = not tasks[0].script or (shown == tasks[0].script and not tasks[0].needs)
    if len(tasks) > 1 or tasks[0].context or not is_whole:
        written = [(task.source, "\n".join([task.script, *task.needs, task.context])) for task in tasks]
        # A short secret could be guessed from a digest of it, so the digest covers only what may be shown.
        public = [
            "\n".join(map(_redacted, text.split("\n"))) for source, text in written if not view.is_private(source)
        ]
        item["digest"] = digest("\0".join(public).encode(errors="backslashreplace"))[:16]
        if public != [text for _, text in written]:
            item["unshown"] = written
    return item


def _shown(trace: Trace) -> str:
    """A task's whole recipe. For a long program, the commands in it that are understood."""
    task = trace.tasks[0].task
    if not task.is_program:
        return task.script or " ".join([task.invoke.removesuffix(task.name).strip(), *task.needs]) * bool(task.needs)
    lines = dict.fromkeys(" ".join(call.words) for call in trace.calls if call.program)
    summary = "\n".join([line for line in lines if len(line) <= _MOST_CHARACTERS][:_MOST_LINES])
    is_short = task.script.count("\n") < _MOST_LINES and len(task.script) <= _MOST_CHARACTERS
    return (is_short and task.script) or summary


@lru_cache(maxsize=4096)
def _redacted(line: str) -> str:
    """The tasks of one file share most lines, since they use the same variables."""
    return redact.command(line)
