"""The commands of npm, pnpm, Yarn, Bun and Nub."""

import posixpath
import re
from collections.abc import Sequence
from itertools import chain

from coherency_hooks.base.files import folders_above
from coherency_hooks.ecosystems.project import MINOR, TOOLING, Call, Project, Usual, in_folder
from coherency_hooks.ecosystems.tasks import Task, quoted

_FILES = {"pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock", "bun": "bun.lock bun.lockb"}
_FILES |= {"npm": "package-lock.json npm-shrinkwrap.json", "nub": "nub.lock"}
_SETTINGS = {"pnpm": "pnpm-workspace.yaml", "yarn": ".yarnrc.yml"}  # a lock file is better evidence
_PREFIXES = {"npm": "npx ", "pnpm": "pnpm ", "yarn": "yarn ", "bun": "bunx ", "nub": "nub exec "}
_MEMBER = {"npm": "npm --workspace", "pnpm": "pnpm --filter", "yarn": "yarn workspace"}
_IN_EVERY_MEMBER = {"npm": "npm run {} --workspaces --if-present", "pnpm": "pnpm -r run {}"}
_OF_MEMBERS = {
    "test": ("test", "vitest.* jest.config.* .mocharc*"),
    "lint": ("lint", "eslint.config.* .eslintrc* biome.json* .oxlintrc*"),
    "format": ("format:fix", ".prettierrc* prettier.config.* biome.json* .oxfmtrc*"),
}
"""By answer: the members' script, and the settings with which the root runs the tool itself."""
_TOOLS = {
    "vitest": {"test": "vitest run", "test one": "vitest run <file>"},
    "jest": {"test": "jest", "test one": "jest <file>"},
    "mocha": {"test": "mocha", "test one": "mocha <file>"},
    "ava": {"test": "ava", "test one": "ava <file>"},
    "eslint": {"lint": "eslint ."},
    "oxlint": {"lint": "oxlint"},
    "prettier": {"format": "prettier --write ."},
    "biome": {"lint": "biome check .", "format": "biome format --write ."},
    "oxfmt": {"format": "oxfmt"},
    "dprint": {"format": "dprint fmt"},
    "xo": {"lint": "xo", "format": "xo --fix"},
    "standard": {"lint": "standard", "format": "standard --fix"},
}


def run_script(manager: str, name: str) -> str:
    """Without `run` only for the names that no manager has a command of its own for."""
    short = {"npm": ("test", "start"), "bun": (), "nub": ()}.get(
        manager, ("test", "start", "lint", "format", "build", "dev")
    )
    return f"{manager} {name}" if name in short else f"{manager} run {quoted(name)}"


class Commands(Project):
    _is_manager_unknown = False

    def prepare(self) -> None:
        self._manager, self._evidence = self._find_manager()
        manifest = self.file("package.json")
        if not manifest:
            return
        data, self.prefix = self.files.data(manifest), _PREFIXES[self._manager]
        is_product = any(data[key] for key in ("main", "exports", "bin", "workspaces")) or self.place.has_members
        settings = self.files.text(self.file("vitest.config.* jest.config.*"))
        imports_build = re.search(r"""from ["']\./(?:lib|dist|build)/""", settings) is not None
        self.may_need_build = imports_build or (self.place.has_members and not (data["main"] or data["exports"]))
        has_scripts = any(data["scripts"][key] for key in ("test", "build", "dev", "start"))
        self.weight = MINOR if is_product or has_scripts else TOOLING
        top = self.folder if self.place.workspace is None else self.place.workspace
        if self._evidence or not self.file("deno.json deno.jsonc"):
            if not self._is_manager_unknown:
                self.offer("install", in_folder(top, f"{self._manager} install"), self._evidence, at_root=True)
            self._offer_members_scripts()
            self.offer_tools({tool: each for tool, each in _TOOLS.items() if self._installs(tool)})
            if self._manager in ("npm", "bun"):  # these fetch a tool that the project only configures
                self.offer_tools(_TOOLS)
        for tool, commands in _TOOLS.items():
            if tool in self.place.members_use and "test one" in commands:
                line = f"cd <package> && {self.launch(commands['test one'])}"
                self.offer("test one", line, manifest)

    def _offer_members_scripts(self) -> None:
        """A tool at a workspace's root often serves only the members' scripts, unless it is configured there."""
        manifests = (posixpath.join(folder, "package.json") for folder in self.place.members[:20])
        declared = {name for path in manifests for name, _ in self.files.data(path)["scripts"].items()}
        own = self.files.data(self.place.manifest)
        for name, (script, settings) in _OF_MEMBERS.items():
            if script in declared and not (self.file(settings) or own["main"] or own["exports"]):
                if self._manager in _IN_EVERY_MEMBER:
                    self.offer(name, _IN_EVERY_MEMBER[self._manager].format(script))
                if name == "test" and (tool := next(filter(self._installs, ("vitest", "jest", "mocha", "ava")), "")):
                    self.offer("test one", f"cd <package> && {self.launch(_TOOLS[tool]['test one'])}")

    def _installs(self, tool: str) -> bool:
        folders = (self.folder, self.place.workspace or "")
        manifests = (self.files.data(posixpath.join(folder, "package.json")) for folder in folders)
        needs = (data[key] for data in manifests for key in ("dependencies", "devDependencies"))
        return any(each[tool] or each[f"@biomejs/{tool}"] for each in needs)

    def _find_manager(self) -> tuple[str, str]:
        """The nearest folder that names one decides."""
        for folder in sorted(folders_above(self.place.manifest), key=len, reverse=True):
            manifest = posixpath.join(folder, "package.json")
            data = self.files.data(manifest)
            named = (
                data["packageManager"].text().partition("@")[0] or data["devEngines"]["packageManager"]["name"].text()
            )
            if named:
                self._is_manager_unknown = named not in _FILES  # its scripts still run with npm
                return named if named in _FILES else "npm", manifest
            for manager, names in (*_FILES.items(), *_SETTINGS.items()):
                if found := self.files.named(folder, names):
                    return manager, found[0]
        used = (name for name in ("npm", "pnpm", "yarn", "bun") if name in self.place.in_ci)
        return next(used, "npm"), ""

    def at_root(self, task: Task) -> str:
        if task.runner != "package":
            return super().at_root(task)
        line = run_script(self._manager, task.name)
        if self.place.workspace is None or not self.place.name or self._manager not in _MEMBER:
            return self.here(line)
        start = f"{_MEMBER[self._manager]} {quoted(self.place.name)}"
        return in_folder(self.place.workspace, start + line.removeprefix(self._manager))

    def launch(self, line: str) -> str:
        program, space, rest = line.partition(" ")
        program = posixpath.basename(program).removesuffix(".js").lstrip("_")
        # Without `exec`, a script of the same name would run.
        is_script = self._manager in ("pnpm", "yarn") and self.files.data(self.place.manifest)["scripts"][program]
        return f"{self.prefix}{'exec ' * bool(is_script)}{program}{space}{rest}"

    def install(self, seen: Sequence[Sequence[Call]], needed: Sequence[str]) -> Usual | None:
        usual = self.usual.get("install")
        for call in chain.from_iterable(seen):
            if usual and call.kind == "install" and call.words[0] == self._manager:
                line = usual.line
                if call.words[1] == "ci" and self._evidence:
                    line = line.removesuffix("install") + "ci"
                line += " --legacy-peer-deps" * ("--legacy-peer-deps" in call.words)
                return Usual(line, call.source, implied=False)
        return usual
