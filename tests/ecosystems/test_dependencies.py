"""Direct dependencies: every form of declaration, and the versions that come from other files."""

import json

import pytest
from support import Project, conforms

CATALOG = """[versions]
ok = "4.12.0"
[libraries]
ok-core = { module = "io.ok:core", version.ref = "ok" }
ok_extra = "io.ok:extra:2"
[bundles]
ok = ["ok-core", "ok_extra"]
[plugins]
tidy = { id = "io.tidy", version = { strictly = "6" } }
"""


def pom(artifact, body="", parent=""):
    parent = (
        parent and f"<parent><groupId>a.b</groupId><artifactId>root</artifactId><version>1</version>{parent}</parent>"
    )
    return f"<project>{parent}<groupId>a.b</groupId><artifactId>{artifact}</artifactId>{body}</project>"


def needs(*each):
    keys = ("groupId", "artifactId", "version", "scope")
    parts = ("".join(f"<{k}>{v}</{k}>" for k, v in zip(keys, one.split(":"), strict=False) if v) for one in each)
    return "<dependencies>" + "".join(f"<dependency>{part}</dependency>" for part in parts) + "</dependencies>"


def gradle(body, before=""):
    return f"{before}\ndependencies {{\n{body}\n}}\n"


def mix(deps, rest=""):
    return f"defmodule A.MixProject do\n  def project, do: [app: :a, deps: {deps}]\n{rest}\nend\n"


