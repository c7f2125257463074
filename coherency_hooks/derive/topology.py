"""The field `topology`: folders, packages and how the project is run."""

from coherency_hooks.base.files import shallowest_first
from coherency_hooks.derive.inventory import Groups, Inventory, is_auxiliary, shape
from coherency_hooks.manifest import View


def topology(view: View, found: Inventory) -> Groups:
    tops = {"/".join(folder.split("/")[:2]) for folder in shape(view, "source") if folder[0] != "."}
    sources = sorted((top for top in tops if not is_auxiliary(top + "/")), key=shallowest_first)
    for path in view.submodules:
        found.add("workspaces", path, ".gitmodules", detail="submodule")
    found.keep_first("data_stores", "api_styles", "deployment")
    groups = found.chosen("workspaces", "services", "data_stores", "api_styles", "deployment", "ci", "packages")
    return {"layout": shape(view, "top"), **groups, "source_folders": sources}
