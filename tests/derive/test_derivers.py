"""The shipped derivers, through the verifier on real repositories."""

import json
import random

import pytest
from support import Project, conforms

POM = """<project xmlns="http://maven.apache.org/POM/4.0.0">
<properties><java.version>21</java.version><v>33.0</v></properties>
<dependencies><dependency><groupId>com.google</groupId><artifactId>guava</artifactId><version>${v}</version></dependency></dependencies>
</project>"""
CSPROJ = """<Project><PropertyGroup><TargetFramework>net8.0</TargetFramework></PropertyGroup>
<ItemGroup><PackageReference Include="Dapper" Version="2.1" /></ItemGroup></Project>"""

# A manifest, its one direct dependency, and its runtime.
MANIFESTS = {
    "pyproject.toml": (
        '[project]\nrequires-python = ">=3.11"\ndependencies = ["Flask>=3"]\n',
        "flask >=3",
        "Python >=3.11",
    ),
    "requirements.txt": ("# café\nflask==3.0 \\\n  --hash=sha256:0\n", "flask ==3.0", None),
    "setup.py": ("from setuptools import setup\nsetup(install_requires=['flask>=3'])\n", "flask >=3", None),
    "package.json": ('{"engines": {"node": "22"},\n"dependencies": {"koa": "^2"}}', "koa ^2", "Node.js 22"),
    "deno.jsonc": ('{ // why\n"imports": {"oak": "jsr:@oak/oak@17"},}', "oak jsr:@oak/oak@17", None),
    "deps.ts": ('export { a } from "jsr:@std/path@^1/a";\n', "@std/path ^1", None),
    "go.mod": (
        "module a\ngo 1.23\nrequire (\n  b.io/c v1.2.0\n  d.io/e v1.0.0 // indirect\n)\n",
        "b.io/c v1.2.0",
        "Go 1.23",
    ),
    "Cargo.toml": (
        '[package]\nrust-version = "1.80"\n[dependencies]\nserde = { version = "1" }\n',
        "serde 1",
        "Rust 1.80",
    ),
    "Gemfile": ('ruby "3.3"\n# gem "old"\ngem "rails", "~> 8.0"\n', "rails ~> 8.0", "Ruby 3.3"),
    "composer.json": ('{"require": {"php": "^8.3",\n"a/b": "^2"}}', "a/b ^2", "PHP ^8.3"),
    "pom.xml": (POM, "com.google:guava 33.0", "Java 21"),
    "build.gradle.kts": (
        'kotlin { jvmToolchain(17) }\ndependencies {\n implementation("a:b:1.0")\n}\n',
        "a:b 1.0",
        "Java 17",
    ),
    "App.csproj": (CSPROJ, "Dapper 2.1", ".NET net8.0"),
    "Package.swift": (
        '// swift-tools-version:6.0\n.package(url: "https://a.test/b.git", from: "1.0.0")\n',
        "b from: 1.0.0",
        "Swift 6.0",
    ),
    "pubspec.yaml": ("environment:\n  sdk: ^3.5.0\ndependencies:\n  http: 1.10\n", "http 1.10", "Dart ^3.5.0"),
    "mix.exs": ('[elixir: "~> 1.17"]\n[{:plug, "~> 1.16"}]\n', "plug ~> 1.16", "Elixir ~> 1.17"),
}


@pytest.fixture
def derived(tmp_path):
    project = Project.create(tmp_path / "project", None)

    def derive(files, schema="profile"):
        project.write(files)
        report = project.verifier(schema).get()
        assert report.proceed, report.directive
        return conforms(report.values, schema)

    return derive


def names(entries):
    return [entry["name"] for entry in entries]


