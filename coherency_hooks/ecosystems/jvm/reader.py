"""The JVM: Maven's pom.xml, and the literal values in Gradle's scripts and version catalogs."""

import re

from coherency_hooks.ecosystems.document import Document, Node

_JAVA_PROPERTIES = ("maven.compiler.release", "java.version", "maven.compiler.source")
_CONFIGURATION = r"\w{0,40}(?:[iI]mplementation|[aA]pi|Only|[cC]ompile|Processor)|kapt|ksp|classpath"
_DEPENDENCY = re.compile(rf"\b({_CONFIGURATION})[ (]+(?:(?:enforcedP|p)latform\()?([^;\n]+)")
_COORDINATES = re.compile(r"""["']([\w.-]+:[\w.-]+)(?::([^"']*))?["']""")
# A catalog's entry, a part of this build, or no dependency at all, as in `api = ...` and `compileOnly {`.
_DECLARED_ELSEWHERE = re.compile(
    r"\w*[lL]ibs\b|projects?\b|(?:testFixtures|files|fileTree|kotlin|gradleApi)\(|[^\w'\"]"
)
_NAMED = re.compile(r"""\b(group|name|version) *[:=] *["']([^"']+)""")
_PLUGIN = re.compile(r"""\b(id|kotlin|plugin:)[ (]+["']([\w.-]+)["']\)?(?: +version[ (]+["']([^"']+))?""")
_JAVA = re.compile(
    r"(?:JavaLanguageVersion\.of\(|jvmToolchain\(|sourceCompatibility[ =]+(?:JavaVersion\.VERSION_|['\"])?)"
    r"(\d[\d._]*)"
)


def maven(file: Document) -> None:
    pom = file.xml()
    properties = {each.tag: (each.text or "").strip() for each in pom.iterfind("properties/*")}
    # A long property that is used many times would make a huge value, so it stays a reference.
    properties = {name: text for name, text in properties.items() if len(text) <= 1000}

    def resolved(text: str | None) -> str:
        return re.sub(r"\$\{([\w.-]+)\}", lambda match: properties.get(match[1], match[0]), (text or "").strip())

    file.package(resolved(pom.findtext("artifactId")))
    java = [properties.get(name) for name in _JAVA_PROPERTIES]
    java += [pom.findtext(f"build//plugin/configuration/{name}") for name in ("release", "source")]
    file.runtime("Java", resolved(next(filter(None, java), "")))
    for name in pom.iterfind("licenses/license/name"):
        file.licence(resolved(name.text))
    file.workspaces(resolved(module.text) for module in pom.iterfind(".//modules/module"))
    for place, default in (
        ("parent", "parent"),
        ("dependencies/dependency", ""),
        ("dependencyManagement/dependencies/dependency", "managed"),
        ("build/plugins/plugin", "plugin"),
    ):
        for need in pom.iterfind(place):
            group, artifact, version, scope = (
                resolved(need.findtext(key)) for key in ("groupId", "artifactId", "version", "scope")
            )
            scope = default or ("" if scope in ("compile", "runtime") else scope)
            file.depends(f"{group or 'org.apache.maven.plugins'}:{artifact}", version, scope)
    if not file.folder and file.has_above("mvnw"):
        file.command("test", "./mvnw test")
        file.command("build", "./mvnw package")


def gradle(file: Document) -> None:
    code = file.code("//")
    file.package("")
    if java := _JAVA.search(code):
        file.runtime("Java", java[1].replace("_", "."))
    for kind, name, version in _PLUGIN.findall(code):
        file.depends(f"org.jetbrains.kotlin.{name}" if kind == "kotlin" else name, version, "plugin")
    for configuration, arguments in _DEPENDENCY.findall(code):
        scope = "test" if "test" in configuration.lower() else "build" if configuration == "classpath" else ""
        if coordinates := _COORDINATES.match(arguments):
            file.depends(coordinates[1], coordinates[2] or "", scope)
        elif {"group", "name"} <= (named := dict(_NAMED.findall(arguments))).keys():
            file.depends(f"{named['group']}:{named['name']}", named.get("version", ""), scope)
        elif not _DECLARED_ELSEWHERE.match(arguments):
            file.computed("a dependency")
    _wrapper_commands(file)


def gradle_settings(file: Document) -> None:
    for arguments in re.findall(r"\binclude\b *(\([^()]*|(?:.*,\n)*.*)", file.code("//")):
        file.workspaces(name.replace(":", "/") for name in re.findall(r"""["']:?([\w:.-]+)["']""", arguments))
    _wrapper_commands(file)


def gradle_wrapper(file: Document) -> None:
    if version := re.search(r"gradle-(\d[\w.-]{0,30})-(?:bin|all)\.zip", file.text()):
        file.add("package_managers", "Gradle", version=version[1])


def catalog(file: Document) -> None:
    data = file.data()
    versions = {name: _version(version, {}) for name, version in data["versions"].items()}
    for section, scope in (("libraries", "catalog"), ("plugins", "plugin")):
        for _, entry in data[section].items():
            if entry.is_table:
                name = entry.text_or("module", "id") or f"{entry['group'].text()}:{entry['name'].text()}"
                file.depends(name, _version(entry["version"], versions), scope)
            else:
                parts = entry.text().split(":")
                size = 2 if section == "libraries" else 1
                file.depends(":".join(parts[:size]), ":".join(parts[size:]), scope)


def _version(version: Node, versions: dict[str, str]) -> str:
    text = version.text_or("ref", "strictly", "require", "prefer")
    return versions.get(text, text)


def _wrapper_commands(file: Document) -> None:
    """They are reported for the settings script, or for the build script if there is none."""
    settings = file.input_at("settings.gradle") or file.input_at("settings.gradle.kts")
    if (file.name.startswith("settings") or not settings) and not file.folder and file.has_above("gradlew"):
        file.command("test", "./gradlew test")
        file.command("build", "./gradlew build")
