"""Walks one Gradle script, and those that it applies, for its variables and declarations."""

from collections.abc import Iterable
from typing import NamedTuple

from coherency_hooks.ecosystems import syntax
from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.jvm import declarations
from coherency_hooks.ecosystems.jvm.catalogs import catalog_variables
from coherency_hooks.ecosystems.jvm.declarations import CONFIGURATION, COORDINATES, Blocks, call_parts, is_test
from coherency_hooks.ecosystems.jvm.expressions import LEXER, Variables, each, evaluate, items, path, text
from coherency_hooks.ecosystems.syntax import Group, Tokens

JAVA = ("languageVersion", "jvmToolchain", "release", "sourceCompatibility", "targetCompatibility", "jvmTarget")
"""The settings that give the version of Java. The one that says most about the JDK comes first."""

_BRANCHES = ("if", "else", "for", "try", "catch", "finally", "when", "each", "forEach", "apply", "with", "let", "run")
_DECLARES = ("def", "val", "var", "final", "const", "static", "String", "private", "internal", "public")
_GLOBAL = ("ext", "extra", "buildscript", "allprojects", "subprojects", "pluginManagement")
_MAX_DEPTH = 12  # of the blocks in which a function is still called, or a script applied


class Declared(NamedTuple):
    notation: str
    scope: str
    source: str


class _Function(NamedTuple):
    parameters: list[str]
    body: Tokens


