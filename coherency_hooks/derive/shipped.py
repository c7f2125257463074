"""The shipped derivers: one for each field of the profile, and one for all the fields of `capabilities`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from coherency_hooks.base.digests import digest
from coherency_hooks.base.files import leads_outside, shallowest_first
from coherency_hooks.base.secrets import redact
from coherency_hooks.base.text import HIDDEN, plain
from coherency_hooks.derive.facts import Derived, Label, label
from coherency_hooks.derive.inventory import Inventory, files_with_role, is_auxiliary, take_inventory
from coherency_hooks.ecosystems import Document, Findings, Item, Problem, reader_named
from coherency_hooks.manifest import View

MAX_CHARACTERS = 32_000_000
"""The limit for one value, which is about 300,000 dependencies."""

_ALWAYS_SHOWN = ("name", "source", "scope", "invoke", "implied", "env", "headers", "disabled")
"""The keys of an item that stay visible if it comes from an ignored file."""
_TRANSPORTS = ("stdio", "http", "sse", "local", "remote", "streamable-http")
_MAIN_COMMANDS = ("test", "build", "lint", "format")
_COMMON_COMMANDS = re.compile(r"test|build|lint|format|fmt|check|type-?check|dev\b|start\b")
# A scripting language is a main language only if a manifest declares it, or none declares any.
_SCRIPTING = {"Awk", "JavaScript", "Lua", "Perl", "Python", "R", "Ruby", "Tcl"}
_SUPPORTING = {"Batch", "CSS", "Device Tree", "HTML", "Lex", "PowerShell", "SQL", "Shell", "Yacc"}


def stack(view: View) -> Derived:
    found = take_inventory(view)
    every, core = _shape(view, "language"), _shape(view, "core-language")
    declared: dict[str, None] = {}
    for tool, _ in found.tools:
        names = tool.languages
        own = [name for name in names if name in core] or [name for name in names[:1] if name in every]
        declared |= dict.fromkeys(own)
    minor = _SUPPORTING | _SCRIPTING if declared else _SUPPORTING
    main = [*declared, *(name for name in core if name not in minor and name not in declared)] or core
    others = [name for name in every if name not in main]

    # The repository of a framework does not count as a user of that framework.
    own_names = {name.lower() for name in found.package_names}
    found.groups["frameworks"] = [each for each in found.groups["frameworks"] if each["name"].lower() not in own_names]
    _choose_managers(found)
    _choose_runtimes(found)
    found.keep_first("package_managers", "frameworks", "build_tools", "test_tools")
    groups = ("languages", "runtimes", "package_managers", "frameworks", "build_tools", "test_tools", "other_languages")
    return _profile_value(view, found, "stack", groups, languages=main, other_languages=others)


def dependencies(view: View) -> Derived:
    found = take_inventory(view)
    # A package's own licence may differ from the repository's, which is the one nearest the root.
    top = min(map(_depth, found.groups["licenses"]), default=0)
    licences = [each for each in found.groups["licenses"] if _depth(each) == top]
    found.groups["licenses"] = [each for each in licences if each["name"] != "NOASSERTION"] or licences
    found.keep_first("licenses")
    found.groups["direct"].sort(key=lambda item: ("scope" in item and _depth(item) > 0, _depth(item)))
    derived = _profile_value(view, found, "dependencies", ("licenses", "manifests", "lock_files", "direct"))
    if skipped := found.skipped["manifests"]:
        derived.value["omitted"] = {"auxiliary_manifests": skipped}
    return derived


def topology(view: View) -> Derived:
    found = take_inventory(view)
    tops = {"/".join(folder.split("/")[:2]) for folder in _shape(view, "source") if folder[0] != "."}
    sources = sorted((top for top in tops if not is_auxiliary(top + "/")), key=shallowest_first)
    for path in view.submodules:
        found.add("workspaces", path, ".gitmodules", detail="submodule")
    found.keep_first("data_stores", "api_styles", "deployment")
    groups = ("layout", "workspaces", "services", "data_stores", "api_styles", "deployment", "ci", "packages")
    layout = _shape(view, "top")
    return _profile_value(view, found, "topology", (*groups, "source_folders"), layout=layout, source_folders=sources)


def conventions(view: View) -> Derived:
    found = take_inventory(view)
    _choose_commands(found)
    _digest_instructions(view, found)
    found.keep_first("formatters", "linters", "git_hooks")
    groups = ("commands", "formatters", "linters", "instruction_files", "git_hooks", "guides")
    return _profile_value(view, found, "conventions", groups)


def vocabulary(view: View) -> Derived:
    return _profile_value(view, take_inventory(view), "vocabulary", ["terms"])


def capabilities(view: View, field: str) -> Derived:
    """The MCP servers, skills, subagents or commands that a repository declares for agents."""
    found, role = Findings(), "slash_commands" if field == "commands" else field
    for tool, path in files_with_role(view):
        if tool.role in (role, "agent_settings") and path in view and not is_auxiliary(_agent_folder(path)):
            reader = reader_named("agents.definition" if tool.role == role else "agents.settings")
            with found.reading(path):
                reader(Document(view, path, found), role)
    return _value(view, f"capabilities.{field}", {"declared": found.groups["declared"]}, found.problems)


def _agent_folder(path: str) -> str:
    """The folder that the agent is started in. Below it, `test` is only the name of a skill."""
    for marker in ("/.", "/skills/"):
        path = f"/{path}".partition(marker)[0].lstrip("/")
    return path + "/"


def _profile_value(view: View, found: Inventory, field: str, groups: Sequence[str], **names: list[str]) -> Derived:
    """`names` are the groups that are lists of plain names."""
    chosen = {group: names.get(group) or found.groups[group] for group in groups}
    return _value(view, f"profile.{field}", chosen, found.problems)


def _choose_managers(found: Inventory) -> None:
    """Those that are declared or have a lock file. An ecosystem with none of these gets its usual one."""
    found.groups["package_managers"] += found.groups["lock_files"]
    names = {item["name"] for item in found.groups["package_managers"]}
    sources = {item["source"] for item in found.groups["package_managers"]}
    managed = {tool.ecosystem for tool, path in found.tools if path in sources and tool.reader}
    managed |= {tool.ecosystem for tool, _ in found.tools if tool.name in names}
    for tool, path in found.tools:
        if tool.manager and tool.ecosystem not in managed:
            found.add("package_managers", tool.manager, path)


def _choose_runtimes(found: Inventory) -> None:
    """Keeps each version once. A runtime without a version is kept only if no file gives one."""
    pins: dict[tuple[str, str], Item] = {}
    for pin in found.groups["runtimes"]:
        pins.setdefault((pin["name"], pin.get("version", "")), pin)
    pinned = {name for name, version in pins if version}
    found.groups["runtimes"] = [pin for (name, version), pin in pins.items() if version or name not in pinned]


def _choose_commands(found: Inventory) -> None:
    """Every task at the top of the project, the main tasks one folder down, and the tools' usual commands."""
    builds = (path for tool, path in found.tools if tool.reader and tool.role in ("manifests", "build_tools"))
    top = min((path.count("/") for path in builds), default=0)
    commands = [
        item
        for item in found.groups["commands"]
        if _depth(item) <= top or (_depth(item) == 1 and item["name"] in _MAIN_COMMANDS)
    ]
    declared = {item["name"].replace("fmt", "format") for item in commands if _depth(item) <= top}
    sources = {item["source"] for item in commands}
    scripted = {tool.ecosystem for tool, path in found.tools if path in sources}
    implied: dict[tuple[str, str], Item] = {}
    for tool, path in found.tools:
        for name, run in tool.commands.items():
            depth = path.count("/")
            # A package in another ecosystem, such as a Python back end, has commands of its own.
            if (name not in declared and depth <= top) or (top < depth <= 1 and tool.ecosystem not in scripted):
                item = Item(name=name, run=run, implied=True, source=path)
                implied.setdefault((name, tool.ecosystem), item)
    found.groups["commands"] = sorted([*commands, *implied.values()], key=_rank)