@pytest.mark.parametrize("name", MANIFESTS)
def test_direct_dependencies_and_runtimes_however_the_file_was_saved(derived, name):
    text, dependency, runtime = MANIFESTS[name]
    profile = derived({name: text})
    assert [(f"{d['name']} {d['specifier']}", d["source"]) for d in profile["dependencies"]["direct"]] == [
        (dependency, name)
    ]
    assert [f"{r['name']} {r['version']}" for r in profile["stack"]["runtimes"] if "version" in r] == [runtime] * bool(
        runtime
    )
    assert derived({name: "\ufeff" + text.replace("\n", "\r\n")}) == profile


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_damaged_manifest_does_not_affect_another(derived, name):
    text, generator = MANIFESTS[name][0].encode(), random.Random(name)
    cuts = [generator.randrange(len(text)) for _ in range(4)]
    for damaged in [b"", b"[]", b"null", b"\xff\xfe\x00", *(text[:at] for at in cuts), *(text[at:] for at in cuts)]:
        assert "kept" in names(
            derived({name: damaged, "a/Pipfile": '[packages]\nkept = "*"'})["dependencies"]["direct"]
        )


@pytest.mark.parametrize("content", ['{"dependencies": hunter2', '{"dependencies": ["hunter2"], "scripts": 3}'])
def test_a_bad_manifest_is_reported_and_not_quoted(derived, content):
    profile = derived({"package.json": content})
    assert {problem["source"] for problem in profile["dependencies"]["problems"]} == {"package.json"}
    assert "hunter2" not in json.dumps(profile)


def test_a_whole_profile(derived):
    package = {
        "packageManager": "pnpm@9.1.0",
        "workspaces": ["apps/*"],
        "scripts": {"test": "vitest run", "lint": "eslint ."},
        "dependencies": {"next": "15", "graphql": "16"},
        "devDependencies": {"vitest": "3", "eslint": "9", "prettier": "3"},
    }
    files = {
        "package.json": package,
        "pnpm-lock.yaml": "",
        "apps/web/page.tsx": "",
        ".nvmrc": "22.3\n",
        "LICENSE": "MIT License\n",
        "compose.yaml": "services:\n  db:\n    image: postgres:17\n",
        ".github/workflows/ci.yml": "on: push\n",
        "AGENTS.md": "@docs/style.md",
        "docs/style.md": "",
        "CONCEPTS.md": "# Concepts\n\n## Basket\nWhat a customer has chosen. It expires.\n",
    }
    stack, dependencies, topology, conventions, vocabulary = derived(files).values()
    assert stack["languages"] == ["TypeScript"]
    assert stack["runtimes"] == [{"name": "Node.js", "version": "22.3", "source": ".nvmrc"}]
    assert [names(stack[key]) for key in ("package_managers", "frameworks", "test_tools")] == [
        ["pnpm"],
        ["Next.js"],
        ["Vitest"],
    ]
    assert (names(dependencies["licenses"]), names(dependencies["lock_files"])) == (["MIT"], ["pnpm"])
    keys = ("workspaces", "services", "data_stores", "api_styles", "deployment", "ci")
    assert [name for key in keys for name in names(topology[key])] == [
        "apps/*",
        "db",
        "PostgreSQL",
        "GraphQL",
        "Compose",
        "GitHub Actions",
    ]
    assert [(each["name"], each["run"]) for each in conventions["commands"]] == [
        ("install", "pnpm install"),
        ("test", "vitest run"),
        ("test one", "pnpm vitest run <file>"),
        ("lint", "eslint ."),
        ("format", "pnpm prettier --write ."),
    ]
    assert (names(conventions["linters"]), names(conventions["formatters"])) == (["ESLint"], ["Prettier"])
    assert names(conventions["instruction_files"]) == ["AGENTS.md", "docs/style.md"]
    assert vocabulary["terms"] == [
        {"name": "Basket", "definition": "What a customer has chosen.", "source": "CONCEPTS.md"}
    ]


