"""Task runners that serve any language: Make, just, Task, and the repository's own scripts."""

import json
import re
from collections.abc import Iterator

from coherency_hooks.base.digests import digest
from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.node import lenient
from coherency_hooks.ecosystems.tasks import DEFAULT, Task, Variables, quoted, shell_script, without_comments

_ASSIGNMENT = re.compile(r"(?:(?:export|override) ++)*+([\w.-]++)[ \t]*+(:{0,3}=|[?+!]=)[ \t]*+(.*)")
_RULE = re.compile(r"(?!\$\(\w+ )([^\s:=#][^:=#]*+)::?(?!=)([^;#]*+)(?:;(.*))?")
_CONDITION = re.compile(r"(?:ifn?eq|ifn?def|else|endif)\b")
_EXPORT = re.compile(r"(?:override ++)?export(?!\S)([^:?+!=#]*+)|\.EXPORT_ALL_VARIABLES\b()")
_RECIPE = re.compile(r"""@?([A-Za-z_][\w-]*+)((?:"[^"]*+"|'[^']*+'|[^:"'])*+):(?!=)([^#]*+)""")
_ENTRY_POINT = re.compile(r"install|setup|bootstrap|(?:run|unit)?[-_]?tests?|check|lint|format|fmt|fix|build|cibuild")
_LONGEST_CONDITION = 1_000


def make(file: Document) -> Iterator[Task]:
    makefile = _Makefile(file)
    for name, (source, needs, lines) in makefile.rules.items():
        script = without_comments(line.lstrip("@+ \t") for line in lines if not line.startswith("\t$(info "))
        settings = makefile.settings.get(name, ())
        written = "\n".join([" ".join(needs), script, *settings])
        shell = makefile.variables.expand(re.sub(r"(?m)^[-@+]+", "", script)).replace("$$", "$")
        yield Task(
            "make",
            name,
            f"make {quoted(name)}",
            script,
            source,
            # Each line has a shell of its own, so a `cd` ends with its line.
            shell="\n".join(f"({line.lstrip('@')})" for line in shell.split("\n") if line),
            needs=makefile.with_patterns(makefile.variables.expand(" ".join(needs)).split()),
            context="\n".join(filter(None, [makefile.variables.used_by(written), *settings])),
            listed=re.fullmatch(r"\w[\w:-]*", name) is not None,
        )
    first = next((name for name in makefile.rules if name[0] != "." and "%" not in name), "")
    if goal := makefile.variables.values.get(".DEFAULT_GOAL", first):
        yield Task("make", DEFAULT, "make", "", file.path, needs=[goal], listed=False)


