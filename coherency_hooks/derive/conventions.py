"""The field `conventions`: commands, tools that check the code, and instruction files."""

from posixpath import dirname

from coherency_hooks.base.digests import digest
from coherency_hooks.base.files import leads_outside
from coherency_hooks.base.text import HIDDEN
from coherency_hooks.derive.facts import label
from coherency_hooks.derive.inventory import Groups, Inventory, take_inventory
from coherency_hooks.derive.ownership import is_within
from coherency_hooks.derive.shown import shown_value
from coherency_hooks.ecosystems import Item
from coherency_hooks.manifest import View
lazy from coherency_hooks.derive.commands import choose_commands

_KEY = "profile.conventions"


def conventions(view: View, found: Inventory) -> Groups:
    commands = choose_commands(view, found)
    if found.package is not None:
        _keep_what_applies(found, found.package)
    _digest_instructions(view, found)
    found.keep_first("formatters", "linters", "git_hooks")
    return {"commands": commands, **found.chosen("formatters", "linters", "instruction_files", "git_hooks", "guides")}


def instruction_files(view: View) -> list[Item]:
    """As in `conventions`, but with the digests of ignored and outside files. Store them only in a sealed cache."""
    _digest_instructions(view, found := take_inventory(view, field="conventions"))
    shown, items = shown_value(view, _KEY, found.chosen("instruction_files"), []), []
    for item in shown.value["instruction_files"]:
        written = shown.hidden.get(label(_KEY, "instruction_files", item), [item])[0]
        actual = digest(written["unshown"].encode()) if "unshown" in written else written["digest"]
        items.append(item | {"digest": actual})
    return items


def _keep_what_applies(found: Inventory, package: str) -> None:
    """A file applies to its folder and to those below it. One in a hidden folder applies to the folder around that."""
    for group in ("formatters", "linters", "instruction_files"):
        own, above = [], []
        for item in found.groups[group]:
            if is_within(package, item["source"]):
                own.append(item)
            elif is_within(dirname("/" + item["source"]).partition("/.")[0][1:], package):
                above.append(item)
        found.groups[group] = own + above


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
