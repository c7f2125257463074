"""The field `stack`: languages, runtimes, package managers and tools."""

from coherency_hooks.derive.inventory import Groups, Inventory, shape
from coherency_hooks.ecosystems import Item
from coherency_hooks.manifest import View

# A scripting language is a main language only if a manifest declares it, or none declares any.
_SCRIPTING = {"Awk", "JavaScript", "Lua", "Perl", "Python", "R", "Ruby", "Tcl"}
_SUPPORTING = {"Batch", "CSS", "Device Tree", "HTML", "Lex", "PowerShell", "SQL", "Shell", "Yacc"}


def stack(view: View, found: Inventory) -> Groups:
    every, core = shape(view, "language"), shape(view, "core-language")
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
    groups = found.chosen("runtimes", "package_managers", "frameworks", "build_tools", "test_tools")
    return {"languages": main, **groups, "other_languages": others}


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
