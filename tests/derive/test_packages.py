"""Which packages a repository has, and which of its folders may claim facts."""

import pytest
from support import Project, conforms

VUE = {"dependencies": {"vue": "3"}}


def crate(name, more=""):
    return f'[package]\nname = "{name}"\n{more}'


def named(name, **more):
    return {"name": name, **more}


# The files, and each listed package as NAME@FOLDER.
PACKAGES = {
    "a plugin that the workspace does not list": (
        {
            "Cargo.toml": '[workspace]\nmembers = ["core"]\n',
            "core/Cargo.toml": crate("core"),
            "plugins/pay/Cargo.toml": crate("pay"),
            "plugins/pay/src/lib.rs": "",
        },
        "core@core pay@plugins/pay",
    ),
    "one package": ({"Cargo.toml": crate("shop"), "src/lib.rs": ""}, "shop@."),
    "a copy of the root's manifest": ({"package.json": named("a"), "pin/package.json": named("a")}, "a@."),
    "a root without a name": ({"requirements.txt": "attrs", "a.py": ""}, ""),
    "a star matches one folder": (
        {
            "pnpm-workspace.yaml": "packages: ['packages/*', '!packages/old']",
            "package.json": named("monorepo"),
            "packages/ui/package.json": named("ui"),
            "packages/ui/jsx/package.json": named("ui-jsx"),
            "packages/old/package.json": named("old"),
            "packages/bare/package.json": {},
            "legacy/package.json": named("legacy"),
        },
        "packages/bare@packages/bare ui@packages/ui",
    ),
    "a member with an auxiliary name": (
        {"Cargo.toml": '[workspace]\nmembers = ["crates/*", "tools/gen"]'}
        | {"crates/template-engine/Cargo.toml": crate("render"), "tools/gen/Cargo.toml": crate("gen")},
        "render@crates/template-engine gen@tools/gen",
    ),
    "examples and docs": (
        {"package.json": {"workspaces": ["{docs,ui}", "examples/**"]}, "ui/package.json": named("ui")}
        | {"docs/package.json": named("site"), "examples/a/b/package.json": named("b")},
        "ui@ui site@docs",
    ),
    "a root that is a package too": (
        {
            "Cargo.toml": crate("app", '[workspace]\nmembers = ["core"]'),
            "src/main.rs": "",
            "core/Cargo.toml": crate("c"),
        },
        "app@. c@core",
    ),
    "no declaration": (
        {"backend/requirements.txt": "flask", "backend/app.py": "", "frontend/package.json": named("web")}
        | {"frontend/src/esm/package.json": {"type": "module"}, "frontend/src/esm/a.js": ""},
        "backend@backend web@frontend",
    ),
    "members without a manifest": (
        {"settings.gradle": "include 'api'\n", "build.gradle": "", "api/src/main/java/A.java": ""},
        "api@api",
    ),
    "a workspace that the root's leaves out": (
        {"package.json": {"workspaces": ["ui"]}, "ui/package.json": named("ui")}
        | {"other/package.json": {"workspaces": ["a"]}, "other/a/package.json": named("a")},
        "ui@ui",
    ),
}

C_SERVER = {"Makefile": "all:\n", "src/a.c": "", "LICENSE": "Copyright (c) 2020 Ada Quill\n"}
SIDE_FOLDERS = {
    "hidden": {".codespell/requirements.txt": "codespell", ".scan/Dockerfile": "FROM node:22"},
    "bundled": {"deps/z/z.cpp": "", "deps/z/msvc/z.sln": "x"},
    "helpers": {"utils/check/requirements.txt": "flask", "support/package.json": VUE},
    "a site": {"handbook/package.json": named("handbook", **VUE), "handbook/docusaurus.config.js": ""},
    "another's licence": {"lib/pad/LICENSE": "Copyright 2015 Bo Vance", "lib/pad/package.json": named("pad", **VUE)},
    "a declared playground": {"pnpm-workspace.yaml": "packages: [playground/*]", "playground/a/package.json": VUE},
}


