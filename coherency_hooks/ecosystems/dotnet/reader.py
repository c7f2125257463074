""".NET: project files, solutions, shared MSBuild properties, Paket, tool manifests and global.json."""

import posixpath
import re
lazy from xml.etree.ElementTree import Element

from coherency_hooks.ecosystems.document import Document
lazy from coherency_hooks.ecosystems.dotnet import msbuild

_SCOPES = {
    "PackageReference": "",
    "package": "",
    "PackageVersion": "managed",
    "GlobalPackageReference": "dev",
    "DotNetCliToolReference": "tool",
    "PackageDownload": "tool",
}


def project(file: Document) -> None:
    if file.shared(Document.xml) is None:
        return
    evaluated = msbuild.evaluate(file)
    if file.name.endswith("proj"):
        file.package(file.path.rpartition("/")[2].rpartition(".")[0])
        _frameworks(file, evaluated)
    for path in evaluated.imports:
        other = file.from_root(path)
        # The table matches those that are left out here.
        if path == file.path or other.name not in ("directory.build.props", "directory.packages.props"):
            root = other.shared(Document.xml)
            for element in () if root is None else root.iter():
                _element(other, element, evaluated)


def solution(file: Document) -> None:
    if file.name.endswith("x"):
        paths = [each.get("Path", "") for each in file.xml().iter("Project")]
    else:
        paths = re.findall(r'^[ \t]*+Project\("[^"\n]*+"\) *= *"[^"\n]*+", *"([^"\n]*+)"', file.text(), re.M)
    file.workspaces(posixpath.dirname(path.replace("\\", "/")) or "." for path in paths if path.endswith("proj"))


def tools(file: Document) -> None:
    for name, tool in file.data()["tools"].items():
        file.depends(name, tool["version"].text(), "tool")


def paket(file: Document) -> None:
    scope = ""
    for words in (line.partition("//")[0].split() for line in file.text().splitlines()):
        match words:
            case ["group", name]:
                scope = name.lower().removeprefix("main")
            case ["nuget" | "clitool" as verb, name, *rest]:
                version = " ".join(word for word in rest if word[0] in "~<>=!@0123456789")
                file.depends(name, version, "tool" if verb == "clitool" else scope)


def test_project(file: Document) -> None:
    for reference in file.xml().iter("PackageReference"):
        file.uses(reference.get("Include", ""))


def sdk(file: Document) -> None:
    data = file.data()
    file.runtime(".NET SDK", data["sdk"]["version"].text())
    for name, version in data["msbuild-sdks"].items():
        file.depends(name, version.text(), "build")


def _frameworks(file: Document, evaluated: msbuild.Project) -> None:
    values = (evaluated.properties.get(f"targetframework{end}") for end in ("s", "", "version"))
    for framework in re.split(r"[;|]", evaluated.resolved(next(filter(None, values), ""))):
        if re.fullmatch(r"[\w.+-]*", framework.strip()):
            file.runtime(".NET", framework.strip())
        else:
            file.computed("a target framework")


def _element(file: Document, element: Element, evaluated: msbuild.Project) -> None:
    if element.tag == "PackageLicenseExpression":
        file.licence(evaluated.resolved(element.text or ""))
    elif element.tag == "FrameworkReference":
        file.uses(element.get("Include", ""), scope="")
    elif element.tag in ("Project", "Import", "Sdk"):
        for written in filter(None, element.get("Name" if element.tag == "Sdk" else "Sdk", "").split(";")):
            name, _, version = written.strip().partition("/")
            file.uses(name, scope="")
            if version := version or element.get("Version", ""):
                file.depends(name, evaluated.resolved(version), "build")
    elif element.tag == "ProjectReference":
        for path in evaluated.resolved(element.get("Include", "")).replace("\\", "/").split(";"):
            if re.search(r"[$*@]", name := path.rpartition("/")[2].rpartition(".")[0]):
                file.computed("a dependency")
            else:
                file.depends(name, "workspace")
    elif element.tag in _SCOPES:
        _packages(file, element.tag, msbuild.details(element), evaluated)


def _packages(file: Document, tag: str, given: dict[str, str], evaluated: msbuild.Project) -> None:
    names, scope = given.get("include") or given.get("id", ""), _SCOPES[tag]
    own = given.get("versionoverride") or given.get("version")
    if given.get("privateassets", "").strip().lower() == "all" or given.get("developmentdependency") == "true":
        scope = "dev"
    if own and not names:
        names, scope = given.get("update", ""), "managed"
    for name in filter(None, map(str.strip, evaluated.resolved(names).split(";"))):
        if re.search(r"[$@%]", name):
            file.computed("a dependency")
            continue
        versions = [own] if own else evaluated.versions.get(name.lower(), [])
        if "$" in (version := msbuild.EITHER.join(dict.fromkeys(map(evaluated.resolved, versions)))):
            file.unresolved()
        file.depends(name, version, scope)