def test_fixtures_templates_and_helper_scripts_add_no_facts(derived):
    vue = {"dependencies": {"vue": "3"}}
    files = {"Makefile": "", "kernel/a.c": "", "tools/perf/setup.py": "", "drivers/gen.py": "", "Kbuild": ""}
    files |= {"playground/a/package.json": vue, "packages/new/template-vue/package.json": vue}
    profile = derived(files)
    assert (profile["stack"]["languages"], profile["stack"]["frameworks"]) == (["C"], [])
    assert (profile["dependencies"]["direct"], profile["vocabulary"]["terms"]) == ([], [])


def test_a_frameworks_own_repository_does_not_list_it(derived):
    files = {"core/package.json": {"name": "koa"}, "extra/package.json": {"dependencies": {"koa": "*"}}}
    assert derived(files)["stack"]["frameworks"] == []


def test_tools_and_commands_of_packages(derived):
    files = {
        "package.json": {"scripts": {"test": "jest"}},
        "backend/pyproject.toml": "[tool.pytest]\n",
        "test/A.Tests/A.Tests.csproj": '<Project><PackageReference Include="xunit" /></Project>',
    }
    profile = derived(files)
    assert names(profile["stack"]["test_tools"]) == ["pytest", "xUnit"]
    tests = [each["run"] for each in profile["conventions"]["commands"] if each["name"] == "test"]
    assert tests == ["jest", "cd backend && pytest"]


def test_no_credential_enters_a_value(derived):
    servers = {
        "a": {"command": "npx", "args": ["server", "--token", "hunter2", "hunter2"], "env": {"KEY": "hunter2"}},
        "b": {"url": "https://me:hunter2@a.test/hunter2/mcp?key=hunter2", "headers": {"Authorization": "hunter2"}},
    }
    scripts = {"test": "API_KEY=hunter2 jest --password hunter2", "build": "curl -u me:hunter2 -H 'X-Token: hunter2'"}
    files = {
        "package.json": {"scripts": scripts, "dependencies": {"a": "git+https://hunter2@a.test/a.git"}},
        "requirements.txt": "--index-url https://me:hunter2@a.test\nb @ https://a.test/b.zip?token=hunter2\n",
        "Gemfile": 'gem "c", git: "https://me:hunter2@a.test/c.git"',
        "compose.yaml": "services:\n  db:\n    image: postgres\n    environment: {PASSWORD: hunter2}\n",
        "Procfile": "web: DATABASE_URL=postgres://me:hunter2@db/a serve",
        ".env": "SECRET=hunter2",
        ".npmrc": "//a.test/:_authToken=hunter2",
        ".mcp.json": {"mcpServers": servers},
    }
    profile, capabilities = derived(files), derived({}, "capabilities")
    assert sorted(names(profile["dependencies"]["direct"])) == ["a", "b", "c"]
    assert names(capabilities["mcp_servers"]["declared"]) == ["a", "b"]
    assert "hunter2" not in json.dumps([profile, capabilities])


def test_a_bracket_in_an_elixir_sigil_is_no_bracket(derived):
    text = 'def a, do: ~r|^(\\[x|\ndef project, do: [deps: deps()]\ndefp deps, do: [{:jason, "~> 1.4"}]\n'
    found = derived({"mix.exs": text})["dependencies"]
    assert (names(found["direct"]), found.get("problems")) == (["jason"], None)


def test_capabilities(derived):
    files = {
        ".codex/config.toml": '[mcp_servers.docs]\ncommand = "docs-server"\n',
        ".claude/skills/test/SKILL.md": "\ufeff---\r\nname: run-tests\r\ndescription: Use when: tests fail\r\n---\r\n",
        ".claude/agents/reviewer.md": "---\ndescription: Reviews\n---\n",
        ".gemini/commands/git/commit.toml": 'description = "Commits"\n',
        "tests/fixtures/.claude/agents/fake.md": "",
    }
    found = derived(files, "capabilities")
    assert [names(field["declared"]) for field in found.values()] == [
        ["docs"],
        ["run-tests"],
        ["reviewer"],
        ["git:commit"],
    ]
    assert found["skills"]["declared"][0]["description"] == "Use when: tests fail"
