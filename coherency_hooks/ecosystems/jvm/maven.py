"""Maven: pom.xml, with what it inherits from the parents and imports that are in the repository."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from coherency_hooks.ecosystems import syntax
from coherency_hooks.ecosystems.document import Document

_PLUGINS = "org.apache.maven.plugins"
_MANAGED = ("dependencyManagement/dependencies/dependency", "build/pluginManagement/plugins/plugin")
_PLACES = {
    "dependencies/dependency": "",
    "build//plugins/plugin[artifactId]": "plugin",
    **dict.fromkeys(_MANAGED, "managed"),
    "build/pluginManagement/plugins/plugin/dependencies/dependency": "managed",
    "reporting/plugins/plugin": "plugin",
    "build/extensions/extension": "plugin",
    "build/plugins/plugin/dependencies/dependency": "build",
    "build//annotationProcessorPaths/*": "build",
    "build//configuration//*[groupId][artifactId][version]": "build",
    "reporting//configuration//*[groupId][artifactId][version]": "build",
}
"""Where dependencies are, with their scope. Of two places that hold the same element, the later counts."""
_COMPILER = "build//plugin[artifactId='maven-compiler-plugin']/configuration/"
_JAVA = (
    "release",
    "maven.compiler.release",
    "java.version",
    "source",
    "maven.compiler.source",
    "maven.compiler.target",
)


class Model(NamedTuple):
    """A pom.xml and its parents. References are resolved on use, since a child can override a property."""

    poms: list[Element]
    """The file itself comes first."""
    properties: dict[str, str]
    managed: dict[str, tuple[str, str]]
    """Each managed dependency's version and scope."""

    def resolved(self, text: str | None) -> str:
        text = (text or "").strip()
        for _ in range(10):  # a property may refer to another, or to itself
            if "${" not in text:
                break
            text = syntax.expand(text, r"\$\{([^${}]++)\}", self.properties.get)
        return text

    def name(self, need: Element) -> str:
        group = self.resolved(need.findtext("groupId")) or (_PLUGINS if need.tag == "plugin" else "")
        artifact = self.resolved(need.findtext("artifactId"))
        return f"{group}:{artifact}" if group and artifact else ""


def project(file: Document) -> None:
    if not (model := file.shared(_model)):
        return
    pom = model.poms[0]
    name = model.resolved(pom.findtext("artifactId"))
    file.package("" if "${" in name else name)
    _java(file, model)
    for title in pom.iterfind("licenses/license/name"):
        file.licence(model.resolved(title.text))
    for parent in pom.iterfind("parent"):
        _depends(file, model, parent, "parent")
    for owner in _with_profiles(pom):
        members = [model.resolved(each.text) for key in ("modules/*", "subprojects/*") for each in owner.iterfind(key)]
        if any("${" in member for member in members):
            file.computed("a module")
        folders = (each.rpartition("/")[0] if each.endswith(".xml") else each for each in members)
        file.workspaces(folder for folder in folders if "${" not in folder)
        for need, scope in {need: scope for place, scope in _PLACES.items() for need in owner.iterfind(place)}.items():
            _depends(file, model, need, scope)


def _depends(file: Document, model: Model, need: Element, scope: str) -> None:
    name = model.name(need)
    if not name:
        file.problem("a dependency has no group or no artifact")
    elif "${" in name:
        file.problem("a dependency's name holds a property that is not set in the repository")
    managed_version, managed_scope = model.managed.get(name, ("", ""))
    if "${" in (version := model.resolved(need.findtext("version") or managed_version)):
        file.unresolved()
    scope = scope or model.resolved(need.findtext("scope") or managed_scope)
    if scope in ("", "compile", "runtime"):
        scope = "optional" if model.resolved(need.findtext("optional")) == "true" else ""
    file.depends(name, version, scope)


