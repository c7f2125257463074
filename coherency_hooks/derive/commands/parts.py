"""Finds the projects that have commands of their own: the main one, and any beside it."""

from collections import defaultdict
from collections.abc import Collection, Container
from posixpath import dirname

from coherency_hooks.base.files import folders_above, shallowest_first
from coherency_hooks.derive.inventory import Inventory
from coherency_hooks.ecosystems import MAJOR, TOOLING, Files, Knowledge, Place, Project, project_at, read_knowledge

_MOST_PARTS = 6


class Parts:
    def __init__(self, files: Files, found: Inventory, in_ci: Container[str]) -> None:
        self._files, self._found, self._in_ci = files, found, in_ci
        self._projects: dict[tuple[str, str], Project] = {}
        self._uses: defaultdict[str, dict[str, dict[str, str]]] = defaultdict(dict)
        for tool, path in found.tools:
            self._uses[tool.ecosystem].setdefault(dirname(path), {}).setdefault(tool.name.lower(), path)

    def of_repository(self) -> list[Project]:
        """Those at the root, and those of other ecosystems near it. The main one is first."""
        parts = self.in_folder("")
        deepest = 1 if any(each.weight == MAJOR for each in parts) else 2
        builds = (path for tool, path in self._found.tools if tool.role in ("manifests", "build_tools"))
        for folder in sorted(
            {dirname(path) for path in builds if 0 < path.count("/") <= deepest}, key=shallowest_first
        ):
            above = {each.ecosystem for each in parts if each.weight > TOOLING and each.folder in folders_above(folder)}
            if len(parts) < 10 * _MOST_PARTS and "/." not in f"/{folder}":
                # Below a project of its own ecosystem, only a folder directly in the root that is no member counts.
                members = {
                    each for each in above if "/" in folder or self._found.ownership.workspaces.includes(each, folder)
                }
                parts += self.in_folder(folder, skipped=members)
        parts.sort(key=lambda each: (each.weight == TOOLING, bool(each.folder), -each.weight))
        return parts[:_MOST_PARTS]

    def in_folder(self, folder: str, skipped: Collection[str] = ()) -> list[Project]:
        projects = []
        for knowledge in read_knowledge():
            key = (knowledge.ecosystem, folder)
            if knowledge.ecosystem not in skipped and (manifests := self._files.named(folder, knowledge.manifests)):
                if key not in self._projects:
                    self._projects[key] = project_at(knowledge, self._place(*key, manifests))
                projects.append(self._projects[key])
        return sorted(projects, key=lambda each: -each.weight)

    def without_manifest(self, folder: str) -> Project:
        """A folder that has only tasks, such as that of a Makefile."""
        return Project(Knowledge(""), self._place("", folder, [""]))

    def _place(self, ecosystem: str, folder: str, manifests: list[str]) -> Place:
        declared, uses = self._found.ownership.workspaces.by_ecosystem.get(ecosystem, {}), self._uses[ecosystem]
        top = next((top for top in folders_above(folder) if top in declared and declared[top].includes(folder)), None)
        own = declared.get(folder)
        members = {there: tools for there, tools in uses.items() if own and own.includes(there)}
        return Place(
            self._files,
            folder,
            manifests[0],
            name=next((name for name, path in self._found.defined if name and path in manifests), ""),
            workspace=top,
            has_members=bool(own and own.decides),
            members=list(members),
            uses=(uses.get(top, {}) if top is not None else {}) | uses.get(folder, {}),
            members_use={name: path for tools in reversed(members.values()) for name, path in tools.items()},
            in_ci=self._in_ci,
        )
