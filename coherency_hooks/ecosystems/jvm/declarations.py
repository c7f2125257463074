"""The forms in which a Gradle script declares a dependency, a plugin or an entry of a catalog.

Each gives notations: `group:name:version`, `plugin:id:version` or `:a:project`, with `$` where a part is unknown.
"""

import re

from coherency_hooks.ecosystems import syntax
from coherency_hooks.ecosystems.jvm.expressions import Variables, alias, items, text
from coherency_hooks.ecosystems.syntax import Group, Tokens

CONFIGURATION = re.compile(r"(?i)(?:implementation|api|only|compile|runtime|provided)$")
COORDINATES = re.compile(r"[a-zA-Z][\w.-]*+:[a-zA-Z][\w.-]*+:[\d$\[(][^\s/]*+(?: [^\s/]++)?")
_NO_CONFIGURATION = re.compile(r"print|log|throw|return|exclude|register|assert|require|check$|error|evaluation")

type Blocks = tuple[str, ...]
"""The names of the blocks around a statement, without those that only branch or loop."""


def call_parts(tokens: Tokens) -> tuple[str, Tokens, Tokens]:
    """The name, the arguments and the closure of `name(arguments) { closure }`, with or without brackets."""
    head, *rest = tokens
    body: Tokens = []
    if rest and isinstance(last := rest[-1], Group) and last.opener == "{":
        rest, body = rest[:-1], last.items
    if rest and isinstance(first := rest[0], Group) and first.opener == "(" and "," not in rest:
        rest = first.items
    return head if isinstance(head, str) else "", rest, body


def dependencies(tokens: Tokens, blocks: Blocks, known: Variables) -> tuple[list[str], str]:
    """The notations of a statement in a `dependencies` block, and their scope."""
    head, given, body = call_parts(tokens)
    if len(given) == 2 and isinstance(given[0], Group):  # the closure is inside the call's brackets
        _, given, body = call_parts([head, *given])
    parts = syntax.split(given, ",")
    if head.rpartition(".")[2] == "add" and len(parts) > 1:
        head, given, parts = text(parts[0], known), parts[1], []
    if head == "dependencySet":
        named = syntax.arguments(given)[1]
        whole = ":".join(text(named[key], known) for key in ("group", "version") if key in named)
        group, _, version = (whole or text(given, known)).partition(":")
        entries = [call_parts(entry)[1] for entry in syntax.statements(body) if entry[0] == "entry"]
        return [f"{group}:{text(entry, known)}:{version}" for entry in entries], "managed"
    notations = [] if _NO_CONFIGURATION.match(head) else list(items(given, known))
    if len(notations) == len(parts) > 1 and ":" not in notations[0] and "$" not in notations[0]:
        notations = [":".join(notations[:3])]  # Kotlin's `api("group", "name", "version")`
    if version := _rich_version(body, known):
        notations = [":".join([*one.split(":")[:2], version]) for one in notations]
    return notations, scope_of(head.strip("\"'"), blocks)


def plugins(tokens: Tokens, blocks: Blocks, known: Variables) -> tuple[list[str], str]:
    """The same for a statement in a `plugins` block."""
    head, *rest = [token for token in tokens if token != "."] or [""]
    end = next((at for at, token in enumerate(rest) if token in ("version", "apply")), len(rest))
    name, _, version = text(rest[:end], known).partition(":")
    if "version" in rest:
        after = rest[rest.index("version") + 1 :]
        version = text(after[: after.index("apply") if "apply" in after else None], known)
    if head == "kotlin":
        name = "org.jetbrains.kotlin." + name
    elif head not in ("id", "alias"):
        name = "" if end or not isinstance(head, str) else head.strip("`")
    only_version = "pluginManagement" in blocks or rest[-1:] in (["false"], [Group("(", ["false"])])
    return [f"plugin:{name}:{version}"] if name else [], "managed" if only_version else "plugin"


def catalog_entry(tokens: Tokens, catalog: str, known: Variables) -> list[str]:
    """Also defines the entry's variable. It is for a catalog that the settings build."""
    head, given, _ = call_parts(tokens)
    later = [token.items for token in tokens[2:] if isinstance(token, Group) and token.opener == "("]
    first, *rest = [value for each in (given, *later) for value in items(each, known)] or [""]
    key = alias(first)
    if "versionRef" in tokens and rest:
        rest[-1] = text([f"{catalog}.versions.{alias(rest[-1])}"], known)
    if head == "version" and rest:
        known[f"{catalog}.versions.{key}"] = rest[0]
    elif head == "bundle":
        known[f"{catalog}.bundles.{key}"] = tuple(text([f"{catalog}.{alias(one)}"], known) for one in rest)
    elif head in ("library", "alias", "plugin") and rest:
        is_plugin = head == "plugin" or "toPluginId" in tokens
        known[f"{catalog}.{'plugins.' * is_plugin}{key}"] = written = ":".join(rest)[: syntax.MAX_EXPANSION]
        return ["plugin:" * is_plugin + written]
    return []


def name_and_version(notation: str) -> tuple[str, str]:
    """The name is "" if the notation is not understood."""
    group, name, version, *_ = *notation.split(":"), "", ""
    if "$" in group + name or (not group and "$" in notation):
        return "", ""
    if not group:
        return notation[1:], "workspace"
    if group in ("plugin", "npm"):
        return name, version
    return f"{group}:{name.partition('@')[0]}" if name else "", version.partition("@")[0]


def is_test(name: str) -> bool:
    return name.strip("\"'").startswith("test") or "Test" in name


def scope_of(configuration: str, blocks: Blocks) -> str:
    if "constraints" in blocks or "dependencyManagement" in (configuration, *blocks):
        return "managed"
    if any(map(is_test, (configuration, *blocks))):
        return "test"
    if configuration in ("classpath", "create") or re.match(r"kapt|ksp|.*[aA]nnotationProcessor", configuration):
        return "build"
    return "" if CONFIGURATION.search(configuration) or "$" in configuration else configuration


def _rich_version(body: Tokens, known: Variables) -> str:
    blocks = (group.items for group in syntax.groups(body) if group.opener == "{")
    calls = {head: given for block in blocks for head, given, _ in map(call_parts, syntax.statements(block))}
    return next((text(calls[key], known) for key in ("strictly", "require", "prefer") if key in calls), "")
