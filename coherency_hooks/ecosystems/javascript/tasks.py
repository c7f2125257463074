"""The scripts of package.json, and Deno's tasks."""

import re
from collections.abc import Iterator
from itertools import islice

from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.javascript.commands import run_script
from coherency_hooks.ecosystems.tasks import Task, quoted

_SEVERAL = re.compile(r"\b(?:run-s|run-p|npm-run-all2?|concurrently)\b([^&;|\n]*)")
_STUB = re.compile(r"""echo\b[^&;|]*+(?:(?:&&|;) *+exit \d)?|exit \d|true|:""")


def scripts(file: Document) -> Iterator[Task]:
    """`Commands.at_root` puts the project's own package manager in the place of npm."""
    data = file.data("json")
    found = {name: script.text().strip() for name, script in data["scripts"].items()}
    for name, script in found.items():
        needs = [each for each in (f"pre{name}", f"post{name}") if each in found]
        for words in _SEVERAL.findall(script)[:5]:
            for pattern in re.findall(r"[\w:.*-]+", re.sub(r"\b(?:npm|pnpm|yarn|bun):", " ", words))[:20]:
                start, star, _ = pattern.partition("*")
                matches = (each for each in islice(found, 500) if each.startswith(start)) if star else [pattern]
                # One `*` stands for one part of a name such as `test:unit:watch`.
                matches = (each for each in matches if "**" in pattern or each.count(":") == pattern.count(":"))
                needs += [each for each in matches if each in found and each != name]
        shell = data["wireit"][name]["command"].text() if script == "wireit" else None
        is_real = name != "install" and not _STUB.fullmatch(script)
        if script and "no test specified" not in script:
            yield Task("package", name, run_script("npm", name), script, file.path, shell, needs, answers=is_real)


def deno(file: Document) -> Iterator[Task]:
    for name, task in file.data()["tasks"].items():
        needs = task["dependencies"].texts() if task.is_table else []
        yield Task("deno", name, f"deno task {quoted(name)}", task.text_or("command"), file.path, needs=needs)
