"""Gradle: a build's settings and projects, each with the variables that it inherits."""

import posixpath

from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.jvm.catalogs import catalog_variables, properties
from coherency_hooks.ecosystems.jvm.declarations import Blocks, name_and_version
from coherency_hooks.ecosystems.jvm.expressions import Variables, accessor, items, text
from coherency_hooks.ecosystems.jvm.script import JAVA, Script
from coherency_hooks.ecosystems.syntax import Group, Tokens

_SETTINGS = ("settings.gradle.kts", "settings.gradle")
_BUILDS = ("build.gradle.kts", "build.gradle")
_LOGIC = ("buildSrc/", "build-logic/", "build-conventions/", "gradle/plugins/")


class Settings(Script):
    def __init__(self, file: Document, known: Variables) -> None:
        super().__init__(file, known)
        self.name = ""
        self.folders: dict[str, str] = {}
        """By each project's path, its folder. One that starts with `/` is from the repository's root."""
        self.renamed: dict[str, str] = {}
        self.builds: list[str] = []

    def call(self, name: str, given: Tokens, blocks: Blocks) -> None:
        method = name.removeprefix("settings.")
        if method == "includeBuild" and "pluginManagement" not in blocks:
            self.builds += items(given, self.known)
        elif method in ("include", "includeFlat"):
            for written in items(given, self.known):
                project = written.removeprefix(":")
                self.folders[":" + project] = "../" * (method == "includeFlat") + project.replace(":", "/")
        else:
            super().call(name, given, blocks)

    def assign(self, target: Tokens, value: Tokens, blocks: Blocks) -> None:
        match target:
            case ["rootProject.name"]:
                self.name = text(value, self.known)
            case ["project" | "findProject", Group("(", project), *_, "projectDir"]:
                self.folders[":" + text(project, self.known).removeprefix(":")] = text(value, self.known)
            case ["project" | "findProject", Group("(", project), *_, "name"]:
                path = ":" + text(project, self.known).removeprefix(":")
                self.renamed[path] = f"{path.rpartition(':')[0]}:{text(value, self.known)}"
            case [str(name)] if name.endswith(".projectDir"):
                self.folders["$"] = "$"
            case _:
                super().assign(target, value, blocks)


def build(file: Document) -> None:
    root = next(file.above(*_SETTINGS), None)
    settings = root and root.shared(_settings)
    if root and settings and root.folder == file.folder:
        file.package("" if "$" in settings.name else settings.name)
    else:
        file.package(((root and root.shared(_names)) or {}).get(file.folder, ""))
    if script := file.shared(_project):
        _report(file, script)


def settings(file: Document) -> None:
    if not (script := file.shared(_settings)):
        return
    _report(file, script)
    folders = [*script.folders.values(), *script.builds]
    if any("$" in folder for folder in folders):
        file.computed("a project, or its folder,")
    members = [_from_root(file, folder) for folder in folders if "$" not in folder]
    file.workspaces(posixpath.relpath("/" + folder, "/" + file.folder) for folder in members)
    if not any(map(file.input_at, _BUILDS)):
        file.package("" if "$" in script.name else script.name)
    for folder in members:
        # Some builds name each project's script after its folder.
        stem = posixpath.join("/", folder, posixpath.basename(folder))
        own = file.settings_at(stem + ".gradle.kts") or file.settings_at(stem + ".gradle")
        if own and own.path in file.view.present:  # the view of one package does not list the others' files
            build(own)
    # Plugins of the build itself often set the toolchain for all its projects.
    for other in _logic(file, (".gradle", ".kts", ".kt"), "JavaLanguageVersion", "jvmToolchain", "Compatibility"):
        with other.reading():
            _report_java(other, Script(other, script.known).run(), quiet=True)


def _from_root(file: Document, folder: str) -> str:
    return posixpath.normpath(posixpath.join("/", file.folder, folder)).lstrip("/")