# The files, and what the first of them declares: `name specifier (scope)`, separated by semicolons.
DECLARED = {
    "setup.py variables": (
        {
            "setup.py": "A = ['a>=1']\nif old:\n  A += ['b']\nA.append('c')\nE = dict(web=['d'])\n"
            "E['all'] = E['web'] + ['e']\n"
            "setup(install_requires=A + ['f'], extras_require=E, setup_requires='g', **{'tests_require': ['h']})"
        },
        "a >=1; b; c; f; g (build); h (test); d (extra web); d (extra all); e (extra all)",
    ),
    "setup.py reads a file": (
        {
            "pins/run.txt": "a==1",
            "setup.py": "with open(here / 'pins' / 'run.txt') as f:\n  R = f.read().split()\nsetup(install_requires=R)",
        },
        "a ==1",
    ),
    "setup.cfg": (
        {"setup.cfg": "[options]\ninstall_requires = a>=1; b\n[options.extras_require]\nx = c\nall =\n  %(x)s\n  d"},
        "a >=1; b; c (extra x); c (extra all); d (extra all)",
    ),
    "hatch and uv": (
        {
            "pyproject.toml": '[project]\ndynamic = ["dependencies"]\n[tool.hatch.metadata.hooks.x]\n'
            'dependencies = ["a", "b=={{ version }}"]\n'
            '[tool.hatch.envs.lint]\ndependencies = ["c"]\n[tool.uv.sources]\na = { workspace = true }'
        },
        "a workspace; b =={{version}}; c (lint)",
    ),
    "Pipfile categories": ({"Pipfile": '[docs]\na = { git = "g", ref = "v1" }\n[scripts]\nb = "c"'}, "a g@v1 (docs)"),
    "older requirements": (
        {"requirements.txt": "a>=1.*\n--editable git+https://a.test/b#egg=b\nwheels/c_d-1.0-py3-none-any.whl\n-e ."},
        "a >=1.*; b git+https://a.test/b; c-d wheels/c_d-1.0-py3-none-any.whl",
    ),
    "compiled requirements": ({"requirements.txt": "a==1\n    # via -r in.txt\nb==2\n    # via a\n"}, "a ==1"),
    "a file of extras": ({"requirements/extras/web.txt": "a"}, "a (extra web)"),
    "pnpm catalogs": (
        {
            "ui/package.json": {"name": "ui", "dependencies": {"a": "catalog:", "b": "catalog:old", "//": "why"}},
            "pnpm-workspace.yaml": "packages: [ui]\ncatalog: {a: ^2}\ncatalogs: {old: {b: ^1}}",
        },
        "a ^2; b ^1",
    ),
    "Bun catalogs": (
        {"package.json": {"workspaces": {"catalog": {"a": "2"}}, "devDependencies": {"a": "catalog:"}}},
        "a 2 (dev); a 2 (catalog)",
    ),
    "Cargo workspace": (
        {
            "a/Cargo.toml": '[package]\nname = "a"\n[dependencies]\nx = { workspace = true, optional = true }',
            "Cargo.toml": '[workspace]\nmembers = ["a"]\n[workspace.dependencies]\n'
            'x = { package = "y", version = "1" }',
        },
        "y 1 (optional)",
    ),
    "Go tools": (
        {"go.mod": "module a\nrequire b.io/c v1.2.0 // indirect\ntool b.io/c/cmd/d"},
        "b.io/c/cmd/d v1.2.0 (tool)",
    ),
    "Gemfile": (
        {
            "Gemfile": 'v = ENV.fetch("V", "7")\n%w[a b].each { |name| gem name, "~> #{v}" }\ngroup :test do\n  if x\n'
            '    gem("c",\n      github: "o/c", tag: "v1")\n  end\n  gem "d" unless y\nend\n=begin\ngem "no"\n'
            '=end\ngem "e"'
        },
        "a ~> 7; b ~> 7; c o/c v1 (test); d (test); e",
    ),
    "gemspec": (
        {"a.gemspec": 'Gem::Specification.new do |s|\n s.add_dependency(%q<b>.freeze, [">= 1", "< 2"])\nend'},
        "b >= 1, < 2",
    ),
    "a default in a string": ({"Gemfile": """gem "a", "~> #{ENV.fetch("V", "8")}.0\""""}, "a ~> 8.0"),
    "Podfile": ({"Podfile": "target 'ATests' do\n  pod 'B/Core', '~> 1'\nend"}, "B/Core ~> 1 (test)"),
    "Package.swift": (
        {
            "Package.swift": 'let base = "https://a.test"\n'
            'let all = [.package(url: "\\(base)/b.git", "1.0.0"..<"2.0.0")]'
        },
        "b 1.0.0..<2.0.0",
    ),
    "mix.exs": (
        {
            "mix.exs": mix(
                "deps() ++ [{:c, only: :dev}]",
                '@v "1.2"\ndefp deps do\n[{:a, "~> #{@v}"}, {:b, [github: "o/b"]}]\nend\ndef other, do: [{:no, "1.0"}]',
            )
        },
        "c (dev); a ~> 1.2; b o/b",
    ),
    "Maven parent": (
        {
            "app/pom.xml": pom(
                "app",
                "<properties><v>2</v></properties>" + needs("g:a", "g:b:${w}"),
                "<relativePath>../base</relativePath>",
            ),
            "base/pom.xml": pom(
                "root",
                f"<properties><v>1</v><w>${{v}}.1</w></properties>"
                f"<dependencyManagement>{needs('g:a:${v}:test')}</dependencyManagement>",
            ),
        },
        "a.b:root 1 (parent); g:a 2 (test); g:b 2.1",
    ),
    "Maven import and profile": (
        {
            "pom.xml": pom(
                "root",
                f"<modules><module>bom</module></modules>"
                f"<dependencyManagement>{needs('a.b:bom:1:import')}</dependencyManagement>"
                f"<profiles><profile>{needs('g:a')}</profile></profiles>",
            ),
            "bom/pom.xml": pom("bom", f"<dependencyManagement>{needs('g:a:3')}</dependencyManagement>"),
        },
        "a.b:bom 1 (managed); g:a 3",
    ),
    "Gradle catalog": (
        {
            "app/build.gradle.kts": gradle(
                "api(libs.ok.core)\ntestImplementation(libs.bundles.ok)\napi(projects.dataBase)",
                "plugins { alias(libs.plugins.tidy) }",
            ),
            "settings.gradle.kts": 'include("app", "data-base")',
            "gradle/libs.versions.toml": CATALOG,
        },
        "io.tidy 6 (plugin); io.ok:core 4.12.0; io.ok:core 4.12.0 (test); io.ok:extra 2 (test); data-base workspace",
    ),
    "the catalog itself": (
        {"gradle/libs.versions.toml": CATALOG},
        "io.ok:core 4.12.0 (catalog); io.ok:extra 2 (catalog); io.tidy 6 (catalog)",
    ),
    "a catalog in the settings": (
        {
            "build.gradle": gradle("api deps.a"),
            "settings.gradle": "dependencyResolutionManagement { versionCatalogs { deps {\nversion('v', '1')\n"
            "library('a', 'g', 'a').versionRef('v')\n} } }",
        },
        "g:a 1",
    ),
    "Gradle variables": (
        {
            "app/build.gradle": gradle(
                'api "g:a:$one", "g:b:${rootProject.ext.versions.two}"\n'
                'api group: "g", name: "c", version: Versions.C\napi deps.d'
            ),
            "settings.gradle": "include 'app'",
            "gradle.properties": "one = 1",
            "build.gradle": 'apply from: "$rootDir/gradle/shared.gradle"',
            "gradle/shared.gradle": "ext {\n versions = [two: '2']\n deps = [d: 'g:d:' + versions.two]\n}",
            "buildSrc/src/main/kotlin/Versions.kt": 'object Versions {\n const val C = "3"\n}',
        },
        "g:a 1; g:b 2; g:c 3; g:d 2",
    ),
    "Gradle forms": (
        {
            "build.gradle.kts": gradle(
                'api(kotlin("stdlib"))\ntidyRules("g:a:1@jar") { exclude(group = "no", module = "no") }\n'
                'listOf("b", "c").forEach { api("g:$it:1") }\nif (x) "testApi"("g:d") { version { strictly("2") } }\n'
                'constraints { api("g:e:3") }\napi("g:e")\napi(files("f.jar"))',
                'scm { url = "scm:git:https://a.test" }',
            )
        },
        "org.jetbrains.kotlin:kotlin-stdlib; g:a 1 (tidyRules); g:b 1; g:c 1; g:d 2 (test); g:e 3 (managed); g:e 3",
    ),
    "MSBuild": (
        {
            "A/A.csproj": '<Project><ItemGroup><PackageReference Include="a;b" />'
            '<PackageReference Include="c" Version="$(V)" />'
            '<ProjectReference Include="..\\B\\B.csproj" /></ItemGroup></Project>',
            "Directory.Build.props": '<Project><Import Project="$(MSBuildThisFileDirectory)eng/v.props" /></Project>',
            "eng/v.props": "<Project><PropertyGroup><V Condition=\"'$(V)' == ''\">4</V></PropertyGroup></Project>",
            "Directory.Packages.props": '<Project><PackageVersion Include="A" Version="$(v).1" />'
            '<PackageVersion Include="b" Version="2" /></Project>',
        },
        "a 4.1; b 2; c 4; B workspace",
    ),
    "sbt": (
        {"build.sbt": 'val v = "1"\nlibraryDependencies ++= Seq("g" %% "a" % v, "g" % "b" % "2" % Test)'},
        "g:a 1; g:b 2 (test)",
    ),
}

