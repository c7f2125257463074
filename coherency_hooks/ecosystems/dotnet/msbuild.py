"""Evaluates the properties of an MSBuild file, after those of the files that it imports."""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

from coherency_hooks.ecosystems import syntax
from coherency_hooks.ecosystems.document import Document

EITHER = " || "
"""Separates the values that a property or a version has under different conditions."""

_ABOVE = re.compile(r"GetPathOfFileAbove\(['\" ]*([\w.-]+)|GetDirectoryNameOfFileAbove\(.{0,200}\)[\\/]([\w.-]+)$")


class Project(NamedTuple):
    properties: dict[str, str]
    """By their names in lower case."""
    versions: dict[str, list[str]]
    """The central versions, by package in lower case. They may still hold references."""
    imports: list[str]
    """The paths of the files that it imports, at any depth."""

    def resolved(self, text: str) -> str:
        return syntax.expand(text.strip(), r"\$\(([\w.-]++)\)", lambda name: self.properties.get(name.lower()))


def details(item: Element) -> dict[str, str]:
    """An item's attributes and child elements, which mean the same."""
    given = {child.tag: child.text or "" for child in item} | item.attrib
    return {key.lower(): value for key, value in given.items()}


def evaluate(file: Document) -> Project:
    project = Project({"msbuildprojectname": file.path.rpartition("/")[2].rpartition(".")[0]}, {}, [])
    names = ("Directory.Build.props", "Directory.Packages.props", "Directory.Build.targets", "Packages.props")
    first, second, *last = (next(file.above(name), None) for name in names)
    for each in filter(None, (file, second) if file.name == "directory.build.props" else (first, second, file, *last)):
        _read(each, project, 0)
    return project


def _read(file: Document, project: Project, depth: int) -> None:
    if file.path in project.imports or depth > 20 or (root := file.shared(Document.xml)) is None:
        return
    project.imports.append(file.path)
    project.properties["msbuildthisfiledirectory"] = here = f"/{file.folder}/"
    branches = {group for branch in root.iterfind(".//Choose/*") for group in branch}
    for element in root.iter():
        if element.tag == "PropertyGroup":
            for each in element:
                conditions = element.get("Condition", ""), each.get("Condition", ""), "?" * (element in branches)
                _set(project, each, [condition for condition in conditions if condition])
        elif element.tag == "Import" and (other := _imported(file, project, element.get("Project", ""))):
            _read(other, project, depth + 1)
            project.properties["msbuildthisfiledirectory"] = here
        elif element.tag in ("PackageVersion", "PackageReference") and (given := details(element)).get("version"):
            names = given.get("update") or (given.get("include", "") if element.tag == "PackageVersion" else "")
            for name in project.resolved(names).lower().split(";"):
                old = [] if "update" in given and "condition" not in given else project.versions.get(name.strip(), [])
                project.versions[name.strip()] = [*old[:20], given["version"]]


def _set(project: Project, element: Element, conditions: list[str]) -> None:
    name, properties = element.tag.lower(), project.properties
    old = properties.get(name, "")
    properties[name] = old.rpartition(EITHER)[2]  # it may add to itself
    outcomes = [_holds(project.resolved(condition)) for condition in conditions]
    value = project.resolved(element.text or "")
    if False in outcomes:
        value = old
    elif None in outcomes and old and value not in old.split(EITHER):
        value = old + EITHER + value if len(old) < syntax.MAX_EXPANSION else old
    elif None in outcomes:
        value = old or value
    properties[name] = value


def _holds(condition: str) -> bool | None:
    """None if it depends on more than the files say."""
    # A property that no file sets is empty, unless the command line gives it.
    condition = re.sub(r"^'\$\(\w+\)'(?= *[=!]= *''$)", "''", condition)
    if "$" in condition or not (sides := re.fullmatch(r"'([^'|]*)' *([=!]=) *'([^'|]*)'", condition)):
        return None
    return (sides[1].lower() == sides[3].lower()) == (sides[2] == "==")


def _imported(file: Document, project: Project, written: str) -> Document | None:
    if above := _ABOVE.search(written[:1000]):
        return next(file.above(above[1] or above[2]), None)
    return file.settings_at(project.resolved(written).replace("\\", "/"))
