"""Evaluates the expressions in Gradle's scripts that give versions, coordinates and paths, in Groovy or Kotlin."""

import re

from coherency_hooks.ecosystems import syntax
from coherency_hooks.ecosystems.syntax import Group, Tokens

type Value = str | tuple[str, ...] | None
"""None is unknown. A string keeps `${...}` where a part is unknown. A project of this build is `:its:path`."""
type Variables = dict[str, Value]
"""By dotted name. A map is one variable for each entry."""

LEXER = syntax.lexer(
    r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|\A#!.*", "$", r"(?s:'''.*?(?:'''|\Z))|(?s:\$/.*?(?:/\$|\Z))|`[\w.-]+`"
)

_MAX_ITEMS = 500
_OWNERS = frozenset("project rootProject parent settings gradle ext extra properties providers this".split())  # noqa: SIM905
_CONVERSIONS = re.compile(r"(?:\.(?:get|getOrNull|orNull|to[A-Z]\w*|as[A-Z]\w*|trim|requiredVersion|pluginId))+$")
_LOOKUPS = ("property", "findProperty", "getProperty", "gradleProperty", "get", "getAt", "extra")
_FINDERS = {"findLibrary": "", "findVersion": "versions.", "findBundle": "bundles.", "findPlugin": "plugins."}
_WRAPPERS = (
    *("platform", "enforcedPlatform", "testFixtures", "variantOf", "create", "module", "dependency"),
    *("of", "toVersion", "fromTarget", "parseInt", "valueOf"),
)
_LOCAL = ("files", "fileTree", "gradleApi", "gradleTestKit", "gradleKotlinDsl", "localGroovy")
_LOCAL_OWNERS = ("sourceSets", "configurations", "tasks")
_LISTS = ("listOf", "arrayOf", "setOf", "mutableListOf", "mapOf")
_INTERPOLATION = r"\$\{([^{}]*+)\}|\$([a-zA-Z_]\w*+(?:\.[a-zA-Z_]\w*+)*+)"


def variable(name: str) -> str:
    """Without the objects that only hold it, as in `rootProject.ext.name`."""
    parts = name.split(".")
    return ".".join(parts[next((at for at, part in enumerate(parts) if part not in _OWNERS), len(parts)) :])


def alias(name: str) -> str:
    """How a script writes an entry of a catalog."""
    return re.sub(r"[-_]", ".", name)


def accessor(path: str) -> str:
    """How a script writes a project: `:core:data-test` is `projects.core.dataTest`."""
    return "projects" + re.sub(r"[-_](\w)", lambda match: match[1].upper(), path).replace(":", ".")


def each(value: Value) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else ("${...}",) if value is None else value


def text(tokens: Tokens, known: Variables) -> str:
    """An unknown value is written as a reference."""
    if isinstance(value := evaluate(tokens, known), str):
        return value
    return "${" + (tokens[0] if len(tokens) == 1 and isinstance(tokens[0], str) else "...") + "}" if tokens else ""


def items(tokens: Tokens, known: Variables) -> tuple[str, ...]:
    """The values of a list, or of a call's arguments. Named ones that give coordinates are one value."""
    positional, named = syntax.arguments(tokens)
    if "name" in named:
        parts = [text(named.get(key, []), known) for key in ("group", "name", "version")]
        return (":".join(parts),) if parts[0] else ()  # without a group, it is a file in a local folder
    return tuple(value for part in positional[:_MAX_ITEMS] for value in each(evaluate(part, known)))[:_MAX_ITEMS]


def evaluate(tokens: Tokens, known: Variables) -> Value:
    if len(tokens) > 1:
        tokens = [token for token in tokens[: tokens.index("as") if "as" in tokens else None] if token != "!"]
        if "?:" in tokens:
            return next(filter(None, (_sum(part, known) for part in syntax.split(tokens, "?:"))), None)
        if tokens[:1] == ["if"] and "else" in tokens:
            return _either(syntax.split(tokens[2:], "else"), known)
        if "?" in tokens and ":" in (branches := tokens[tokens.index("?") + 1 :]):
            return _either(syntax.split(branches, ":"), known)
    return _sum(tokens, known)


def _either(branches: list[Tokens], known: Variables) -> Value:
    """A branch that is unknown is mostly a property that can be given on the command line."""
    values = dict.fromkeys(one for branch in branches for one in each(_sum(branch, known) or ()))
    return tuple(values)[:_MAX_ITEMS] if len(values) > 1 else next(iter(values), None)