def _names(file: Document) -> dict[str, str]:
    """The projects' names, by their folders."""
    script = file.shared(_settings)
    return {_from_root(file, folder): path[1:] for path, folder in script.folders.items()} if script else {}


def _settings(file: Document) -> Settings:
    script = Settings(file, _base(file))
    script.run()
    script.folders = {script.renamed.get(path, path): folder for path, folder in script.folders.items()}
    script.known |= {accessor(path): path for path in script.folders}
    return script


def _project(file: Document) -> Script:
    known = _inherited(file) | {"projectDir": "/" + file.folder}
    if own := file.settings_at("gradle.properties"):
        known |= own.shared(properties) or {}
    script = Script(file, known).run()
    # `buildscript` and `ext` may come after their use, so a second pass starts with all that the first defined.
    if any("$" in each.notation for each in script.declared):
        script = Script(file, script.known | known).run()
    for notation, scope, _ in script.declared:
        name, version = name_and_version(notation)
        if version and scope in ("managed", "plugin"):
            script.known[f"version of {name}"] = version
    return script


def _inherited(file: Document) -> Variables:
    for other in file.above(*_BUILDS, *_SETTINGS):
        is_settings = other.name in _SETTINGS
        if is_settings or other.folder != file.folder:
            script = other.shared(_settings) if is_settings else other.shared(_project)
            known = script.known if script else {}
            plugins = (name_and_version(each.notation) for each in script.declared) if script and is_settings else ()
            return known | {f"version of {name}": version for name, version in plugins}
    return _base(file)


def _base(file: Document) -> Variables:
    """The variables of the root of a build, before any script runs."""
    known: Variables = dict.fromkeys(("rootDir", "settingsDir", "projectDir"), "/" + file.folder)
    known |= catalog_variables(next(file.above("gradle/libs.versions.toml"), None), "libs")
    if own := file.settings_at("gradle.properties"):
        known |= own.shared(properties) or {}
    constants = _logic(file, (".kt",), "object ")
    for other in constants * 2:  # twice, since they refer to one another in any order
        with other.reading():
            defined = Script(other, known).run().known
            known |= {name: value for name, value in defined.items() if "." in name or name not in known}
    return known


def _logic(root: Document, suffixes: tuple[str, ...], *words: str) -> list[Document]:
    """The sources of the build's own plugins that hold one of these words."""
    folders = tuple(posixpath.join(root.folder, folder) for folder in _LOGIC)
    paths = sorted(path for path in root.view.present if path.startswith(folders) and path.endswith(suffixes))
    found = []
    for other in filter(None, (root.settings_at("/" + path) for path in paths)):
        if "/src/main/" in other.path:
            with other.reading():
                content = other.view.text(other.path)
                found += [other] * any(word in content for word in words)
    return found


def _report(file: Document, script: Script) -> None:
    sources = {each.source: file.from_root(each.source) for each in script.declared}
    used = {name_and_version(each.notation) for each in script.declared if each.scope != "catalog"}
    for notation, scope, source in script.declared:
        name, version = name_and_version(notation)
        version = version or str(script.known.get(f"version of {name}") or "")
        if notation == ":" or (scope == "catalog" and (name, version) in used):
            continue
        if not name:
            sources[source].computed("a dependency")
        elif notation.startswith("plugin:") and "." not in name and not version:
            file.uses(name)  # it comes with Gradle, or from this build
        else:
            if "$" in version:
                sources[source].unresolved()
            sources[source].depends(name, "" if "${...}" in version else version, scope)
    for source in script.incomplete:
        file.from_root(source).problem("a script that it applies is computed, or is not in the repository")
    _report_java(file, script)


def _report_java(file: Document, script: Script, *, quiet: bool = False) -> None:
    versions = [script.java[key] for key in JAVA if key in script.java]
    if known := [version for version in versions if version[:1].isdigit() and "$" not in version]:
        file.runtime("Java", known[0])
    elif versions and not quiet:
        file.computed("the version of Java")
