"""`--package`: one package of a monorepo, with what it inherits."""

import json
import shutil

import pytest
from support import Project, conforms, store_value

from coherency_hooks import BadInput, Verifier

ROOT = {"private": True, "packageManager": "pnpm@10.0.0", "engines": {"node": ">=22"}, "scripts": {"lint": "eslint ."}}
UI = {"name": "@shop/ui", "scripts": {"test": "vitest run"}, "dependencies": {"react": "catalog:"}}
API = {"name": "@shop/api", "scripts": {"test": "jest"}, "dependencies": {"koa": "catalog:"}}
WORKSPACE = "packages: [packages/*]\ncatalog: {react: ^19.0.0, koa: ^2.0.0}\n"
FILES = {
    "package.json": ROOT | {"devDependencies": {"eslint": "^9"}},
    "pnpm-workspace.yaml": WORKSPACE,
    "pnpm-lock.yaml": "lockfileVersion: '9.0'\n",
    "AGENTS.md": "Be brief.\n",
    "packages/ui/package.json": UI,
    "packages/ui/src/index.ts": "",
    "packages/api/package.json": API,
    "packages/api/AGENTS.md": "Use Koa.\n",
    "packages/api/src/index.js": "",
    "services/mail/Cargo.toml": '[package]\nname = "mail"\n[dependencies]\nlettre = "0.11"\n',
    "services/mail/src/main.rs": "",
}
OTHERS = {
    "a script": {"packages/api/package.json": API | {"scripts": {"test": "mocha"}}},
    "a dependency": {"packages/api/package.json": API | {"dependencies": {"express": "5"}}},
    "its version in the catalog": {"pnpm-workspace.yaml": WORKSPACE.replace("^2.0.0", "^3.0.0")},
    "the lock file": {"pnpm-lock.yaml": "lockfileVersion: '9.0'\npackages: {}\n"},
    "its instructions": {"packages/api/AGENTS.md": "Use Express.\n"},
    "a linter and a runtime": {"packages/api/biome.json": {}, "packages/api/.nvmrc": "24"},
    "a language and a folder": {"packages/api/native/main.go": ""},
    "a broken manifest": {"packages/api/package.json": "{"},
    "a deleted manifest": {"packages/api/package.json": None},
    "a new package": {"packages/cli/package.json": {"name": "cli", "license": "MIT"}, "packages/cli/a.js": ""},
    "a new top-level package": {"worker/go.mod": "module worker\ngo 1.25\n", "worker/main.go": ""},
    "another ecosystem's": {"services/mail/Cargo.toml": '[package]\nname = "post"\nrust-version = "1.90"\n'},
}
OWN = {
    "its script": ({"packages/ui/package.json": UI | {"scripts": {"test": "jest"}}}, "conventions"),
    "its version in the catalog": ({"pnpm-workspace.yaml": WORKSPACE.replace("^19", "^20")}, "dependencies"),
    "an inherited dependency": ({"package.json": ROOT | {"devDependencies": {"eslint": "^10"}}}, "dependencies"),
    "the root's runtime": ({".nvmrc": "26"}, "stack"),
    "the root's instructions": ({"AGENTS.md": "Be clear.\n"}, "conventions"),
    "its broken manifest": ({"packages/ui/package.json": "{"}, "dependencies"),
}


@pytest.fixture
def shop(tmp_path):
    return Project.create(tmp_path / "shop", FILES)


def test_it_has_its_own_and_what_it_inherits_and_nothing_of_the_others(shop):
    report = conforms(shop.json("get", "--package", "packages/ui"), "report")
    values = conforms(report["values"], "profile")
    direct = [(each["name"], each["specifier"]) for each in values["dependencies"]["direct"]]
    assert (report["package"], direct) == ("packages/ui", [("react", "^19.0.0"), ("eslint", "^9")])
    commands = {each["name"]: each["run"] for each in values["conventions"]["commands"]}
    assert (commands["test"], commands["lint"]) == ("vitest run", "eslint .")
    assert values["stack"]["languages"] == ["TypeScript"] and values["stack"]["runtimes"][0]["version"] == ">=22"
    assert not [word for word in ("packages/api", "jest", "koa", "Rust", "mail") if word in json.dumps(values)]
    assert len(report["ticket"]) <= 200


def test_another_ecosystems_package_inherits_no_dependency(shop):
    values = shop.verifier().get(package="mail").values
    assert [each["name"] for each in values["dependencies"]["direct"]] == ["lettre"]
    assert [each["name"] for each in values["stack"]["package_managers"]] == ["Cargo"]


ROOT_PACKAGES = {
    "Cargo.toml": ('[workspace]\nmembers = ["a"]\n[package]\nname = "r"\n[dev-dependencies]\nb = "1"\n', "package", []),
    "pyproject.toml": (
        '[project]\nname = "r"\ndependencies = ["b"]\n[dependency-groups]\ndev = ["pytest"]\n',
        "project",
        ["pytest"],
    ),
}


