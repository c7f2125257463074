"""The main language, its runtime and its package manager."""

import pytest
from support import Project, conforms

from coherency_hooks.base import formats
from coherency_hooks.git.repo import locate
from coherency_hooks.index.commit import CommitIndex
from coherency_hooks.store.store import Store
from coherency_hooks.verifier.look import Worktree

NPM, CARGO = {"package.json": {"name": "a"}}, {"Cargo.toml": '[package]\nname = "a"\n'}
PYTHON = {"pyproject.toml": '[project]\nname = "a"\n', "a/a.py": ""}


def many(suffix, count, folder="src"):
    return {f"{folder}/{number}{suffix}": "" for number in range(count)}


def workflow(step, job="", top="", name="ci"):
    return {f".github/workflows/{name}.yml": f"on: push\n{top}\njobs:\n  a:\n    {job}\n    steps:\n      - {step}\n"}


def setup(action, key, value, **more):
    return workflow(f"uses: {action}@v1\n        with:\n          {key}: {value}", **more)


LANGUAGES = [
    ("JavaScript", NPM | many(".js", 2) | many(".d.ts", 12)),
    ("JavaScript", NPM | many(".js", 12) | many(".ts", 1)),
    ("TypeScript", NPM | many(".ts", 2) | many(".js", 30, "tests")),
    ("TypeScript", NPM | many(".ts", 2) | many(".vue", 20)),
    ("C", {"CMakeLists.txt": ""} | many(".c", 12) | many(".cpp", 2)),
    ("C++", {"CMakeLists.txt": "", "include/a.h": "", "tests/a.cpp": "", "run.sh": ""}),
    ("Kotlin", {"build.gradle": "plugins {}"} | many(".kt", 12) | many(".java", 3)),
    ("Ruby", NPM | {"Gemfile": 'gem "rails"'} | many(".rb", 20, "app") | many(".js", 11, "app")),
    ("Ruby", NPM | {"Gemfile": 'gem "rails"', "app/a.rb": "", "app/a.js": ""}),
    ("Rust", CARGO | PYTHON | many(".rs", 12)),
    ("Python", PYTHON | many(".py", 11, "a") | {"core/Cargo.toml": '[package]\nname = "b"'} | many(".rs", 15, "core")),
    ("Terraform", {"main.tf": "terraform {}", "run.sh": ""}),
    ("Go", {"go.mod": "module a", "a.go": "", "infra/main.tf": "terraform {}"}),
    ("Shell", NPM | {"a.sh": "", "test/a.js": ""}),
]
JS = NPM | {"a.js": ""}
MATRIX = "strategy: {matrix: {node: [22, 20], include: [{node: 24}]}}"
RUNTIMES = [
    (
        "Node.js 24",
        JS
        | {"package.json": {"workspaces": ["b"]}, "b/package.json": {"name": "b", "engines": {"node": ">=16"}}}
        | setup("actions/setup-node", "node-version", 24),
    ),
    ("Node.js 22.3; Node.js >=20", JS | {"package.json": {"engines": {"node": ">=20"}}, ".nvmrc": "22.3"}),
    ("Rust 1.85; Rust 1.70", {"Cargo.toml": '[package]\nrust-version = "1.70"', "rust-toolchain": "1.85", "a.rs": ""}),
    ("Go 1.23; Node.js 22", {"go.mod": "module a\ngo 1.23", "a.go": "", ".nvmrc": "22"}),
    ("Terraform >= 1.7.3", {"main.tf": 'terraform {\n  # required_version = "1"\n  required_version = ">= 1.7.3"\n}'}),
    ("Node.js 20.11.1", JS | setup("actions/setup-node", "node-version", "20.11.1")),
    ("Node.js 20, 22, 24", JS | setup("actions/setup-node", "node-version", "${{ matrix.node }}", job=MATRIX)),
    ("Python 3.10", PYTHON | setup("actions/setup-python", "python-version", "${{ env.V }}", top="env: {V: 3.10}")),
    ("Node.js 18", JS | {".nvmrc": "18"} | setup("actions/setup-node", "node-version", "20")),
    ("", {"a.c": ""} | setup("actions/setup-python", "python-version", "3.12")),
    ("Rust stable", CARGO | {"a.rs": ""} | workflow("uses: dtolnay/rust-toolchain@stable")),
    (
        "Java 21",
        {"A.java": "", ".github/.java-version": "21\n"}
        | setup("actions/setup-java", "java-version-file", ".github/.java-version")
        | setup("actions/setup-java", "java-version", "8", name="a-release"),
    ),
    ("Ruby 3.2, 3.3", {"a.rb": "", ".travis.yml": "rvm: [3.3, 3.2]"}),
    ("Python 3.12", PYTHON | {".devcontainer.json": {"image": "mcr.microsoft.com/devcontainers/python:1-3.12"}}),
    ("Python 3.12.1", PYTHON | {"runtime.txt": "python-3.12.1\n"}),
]
MANAGERS = [
    ("uv", PYTHON | workflow("run: uv run pytest")),
    ("pip", PYTHON | {"test-requirements.txt": "uv\n"}),
    ("pip", PYTHON),
    ("uv", PYTHON | {"uv.lock": "", "pyproject.toml": "[tool.pdm.scripts]\n[tool.poetry]\n"}),
    ("uv", PYTHON | workflow("run: uv sync")),
    ("npm", JS | workflow("run: npm i && yarn install")),
    ("Poetry", PYTHON | {"pyproject.toml": '[tool.poetry]\nname = "a"'}),
    ("pnpm", JS | {"package.json": {"packageManager": "pnpm@9.0.0"}, "package-lock.json": ""}),
    ("Bun", JS | {"bun.lock": ""}),
    ("Cargo npm", NPM | CARGO | {"package-lock.json": "", "a.rs": ""}),
    ("sbt", {"build.sbt": 'name := "a"', "a.scala": ""}),
    ("", {"a.c": "", "pyproject.toml": "[tool.ruff]\n"}),
]


