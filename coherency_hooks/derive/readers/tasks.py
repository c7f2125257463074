"""Task runners: Make, just and Task."""

import re

from coherency_hooks.derive.document import Document

# A large Makefile has hundreds of targets, most of them steps of the others.
_USUAL = re.compile(
    r"(?:all|build|tests?|check|lint|format|fmt|typecheck|install|clean|run|dev|serve|docs?|bench|cover(?:age)?"
    r"|generate|setup|release|deploy|help|ci|demo|e2e)$|(?:test|lint|build|check|format)[-_]|.*[-_]tests?$"
)


def make(file: Document) -> None:
    for targets in re.findall(r"^(\w[\w -]*+)::?(?![:=])", file.text(), re.M):
        for name in filter(_USUAL.match, targets.split()):
            file.command(name, f"make {name}")


def just(file: Document) -> None:
    for name in re.findall(r"^@?([a-zA-Z][\w-]*+)(?: [^:\n]*)?:(?!=)", file.text(), re.M):
        file.command(name, f"just {name}")


def taskfile(file: Document) -> None:
    for name, task in file.data()["tasks"].items():
        if not (task.is_table and task["internal"]):
            file.command(name, f"task {name}")


def pre_commit(file: Document) -> None:
    for repository in file.data()["repos"].each():
        for hook in repository["hooks"].each():
            file.uses(hook["id"].text())
