"""The field `topology`: folders, packages and how the project is run."""

import posixpath
from collections.abc import Iterator

from coherency_hooks.base.files import folders_above, shallowest_first
from coherency_hooks.derive.inventory import Groups, Inventory, shape
from coherency_hooks.derive.languages import package_sources
from coherency_hooks.derive.ownership import below, is_within
from coherency_hooks.derive.packages import listed_packages
from coherency_hooks.ecosystems import Item
from coherency_hooks.manifest import View


def topology(view: View, found: Inventory) -> Groups:
    package, prefix = found.package or "", f"{found.package}/" if found.package else ""
    folders = [folder for folder in package_sources(view, found) if folder != package]
    tops: set[str] = set()
    for folder in folders:
        top = prefix + "/".join(below(package, folder).split("/", 2)[:2])
        if top not in tops and top[len(prefix)] != "." and found.ownership.is_own(folder):
            tops.add(top)
    found.drop_problems("version|target framework")
    packages, layout = listed_packages(view, found), shape(view, "top")
    # The list of members changes with the other packages, so one package has none.
    found.groups["workspaces"] = list(_members(found, packages)) if found.package is None else []
    for path in view.submodules:
        if is_within(package, path):
            found.add("workspaces", path, ".gitmodules", detail="submodule")
    if found.package is not None:
        inside = [*(folder + "/" for folder in folders), *(path for path in view.present if is_within(package, path))]
        parts = (below(package, path).partition("/") for path in inside)
        layout = sorted({prefix + name for name, slash, _ in parts if slash and name[0] != "."})
        # The root's dependencies are not this package's.
        found.keep_inherited("services", "data_stores", "api_styles", "deployment", unless=lambda tool: tool.languages)
    found.keep_first("data_stores", "api_styles", "deployment")
    groups = found.chosen("workspaces", "services", "data_stores", "api_styles", "deployment", "ci")
    return {"layout": layout, **groups, "packages": packages, "source_folders": sorted(tops, key=shallowest_first)}


def _members(found: Inventory, packages: list[Item]) -> Iterator[Item]:
    """With paths from the root. A workspace below the root counts only if it holds a listed package."""
    holding = {"", *(folder for package in packages for folder in folders_above(package["folder"] + "/"))}
    for item in found.groups["workspaces"]:
        if (folder := posixpath.dirname(item["source"])) in holding:
            path = posixpath.normpath(posixpath.join(folder, item["name"].removeprefix("!")))
            yield item | Item(name="!" * item["name"].startswith("!") + path)
