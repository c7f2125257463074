"""The five fields of the profile: what each takes from an inventory, and in what order."""

import re
from typing import Any

from coherency_hooks.base.digests import digest
from coherency_hooks.derive.document import is_outside
from coherency_hooks.derive.facts import HIDDEN, label
from coherency_hooks.derive.findings import UNSHOWN, Derived, Entry
from coherency_hooks.derive.inventory import Inventory, is_auxiliary
from coherency_hooks.manifest.view import View

_MAIN_COMMANDS = ("test", "build", "lint", "format")
_NEXT_COMMANDS = re.compile(r"test|build|lint|format|fmt|check|type-?check|dev\b|start\b")
# These say what a project is written in only if one of its manifests agrees, or it has none.
_SCRIPTING = {"Awk", "JavaScript", "Lua", "Perl", "Python", "R", "Ruby", "Tcl"}
_SUPPORTING = {"Batch", "CSS", "Device Tree", "HTML", "Lex", "PowerShell", "SQL", "Shell", "Yacc"}


def stack(view: View) -> Derived:
    found = Inventory(view)
    every, core = _shape(view, "language"), _shape(view, "core-language")
    declared: dict[str, None] = {}
    for tool, _ in found.tools:
        names = tool.get("languages", ())
        own = [name for name in names if name in core] or [name for name in names[:1] if name in every]
        declared |= dict.fromkeys(own)
    minor = _SUPPORTING | _SCRIPTING if declared else _SUPPORTING
    main = [*declared, *(name for name in core if name not in minor and name not in declared)] or core
    found.groups["languages"] = main
    found.groups["other_languages"] = [name for name in every if name not in main]

    # The repository of a framework is not an application of it.
    own_names = {name.lower() for name in found.package_names}
    found.groups["frameworks"] = [each for each in found.groups["frameworks"] if each["name"].lower() not in own_names]
    _choose_managers(found)
    _choose_runtimes(found)
    found.keep_first("package_managers", "frameworks", "build_tools", "test_tools")
    groups = ("languages", "runtimes", "package_managers", "frameworks", "build_tools", "test_tools", "other_languages")
    return found.derived("profile.stack", *groups)


def dependencies(view: View) -> Derived:
    found = Inventory(view)
    found.omitted["auxiliary_manifests"] = found.skipped["manifests"]
    # A package's own licence may differ from the repository's, which is the one nearest the root.
    licences = _nearest(found.groups["licenses"])
    found.groups["licenses"] = [each for each in licences if each["name"] != "NOASSERTION"] or licences
    found.keep_first("licenses")
    found.groups["direct"].sort(key=lambda entry: ("scope" in entry and _depth(entry) > 0, _depth(entry)))
    return found.derived("profile.dependencies", "licenses", "manifests", "lock_files", "direct")


def topology(view: View) -> Derived:
    found = Inventory(view)
    found.groups["layout"] = _shape(view, "top")
    folders = (folder for folder in _shape(view, "source") if folder[0] != ".")
    tops = {"/".join(folder.split("/")[:2]) for folder in folders}
    own = (top for top in tops if not is_auxiliary(top + "/"))
    found.groups["source_folders"] = sorted(own, key=lambda top: (top.count("/"), top))
    found.groups["workspaces"] += [
        {"name": path, "detail": "submodule", "source": ".gitmodules"} for path in view.submodules
    ]
    found.keep_first("data_stores", "api_styles", "deployment")
    groups = ("layout", "workspaces", "services", "data_stores", "api_styles", "deployment", "ci", "packages")
    return found.derived("profile.topology", *groups, "source_folders")


def conventions(view: View) -> Derived:
    found = Inventory(view)
    _choose_commands(found)
    _digest_instructions(view, found)
    found.keep_first("formatters", "linters", "git_hooks")
    groups = ("commands", "formatters", "linters", "instruction_files", "git_hooks", "guides")
    return found.derived("profile.conventions", *groups)


def vocabulary(view: View) -> Derived:
    return Inventory(view).derived("profile.vocabulary", "terms")


