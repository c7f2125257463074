"""The tasks of mise, and pre-commit's hooks as tasks."""

import re
from collections.abc import Iterator

from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.tasks import DEFAULT, Task, quoted, without_comments

_FORMATTERS = ("ruff-format", "black", "yapf", "autopep8", "prettier", "biome-format", "clang-format", "rustfmt")
_LINTERS = re.compile(r"ruff(?:-check)?|flake8|pylint|mypy|pyright|eslint|biome-check|golangci-lint.*|clippy|rubocop")


def mise(file: Document) -> Iterator[Task]:
    for name, task in file.data("toml")["tasks"].items():
        steps = [step.text_or("task") for step in (task["run"] if task.is_table else task).each()]
        needs = [each.text_or("task") for each in task["depends"].each()] if task.is_table else []
        script = without_comments("\n".join(steps).split("\n"))
        yield Task("mise", name, f"mise run {quoted(name)}", script, file.path, needs=needs)


def pre_commit(file: Document) -> Iterator[Task]:
    """The hooks' revisions are left out, since a bot changes them every week."""
    hooks = list(dict.fromkeys(re.findall(r"""(?m)^[ -]*+id: *+["']?([\w.-]+)""", file.text())))
    everything = Task("pre-commit", DEFAULT, "pre-commit run --all-files", " ".join(hooks), file.path, shell="")
    yield everything._replace(listed=False)
    if any(map(_LINTERS.fullmatch, hooks)):
        yield everything._replace(name="lint", fallback=True)
    if hook := next((name for name in _FORMATTERS if name in hooks), ""):
        invoke = f"pre-commit run {hook} --all-files"
        yield Task("pre-commit", "format", invoke, hook, file.path, shell="", fallback=True)
