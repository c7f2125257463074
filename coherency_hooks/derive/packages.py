"""The packages of a repository: the members that it declares, or else the manifests in its own folders."""

import re
from collections import defaultdict
from collections.abc import Iterator
from posixpath import basename, dirname
from typing import NamedTuple

from coherency_hooks.base.files import folders_above
from coherency_hooks.derive.inventory import Inventory, is_auxiliary, read_apart, take_inventory
from coherency_hooks.derive.languages import most_used, sources
from coherency_hooks.derive.ownership import below, is_among_examples, is_plainly_auxiliary
from coherency_hooks.ecosystems import Item, Rule
from coherency_hooks.manifest import View

_USUAL_PLACE = re.compile(r"(?:packages|crates|src|libs?|apps?)(?:/|$)", re.I)
_BESIDE_MEMBERS = re.compile(r"(?:packages|crates|plugins)/[^/]+", re.I)
"""A package here is real even if the workspace does not list it, unless it excludes it."""


class Package(NamedTuple):
    name: str
    """Its folder if no file names it, and "." for such a root."""
    folder: str
    manifest: str


class _Candidate(NamedTuple):
    name: str
    manifest: str
    tool: Rule
    is_member: bool
    is_real: bool
    """False for the root of a workspace that has no source itself, and for what a workspace leaves out."""

    def package(self, folder: str) -> Package:
        return Package(self.name or folder or ".", folder, self.manifest)


def packages_of(view: View, *, name_all: bool = True) -> list[Package]:
    """Every package that a caller may name, from the view of `topology`: the root, then own ones, then the others.

    Without `name_all`, members that the value does not list are named by their folders, which saves reading them.
    """
    found = take_inventory(view, field="topology")
    own = {folder: each.package(folder) for folder, each in _own(view, found).items()}
    return [*own.values(), *(each for each in _auxiliary(view, found, name_all) if each.folder not in own)]


def listed_packages(view: View, found: Inventory) -> list[Item]:
    """The project's own packages, then members such as `docs` or `benches`, but not those inside `examples/`."""
    own = _own(view, found)
    if found.package is not None:
        return [_item(own[found.package].package(found.package))] if found.package in own else []
    # A root says something only with a name. That of a workspace is listed only for want of any other.
    named = {folder: each for folder, each in own.items() if folder or each.name}
    real = [folder for folder, each in named.items() if each.is_real] or [folder for folder in named if not folder]
    real.sort(key=lambda at: (bool(at), not own[at].is_member, not _USUAL_PLACE.match(at), is_auxiliary(at + "/")))
    others = [each for each in _auxiliary(view, found, False) if each.folder not in own and _is_listed(each.folder)]
    return [*(_item(own[at].package(at)) for at in real), *(_item(each) | Item(detail="auxiliary") for each in others)]


def _is_listed(member: str) -> bool:
    return member.count("/") < 2 and not is_among_examples(dirname(member))


def _item(package: Package) -> Item:
    return Item(name=package.name, folder=package.folder or ".", source=package.manifest)


def _auxiliary(view: View, found: Inventory, name_all: bool) -> list[Package]:
    members = found.side_members
    read = [(tool, path) for tool, path in members if name_all or _is_listed(dirname(path))]
    names = {manifest: name for name, manifest in read_apart(view, read)[0].defined}
    chosen: dict[str, Package] = {}
    for _, path in sorted(members, key=lambda member: not names.get(member[1])):
        chosen.setdefault(folder := dirname(path), Package(names.get(path) or folder, folder, path))
    return sorted(chosen.values(), key=lambda each: each.folder)


def _own(view: View, found: Inventory) -> dict[str, _Candidate]:
    """One for each folder. Of several, it is one with a name, in the most used language."""
    order = most_used(view) if found.package is None else []

    def rank(each: _Candidate) -> tuple[bool, bool, int]:
        used = (order.index(name) for name in each.tool.languages if name in order)
        return not each.is_real, not each.name, min(used, default=len(order))

    by_folder = defaultdict(list)
    for folder, candidate in _candidates(view, found):
        by_folder[folder].append(candidate)
    own = {folder: min(by_folder[folder], key=rank) for folder in sorted(by_folder)}
    # A root that only wraps a member of the same name must not make that name ambiguous.
    if "" in own and any(at and each.is_member and each.name == own[""].name for at, each in own.items()):
        own[""] = own[""]._replace(name="")
    return own


def _candidates(view: View, found: Inventory) -> Iterator[tuple[str, _Candidate]]:
    workspaces, names = found.ownership.workspaces, {manifest: name for name, manifest in found.defined}
    manifests = [(tool, path) for tool, path in found.tools if tool.role == "manifests"]
    manifests = [(tool, path) for tool, path in manifests if tool.languages or path in names]
    if not manifests and not workspaces.by_ecosystem:
        return
    places = {(tool.ecosystem, dirname(path)) for tool, path in manifests}
    busy = {item["source"] for item in found.groups["direct"]}
    with_needs = {item["source"] for item in found.groups["direct"] if "scope" not in item}
    inside, beside = _languages_by_folder(view, found, {folder for _, folder in places})
    for tool, path in manifests:
        folder, name = dirname(path), names.get(path, "")
        has_source = not inside.get(folder, set()).isdisjoint(tool.languages)
        is_member = workspaces.includes(tool.ecosystem, folder)
        is_nested = any((tool.ecosystem, each) in places for each in folders_above(folder))
        is_real = workspaces.admits(tool.ecosystem, folder)
        if folder in workspaces.by_ecosystem.get(tool.ecosystem, ()) and not (is_member and folder):
            is_real &= path in names and (
                is_member or path in with_needs or not beside[folder].isdisjoint(tool.languages)
            )
        is_real |= bool(name and has_source and _BESIDE_MEMBERS.fullmatch(folder)) and not is_member
        # Without a name, it may be a stub that sets a module's type, or a list of tools.
        is_whole = has_source and (not is_nested or (path in names and path in busy))
        is_copy = is_nested and name and name == names.get(basename(path))  # such as a link to the root's manifest
        if ((name or is_whole) and not is_copy) or is_member or folder in ("", found.package):
            yield folder, _Candidate(name, path, tool, is_member, is_real)
    places |= {(tool.ecosystem, dirname(path)) for tool, path in found.side_members}
    # A build may configure its members from the root, or from scripts of any name, so that they have no manifest.
    tools, scripts = {path: tool for tool, path in found.tools if tool.reader}, {dirname(path): path for path in names}
    for ecosystem, declared in workspaces.by_ecosystem.items():
        for folder, source in (each for workspace in declared.values() for each in workspace.named.items()):
            if folder and (ecosystem, folder) not in places and (folder in scripts or folder in inside):
                script = scripts.get(folder, source)
                name = names[script] if folder in scripts else ""
                is_real = workspaces.admits(ecosystem, folder) and not is_plainly_auxiliary(folder)
                yield folder, _Candidate(name, script, tools[source], True, is_real)


def _languages_by_folder(
    view: View, found: Inventory, packages: set[str]
) -> tuple[defaultdict[str, set[str]], defaultdict[str, set[str]]]:
    """The languages of the own source below each folder that has any source, and in each package's `src/` or such."""
    inside, beside = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for folder, languages in sources(view).items():
        above, is_own = [folder, *folders_above(folder)], found.ownership.is_own(folder)
        for each in above:
            inside[each] |= languages if is_own else set()
        if is_own:
            package = next((each for each in above if each in packages), "")
            if _USUAL_PLACE.match(place := below(package, folder)) and not place.startswith(("packages", "crates")):
                beside[package] |= languages
    return inside, beside