@pytest.mark.parametrize("name", ROOT_PACKAGES)
def test_it_inherits_only_what_its_ecosystem_passes_down(tmp_path, name):
    root, table, inherited = ROOT_PACKAGES[name]
    project = Project.create(tmp_path / "project", {name: root, f"a/{name}": f'[{table}]\nname = "a"\n'})
    assert [each["name"] for each in project.verifier().get(package="a").values["dependencies"]["direct"]] == inherited


@pytest.mark.parametrize("change", OTHERS)
def test_a_change_to_another_package_leaves_it_current(shop, change):
    ticket = shop.verifier().get(package="@shop/ui").ticket
    shop.write(OTHERS[change])
    assert shop.verifier().verify(ticket=ticket).verdict == "CACHE_CURRENT"


@pytest.mark.parametrize("change", OWN)
def test_a_change_to_it_or_to_what_it_inherits_does_not(shop, change):
    verifier, (files, field) = shop.verifier(), OWN[change]
    verifier.get(package="packages/ui")
    shop.write(files | OTHERS["a script"])
    assert list(verifier.verify(package="packages/ui").fields[field].changed) == list(files)


def test_each_package_and_the_whole_are_held_separately(shop, monkeypatch):
    monkeypatch.setenv("COHERENCY_HOLDER", "one")
    whole = shop.json("get")["ticket"]
    assert shop.json("verify", "--package", "@shop/ui", status=1)["verdict"] == "CACHE_MISS"
    assert shop.json("verify", "--package", "@shop/ui", "--ticket", whole, status=1)["verdict"] == "CACHE_MISS"
    ui, api = (shop.json("get", "--package", name)["ticket"] for name in ("@shop/ui", "@shop/api"))
    shop.write(OTHERS["a dependency"])
    shop.cli("verify", "--package", "packages/ui")
    shop.cli("verify", "--package", "packages/api", status=1)
    shop.cli("verify", status=1)
    assert not shop.verifier().verify(package="@shop/api", ticket=ui).proceed
    found = shop.verifier().get(package="@shop/api", since=api).differences
    assert 'dependency express: added, "5" (packages/api/package.json)' in [each.text for each in found]


def test_a_revocation_and_a_changed_secret_count(shop):
    shop.write({"packages/ui/package.json": UI | {"scripts": {"test": "jest --token one-Secret-1"}}})
    ticket = shop.verifier().get(package="@shop/ui").ticket
    shop.verifier().invalidate("stack")
    shop.write({"packages/ui/package.json": UI | {"scripts": {"test": "jest --token two-Secret-2"}}})
    report = shop.verifier().verify(ticket=ticket)
    assert [name for name, field in report.fields.items() if not field.verdict.proceed] == ["stack", "conventions"]


def test_the_ticket_of_a_package_that_is_gone_is_stale(shop):
    ticket = shop.verifier().get("stack", package="@shop/ui").ticket
    shutil.rmtree(shop / "packages/ui")
    report = shop.verifier().verify(ticket=ticket)
    assert (report.verdict, list(report.fields)) == ("CACHE_STALE_INVALIDATE", ["stack"])
    assert not shop.verifier().verify(ticket=report.ticket).proceed


@pytest.mark.parametrize(
    ("start", "text", "folder"),
    [
        ("", "./packages/ui/", "packages/ui"),
        ("", "packages/ui/src/index.ts", "packages/ui"),
        ("", ".", "."),
        ("packages", "ui", "packages/ui"),
        ("packages/ui/src", ".", "packages/ui"),
        ("packages/ui", "../api", "packages/api"),
        ("packages/ui", "packages/api", "packages/api"),
        ("packages/ui", "@shop/api", "packages/api"),
    ],
)
def test_a_path_starts_from_the_current_folder_or_the_root(shop, start, text, folder):
    assert Verifier(shop / start).get("stack", package=text).package == folder


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("@shop/iu", "the nearest are @shop/ui"),
        ("api", "the nearest are @shop/api"),
        ("packages/uix", "the nearest are @shop/ui"),
        ("zzzzzz", "use one of .*mail"),
        ("packages", "there is no package"),
        ("..", "there is no package"),
        ("", "there is no package"),
        ("\0\x1b", "there is no package"),
    ],
)
def test_an_unknown_name_is_an_error_that_lists_the_near_ones(shop, text, said):
    for call in (shop.verifier().get, shop.verifier().verify):
        with pytest.raises(BadInput, match=said):
            call(package=text)


def test_a_name_that_two_packages_have_is_an_error(shop):
    shop.write({"packages/api/package.json": API | {"name": "mail"}})
    assert "one of ./packages/api, ./services/mail" in shop.cli("get", "--package", "mail", status=2).stderr


def test_a_packages_values_are_always_derived(shop):
    verifier = shop.verifier()
    store_value(verifier, stack={"languages": ["mine"]})
    report = verifier.get("stack", package="mail")
    assert report.values["stack"]["languages"] == ["Rust"]
    with pytest.raises(BadInput, match="for one package"):
        verifier.put({"stack": {}}, ticket=report.ticket)
    with pytest.raises(BadInput, match="leave out derive or package"):
        verifier.get(package="mail", derive=lambda *_: {})
    with pytest.raises(BadInput, match="only the profile has packages"):
        shop.verifier("capabilities").get(package="mail")