def profile(tmp_path, files, *fields):
    return conforms(Project.create(tmp_path / "project", files).verifier().get(*fields).values, "profile")


@pytest.mark.parametrize("case", PACKAGES)
def test_the_listed_packages(tmp_path, case):
    files, expected = PACKAGES[case]
    packages = profile(tmp_path, files, "topology")["topology"]["packages"]
    assert " ".join(f"{each['name']}@{each['folder']}" for each in packages) == expected


@pytest.mark.parametrize("case", SIDE_FOLDERS)
def test_a_side_folder_claims_nothing(tmp_path, case):
    found = profile(tmp_path, C_SERVER | SIDE_FOLDERS[case], "stack", "topology")
    stack = found["stack"]
    assert (stack["languages"], stack["runtimes"], stack["frameworks"]) == (["C"], [], [])
    assert [each["name"] for each in stack["build_tools"]] == ["Make"]
    assert {each["name"] for each in stack["package_managers"]} <= {"pnpm"}
    assert found["topology"]["packages"] == []


def test_a_part_with_its_own_author_is_not_bundled(tmp_path):
    files = {"LICENSE": "Copyright 2020 the Shop team", "cart/LICENSE": "Copyright 2021 Bo Vance"}
    files |= {"cart/composer.json": named("shop/cart")}
    assert [each["name"] for each in profile(tmp_path, files, "topology")["topology"]["packages"]] == ["shop/cart"]


def test_a_member_with_an_auxiliary_name_keeps_its_dependencies(tmp_path):
    files = {"Cargo.toml": '[workspace]\nmembers = ["crates/*"]'}
    files |= {"crates/template-engine/Cargo.toml": crate("render", '[dependencies]\nminijinja = "2"')}
    assert [each["name"] for each in profile(tmp_path, files, "dependencies")["dependencies"]["direct"]] == [
        "minijinja"
    ]


def test_an_application_that_only_tries_a_library_claims_nothing(tmp_path):
    files = {"Gemfile": "gemspec", "jobs.gemspec": 's.name = "jobs"', "lib/a.rb": "", "myapp/Gemfile": 'gem "rails"'}
    assert profile(tmp_path, files, "stack")["stack"]["frameworks"] == []


def test_a_page_about_agents_is_no_instruction_file(tmp_path):
    paths = ["agents.md", ".claude/claude.md", "docs/AGENTS.md", "docs/agent.md", "docs/api/agents.md", "a/Gemini.md"]
    found = profile(tmp_path, dict.fromkeys(paths, "text"), "conventions")["conventions"]["instruction_files"]
    assert [each["name"] for each in found] == paths[:3]


def test_one_package_has_its_own_stack_and_does_not_follow_the_others(tmp_path):
    files = {
        "package.json": {"workspaces": ["ui", "examples/*"], "dependencies": {"express": "5"}},
        "pyproject.toml": '[project]\nname = "shop"\nrequires-python = ">=3.12"',
        ".nvmrc": "22",
        "yarn.lock": "",
        "shop/a.py": "",
        "ui/package.json": named("ui"),
        "ui/src/a.ts": "",
        "examples/cart/package.json": named("cart", **VUE),
        "examples/cart/src/a.js": "",
    }
    project = Project.create(tmp_path / "project", files)

    def cart():
        return project.verifier().get("stack", "topology", package="cart").values

    before = cart()
    stack, topology = before["stack"], before["topology"]
    assert stack["languages"] == ["JavaScript"]
    names = [[each["name"] for each in stack[key]] for key in ("runtimes", "package_managers", "frameworks")]
    assert names == [["Node.js"], ["Yarn"], ["Vue"]]
    assert (topology["source_folders"], topology["packages"][0]["name"]) == (["examples/cart/src"], "cart")
    project.write({"ui/package.json": named("ui", **VUE), **{f"ui/lib/{number}.rs": "" for number in range(12)}})
    assert cart() == before