class Script:
    """Takes every branch, since each holds for some build."""

    def __init__(self, file: Document, known: Variables) -> None:
        self.known = dict(known)
        self.declared: list[Declared] = []
        self.java: dict[str, str] = {}
        self.incomplete: list[str] = []
        """The scripts that apply one which cannot be found."""
        self._file = self._first = file
        self._functions: dict[str, _Function] = {}
        self._used, self._depth, self._spend = {file.path}, 0, syntax.Budget().spend

    def run(self) -> Script:
        self._walk(syntax.parse(self._file, LEXER), ())
        for name in [name for name in self._functions if name not in self._used]:
            self._run_function(name, [], ())  # another script may call it
        return self

    def call(self, name: str, given: Tokens, blocks: Blocks) -> None:
        """A call outside the blocks that declare dependencies."""
        method = name.removesuffix(".set").rpartition(".")[2]
        if method in JAVA and given:
            self._java(name.removesuffix(".set"), given, blocks)
        elif method == "apply":
            named = syntax.arguments(given)[1]
            if "plugin" in named and "$" not in (plugin := text(named["plugin"], self.known)):
                self._declare([f"plugin:{plugin}:"], "plugin")
            elif "from" in named:
                self._apply(text(named["from"], self.known), blocks)
        elif name.endswith("set") and (method in _GLOBAL or blocks[-1:] in (("ext",), ("extra",))):
            if len(parts := syntax.split(given, ",")) == 2:
                self._define(text(parts[0], self.known), parts[1])
        elif method in ("force", "mavenBom"):
            self._declare((one for one in items(given, self.known) if ":" in one or method == "mavenBom"), "managed")
        elif name.endswith("dependencies.create") or CONFIGURATION.search(name):
            scope = declarations.scope_of(method, blocks)
            self._declare(filter(COORDINATES.fullmatch, items(given, self.known)), scope)

    def assign(self, target: Tokens, value: Tokens, blocks: Blocks) -> None:
        if declares := target[0] in _DECLARES:
            target = target[: target.index(":") if ":" in target else None][-1:]
        name = path(target, self.known)
        if name.rpartition(".")[2] in JAVA and not declares:
            self._java(name, value, blocks)
        if name == "artifact" and blocks:  # a program that the build runs, such as protoc
            self._declare(filter(COORDINATES.fullmatch, each(evaluate(value, self.known))), "build")
        elif declares or not blocks or blocks[-1] in _GLOBAL or target[0] != name:
            if objects := "".join(block for block in blocks if block.endswith(".")):
                self._define(objects + name, value)
            self._define(name, value)

    def _walk(self, tokens: Tokens, blocks: Blocks) -> None:
        self._depth += 1
        for statement in syntax.statements(tokens):
            for part in syntax.split(statement, "else") if statement[0] in _BRANCHES else [statement]:
                if not self._definition(part := part[2:] if part[0] == "if" else part, blocks):
                    self._statement(part, blocks)
        self._depth -= 1

    def _definition(self, tokens: Tokens, blocks: Blocks) -> bool:
        """Whether the statement defines something, or is of no interest."""
        sign = next((at for at, token in enumerate(tokens[:8]) if token in ("=", "+=")), 0)
        match tokens:
            case [] | ["import", *_]:
                pass
            case ["val", str(name), *_, "by", "extra", Group(_, value)]:
                self._define(name, [token for token in value if token != "\n"])
            case [*_, "object", str(name), Group("{", body)]:
                self._walk(body, (*blocks, name + "."))
            case [*_, "fun" | "def" | "void", str(name), Group("(", parameters), Group("{", body)]:
                self._functions[name] = _Function(_parameters(parameters), body)
            case ["def", str(name), "=", Group("{", [str(parameter), "->", *body])]:
                self._functions[name] = _Function([parameter], body)
            case ["ext", "=", Group("[", entries)]:
                self._define_entries("", entries)
            case _ if sign and "," not in tokens[sign:] and tokens[0] != "apply":
                value = tokens[sign + 1 :]
                if tokens[sign] == "+=" and self.known.get(path(tokens[:sign], self.known)):
                    value = [*tokens[:sign], "+", *value]
                self.assign(tokens[:sign], value, blocks)
                self._bodies(value, (*blocks, "="))
            case _:
                return False
        return True

    def _statement(self, tokens: Tokens, blocks: Blocks) -> None:
        head, given, _ = call_parts(tokens)
        method, inside = head.rpartition(".")[2], blocks[-1] if blocks else ""
        if loop := _loop(tokens):
            values = evaluate(loop[1], self.known)
            for value in values if values and isinstance(values, tuple) else [None]:
                self._spend(syntax.size(loop[2]))
                self.known[loop[0]] = value
                self._walk(loop[2], blocks)
        elif head in self._functions and self._depth < _MAX_DEPTH:
            self._run_function(head, given, blocks)
        elif not head or head == "for" or (method in _BRANCHES and not given):
            self._bodies(tokens, (*blocks, head.split(".")[-2]) if head.endswith(".apply") else blocks)
        elif inside == "plugins":
            self._declare(*declarations.plugins(tokens, blocks, self.known))
        elif given and (
            head.endswith("dependencies.add") or (inside in ("dependencies", "constraints") and head not in _DECLARES)
        ):
            self._declare(*declarations.dependencies(tokens, blocks, self.known))
        elif "versionCatalogs" in blocks[-2:-1] and head == "from":
            files = next((group.items for group in syntax.groups(given)), [])
            self.known |= catalog_variables(self._first.settings_at(text(files, self.known)), inside)
        elif "versionCatalogs" in blocks[-2:-1]:
            self._declare(declarations.catalog_entry(tokens, inside, self.known), "catalog")
        else:
            self.call(head, given, blocks)
            # The name of a catalog or of a source set may be an argument, or that of a variable.
            name = text(given, self.known) if inside == "versionCatalogs" and given else method
            owner = given[0] if given and head in ("val", "named", "getByName") else head
            self._bodies(tokens, (*blocks, *["test"] * (isinstance(owner, str) and is_test(owner)), name))

    def _bodies(self, tokens: Tokens, blocks: Blocks) -> None:
        for token in tokens:
            if isinstance(token, Group) and token.opener == "{":
                self._walk(token.items, blocks)

    def _run_function(self, name: str, given: Tokens, blocks: Blocks) -> None:
        parameters, body = self._functions[name]
        positional, named = syntax.arguments(given)
        named |= zip(parameters, positional, strict=False)
        outer = {key: self.known.get(key) for key in parameters}
        self.known |= {key: evaluate(named.get(key, []), self.known) for key in parameters}
        self._used.add(name)
        self._spend(syntax.size(body))
        self._walk(body, blocks)
        self.known |= outer

    def _java(self, name: str, value: Tokens, blocks: Blocks) -> None:
        *owners, setting = *blocks, *name.split(".")
        # Other things have a `release` or a `languageVersion` too, as do the JVMs that single tasks run on.
        needed = {"languageVersion": ("toolchain", "jvmToolchain"), "release": ("options",)}.get(setting)
        if not needed or (owners and owners[-1] in needed):
            self.java.setdefault(setting, " || ".join(each(evaluate(value, self.known))))

    def _define(self, name: str, value: Tokens) -> None:
        match value:
            case [Group("[", entries)] | ["mapOf" | "mutableMapOf", Group("(", entries)]:
                named = syntax.arguments(entries)[1]
                if named and not {"group", "name"} <= named.keys():
                    self._define_entries(name + ".", entries)
                    return
        self.known[name] = found = evaluate(value, self.known)
        self._spend(len(each(found)))
        self._declare(filter(COORDINATES.fullmatch, each(found)), "catalog")

    def _define_entries(self, prefix: str, entries: Tokens) -> None:
        for key, value in syntax.arguments(entries)[1].items():
            self._define(prefix + key, value)

    def _declare(self, notations: Iterable[str], scope: str) -> None:
        found = [Declared(notation, scope, self._file.path) for notation in notations]
        self._spend(len(found))
        self.declared += found

    def _apply(self, written: str, blocks: Blocks) -> None:
        other = self._first.settings_at(written)
        if not other or self._depth >= _MAX_DEPTH:
            self.incomplete.append(self._file.path)
        elif other.path not in self._used:
            self._used.add(other.path)
            applier, self._file = self._file, other
            with other.reading():
                self._walk(syntax.parse(other, LEXER), blocks)
            self._file = applier


def _parameters(tokens: Tokens) -> list[str]:
    """Kotlin writes `name: Type = default`, and Groovy `Type name = default`."""
    return [str(each[0][-1]) for part in syntax.split(tokens, ",") if (each := syntax.split(part, ":", "="))]


def _loop(tokens: Tokens) -> tuple[str, Tokens, Tokens] | None:
    """The variable of a loop, what it runs over, and its body."""
    match tokens:
        case ["for", Group("(", [str(name), "in", *over]), Group("{", body)]:
            return name, over, body
        case [*over, ".", "each" | "forEach", Group("{", body)]:
            pass
        case [str(name), Group("{", body)] if name.endswith((".each", ".forEach")):
            over = [name.rpartition(".")[0]]
        case _:
            return None
    return (str(body[0]), over, body[2:]) if body[1:2] == ["->"] else ("it", over, body)
