"""Cargo's aliases."""

from collections.abc import Iterator

from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.tasks import Task, quoted


def aliases(file: Document) -> Iterator[Task]:
    for name, words in file.data("toml")["alias"].items():
        yield Task("cargo", name, f"cargo {quoted(name)}", f"cargo {' '.join(words.texts())}", file.path)