def _java(file: Document, model: Model) -> None:
    written: list[str | None] = []
    for key in _JAVA:
        written += [model.properties.get(key)] if "." in key else [pom.findtext(_COMPILER + key) for pom in model.poms]
    versions = [*filter(None, map(model.resolved, written))]
    if version := next((each for each in versions if "${" not in each), ""):
        file.runtime("Java", version)
    elif versions:
        file.computed("the version of Java")


def _with_profiles(pom: Element) -> list[Element]:
    return [pom, *pom.iterfind("profiles/profile")]


def _model(file: Document) -> Model | None:
    if (pom := file.shared(Document.xml)) is None:
        return None
    parent = pom.find("parent")
    inherited = parent is not None and _find(file, pom, parent, parent.findtext("relativePath", "..").strip())
    inherited = inherited or Model([], {}, {})
    # A profile's property counts if the profile is active by default, or if nothing else sets the property.
    default = pom.findall("profiles/profile/activation[activeByDefault='true']/..")
    properties = (
        _properties(pom.findall("profiles/profile")[::-1]) | inherited.properties | _properties([pom, *default])
    )
    for key in ("groupId", "artifactId", "version"):
        of_parent = pom.findtext(f"parent/{key}", "").strip()
        for name, value in ((key, pom.findtext(key, "").strip() or of_parent), (f"parent.{key}", of_parent)):
            properties |= {f"project.{name}": value, f"pom.{name}": value} if value else {}
            properties |= {name: value} if value and name not in properties else {}
    if (maven := pom.findtext("prerequisites/maven")) is not None:
        properties["project.prerequisites.maven"] = maven
    model = Model([pom, *inherited.poms], properties, dict(inherited.managed))
    for need in _managed(pom):
        if need.findtext("scope") == "import" and (imported := _find(file, pom, need)):
            for name, (version, scope) in imported.managed.items():
                model.managed.setdefault(name, (imported.resolved(version), scope))
        elif version := need.findtext("version", ""):
            model.managed[model.name(need)] = version, need.findtext("scope", "")
    return model


def _managed(pom: Element) -> Iterator[Element]:
    """Those outside profiles come last, so that they count."""
    return (need for owner in _with_profiles(pom)[::-1] for place in _MANAGED for need in owner.iterfind(place))


def _properties(owners: list[Element]) -> dict[str, str]:
    return {each.tag: (each.text or "").strip() for owner in owners for each in owner.iterfind("properties/*")}


def _find(file: Document, pom: Element, wanted: Element, relative: str = "") -> Model | None:
    """The model of a parent or an import, if it is in the repository."""
    artifact, group = (wanted.findtext(key, "").strip() for key in ("artifactId", "groupId"))
    other = relative and file.settings_at(relative if relative.endswith(".xml") else f"{relative}/pom.xml")
    if other and _artifact(other) == artifact:
        return other.shared(_model)
    # Only a project of the same organisation is worth a search.
    own = pom.findtext("groupId") or pom.findtext("parent/groupId") or ""
    if "${" in group or group.split(".")[:2] == own.strip().split(".")[:2]:
        *_, root = file, *file.above("pom.xml")
        if (path := (root.shared(_modules) or {}).get(artifact)) and (other := file.settings_at("/" + path)):
            return other.shared(_model)
    return None


def _artifact(file: Document) -> str:
    pom = file.shared(Document.xml)
    return "" if pom is None else pom.findtext("artifactId", "").strip()


def _modules(root: Document) -> dict[str, str]:
    """The path of each pom.xml of a build, by its artifact."""
    found: dict[str, str] = {}

    def read(file: Document) -> Iterator[Document]:
        found.setdefault(_artifact(file), file.path)
        pom = file.shared(Document.xml)
        folders = () if pom is None else ((each.text or "").strip() for each in pom.iterfind(".//modules/module"))
        return filter(None, (file.settings_at(f"{folder}/pom.xml") for folder in folders))

    root.read_with_includes(read)
    return found
