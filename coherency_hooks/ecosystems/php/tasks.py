"""Composer's scripts."""

import re
from collections.abc import Iterator

from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.tasks import Task, quoted


def composer(file: Document) -> Iterator[Task]:
    for name, script in file.data("json")["scripts"].items():
        steps = [key for key, _ in script.items()] if script.is_table else script.texts()
        shell = "\n".join(re.sub(r"^@(?!php |composer )", "composer ", step).lstrip("@") for step in steps)
        # Composer's own command of the same name would run instead.
        start = "composer run" if name in ("install", "update", "init", "fund", "audit", "validate") else "composer"
        yield Task("composer", name, f"{start} {quoted(name)}", " && ".join(steps), file.path, shell=shell)