def _rank(command: Item) -> tuple[int, int]:
    if command["name"] in _MAIN_COMMANDS:
        return _MAIN_COMMANDS.index(command["name"]), _depth(command)
    return len(_MAIN_COMMANDS) + (not _COMMON_COMMANDS.match(command["name"])), _depth(command)


def _digest_instructions(view: View, found: Inventory) -> None:
    """Lists the instruction files and their imports, with digests. Outside files are one item, without names."""
    paths = list(dict.fromkeys(item["source"] for item in found.groups["instruction_files"]))
    seen = set(paths)
    for path in paths:  # the loop appends to it
        imports = [target for target in view.references(path) if target not in seen]
        seen.update(imports)
        paths += imports
    items = [Item(name=path, digest=view.digest(path), source=path) for path in paths if not leads_outside(path)]
    if outside := sorted(filter(leads_outside, paths)):
        # The content of a short file can be guessed from its digest, so it is hidden like that of an ignored file.
        items.append({"name": "(others)", "digest": HIDDEN, "unshown": " ".join(map(view.digest, outside))})
    found.groups["instruction_files"] = items


def instruction_files(view: View) -> list[Item]:
    """As in `conventions`, but with the digests of ignored and outside files. Store them only in a sealed cache."""
    found, items = conventions(view), []
    for item in found.value["instruction_files"]:
        written = found.hidden.get(label("profile.conventions", "instruction_files", item), [item])[0]
        actual = digest(written["unshown"].encode()) if "unshown" in written else written["digest"]
        items.append(item | {"digest": actual})
    return items


