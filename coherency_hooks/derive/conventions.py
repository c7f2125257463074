"""The field `conventions`: commands, tools that check the code, and instruction files."""

from collections.abc import Iterable
from posixpath import dirname
from typing import NamedTuple

from coherency_hooks.base.digests import digest
from coherency_hooks.base.files import leads_outside
from coherency_hooks.base.text import HIDDEN
from coherency_hooks.derive.inventory import Groups, Inventory, take_inventory
from coherency_hooks.derive.ownership import is_within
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


class InstructionFile(NamedTuple):
    path: str
    """Empty for all the files outside the repository, which are one item."""
    digest: str
    folders: list[str]
    """The folders that it applies to, by itself or through the files that import it."""


def instruction_files(view: View) -> list[InstructionFile]:
    """As in `conventions`, but with the digests of ignored and outside files. Store them only in a sealed cache."""
    folders: dict[str, set[str]] = {}
    for item in take_inventory(view, field="conventions").groups["instruction_files"]:
        for path in _with_imports(view, [item["source"]]):
            folders.setdefault(path, set()).add(_applies_to(item["source"]))
    found = [InstructionFile(path, view.digest(path), sorted(folders[path])) for path in sorted(folders)]
    if outside := [each for each in found if leads_outside(each.path)]:
        around = sorted({folder for each in outside for folder in each.folders})
        found.append(InstructionFile("", digest(" ".join(each.digest for each in outside).encode()), around))
    return [each for each in found if each not in outside]


def _applies_to(path: str) -> str:
    """A file applies to its folder and to those below it. One in a hidden folder applies to the folder around that."""
    if path.startswith(".github/") and path.endswith(("/AGENTS.md", "/CLAUDE.md")):  # it is about the workflows
        return dirname(path)
    return dirname("/" + path).partition("/.")[0][1:]


def _with_imports(view: View, sources: Iterable[str]) -> list[str]:
    paths = list(dict.fromkeys(sources))
    seen = set(paths)
    for path in paths:  # the loop appends to it
        imports = [target for target in view.references(path) if target not in seen]
        seen.update(imports)
        paths += imports
    return paths


def _keep_what_applies(found: Inventory, package: str) -> None:
    for group in ("formatters", "linters", "instruction_files"):
        own, above = [], []
        for item in found.groups[group]:
            if is_within(package, item["source"]):
                own.append(item)
            elif is_within(_applies_to(item["source"]), package):
                above.append(item)
        found.groups[group] = own + above


def _digest_instructions(view: View, found: Inventory) -> None:
    """Lists the instruction files and their imports, with digests. Outside files are one item, without names."""
    paths = _with_imports(view, (item["source"] for item in found.groups["instruction_files"]))
    items = [Item(name=path, digest=view.digest(path), source=path) for path in paths if not leads_outside(path)]
    if outside := sorted(filter(leads_outside, paths)):
        # The content of a short file can be guessed from its digest, so it is hidden like that of an ignored file.
        items.append({"name": "(others)", "digest": HIDDEN, "unshown": " ".join(map(view.digest, outside))})
    found.groups["instruction_files"] = items
