"""Task runners: Make, just and Task."""

import re

from coherency_hooks.ecosystems.document import Document

# A large Makefile has hundreds of targets, most of them steps of the others, so these come first.
_COMMON_TARGETS = re.compile(
    r"(?:all|build|tests?|check|lint|format|fmt|typecheck|install|clean|run|dev|serve|docs?|bench|cover(?:age)?"
    r"|generate|setup|release|deploy|help|ci|demo|e2e)$|(?:test|lint|build|check|format)[-_]|.*[-_]tests?$"
)
_DIRECTIVE = re.compile(r"(?:export|override|define|include|vpath|ifn?eq|ifn?def|else)\s+\w")


def make(file: Document) -> None:
    rules = re.findall(r"^(\w[\w \t-]*+)::?(?![:=])", file.text(), re.M)
    names = [name for rule in rules if not _DIRECTIVE.match(rule) for name in rule.split()]
    for name in sorted(names, key=lambda name: not _COMMON_TARGETS.match(name)):
        file.command(name, f"make {name}")


def just(file: Document) -> None:
    for name in re.findall(r"^@?([a-zA-Z][\w-]*+)(?: [^:\n]*)?:(?!=)", file.text(), re.M):
        file.command(name, f"just {name}")


def taskfile(file: Document) -> None:
    for name, task in file.data()["tasks"].items():
        if not (task.is_table and task["internal"]):
            file.command(name, f"task {name}")
