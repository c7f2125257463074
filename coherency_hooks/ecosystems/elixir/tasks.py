"""Mix's aliases."""

import re
from collections.abc import Iterator

from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.tasks import Task, quoted

_ALIAS = re.compile(r'(?<![\w."])(?:"([\w.:-]++)"|(\w++)):\s*+(\[[^\[\]]*+\]|"[^"\n]*+")')


def aliases(file: Document) -> Iterator[Task]:
    body = re.split(r"\bdefp? aliases\b", file.code("#"), maxsplit=1)[1:]
    for quoted_name, name, steps in _ALIAS.findall(re.split(r"\n *+(?:end|defp?)\b", "".join(body), maxsplit=1)[0]):
        lines = [step.removeprefix("cmd ") if step.startswith("cmd ") else f"mix {step}" for step in _strings(steps)]
        name = quoted_name or name
        yield Task("mix", name, f"mix {quoted(name)}", " && ".join(lines) or steps, file.path)


def _strings(text: str) -> list[str]:
    return re.findall(r'"((?:[^"\\]|\\.)*+)"?', text)
