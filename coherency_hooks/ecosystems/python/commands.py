"""The commands of a Python project. Its install brings the programs that its other commands run."""

import posixpath
import re
from collections.abc import Sequence

from coherency_hooks.ecosystems.project import MINOR, TOOLING, Call, Project, Usual
from coherency_hooks.ecosystems.python.installing import MAIN, Source, Sources, best, normal
from coherency_hooks.ecosystems.tasks import Task, quoted

_LOCKS = {"uv": "uv.lock", "poetry": "poetry.lock", "pdm": "pdm.lock", "pipenv": "pipfile", "pixi": "pixi.lock"}
_TOOLS = {
    "pytest": {"test": "pytest", "test one": "pytest <file>::<test>"},
    "ruff": {"lint": "ruff check"},
    "flake8": {"lint": "flake8"},
}
_DJANGO = {"test": "manage.py test", "test one": "manage.py test <module>.<Class>.<test>"}
_PACKAGES = {"py.test": "pytest", "poe": "poethepoet", "task": "taskipy", "nosetests": "nose", "trial": "twisted"}
# These make their own environments, so they need not be in the project's.
_STANDALONE = ("tox", "nox", "hatch", "pre-commit", "prek")
_INSTALLED = (*_STANDALONE, *_PACKAGES, "pytest", "ruff", "black", "flake8", "pylint", "mypy", "coverage", "isort")
_OF_CI = re.compile(r"pip|wheel|setuptools|uv|poetry|build|twine|codecov|coveralls|virtualenv|tox.*|nox.*|.*github.*")