RUNTIMES = [
    ({"setup.cfg": '[options]\npython_requires = ">=3.9"'}, "Python >=3.9"),
    ({"a.gemspec": 's.required_ruby_version = Gem::Requirement.new(">= 3.1")'}, "Ruby >= 3.1"),
    ({"Gemfile": 'ruby "3.1.4", engine: "jruby", engine_version: "9.4"'}, "Ruby 3.1.4"),
    (
        {"build.gradle": "java.toolchain.languageVersion = JavaLanguageVersion.of(jdk)", "gradle.properties": "jdk=21"},
        "Java 21",
    ),
    (
        {
            "build.gradle.kts": "java { sourceCompatibility = JavaVersion.VERSION_1_8 }\n"
            "kotlin { languageVersion = two }"
        },
        "Java 1.8",
    ),
    (
        {
            "pom.xml": pom(
                "a", "<properties><j>17</j><maven.compiler.release>${j}</maven.compiler.release></properties>"
            )
        },
        "Java 17",
    ),
    (
        {
            "A/A.csproj": "<Project><PropertyGroup><TargetFramework>$(Net)</TargetFramework></PropertyGroup></Project>",
            "Directory.Build.props": "<Project><PropertyGroup><Net>net9.0</Net></PropertyGroup></Project>",
        },
        ".NET net9.0",
    ),
    (
        {
            "Cargo.toml": '[package]\nname = "a"\nrust-version.workspace = true\n[workspace.package]\n'
            'rust-version = "1.85"'
        },
        "Rust 1.85",
    ),
]

MEMBERS = [
    ({"Cargo.toml": '[workspace]\nmembers = ["./a/*"]\nexclude = ["a/b"]\n[dependencies]\nc.path = "c"'}, "a/* !a/b c"),
    ({"lerna.json": {"packages": ["a/*"]}}, "a/*"),
    ({"A.sln": 'Project("{1}") = "A", "src\\A\\A.csproj", "{2}"\nProject("{3}") = "docs", "docs", "{4}"'}, "src/A"),
    ({"A.slnx": '<Solution><Folder><Project Path="src/A/A.csproj" /></Folder></Solution>'}, "src/A"),
    ({"mix.exs": 'def project, do: [apps_path: "apps"]'}, "apps/*"),
    (
        {"pom.xml": pom("a", "<profiles><profile><modules><module>b/pom.xml</module></modules></profile></profiles>")},
        "b",
    ),
    (
        {"settings.gradle": "include ':a:b',\n 'c'\nproject(':c').projectDir = new File(rootDir, 'libs/c')"},
        "a/b libs/c",
    ),
    ({"settings.gradle.kts": 'fun add(name: String) { include(name) }\nadd("a")'}, "a"),
    ({"build.sbt": 'lazy val a = project\nlazy val b = (project in file("c")).settings(x)'}, "a c"),
]

