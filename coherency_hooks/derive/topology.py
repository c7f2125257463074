"""The field `topology`: folders, packages and how the project is run."""

from coherency_hooks.base.files import shallowest_first
from coherency_hooks.derive.inventory import Groups, Inventory, shape
from coherency_hooks.derive.languages import package_sources
from coherency_hooks.derive.ownership import below, is_within
from coherency_hooks.derive.packages import listed_packages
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
    for path in view.submodules:
        if is_within(package, path):
            found.add("workspaces", path, ".gitmodules", detail="submodule")
    packages, layout = listed_packages(view, found), shape(view, "top")
    if found.package is not None:
        inside = [*(folder + "/" for folder in folders), *(path for path in view.present if is_within(package, path))]
        parts = (below(package, path).partition("/") for path in inside)
        layout = sorted({prefix + name for name, slash, _ in parts if slash and name[0] != "."})
        # The list of members changes with the other packages, and the root's dependencies are not this one's.
        members = found.groups["workspaces"]
        found.groups["workspaces"] = [item for item in members if item.get("detail") == "submodule"]
        found.keep_inherited("services", "data_stores", "api_styles", "deployment", unless=lambda tool: tool.languages)
    found.keep_first("data_stores", "api_styles", "deployment")
    groups = found.chosen("workspaces", "services", "data_stores", "api_styles", "deployment", "ci")
    return {"layout": layout, **groups, "packages": packages, "source_folders": sorted(tops, key=shallowest_first)}