class Commands(Project):
    def prepare(self) -> None:
        self._data = data = self.files.data(posixpath.join(self.folder, "pyproject.toml"))
        self._sources = Sources(self.files, self.folder)
        self._declared = self._sources.packages(self._sources.of_kind("main", "extra", "group", "file"))
        self._manager, self._evidence = self._find_manager()
        self.prefix = "" if self._manager == "pip" else f"{self._manager} run "
        self._is_package = bool(data["project"] or data["build-system"] or self.file("setup.py"))
        if not (self._is_package or data["tool"]["poetry"] or self.file("manage.py") or "pytest" in self.place.uses):
            self.weight = TOOLING
        elif data["tool"]["maturin"]["bindings"].text() == "bin":
            self.weight = MINOR  # the package only ships a Rust program
        self.offer_tools(_TOOLS)
        if manage := self.file("manage.py"):
            for name, line in _DJANGO.items():
                self.offer(name, self.launch(line), manage)
        if source := self.place.uses.get("black"):
            self.offer("format", self.launch("black ."), source)
        elif source := self.place.uses.get("ruff"):
            # A project whose CI lints with Ruff and never checks its format may have another style.
            in_ci = self.place.in_ci
            if data["tool"]["ruff"]["format"] or "ruff format" in in_ci or "ruff check" not in in_ci:
                self.offer("format", self.launch("ruff format"), source)
        if data["build-system"] and self._manager in ("uv", "poetry", "pdm"):
            self.offer("build", f"{self._manager} build")

    def _find_manager(self) -> tuple[str, str]:
        folders = [self.folder, *[self.place.workspace or ""] * (self.place.workspace is not None)]
        locks = [
            (name, path)
            for folder in folders
            for name, lock in _LOCKS.items()
            for path in self.files.named(folder, lock)
        ]
        if locks:
            return min(locks, key=lambda each: each[0] not in self.place.in_ci)
        tool, has_pip = self._data["tool"], "pip install" in self.place.in_ci or "uv pip" in self.place.in_ci
        uses: dict[str, object] = {
            "poetry": tool["poetry"],
            "uv": tool["uv"] and self._data["project"] and not has_pip,
            "pdm": tool["pdm"]["dev-dependencies"],
        }
        runs = "uv run" in self.place.in_ci and "pip install" not in self.place.in_ci
        in_ci = self._data["project"] and ("uv sync" in self.place.in_ci or runs)
        is_workspace = self.place.workspace is not None or self.place.has_members
        uses["uv"] = uses["uv"] or in_ci or (is_workspace and not has_pip)
        return next((manager for manager, used in uses.items() if used), "pip"), self.place.manifest

    def launch(self, line: str) -> str:
        program = line.partition(" ")[0]
        if program.endswith(".py"):
            return f"{self.prefix}python {line}"
        if program in ("unittest", "django"):
            return f"{self.prefix}python -m {line}"
        if program in _INSTALLED and self._manager != "pip" and not self._installs(program):
            if self._manager == "uv":
                return f"uvx {line}" if program != "pytest" else f"uv run --with pytest {line}"
            return self.prefix + line if program in ("pytest", "coverage") else line
        return self.prefix + line

    def _installs(self, program: str) -> bool:
        """A group that has a standalone program for another purpose, such as type checks, does not count."""
        if program not in _STANDALONE:
            return self._declares(program)
        groups = [
            each for each in self._sources.of_kind("group", "extra") if re.search(f"dev|test|lint|{program}", each.name)
        ]
        return _has(self._sources.packages([*groups, *self._defaults()]), program)

    def launch_if_installed(self, line: str) -> str:
        if (self._declares("prek") or "prek" in self.place.in_ci) and not self._declares("pre-commit"):
            line = line.replace("pre-commit", "prek", 1)
        return self.launch(line)

    def enter(self, line: str) -> str:
        return self.prefix + line

    def is_entered(self, launcher: Sequence[str]) -> bool:
        return any(word in (*_LOCKS, *_STANDALONE, "uvx", "pipx", "poe") for word in launcher)

    def prefers_usual(self, name: str, task: Task, *, in_ci: bool) -> bool:
        """tox builds an environment first, which a contributor who has the tools does without."""
        if task.fallback:
            return task.name == "format" and self._declares("black" if "black" in task.script else "ruff")
        if name != "test" or task.runner not in ("tox", "nox") or (task.runner == "nox" and in_ci):
            return False
        is_plain = not re.search(r"change_?dir|SETTINGS|PYTHONPATH|commands_pre", task.context)
        return is_plain and self._declares("pytest") and "pytest" in task.script

    def is_enough(self, installs: Sequence[Call], needed: Sequence[str]) -> bool:
        asked = [source for call in installs for source in self._sources.asked_by(call)]
        if self._manager != "pip" and not any(self._manager in (*call.launcher, call.words[0]) for call in installs):
            return False  # it installs into another environment than the other commands use
        has = self._sources.packages([*asked, *self._defaults()])
        sources = self._sources.of_kind("extra", "group", "file")
        for_work = [each for each in sources if re.search(r"\b(?:dev|tests?)\b", each.name)]
        if self._manager == "pip" and for_work and all(source.kind in ("main", "package") for source in asked):
            return False  # it installs the project for its users
        return all(_has(has, program) for program in needed if program in _INSTALLED)

    def install(self, seen: Sequence[Sequence[Call]], needed: Sequence[str]) -> Usual | None:
        sources, is_pip = self._sources, self._manager == "pip"
        calls = self._for_tests(seen)
        asked = list(dict.fromkeys(source for call in calls for source in sources.asked_by(call)))
        kinds = ("extra", "group", "file") if is_pip else ("extra", "group")
        choices = sources.of_kind(*kinds)[:100]
        chosen = [source for source in asked if source.kind in kinds]
        if not chosen and "pytest" in needed:
            chosen = [source for source in choices if re.fullmatch(r"tests?|testing", source.name)]
        elif not chosen and "unittest" in needed:
            chosen = [source for source in choices if re.fullmatch(r"tests?|testing|dev", source.name)]
        if is_pip and not self._is_package and not any(source.kind == "file" for source in chosen):
            chosen += [source for source in [Source("file", "requirements.txt")] if source in sources]
        if is_pip:
            has = sources.packages([MAIN, *chosen])
            chosen += [s for s in asked if s.kind == "package" and s.name not in has and not _OF_CI.fullmatch(s.name)]
        for program in (program for program in needed if program in _INSTALLED):
            if _has(sources.packages([*chosen, *self._defaults()]), program):
                continue
            holders = [source for source in choices if _has(sources.packages([source]), program)]
            if holders and not (program in _STANDALONE and (is_pip or not self._installs(program))):
                chosen.append(best(holders))
            elif is_pip:
                chosen.append(Source("package", _PACKAGES.get(program, program)))
        line = self._pip(chosen) if is_pip else self._sync(chosen)
        shown = next((call.source for call in calls if sources.asked_by(call) or self._manager in call.words), "")
        return Usual(self.here(line), shown or self._evidence, implied=not shown) if line else None

    def _for_tests(self, seen: Sequence[Sequence[Call]]) -> Sequence[Call]:
        """A job that tests may restore what another job installed, so one that installs pytest counts too."""
        for calls in seen[:50]:
            asked = [source for call in calls for source in self._sources.asked_by(call)]
            if calls[-1].kind == "test" and (asked or len(calls) > 1):
                return calls
            if _has(self._sources.packages(asked), "pytest") and any("test" in source.name for source in asked):
                return calls
        return ()

    def _declares(self, program: str) -> bool:
        return _has(self._declared, program)

    def _defaults(self) -> list[Source]:
        """What the manager installs unless it is told otherwise."""
        tool, groups = self._data["tool"], self._sources.of_kind("group")
        if self._manager == "uv":
            names = tool["uv"]["default-groups"].texts() or ["dev"]
            groups = [group for group in groups if group.name in names or names == ["all"]]
        elif self._manager == "poetry":
            groups = [group for group in groups if tool["poetry"]["group"][group.name]["optional"].value is not True]
        return [MAIN] if self._manager == "pip" else [MAIN, *groups]

    def _pip(self, chosen: Sequence[Source]) -> str:
        extras = [source.name for source in chosen if source.kind == "extra"]
        extras = [source.name for source in self._sources.of_kind("extra")] if "*" in extras else extras
        words = ["-e", quoted(f".[{','.join(extras)}]" if extras else ".")] if self._is_package else []
        for kind, option in (("group", ["--group"]), ("file", ["-r"]), ("package", [])):
            words += [w for s in chosen if s.kind == kind and s.name != "*" for w in (*option, quoted(s.name))]
        return " ".join(["pip install", *words]) if words else ""

    def _sync(self, chosen: Sequence[Source]) -> str:
        start, group, extra = {
            "uv": ("uv sync" + " --all-packages" * self.place.has_members, "--group", "--extra"),
            "poetry": ("poetry install", "--with", "--extras"),
            "pdm": ("pdm install", "-G", "-G"),
            "pipenv": ("pipenv install --dev", "", ""),
            "pixi": ("pixi install", "", ""),
        }[self._manager]
        words, has = [start], self._sources.packages(self._defaults())
        chosen = [each for each in chosen if each.kind == "extra" or not self._sources.packages([each]) <= has]
        for kind, option in (("group", group), ("extra", extra)):
            names = [source.name for source in chosen if option and source.kind == kind]
            words += [f"--all-{kind}s"] if "*" in names else [f"{option} {quoted(name)}" for name in names]
        return " ".join(words)


def _has(packages: set[str], program: str) -> bool:
    """A plugin, such as pytest-cov or tox-uv, brings its program."""
    name = normal(_PACKAGES.get(program, program))
    plugins = name in ("pytest", "tox", "flake8") and any(each.startswith(f"{name}-") for each in packages)
    return name in packages or plugins or (name == "coverage" and "pytest-cov" in packages)