def _sum(tokens: Tokens, known: Variables) -> Value:
    if "+" not in tokens:
        return _term(tokens, known)
    parts = syntax.split(tokens, "+")[:_MAX_ITEMS]
    values = [_term(part, known) for part in parts]
    if any(isinstance(value, tuple) for value in values):
        return tuple(one for value in values for one in each(value))[:_MAX_ITEMS]
    joined = "".join(each(value)[0] for value in values)
    return joined if any(values) and len(joined) <= syntax.MAX_EXPANSION else None


def _term(tokens: Tokens, known: Variables) -> Value:
    match tokens:
        case [Group("(" | "{", inner)] | [Group("(", inner), ".", "toString" | "toInt", Group()]:
            return evaluate([token for token in inner if token != "\n"], known)
        case [Group("[", inner)]:
            return () if inner == [":"] else items(inner, known)
        case [str(word)] | [str(word), ".", "toString", Group()] if (content := syntax.string(word)) is not None:
            if word[0] == "'" or "$" not in content:
                return content
            return syntax.expand(content, _INTERPOLATION, lambda code: _interpolated(code, known))
        case ["new", str(name), Group("(", inner)] | [str(name), Group("(", inner)]:
            if (value := _call(name, inner, known)) is not None:
                return value
        case [str(name), Group("(", inner), Group("{")]:
            return _call(name, inner, known)
        case [str(number)] if number[0].isdigit():
            return number
    name = path(tokens, known)
    if java := re.search(r"(?:^|\.)(?:VERSION|JVM)_(\d[\d_]*+)(?:\.\w+)?$", name):
        return java[1].replace("_", ".")
    if name.partition(".")[0] in _LOCAL_OWNERS:
        return ()
    if name.startswith("projects.") and name not in known:
        return name.removeprefix("projects").replace(".", ":")
    # Kotlin writes the part of an alias that is a number as a getter: `libs.guava.get24()`.
    return known.get(name) if name in known else known.get(re.sub(r"\.get(?=\d)", ".", name))


def path(tokens: Tokens, known: Variables) -> str:
    """The name of the variable that an expression such as `ext["a"].b` or `property("a").get()` stands for."""
    name = ""
    for token in tokens[:50]:
        if isinstance(token, str):
            name += "" if token == "?" else token
        elif token.items:
            owner, _, method = name.rpartition(".")
            key = text(token.items, known)
            if token.opener == "[":
                name += "." + key
            elif method in _FINDERS:
                name = f"{owner if owner.lower().endswith('libs') else 'libs'}.{_FINDERS[method]}{alias(key)}"
            else:
                name = f"{owner}.{key}".lstrip(".") if method in _LOOKUPS else name + "()"
    if name.endswith((".rootDir", "rootProject.projectDir")):
        return "rootDir"
    return variable(name if name.count(".") > 50 else _CONVERSIONS.sub("", name))


def _call(name: str, inner: Tokens, known: Variables) -> Value:
    method = name.rpartition(".")[2]
    if method in _LOCAL:
        return ()
    if method in _LISTS:
        return items(inner, known)
    if method in _WRAPPERS:
        return values[0] if len(values := items(inner, known)) == 1 else None
    if method not in ("project", "kotlin", "embeddedKotlin", "npm", "devNpm", "file", "File", "resolve"):
        return None
    positional, named = syntax.arguments(inner)
    first, second, *_ = *(text(part, known) for part in (*positional, *named.values())), "", ""
    match method:
        case "project":
            return ":" + (text(named["path"], known) if "path" in named else first).removeprefix(":")
        case "kotlin" | "embeddedKotlin":
            return f"org.jetbrains.kotlin:kotlin-{first}:{second}"
        case "npm" | "devNpm":
            return f"npm:{first}:{second}"
    owner = known.get("rootDir" if name == "rootProject.file" else variable(name.rpartition(".")[0]))
    return "/".join(part for part in (owner, first, second) if part and isinstance(part, str))


def _interpolated(code: str, known: Variables) -> str | None:
    code = re.sub(r"""[(\[]["']([\w.-]+)["'][)\]]""", r".\1", code.partition(" as ")[0].strip(" !"))
    parts = [part for part in code.replace("()", "").split(".") if part not in _LOOKUPS]
    if isinstance(value := known.get(path([".".join(parts)], known)), str):
        return value
    # Kotlin ends `$name` at a dot, and Groovy does not.
    first, dot, rest = code.partition(".")
    return value + dot + rest if isinstance(value := known.get(first), str) and rest in ("jar", "gradle") else None
