"""Which extras, groups and requirements files a Python project has, and which of them an install asks for."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from coherency_hooks.ecosystems.node import Node
from coherency_hooks.ecosystems.project import Call, Files

_NAME = re.compile(r"([A-Za-z0-9][\w.-]*+) *+(?:\[([^\[\]]*+)\])?")
_FILES = "requirements*.txt *requirements.txt requirements/*.txt tests/requirements*.txt test/requirements*.txt"
_KINDS: dict[str, Kind] = {
    "--extra": "extra",
    "--extras": "extra",
    "-E": "extra",
    "-r": "file",
    "--requirement": "file",
}
_KINDS |= dict.fromkeys(("--group", "--only-group", "--with", "--only", "-G", "-dG"), "group")
# Any other option may take a value, which is then no package.
_FLAG = re.compile(r"-[Uqv]+|--(?:upgrade|user|pre|system|quiet|verbose|force-reinstall|no-[\w-]+)")

type Kind = Literal["main", "extra", "group", "file", "package"]


class Source(NamedTuple):
    """Something to install. The name `*` means all of its kind."""

    kind: Kind
    name: str


MAIN = Source("main", "")


class Sources:
    def __init__(self, files: Files, folder: str) -> None:
        self._files, self._folder = files, folder
        self._entries: dict[Source, list[str | Source]] = {MAIN: []}
        data = files.data(posixpath.join(folder, "pyproject.toml"))
        self._own = normal(data["project"]["name"].text())
        self._read_pyproject(data)
        self._read_setup()
        self._entries[MAIN].append(self._own)
        for path in files.named(folder, _FILES):
            self._read_file(path.removeprefix(folder + "/"))

    def __contains__(self, source: Source) -> bool:
        if source.kind == "file":
            self._read_file(source.name)
        return source in self._entries or (source.name == "*" and bool(self.of_kind(source.kind)))

    def of_kind(self, *kinds: Kind) -> list[Source]:
        return [source for source in self._entries if source.kind in kinds]

    def packages(self, sources: Iterable[Source]) -> set[str]:
        """All that these install directly, through the groups, extras and files that they include."""
        pending = [
            each for source in sources for each in (self.of_kind(source.kind) if source.name == "*" else [source])
        ]
        seen, found = set(pending), {source.name for source in pending if source.kind == "package"}
        for source in pending:  # the loop appends to it
            for entry in self._entries.get(source, ()) if source in self else ():
                if isinstance(entry, str):
                    found.add(entry)
                elif entry not in seen:
                    seen.add(entry)
                    pending.append(entry)
        return found

    def asked_by(self, call: Call) -> list[Source]:
        """What a command installs. A name or a file that the project does not have is left out."""
        found: list[Source] = []
        own = call.words[2 + ("uv pip" in " ".join(call.words[:2])) :] if call.kind == "install" else call.launcher
        words = [each.strip("\"'") for word in own for each in (word.split("=", 1) if word[:2] == "--" else [word])]
        words = [word for word in words if word != "install"]
        for before, word in zip(["", *words], words, strict=False):
            if kind := _KINDS.get(before):
                found += [Source(kind, name) for name in (re.split("[, ]+", word) if kind != "file" else [word])]
            elif word in ("--all-extras", "--all-groups"):
                kind = "extra" if word == "--all-extras" else "group"
                found += [Source(kind, "*")] * (f"--no-{kind}" not in words)  # what is left out may conflict
            elif word.startswith("-r"):
                found.append(Source("file", word[2:]))
            elif local := re.fullmatch(r"(?:-e ?)?\./?(?:\[(.*)\])?", word):
                found += [MAIN, *(Source("extra", name.strip()) for name in (local[1] or "").split(","))]
            elif "pip" in " ".join(call.words[:2]) and not re.search(r"[$/]|^-", word):
                is_value = before.startswith("-") and not _FLAG.fullmatch(before)
                found += [Source("package", normal(name[1])) for name in [_NAME.match(word)] if name and not is_value]
        found = [Source("file", posixpath.normpath(each.name)) if each.kind == "file" else each for each in found]
        return [source for source in found if source.kind == "package" or source in self]

    def _add(self, source: Source, requirements: Iterable[str]) -> None:
        entries = self._entries.setdefault(source, [])
        for name in filter(None, map(_NAME.match, requirements)):
            if normal(name[1]) == self._own:
                entries += [Source("extra", extra.strip()) for extra in (name[2] or "").split(",")]
            else:
                entries.append(normal(name[1]))

    def _read_pyproject(self, data: Node) -> None:
        tool, poetry = data["tool"], data["tool"]["poetry"]
        self._add(MAIN, [*data["project"]["dependencies"].texts(), *dict(poetry["dependencies"].items())])
        for name, needs in (*data["project"]["optional-dependencies"].items(), *poetry["extras"].items()):
            self._add(Source("extra", name), needs.texts())
        for name, needs in (*data["dependency-groups"].items(), *tool["pdm"]["dev-dependencies"].items()):
            self._add(group := Source("group", name), needs.texts())
            self._entries[group] += [Source("group", each["include-group"].text()) for each in needs.each()]
        for name, table in poetry["group"].items():
            self._add(Source("group", name), dict(table["dependencies"].items()))
        pipfile = self._files.named(self._folder, "pipfile")
        names = re.findall(r"""(?m)^["']?([\w.-]+)["']? *=""", "".join(map(self._files.text, pipfile)))
        if dev := [*tool["uv"]["dev-dependencies"].texts(), *dict(poetry["dev-dependencies"].items()), *names]:
            self._add(Source("group", "dev"), dev)

    def _read_setup(self) -> None:
        """Only the extras whose lists are written out. One that is computed has a name and no known content."""
        text = self._files.text(posixpath.join(self._folder, "setup.cfg"))
        self._own = self._own or normal("".join(re.findall(r"(?m)^name *= *([\w.-]+)", text)[:1]))
        text = text.partition("[options.extras_require]")[2]
        for name, needs in re.findall(r"(?m)^([\w-]++) *=(.*(?:\n[ \t].*)*+)", text.partition("\n[")[0]):
            self._add(Source("extra", name), map(str.strip, needs.split("\n")))
        text = self._files.text(posixpath.join(self._folder, "setup.py"))
        pattern = (
            r"""["'](dev|develop|tests?|testing|lint)["']\]? *[:=] *(\[(?:"[^"\n]*+"|'[^'\n]*+'|[^\[\]"'])*+|\w+)"""
        )
        for name, needs in re.findall(pattern, text if "extras_require" in text else "")[:20]:
            if needs[0] != "[":
                needs = "".join(re.findall(rf"(?m)^{needs} *= *(\[[^=]*+(?:=[=\d][^=]*+)*+)", text)[:1])
            self._add(Source("extra", name), re.findall(r"""["']([^"'\n]+)["']""", needs))

    def _read_file(self, name: str) -> None:
        path, source = posixpath.normpath(posixpath.join(self._folder, name)), Source("file", name)
        if source in self._entries or not (text := self._files.text(path)):
            return
        lines = text.split("\n")
        self._add(source, lines)
        for included in re.findall(r"(?m)^(?:-r|--requirement)[ =]*+(\S+)", text):
            self._entries[source].append(Source("file", posixpath.normpath(posixpath.join(name, "..", included))))
        for extras in re.findall(r"(?m)^(?:-e +)?\.\[([\w, -]+)\]", text):
            self._entries[source] += [Source("extra", extra.strip()) for extra in extras.split(",")]


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def best(sources: Sequence[Source]) -> Source:
    """The one that is meant for tests or for development, and that brings the least besides."""

    def rank(source: Source) -> tuple[int, int]:
        words = set(re.findall("[a-z]+", source.name.lower())) - {"requirements", "txt"}
        names = ({"test", "tests", "testing"}, {"dev", "develop", "development"}, {"lint", "linting", "style"})
        return next((n for n, each in enumerate(names) if words and words <= each), 3), len(source.name)

    return min(sources, key=rank)
