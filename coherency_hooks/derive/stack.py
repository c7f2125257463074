"""The field `stack`: languages, runtimes, package managers and tools."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from posixpath import dirname

from coherency_hooks.derive.inventory import Groups, Inventory
from coherency_hooks.derive.languages import languages
from coherency_hooks.derive.ownership import is_within
from coherency_hooks.derive.runtimes import choose_runtimes, pipelines
from coherency_hooks.ecosystems import Document, Findings, Item, Rule, reader_named
from coherency_hooks.manifest import View, builtin_rules


def stack(view: View, found: Inventory) -> Groups:
    main, others = languages(view, found)
    found.drop_problems("dependency's version")
    found.groups["package_managers"] = _managers(view, found, main)
    if found.package:
        # A package shares the tools of its own ecosystem with the root, but not the root's frameworks.
        manifests = [(tool.ecosystem, path) for tool, path in found.tools if tool.role == "manifests"]
        foreign = {name for name, _ in manifests} - {name for name, path in manifests if is_within(found.package, path)}
        found.keep_inherited("frameworks", unless=lambda tool: True)
        found.keep_inherited(
            "package_managers", "build_tools", "test_tools", unless=lambda tool: tool.ecosystem in foreign
        )
    # The repository of a framework does not count as a user of that framework.
    own_names = {name.lower() for name, _ in found.defined}
    own = {tool.name for tool, _ in found.tools if own_names.intersection([tool.name.lower(), *tool.packages])}
    # Nor does it use those that its helper scripts, in another language, depend on.
    helpers = {path for tool, path in found.tools if tool.languages and main and set(main).isdisjoint(tool.languages)}
    helpers &= {path for tool, path in found.tools if not set(others).isdisjoint(tool.languages)}
    found.groups["frameworks"] = [
        each for each in found.groups["frameworks"] if each["name"] not in own and each["source"] not in helpers
    ]
    found.keep_first("package_managers", "frameworks", "build_tools", "test_tools")
    groups_of_tools = found.chosen("package_managers", "frameworks", "build_tools", "test_tools")
    runtimes = choose_runtimes(view, found, main)
    return {"languages": main, "runtimes": runtimes, **groups_of_tools, "other_languages": others}


def _managers(view: View, found: Inventory, main: list[str]) -> list[Item]:
    """For each ecosystem, those with the best evidence. That of the main language comes first."""
    evidence: defaultdict[str, list[tuple[tuple[int, int], Item]]] = defaultdict(list)
    tools: defaultdict[str, list[Rule]] = defaultdict(list)
    for tool, path in found.tools:
        tools[path].append(tool)
    spoken: defaultdict[str, set[str]] = defaultdict(set)

    def note(item: Item, strength: int, among: Iterable[Rule]) -> None:
        if tool := next(iter(among), None):
            source = item["source"]
            # A package's own lock file comes before the root's, which comes before those of other folders.
            is_inherited = not is_within(found.package or "", source)
            evidence[tool.ecosystem].append(((strength, 99 if is_inherited else found.ownership.depth(source)), item))
            spoken[tool.ecosystem].update(_spoken(tool))

    for item in found.groups["lock_files"]:
        note(item, 1, (tool for tool in tools[item["source"]] if tool.role == "lock_files"))
    for item in found.groups["package_managers"]:
        about = [tool for tool in tools[item["source"]] if tool.role != "lock_files"]
        note(item, 0 if "version" in item else 2, sorted(about, key=lambda tool: tool.role != "manifests"))
    with_dependencies = {item["source"] for item in found.groups["direct"]}
    for tool, path in found.tools:
        is_needed = path in with_dependencies and not found.ownership.depth(path)
        if tool.manager and (is_needed or not (tool.languages and main) or set(tool.languages) & set(main)):
            note(Item(name=tool.manager, source=path), 3, [tool])
    order = sorted(evidence, key=lambda ecosystem: _rank(spoken[ecosystem], main))
    chosen = [item for ecosystem in order for item in _best(evidence[ecosystem])]
    if order and main and main[0] in spoken[order[0]] and all(strength == 3 for (strength, _), _ in evidence[order[0]]):
        usual = chosen[0]
        chosen = [_in_ci(view, found, usual), *(item for item in chosen if item["name"] != usual["name"])]
    return chosen


def _in_ci(view: View, found: Inventory, usual: Item) -> Item:
    """Where no file names a manager, CI may show that it is not the usual one."""
    seen = Findings()
    for path in pipelines(view, found):
        with seen.reading(path):
            reader_named("toolchains.ci_manager")(Document(view, path, seen), usual["name"])
        for item in seen.groups["package_managers"]:
            return usual if item["name"] == usual["name"] else item
    return usual


def _best(evidence: list[tuple[tuple[int, int], Item]]) -> list[Item]:
    """A declared version beats a lock file in the same folder, and that beats a tool's settings or a usual manager."""
    chosen, strongest = list[Item](), dict[str, int]()
    for (strength, _), item in sorted(evidence, key=lambda each: (each[0][0] == 3, each[0][1], each[0][0])):
        best = strongest.setdefault(dirname(item["source"]), strength)
        # Weak evidence counts only where the nearest folder has no better.
        if strength == best and (strength < 2 or strength == next(iter(strongest.values()))):
            chosen.append(item)
    return chosen


def _spoken(tool: Rule) -> Sequence[str]:
    """The languages that a tool serves: its own, or those of its ecosystem's manifests."""
    if tool.languages:
        return tool.languages
    manifests = (each for each in builtin_rules().rules if (each.ecosystem, each.role) == (tool.ecosystem, "manifests"))
    return [name for each in manifests for name in each.languages]


def _rank(spoken: set[str], main: list[str]) -> int:
    return next((number for number, name in enumerate(main) if name in spoken), len(main))