def _choose_managers(found: Inventory) -> None:
    """Those that are declared or have a lock file; failing that, the ecosystem's usual one."""
    found.groups["package_managers"] += found.groups["lock_files"]
    names = {entry["name"] for entry in found.groups["package_managers"]}
    sources = {entry["source"] for entry in found.groups["package_managers"]}
    managed = {tool["table"] for tool, path in found.tools if path in sources and "reader" in tool}
    managed |= {tool["table"] for tool, _ in found.tools if tool["name"] in names}
    for tool, path in found.tools:
        if "manager" in tool and tool["table"] not in managed:
            found.add("package_managers", tool["manager"], path)


def _choose_runtimes(found: Inventory) -> None:
    """Each version once, and no bare name beside a version."""
    pins: dict[tuple[str, str], Entry] = {}
    for pin in found.groups["runtimes"]:
        pins.setdefault((pin["name"], pin.get("version", "")), pin)
    pinned = {name for name, version in pins if version}
    found.groups["runtimes"] = [pin for (name, version), pin in pins.items() if version or name not in pinned]


def _choose_commands(found: Inventory) -> None:
    """Every task at the top of the project, the main ones of parts just below, then tools' usual ones."""
    top = min((path.count("/") for tool, path in found.tools if "reader" in tool and _builds(tool)), default=0)
    commands = [
        entry
        for entry in found.groups["commands"]
        if _depth(entry) <= top or (_depth(entry) == 1 and entry["name"] in _MAIN_COMMANDS)
    ]
    declared = {entry["name"].replace("fmt", "format") for entry in commands if _depth(entry) <= top}
    sources = {entry["source"] for entry in commands}
    scripted = {tool["table"] for tool, path in found.tools if path in sources}
    implied: dict[tuple[str, str], Entry] = {}
    for tool, path in found.tools:
        for name, run in tool.get("commands", {}).items():
            depth = path.count("/")
            # A part in another ecosystem, such as a Python back end, has commands of its own.
            if (name not in declared and depth <= top) or (top < depth <= 1 and tool["table"] not in scripted):
                entry = {"name": name, "run": run, "implied": True, "source": path}
                implied.setdefault((name, tool["table"]), entry)
    found.groups["commands"] = sorted([*commands, *implied.values()], key=_rank)


def _builds(tool: dict[str, Any]) -> bool:
    return tool["role"] in ("manifests", "build_tools")


def _rank(command: Entry) -> tuple[int, int]:
    if command["name"] in _MAIN_COMMANDS:
        return _MAIN_COMMANDS.index(command["name"]), _depth(command)
    return len(_MAIN_COMMANDS) + (not _NEXT_COMMANDS.match(command["name"])), _depth(command)


def _digest_instructions(view: View, found: Inventory) -> None:
    """With all that they import. Files outside the repository are one entry, which names none of them."""
    paths = list(dict.fromkeys(entry["source"] for entry in found.groups["instruction_files"]))
    seen = set(paths)
    for path in paths:  # grows as it goes
        imports = [target for target in view.references(path) if target not in seen]
        seen.update(imports)
        paths += imports
    entries = [{"name": path, "digest": view.digest(path), "source": path} for path in paths if not is_outside(path)]
    if outside := sorted(filter(is_outside, paths)):
        # The digest of a short file gives its content away, so it is hidden like that of an ignored file.
        entries.append({"name": "(others)", "digest": HIDDEN, UNSHOWN: " ".join(map(view.digest, outside))})
    found.groups["instruction_files"] = entries


def with_hidden_digests(found: Derived) -> dict[str, Any]:
    """The conventions, with the digests of ignored and outside instruction files put back. For a sealed cache only."""
    entries = []
    for entry in found.value["instruction_files"]:
        written = found.hidden.get(label("profile.conventions", "instruction_files", entry), [entry])[0]
        entries.append(
            entry | {"digest": digest(written[UNSHOWN].encode()) if UNSHOWN in written else written["digest"]}
        )
    return {**found.value, "instruction_files": entries}


def _shape(view: View, kind: str) -> list[str]:
    return sorted(fact.partition(":")[2] for fact in view.facts if fact.startswith(kind + ":"))


def _depth(entry: Entry) -> int:
    return str(entry["source"]).count("/")


def _nearest(entries: list[Entry]) -> list[Entry]:
    top = min(map(_depth, entries), default=0)
    return [entry for entry in entries if _depth(entry) == top]
