"""The languages of a repository or of one package, the main one first."""

from collections import Counter, defaultdict

from coherency_hooks.derive.inventory import Inventory, shape
from coherency_hooks.derive.ownership import below, is_within
from coherency_hooks.manifest import SUPPORTING, View

# A scripting language is a main language only if a manifest declares it, it is much used, or there is no other.
_SCRIPTING = {"Awk", "JavaScript", "Lisp", "Lua", "Perl", "Python", "R", "Ruby", "Tcl", "TypeScript", "Vim script"}
# A component's file holds a script in another language, so these follow that one.
_COMPONENTS = {"Astro", "Svelte", "Vue"}


def most_used(view: View) -> list[str]:
    """Empty where the counts of files decide nothing."""
    return [name for fact in shape(view, "most-used") for name in fact.split(", ")]


def sources(view: View) -> dict[str, set[str]]:
    """The languages of the source in each folder below the root."""
    found = defaultdict(set)
    for fact in view.facts:
        if fact.startswith("source:"):
            folder, _, language = fact[len("source:") : -1].rpartition(" (")
            found[folder].add(language)
    return found


def package_sources(view: View, found: Inventory) -> dict[str, set[str]]:
    """As `sources`, but only the folders of the one package, if there is one."""
    return {folder: each for folder, each in sources(view).items() if is_within(found.package or "", folder)}


def languages(view: View, found: Inventory) -> tuple[list[str], list[str]]:
    """The project's own languages, and those of its scripts, tests, examples and markup."""
    every, core, used = _counted(view, found)
    declared: dict[str, int] = {}
    expected: list[str] = []
    tools = [(tool, path) for tool, path in found.tools if tool.languages and is_within(found.package or "", path)]
    defining = {manifest for name, manifest in found.defined if name}
    needing = {item["source"] for item in found.groups["direct"] if "scope" not in item}
    # A manifest with a name or with needs at run time says more than a list of tools, or than a build file.
    for tool, path in sorted(
        tools, key=lambda each: (found.ownership.depth(each[1]), each[1] not in needing, each[1] not in defining)
    ):
        depth = found.ownership.depth(path)
        is_source = tool.role == "runtimes"  # such a language has no ordinary source: all its files are inputs
        every += [name for name in tool.languages if is_source and name not in every]
        expected += [name for name in tool.languages if name in every]
        for name in tool.languages:
            is_helper = used and name not in used and name in _SCRIPTING and path not in needing
            if (name in core and not is_helper) or (is_source and not depth):
                declared.setdefault(name, depth)
    top = min(declared.values(), default=0)
    first = [name for name in used if declared.get(name) == top and (not top or name == used[0])]
    compiled = [name for name in core if name not in SUPPORTING | _SCRIPTING]
    # In a small project, a manifest below the root says less than compiled source that has none.
    undeclared = [name for name in compiled if name not in declared] if top and found.has_build_at_top() else []
    main = list(dict.fromkeys([*first, *used, *undeclared, *declared, *compiled]))
    main = main or [name for name in core if name not in SUPPORTING]
    # A library of headers has source only in its tests. A shell script or a style sheet may be published with npm.
    main = main or (core if core and _SCRIPTING.issuperset(expected) else expected[:1])
    if _COMPONENTS.issuperset(main):
        main = list(dict.fromkeys([*expected[:1], *main]))
    main.sort(key=lambda name: name in _COMPONENTS)
    return main, sorted(name for name in every if name not in main)


def _counted(view: View, found: Inventory) -> tuple[list[str], list[str], list[str]]:
    """All languages; those outside tests and the like; and the most used, in order."""
    if found.package is None:
        return shape(view, "language"), shape(view, "core-language"), most_used(view)
    folders = package_sources(view, found)
    own = [each for folder, each in folders.items() if found.ownership.is_own(folder) and not _is_hidden(found, folder)]
    counts = Counter(name for each in own for name in each)
    if not found.package and not counts.keys() - SUPPORTING:  # no fact tells of the files directly in the root
        at_root = {name for tool, path in found.tools if "/" not in path for name in tool.languages}
        counts.update(at_root.intersection(shape(view, "core-language")))
    core = sorted(counts, key=lambda name: (-counts[name], name))
    used = [name for name in core if name not in SUPPORTING]
    # Only folders are counted here, so a tie is left to the manifest.
    is_clear = len(used) > 1 and counts[used[0]] > counts[used[1]]
    return sorted(counts.keys() | set().union(*folders.values())), core, used[:1] if is_clear else []


def _is_hidden(found: Inventory, folder: str) -> bool:
    return folder != found.package and "/." in "/" + below(found.package or "", folder)