def stack(tmp_path, files):
    return conforms(Project.create(tmp_path / "project", files).verifier().get("stack").values, "profile")["stack"]


@pytest.mark.parametrize(("expected", "files"), LANGUAGES)
def test_the_main_language_is_first(tmp_path, expected, files):
    assert stack(tmp_path, files)["languages"][0] == expected


@pytest.mark.parametrize(("expected", "files"), RUNTIMES)
def test_the_runtimes_in_order(tmp_path, expected, files):
    found = stack(tmp_path, files)
    assert "; ".join(f"{each['name']} {each['version']}" for each in found["runtimes"]) == expected
    assert "problems" not in found


@pytest.mark.parametrize("version", ["${{ needs.a.outputs.node }}", "${{ env.A }}"])
def test_a_version_that_ci_computes_is_a_problem(tmp_path, version):
    found = stack(tmp_path, JS | setup("actions/setup-node", "node-version", version, top="env: {A: '${{ env.A }}x'}"))
    assert (found["runtimes"], len(found["problems"])) == ([], 1)


@pytest.mark.parametrize(("expected", "files"), MANAGERS)
def test_the_package_managers_in_order(tmp_path, expected, files):
    assert " ".join(each["name"] for each in stack(tmp_path, files)["package_managers"]) == expected


def test_tailwind_needs_no_file_of_its_own(tmp_path):
    found = stack(tmp_path, {"package.json": {"devDependencies": {"tailwindcss": "^4.1.0"}}})
    assert found["frameworks"] == [{"name": "Tailwind CSS", "version": "^4.1.0", "source": "package.json"}]


def test_only_a_new_order_of_languages_changes_the_version(tmp_path):
    project = Project.create(tmp_path / "project", many(".c", 12) | many(".go", 11))
    store = Store(locate(str(project.root)))
    updated, live, seen = CommitIndex(store, store.local, "test"), Worktree(store.repo), []
    steps = [{}, {"new/a.c": ""}, many(".go", 20), many(".go", 21), dict.fromkeys(many(".go", 10))]
    for files in steps:
        commit = project.commit(files)
        fresh = CommitIndex(store, store.local, "test").versions(commit)
        (version,) = {each.fields["profile.stack"] for each in (updated.versions(commit), fresh, live.look().versions)}
        seen.append(version)
    assert [seen.index(version) for version in seen] == [0, 0, 2, 2, 0]


def test_a_process_parses_a_manifest_once_and_notices_what_it_inherits(tmp_path, monkeypatch):
    parsed, parse = [], formats.parse
    monkeypatch.setattr(formats, "parse", lambda name, *rest: parsed.append(name) or parse(name, *rest))
    root = f'# {tmp_path}\n[workspace]\nmembers = ["a"]\n[workspace.dependencies]\nserde = '
    member = '[package]\nname = "a"\n[dependencies]\nserde.workspace = true'
    project = Project.create(tmp_path / "project", {"a/Cargo.toml": member})
    for version in "121":
        project.write({"Cargo.toml": f'{root}"{version}"'})
        parsed.clear()
        values = project.verifier().get("stack", "dependencies", "topology").values
        assert {each["specifier"] for each in values["dependencies"]["direct"]} == {version}
        assert parsed.count("a/Cargo.toml") <= 1
