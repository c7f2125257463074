"""Finds the projects that have commands of their own: the main one, and any beside it."""

from collections import defaultdict
from collections.abc import Sequence
from posixpath import dirname

from coherency_hooks.base.files import folders_above
from coherency_hooks.derive.inventory import Inventory
from coherency_hooks.ecosystems import TOOLING, Files, Knowledge, Place, Project, project_at

_BUILDS = ("manifests", "build_tools")
_DEEPEST = 2
_MOST_PARTS = 6


class Parts:
    def __init__(self, files: Files, found: Inventory, knowledge: Sequence[Knowledge]) -> None:
        self._files, self._found, self._knowledge = files, found, knowledge
        self._uses: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for tool, path in found.tools:
            self._uses[tool.ecosystem, dirname(path)].setdefault(tool.name.lower(), path)

    def of_repository(self) -> list[Project]:
        """Those at the root, and those of other ecosystems near it. The main one is first."""
        parts = self.in_folder("")
        folders = {dirname(path) for tool, path in self._found.tools if tool.role in _BUILDS and path.count("/") <= _DEEPEST}
        for folder in sorted(filter(None, folders), key=lambda folder: (folder.count("/"), folder)):
            above = {each.ecosystem for each in parts if each.weight > TOOLING and each.folder in folders_above(folder)}
            if len(parts) < _MOST_PARTS and "/." not in f"/{folder}":
                near = self.in_folder(folder, skipped=above)
                parts += [each for each in near if each.weight > TOOLING and each.place.workspace is None]
        parts.sort(key=lambda each: (each.weight == TOOLING, bool(each.folder), -each.weight))
        return [each for each in parts if each.weight > TOOLING] or parts[:1]

    def in_folder(self, folder: str, skipped: set[str] | None = None) -> list[Project]:
        projects = [
            project_at(knowledge, self._place(knowledge.ecosystem, folder, manifests[0]))
            for knowledge in self._knowledge
            if knowledge.ecosystem not in (skipped or ()) and (manifests := self._files.named(folder, knowledge.manifests))
        ]
        return sorted(projects, key=lambda each: -each.weight)

    def without_manifest(self, folder: str) -> Project:
        """A folder that has only tasks, such as that of a Makefile."""
        return Project(Knowledge(""), self._place("", folder, ""))

    def _place(self, ecosystem: str, folder: str, manifest: str) -> Place:
        declared = self._found.ownership.workspaces.by_ecosystem.get(ecosystem, {})
        workspace = next((top for top in folders_above(folder) if top in declared and declared[top].includes(folder)), None)
        names = [name for name, path in self._found.defined if name and path in self._manifests(ecosystem, folder)]
        uses = dict(self._uses[ecosystem, folder])
        uses |= {name: path for name, path in self._uses[ecosystem, workspace or ""].items() if name not in uses and workspace is not None}
        has_members = folder in declared and declared[folder].decides
        return Place(self._files, folder, manifest, next(iter(names), ""), workspace, has_members, uses)

    def _manifests(self, ecosystem: str, folder: str) -> list[str]:
        patterns = (each.manifests for each in self._knowledge if each.ecosystem == ecosystem)
        return self._files.named(folder, " ".join(patterns))