class _Makefile:
    """The rules and variables of a Makefile and its includes. Every branch of a condition is read."""

    def __init__(self, file: Document) -> None:
        self.rules: dict[str, tuple[str, list[str], list[str]]] = {}
        self.settings: dict[str, list[str]] = {}
        """The variables that are set for one target, and the conditions that its lines stand under."""
        self._conditions: list[str] = []
        self._exports_all = False
        self.variables = Variables(r"\$[({](?:call )?([\w.-]++)(?:[,:][^(){}]*+)?[)}]")
        self.variables.values["MAKE"] = "make"
        self._top, self._seen = file, {file.path}
        self.variables.exported |= {"SHELL", ".SHELLFLAGS", "MAKEFLAGS", "PATH"}
        self._read(file)
        if self._exports_all:
            self.variables.exported.update(self.variables.definitions)
        self._patterns = [name.partition("%")[::2] for name in self.rules if "%" in name and name != "%"][:100]
        # A rule such as `%: common-%` gives each `common-X` the name `X` too.
        for pattern in self.rules.get("%", ("", [""], []))[1][:1]:
            start = pattern.removesuffix("%")
            for name, (source, _, _) in list(self.rules.items()) if pattern.endswith("%") and start else ():
                if name.startswith(start):
                    self.rules.setdefault(name.removeprefix(start), (source, [name], []))

    def with_patterns(self, needs: list[str]) -> list[str]:
        """The targets, and the rules such as `test-%` that make those which have no recipe of their own."""
        bare = [name for name in needs[:100] if not any(self.rules.get(name, ("", [], []))[2])]
        return needs + [
            f"{start}%{end}"
            for start, end in self._patterns
            if any(name.startswith(start) and name.endswith(end) for name in bare)
        ]

    def _read(self, file: Document) -> None:
        targets: list[str] | None = None
        lines = iter(re.sub(r"\\\n[ \t]*", " ", file.text()).split("\n"))
        for line in lines:
            if line.startswith("\t") and targets is not None:
                self._add_line(targets, line)
                continue
            line = line.strip()
            if not line or line[0] == "#":
                continue
            if _CONDITION.match(line):
                self._branch(line.partition("#")[0].rstrip())
                continue
            targets = None
            if export := _EXPORT.match(line):
                names = (export[1] or "").split()
                self.variables.exported.update(names)
                self._exports_all |= not names
            if line.startswith("define "):
                body = without_comments(iter(lambda: next(lines, "endef").strip(), "endef"))
                self.variables.define(line.split()[1], body)
            elif assignment := _ASSIGNMENT.fullmatch(line.partition("#")[0].rstrip()):
                if not file.view.is_private(file.path):  # such as an included .env
                    self._assign(*assignment.groups())
            elif line.startswith(("include ", "-include ", "sinclude ")):
                self._include(line.partition("#")[0].split()[1:])
            elif rule := _RULE.match(line):
                targets = self._rule(file, *rule.groups(""))

    def _branch(self, line: str) -> None:
        if line.startswith("endif"):
            del self._conditions[-1:]
            return
        # An `else` depends on the branches before it, and a nested condition on those around it.
        before = self._condition
        if line.startswith("else"):
            del self._conditions[-1:]
        line = re.sub(r"(ifn?def) ++([\w.-]++)", r"\1 $(\2)", line)
        whole = f"{before}{line}: "
        is_short = len(whole) <= _LONGEST_CONDITION
        self._conditions.append(whole if is_short else digest(whole.encode(errors="backslashreplace")))

    @property
    def _condition(self) -> str:
        return "".join(self._conditions[-1:])

    def _add_line(self, targets: list[str], line: str) -> None:
        for name in targets:
            self.rules[name][2].append(line)
            if self._conditions and not line.lstrip().startswith("#"):
                self.settings.setdefault(name, []).append(self._condition + line.strip())

    def _assign(self, name: str, operator: str, value: str) -> None:
        old, written = self.variables.values.get(name), f"{self._condition}{name} {operator} {value}"
        if old is not None and operator in ("+=", "?="):
            value = f"{old} {value}" if operator == "+=" else old
        self.variables.define(name, value, written)

    def _include(self, names: list[str]) -> None:
        for name in names:
            other = self._top.input_at(self.variables.expand(name))
            if other and other.path not in self._seen and len(self._seen) < 100:
                self._seen.add(other.path)
                with other.reading():
                    self._read(other)

    def _rule(self, file: Document, targets: str, needs: str, inline: str) -> list[str] | None:
        """The targets that the recipe below the line is for. None if the line only sets a variable."""
        names = [name for name in self.variables.expand(targets).split()[:100] if not re.fullmatch(r"\.[A-Z_]+", name)]
        if _ASSIGNMENT.match(needs.strip()):
            for name in names:
                self.settings.setdefault(name, []).append(self._condition + needs.strip())
            return None
        for name in names:
            self.rules.setdefault(name, (file.path, [], []))[1].extend(needs.replace("|", " ").split())
        self._add_line(names, inline)
        return names


