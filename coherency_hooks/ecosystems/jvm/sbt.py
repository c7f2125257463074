"""sbt: the projects, the version of Scala and the libraries that build.sbt spells out."""

from itertools import pairwise

from coherency_hooks.ecosystems import syntax
from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.syntax import Group, Token, Tokens

_LEXER = syntax.lexer(r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)", "$", r"%++|:=|'\w++(?!')")
_PERCENT = ("%", "%%", "%%%")
_PROJECTS = ("project", "crossProject", "projectMatrix", "Project")


def build(file: Document) -> None:
    tokens = syntax.parse(file, _LEXER)
    values: dict[Token, str] = {}
    name = ""

    def text(token: Token) -> str:
        return "" if isinstance(token, Group) else syntax.string(token) or values.get(token, "")

    for statement in syntax.statements(tokens):
        match statement:
            case [*_, "val", str(variable), "=", str(value)] if len(text(value)) in range(1, syntax.MAX_EXPANSION):
                values[variable] = text(value)
            case ["name", ":=", value]:
                name = text(value)
            case ["lazy", "val", str(variable), "=", *value] if value and _first_word(value[0]) in _PROJECTS:
                if folder := text(_folder(value) or f'"{variable}"'):
                    file.workspaces([folder])
                else:
                    file.computed("a project's folder")
    file.package(name)
    for level in (tokens, *(group.items for group in syntax.groups(tokens))):
        for at in range(len(level)):
            match level[at : at + 7]:
                case ["scalaVersion", ":=", value, *_]:
                    file.runtime("Scala", text(value))
                case [group, "%" | "%%" | "%%%", artifact, "%", version, *rest] if level[at - 1] not in _PERCENT:
                    scope = (text(rest[1]) or str(rest[1])).lower() if len(rest) == 2 and rest[0] == "%" else ""
                    if not text(group) or not text(artifact):
                        file.computed("a dependency")
                        continue
                    if not text(version):
                        file.unresolved()
                    file.depends(f"{text(group)}:{text(artifact)}", text(version), scope if scope.isalpha() else "")


def _folder(tokens: Tokens) -> Token | None:
    """The argument of `file`, in `project.in(file("a"))`, `(project in file("a"))` or `Project("a", file("a"))`."""
    for before, token in pairwise(["", *tokens]):
        match token:
            case Group("(", [*_, "file", Group("(", folder)]) if _first_word(before) in ("", "in", *_PROJECTS):
                return folder[0] if len(folder) == 1 else token
    return None


def _first_word(token: Token) -> str:
    while isinstance(token, Group):
        token = token.items[0] if token.items else ""
    return token.partition(".")[0]