def _shape(view: View, kind: str) -> list[str]:
    return sorted(fact.partition(":")[2] for fact in view.facts if fact.startswith(kind + ":"))


def _depth(item: Item) -> int:
    return item["source"].count("/")


def _value(view: View, key: str, groups: Mapping[str, Sequence[Item | str]], problems: list[Problem]) -> Derived:
    """The value of the field `key`: complete, without secrets and in a stable order."""
    value: dict[str, list[object]] = {}
    hidden: defaultdict[Label, list[Item | str]] = defaultdict(list)
    room, over_limit = MAX_CHARACTERS, []
    for group, items in groups.items():
        shown: dict[str, object] = {}
        for written, item in {repr(item): item for item in items}.items():
            if (room := room - len(written)) < 0:
                over_limit.append(item)
                continue
            clean = _escaped(item) if isinstance(item, str) else _shown(view, item)
            shown[text := repr(clean)] = clean
            if isinstance(item, dict) and ("unshown" in item or HIDDEN in text):
                hidden[label(key, group, clean)].append(item)
        value[group] = list(shown.values())
    listed = {repr(each): each for each in (each | {"source": _escaped(each["source"])} for each in problems)}
    if over_limit:
        cut = Problem(source=".", message=f"entries past the limit of {MAX_CHARACTERS:,} characters are left out")
        listed[""], hidden[label(key, "problems", cut)] = cut, over_limit
    return Derived(value | ({"problems": list(listed.values())} if listed else {}), dict(hidden))


def _shown(view: View, item: Item) -> dict[str, object]:
    private = view.is_private(item.get("source", "")) and not item.get("implied")
    return {key: _detail(key, value, private) for key, value in item.items() if key != "unshown"}


def _detail(key: str, value: object, private: bool) -> object:
    if private and key not in _ALWAYS_SHOWN and not (key == "transport" and value in _TRANSPORTS):
        return HIDDEN
    if isinstance(value, list):
        return [_detail(key, each, private) for each in value]
    if not isinstance(value, str):
        return value
    if key in ("run", "detail"):  # the spaces and lines of a command can matter
        return _escaped(redact.command(value.strip()))
    if key in ("source", "digest"):
        return _escaped(value)
    value = " ".join(value.split())
    return _escaped(redact.text(redact.prose(value) if key in ("description", "definition") else value))


def _escaped(text: str) -> str:
    return plain(text, len(text))