def just(file: Document) -> Iterator[Task]:
    variables = Variables(r"\{\{ *+([\w-]++) *+\}\}")
    recipes: list[tuple[re.Match[str], list[str], bool, str]] = []

    def read(each: Document) -> Iterator[Document]:
        private, body = False, list[str]()
        for line in each.text().replace("\\\n", " ").split("\n"):
            if line[:1] in " \t#":
                body.append(line)
            elif line[0] == "[":
                private |= "private" in line or line.startswith("[windows]")
            elif setting := re.match(r"(?:export +)?([\w-]++) *+:= *+(.*)", line):
                if not each.view.is_private(each.path):
                    variables.define(setting[1], setting[2].strip().strip("\"'"))
                if line.startswith("export "):
                    variables.exported.add(setting[1])
                body = []
            elif line.startswith("set "):
                variables.define("set", line.partition("#")[0].strip())
                variables.exported.add("set")
            elif name := re.match(r"""import\?? +["']([^"']+)""", line):
                yield from filter(None, [each.input_at(name[1])])
            elif header := _RECIPE.match(line):
                recipes.append((header, body := [], private, each.path))
                private = False

    file.read_with_includes(read)
    if any("set export" in each for each in variables.definitions.get("set", ())):
        variables.exported.update(variables.definitions)
    for header, body, private, source in sorted(recipes, key=lambda recipe: recipe[2]):
        name, parameters, needs = header.groups()
        script = without_comments(line.lstrip("@ \t") for line in body)
        required = [each for each in re.sub(r"""=(?:"[^"]*+"|'[^']*+')""", "=", parameters).split() if "=" not in each]
        shell = re.sub(r"\{\{[^{}]*+\}\}", "$ARGUMENT", variables.expand(script))
        yield Task(
            "just",
            name,
            f"just {name}",
            script,
            source,
            shell=re.sub(r"(?m)^-", "", shell),
            needs=re.findall(r"[\w-]+", re.sub(r"""'[^']*+'|"[^"]*+\"""", "", needs)),
            context=f"{parameters.strip()} {needs.strip() * ('(' in needs)} {variables.used_by(script)}".strip(),
            listed=not private and name[0] != "_",
            answers=all(each.startswith("*") for each in required),
        )


def taskfile(file: Document) -> Iterator[Task]:
    data = file.data()
    shared = Variables(r"\{\{ *+\.(\w++) *+\}\}")
    for key, value in lenient(data.value)["vars"].items():
        shared.define(key, value.text(), f"{key} = {json.dumps(value.value)}")
    for key in ("env", "dotenv"):
        if value := lenient(data.value)[key]:
            shared.define(f"top {key}", json.dumps(value.value))
            shared.exported.add(f"top {key}")
    for name, task in data["tasks"].items():
        task = lenient(task.value)
        steps = (task["cmds"].each() or task["cmd"].each()) if task.is_table else task.each()
        lines = [f"task {step['task'].text()}" if step["task"] else step.text_or("cmd") for step in steps]
        script = without_comments("\n".join(lines).split("\n"))
        own = {key: task[key].value for key in ("vars", "env", "dir") if task[key]}
        shell = re.sub(r"\{\{[^{}]*+\}\}", "$ARGUMENT", shared.expand(script))
        yield Task(
            "task",
            name,
            f"task {quoted(name)}",
            script,
            file.path,
            shell=f"cd {quoted(task['dir'].text())}\n{shell}" if task["dir"] else shell,
            needs=[each.text_or("task") for each in task["deps"].each()],
            context=(json.dumps(own) if own else "") + shared.used_by(script),
            listed=not task["internal"],
            answers=not task["requires"],
        )


def script(file: Document) -> Iterator[Task]:
    if _ENTRY_POINT.fullmatch(file.name.removesuffix(".sh")) and not file.view.is_private(file.path):
        below = re.search(r"(?:^|/)((?:scripts?|bin|hack|tools|dev)/[^/]+)$", file.path)
        yield from shell_script(file, below[1] if below else file.path.rpartition("/")[2])
