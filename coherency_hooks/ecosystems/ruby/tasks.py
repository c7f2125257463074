"""Rake's tasks, as far as a Rakefile's text shows them."""

import re
from collections.abc import Iterator

from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.tasks import DEFAULT, Task, quoted, without_comments

# The classes that define a task: its name unless one is given, and the program that it runs.
_CLASSES = {
    "Rake::TestTask": ("test", "minitest"),
    "Minitest::TestTask": ("test", "minitest"),
    "RSpec::Core::RakeTask": ("spec", "rspec"),
    "RuboCop::RakeTask": ("rubocop", "rubocop"),
}
_NAME = r"""[ (]*+(?::?["']([\w:.-]++)["']|:?(\w++))"""
_START = re.compile(
    rf"(task|multitask|namespace)\b{_NAME}(.*)|({'|'.join(_CLASSES)})\.(?:new|create)(?!\w)(?: do\b|{_NAME})?"
)


def rakefile(file: Document) -> Iterator[Task]:
    lines = file.code("#").split("\n")
    indents = [len(line) - len(line.lstrip()) if line.strip() else 999 for line in lines]
    spaces: list[tuple[int, str]] = []
    tasks: dict[str, Task] = {}
    for number, line in enumerate(lines):
        while spaces and indents[number] <= spaces[-1][0]:
            spaces.pop()
        if not (start := _START.match(line.strip())):
            continue
        keyword, string, symbol, rest, kind, *given = start.groups("")
        usual_name, program = _CLASSES.get(kind, ("", ""))
        name = string or symbol or "".join(given) or usual_name
        if keyword == "namespace":
            spaces = [*spaces[:9], (indents[number], name)]
            continue
        end = next((n for n in range(number + 1, min(len(lines), number + 200)) if indents[n] <= indents[number]), 0)
        body = without_comments(lines[number + 1 : end or number + 200])
        needs = re.findall(r"\w[\w:-]*", re.split(r"\bdo\b|\{", rest.replace("%w", "").replace("%i", ""))[0])
        needs += re.findall(r"""Rake::Task\[[:"']+([\w:-]+)""", body)
        shell = "\n".join([program, *re.findall(r"""\b(?:sh|system)[ (]+["']([^"'\n]+)""", body)])
        name = ":".join([*(space for _, space in spaces), name])
        old = tasks.get(name, Task("rake", name, "", "", file.path, shell=""))  # a task may be defined in parts
        tasks[name] = old._replace(
            invoke="rake" if name == DEFAULT else f"rake {quoted(name)}",
            script=without_comments([old.script[:10_000], kind, body]),
            shell=without_comments([(old.shell or "")[:10_000], shell]),
            needs=[*old.needs[:100], *needs],
        )
    yield from tasks.values()