COMPUTED = [
    ("setup.py", "setup(install_requires=['kept'] + hunter2())"),
    ("pyproject.toml", '[project]\ndynamic = ["dependencies"]\n[build-system]\nrequires = ["kept"]'),
    ("package.json", '{"dependencies": {"kept": "catalog:"}}'),
    ("Cargo.toml", "[dependencies]\nkept.workspace = true"),
    ("Gemfile", 'gem "kept", Hunter2::VERSION'),
    ("mix.exs", mix('[{:kept, "1.0"}] ++ Hunter2.deps()')),
    ("build.gradle", gradle("api 'kept:a:1'\napi hunter2()")),
    ("build.gradle", gradle("api 'kept:a:1'") + "broken {"),
    ("pom.xml", pom("a", needs("kept:a:${outside}"))),
    ("A.csproj", '<Project><PackageReference Include="kept" Version="$(Outside)" /></Project>'),
]


@pytest.fixture
def empty(tmp_path):
    return Project.create(tmp_path / "project", None)


def derived(project, files, field="dependencies", **options):
    project.write(files)
    return conforms(project.verifier().get(field, **options).values, "profile")[field]


def written(found, source):
    parts = (
        (d["name"], d.get("specifier"), "scope" in d and f"({d['scope']})")
        for d in found["direct"]
        if d["source"] == source
    )
    return sorted(" ".join(filter(None, each)) for each in parts)


@pytest.mark.parametrize(("files", "expected"), DECLARED.values(), ids=DECLARED)
def test_declarations(empty, files, expected):
    found = derived(empty, files)
    assert (written(found, next(iter(files))), found.get("problems")) == (sorted(expected.split("; ")), None)


@pytest.mark.parametrize(
    "case", ["pnpm catalogs", "Cargo workspace", "Maven parent", "Gradle catalog", "Gradle variables", "MSBuild"]
)
def test_one_package_has_the_versions_that_it_inherits(empty, case):
    files, expected = DECLARED[case]
    manifest = next(iter(files))
    assert written(derived(empty, files, package=manifest.partition("/")[0]), manifest) == sorted(expected.split("; "))


@pytest.mark.parametrize(("files", "expected"), RUNTIMES)
def test_runtimes(empty, files, expected):
    found = derived(empty, files, "stack")
    assert ([f"{each['name']} {each['version']}" for each in found["runtimes"]], found.get("problems")) == (
        [expected],
        None,
    )


@pytest.mark.parametrize(("files", "expected"), MEMBERS)
def test_members(empty, files, expected):
    assert sorted(each["name"] for each in derived(empty, files, "topology")["workspaces"]) == sorted(expected.split())


@pytest.mark.parametrize(("name", "text"), COMPUTED)
def test_what_is_computed_is_a_problem_and_the_rest_is_listed(empty, name, text):
    found = derived(empty, {name: text})
    assert [each["name"].partition(":")[0] for each in found["direct"]] == ["kept"]
    assert [(each["source"], each.get("broken")) for each in found["problems"]] == [(name, None)]
    assert "hunter2" not in json.dumps(found).lower()


def test_no_value_is_taken_from_an_ignored_file(empty):
    files = {"build.gradle": gradle('api "g:a:$v"'), "gradle.properties": "v=hunter2", ".gitignore": "*.properties"}
    assert "hunter2" not in json.dumps(derived(empty, files))


def test_variables_that_multiply_are_bounded(empty):
    doubled = "".join(f"<p{n}>${{p{n + 1}}}${{p{n + 1}}}${{p0}}</p{n}>" for n in range(60))
    files = {
        "pom.xml": pom("a", f"<properties>{doubled}</properties>" + needs("g:a:${p0}")),
        "build.gradle": "a = 'x'\nb = [1, 2]\n" + 'a = "$a$a"\nb = b + b\n' * 60 + "b.each { " * 9 + "}" * 9,
        "setup.py": "a = 'x'\nb = {'k': ['x']}\n"
        + "a = a + a\nb = {'k': b, 'l': b}\n" * 60
        + "setup(extras_require=b)",
        "Gemfile": "a = %w[a b c d e f g h]\n" + "a.each { |x| " * 20 + "}" * 20,
        "A.csproj": "<Project><PropertyGroup><A>x</A>" + "<A>$(A)$(A)</A>" * 60 + "</PropertyGroup></Project>",
        "mix.exs": "[" * 5000,
    }
    assert len(json.dumps(derived(empty, files))) < 5000
