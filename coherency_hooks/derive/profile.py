"""The five fields of the profile: what each takes from an inventory, and in what order."""

import re
from collections.abc import Sequence

from coherency_hooks.base.digests import digest
from coherency_hooks.base.files import leads_outside
from coherency_hooks.base.text import HIDDEN
from coherency_hooks.derive.derived import Derived, value_of
from coherency_hooks.derive.facts import label
from coherency_hooks.derive.inventory import Inventory, is_auxiliary, take_inventory
from coherency_hooks.ecosystems import Item, Rule
from coherency_hooks.manifest import View

_MAIN_COMMANDS = ("test", "build", "lint", "format")
_NEXT_COMMANDS = re.compile(r"test|build|lint|format|fmt|check|type-?check|dev\b|start\b")
# These say what a project is written in only if one of its manifests agrees, or it has none.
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

    # The repository of a framework is not an application of it.
    own_names = {name.lower() for name in found.package_names}
    found.groups["frameworks"] = [each for each in found.groups["frameworks"] if each["name"].lower() not in own_names]
    _choose_managers(found)
    _choose_runtimes(found)
    found.keep_first("package_managers", "frameworks", "build_tools", "test_tools")
    groups = ("languages", "runtimes", "package_managers", "frameworks", "build_tools", "test_tools", "other_languages")
    return _value(view, found, "stack", groups, languages=main, other_languages=others)


def dependencies(view: View) -> Derived:
    found = take_inventory(view)
    # A package's own licence may differ from the repository's, which is the one nearest the root.
    licences = _nearest(found.groups["licenses"])
    found.groups["licenses"] = [each for each in licences if each["name"] != "NOASSERTION"] or licences
    found.keep_first("licenses")
    found.groups["direct"].sort(key=lambda item: ("scope" in item and _depth(item) > 0, _depth(item)))
    derived = _value(view, found, "dependencies", ("licenses", "manifests", "lock_files", "direct"))
    if skipped := found.skipped["manifests"]:
        derived.value["omitted"] = {"auxiliary_manifests": skipped}
    return derived


def topology(view: View) -> Derived:
    found = take_inventory(view)
    folders = (folder for folder in _shape(view, "source") if folder[0] != ".")
    tops = {"/".join(folder.split("/")[:2]) for folder in folders}
    own = (top for top in tops if not is_auxiliary(top + "/"))
    sources = sorted(own, key=lambda top: (top.count("/"), top))
    found.groups["workspaces"] += [
        {"name": path, "detail": "submodule", "source": ".gitmodules"} for path in view.submodules
    ]
    found.keep_first("data_stores", "api_styles", "deployment")
    groups = ("layout", "workspaces", "services", "data_stores", "api_styles", "deployment", "ci", "packages")
    return _value(
        view, found, "topology", (*groups, "source_folders"), layout=_shape(view, "top"), source_folders=sources
    )


def conventions(view: View) -> Derived:
    found = take_inventory(view)
    _choose_commands(found)
    _digest_instructions(view, found)
    found.keep_first("formatters", "linters", "git_hooks")
    groups = ("commands", "formatters", "linters", "instruction_files", "git_hooks", "guides")
    return _value(view, found, "conventions", groups)


def vocabulary(view: View) -> Derived:
    return _value(view, take_inventory(view), "vocabulary", ["terms"])


def _value(view: View, found: Inventory, field: str, groups: Sequence[str], **names: list[str]) -> Derived:
    """`names` are the groups that are lists of plain names."""
    chosen = {group: names.get(group) or found.groups[group] for group in groups}
    return value_of(view, f"profile.{field}", chosen, found.problems)


def _choose_managers(found: Inventory) -> None:
    """Those that are declared or have a lock file; failing that, the ecosystem's usual one."""
    found.groups["package_managers"] += found.groups["lock_files"]
    names = {item["name"] for item in found.groups["package_managers"]}
    sources = {item["source"] for item in found.groups["package_managers"]}
    managed = {tool.ecosystem for tool, path in found.tools if path in sources and tool.reader}
    managed |= {tool.ecosystem for tool, _ in found.tools if tool.name in names}
    for tool, path in found.tools:
        if tool.manager and tool.ecosystem not in managed:
            found.add("package_managers", tool.manager, path)


def _choose_runtimes(found: Inventory) -> None:
    """Each version once, and no bare name beside a version."""
    pins: dict[tuple[str, str], Item] = {}
    for pin in found.groups["runtimes"]:
        pins.setdefault((pin["name"], pin.get("version", "")), pin)
    pinned = {name for name, version in pins if version}
    found.groups["runtimes"] = [pin for (name, version), pin in pins.items() if version or name not in pinned]


def _choose_commands(found: Inventory) -> None:
    """Every task at the top of the project, the main ones of parts just below, then tools' usual ones."""
    top = min((path.count("/") for tool, path in found.tools if tool.reader and _builds(tool)), default=0)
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
            # A part in another ecosystem, such as a Python back end, has commands of its own.
            if (name not in declared and depth <= top) or (top < depth <= 1 and tool.ecosystem not in scripted):
                item = Item(name=name, run=run, implied=True, source=path)
                implied.setdefault((name, tool.ecosystem), item)
    found.groups["commands"] = sorted([*commands, *implied.values()], key=_rank)


def _builds(tool: Rule) -> bool:
    return tool.role in ("manifests", "build_tools")


def _rank(command: Item) -> tuple[int, int]:
    if command["name"] in _MAIN_COMMANDS:
        return _MAIN_COMMANDS.index(command["name"]), _depth(command)
    return len(_MAIN_COMMANDS) + (not _NEXT_COMMANDS.match(command["name"])), _depth(command)


def _digest_instructions(view: View, found: Inventory) -> None:
    """With all that they import. Files outside the repository are one item, which names none of them."""
    paths = list(dict.fromkeys(item["source"] for item in found.groups["instruction_files"]))
    seen = set(paths)
    for path in paths:  # grows as it goes
        imports = [target for target in view.references(path) if target not in seen]
        seen.update(imports)
        paths += imports
    items = [Item(name=path, digest=view.digest(path), source=path) for path in paths if not leads_outside(path)]
    if outside := sorted(filter(leads_outside, paths)):
        # The digest of a short file gives its content away, so it is hidden like that of an ignored file.
        items.append({"name": "(others)", "digest": HIDDEN, "unshown": " ".join(map(view.digest, outside))})
    found.groups["instruction_files"] = items


def instruction_files(view: View) -> list[Item]:
    """Those of `conventions`, with the digests of ignored and outside files put back. For a sealed cache only."""
    found, items = conventions(view), []
    for item in found.value["instruction_files"]:
        written = found.hidden.get(label("profile.conventions", "instruction_files", item), [item])[0]
        items.append(
            item | {"digest": digest(written["unshown"].encode()) if "unshown" in written else written["digest"]}
        )
    return items


def _shape(view: View, kind: str) -> list[str]:
    return sorted(fact.partition(":")[2] for fact in view.facts if fact.startswith(kind + ":"))


def _depth(item: Item) -> int:
    return item["source"].count("/")


def _nearest(items: list[Item]) -> list[Item]:
    top = min(map(_depth, items), default=0)
    return [item for item in items if _depth(item) == top]
