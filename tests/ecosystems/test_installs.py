"""Composer, what is watched, and bad input for every manager."""

import json
import os
import shutil
import sys

import pytest
from installing import Installed, isolate, stamp

from coherency_hooks.base.formats import MAX_BYTES
from coherency_hooks.ecosystems import installs_behind

SITE = ".venv/lib/python3.15/site-packages"
VENV = {".venv/pyvenv.cfg": "version = 3.15.0\n", f"{SITE}/a-1.dist-info/METADATA": "Name: a\n"}
MANIFEST = {"package.json": {"dependencies": {"a": "*"}}}


def npm(version):
    return {"packages": {"": {"dependencies": {"a": "*"}}, "node_modules/a": {"version": version}}}


def pnpm(version):
    importers = f"importers:\n  .:\n    dependencies:\n      a:\n        version: {version}\n"
    return f"lockfileVersion: '9.0'\n{importers}snapshots:\n  ? a@{version}\n  : {{}}\n"


def composer(version, commit="a" * 40):
    return {"name": "x/a", "version": version, "source": {"reference": commit}}


BEHIND = {
    "npm": MANIFEST | {"package-lock.json": npm("2"), "node_modules/.package-lock.json": npm("1")},
    "pnpm": {
        "pnpm-lock.yaml": pnpm("2"),
        "node_modules/.pnpm/lock.yaml": pnpm("1"),
        "node_modules/.modules.yaml": "included:\n  dependencies: true\n  devDependencies: true\n"
        "  optionalDependencies: true\n",
    },
    "yarn": MANIFEST
    | {
        "yarn.lock": '"a@*":\n  resolved "https://host/a-2.0.0.tgz"\n',
        "node_modules/.yarn-integrity": {"flags": [], "lockfileEntries": {"a@*": "https://mirror/a-1.0.0.tgz"}},
    },
    "berry": MANIFEST
    | {
        "yarn.lock": '__metadata:\n  version: 8\n"a@npm:*":\n  resolution: "a@npm:2"\n'
        '"r@workspace:.":\n  resolution: "r@workspace:."\n  dependencies:\n    a: "npm:*"\n',
        ".pnp.cjs": "",
        ".pnp.data.json": {"packageRegistryData": [["a", [["npm:1", {}]]]]},
    },
    "uv": VENV
    | {
        "uv.lock": 'version = 1\n[[package]]\nname = "a"\nversion = "2"\nsource.registry = "x"\n'
        '[[package]]\nname = "r"\nsource.virtual = "."\ndependencies = [{name = "a"}]\n',
        "pyproject.toml": "[project]\n",
        f"{SITE}/a-1.dist-info/INSTALLER": "uv",
    },
    "poetry": VENV
    | {
        "poetry.lock": '[[package]]\nname = "a"\nversion = "2"\n[metadata]\nlock-version = "2.0"\n',
        f"{SITE}/a-1.dist-info/INSTALLER": "Poetry 1.8.0",
    },
    "pip": VENV | {"requirements.txt": "-r requirements.txt\na==2\n", f"{SITE}/a-1.dist-info/INSTALLER": "pip"},
    "composer": {
        "composer.json": {"require": {"x/a": "*"}},
        "composer.lock": {"packages": [composer("2")]},
        "vendor/composer/installed.json": {"packages": [composer("1")]},
    },
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    isolate(monkeypatch)
    return Installed(tmp_path / "folder")


def other_shapes(value):
    """The value, with each of its parts replaced in turn."""
    yield from (None, 1e999, "x", [], [[]], {"x": None})
    if isinstance(value, dict):
        yield from (value | {key: shape} for key, each in value.items() for shape in other_shapes(each))
    elif isinstance(value, list) and value:
        yield from ([shape] for shape in other_shapes(value[0]))


@pytest.mark.parametrize("manager", BEHIND)
def test_no_content_of_any_file_raises(folder, manager):
    folder.write(BEHIND[manager])
    assert len(folder.lags()) == 1
    for name, good in BEHIND[manager].items():
        texts = [
            "",
            b"\xff\x00\xfe",
            "[" * 100_000,
            "a = " + "[" * 5000,
            "{" + '"a":[' * 5000,
            "version = " + "9" * 5000,
        ]
        if isinstance(good, str):
            texts += [good[:count] + rest for count in range(len(good)) for rest in ("", "\0" + good[count + 1 :])]
        else:
            texts += map(json.dumps, other_shapes(good))
        for text in texts:
            folder.write({name: text})
            installs_behind(str(folder.root), "", stamp)
        folder.write({name: good})


@pytest.mark.parametrize("manager", BEHIND)
@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink(path, path), "huge"])
def test_a_file_that_cannot_be_read_raises_no_false_alarm(folder, manager, make):
    folder.write(BEHIND[manager])
    true = folder.installs()
    for name, good in BEHIND[manager].items():
        path = folder / name
        if make == "huge":
            os.truncate(path, MAX_BYTES + 1)
        else:
            path.unlink()
            make(path)
        assert installs_behind(str(folder.root), "", len) in ([], true), name
        path.rmdir() if make is os.mkdir else path.unlink()
        folder.write({name: good})


def test_a_patched_alias_stands_for_its_package(folder):
    folder.write(BEHIND["berry"] | {".pnp.data.json": {"packageRegistryData": [["b", [["patch:a@npm%3A2#x", {}]]]]}})
    assert folder.installs() == []


def test_no_address_is_shown(folder):
    folder.write(BEHIND["pnpm"] | {"pnpm-lock.yaml": pnpm("https://host/a.tgz?token=secret")})
    assert folder.lags() == [("a", "(other source)", "1")]
    folder.write(BEHIND["pip"] | {"pnpm-lock.yaml": None, "requirements.txt": "a\nb @ https://me:secret@host/b.whl"})
    assert folder.lags() == [("b", "*", "")]


def test_a_folder_without_a_lock_file_costs_only_their_names(folder):
    folder.write(MANIFEST)
    code = (
        "import os, sys; from coherency_hooks.ecosystems import installs_behind; watched = []\n"
        "assert installs_behind(os.getcwd(), '', watched.append) == []\n"
        "assert all('lock' in path or 'requirements' in path or 'shrinkwrap' in path for path in watched)\n"
        "assert not {'tomli', 'yaml', 'packaging', 'pyjson5', 'coherency_hooks.base.formats'} & set(sys.modules)"
    )
    folder.run(sys.executable, "-c", code)


def test_a_lock_file_in_a_subfolder_counts_unless_a_workspace_has_that_folder(folder):
    folder.write({"apps/web/package-lock.json": npm("1"), "apps/web/package.json": MANIFEST["package.json"]})
    assert folder.installs() == []
    assert folder.installs("apps/web") == [("apps/web/package-lock.json", "npm ci", [], True)]
    folder.write({"package.json": {"workspaces": ["./apps/*"]}})
    assert folder.installs("apps/web") == []


def test_packages_without_a_record_are_not_an_absent_install(folder):
    folder.write(MANIFEST | {"package-lock.json": npm("1"), "node_modules/.cache/x": ""})
    assert [each.is_absent for each in folder.installs()] == [True]
    folder.write({"node_modules/a/package.json": {}})
    assert folder.installs() == []


def test_composers_record(folder):
    lock = {"packages": [composer("dev-main")], "packages-dev": [{"name": "x/b", "version": "v1.0.0"}]}
    folder.write({"composer.json": {"config": {"vendor-dir": "lib"}}, "composer.lock": lock})
    assert folder.installs() == [("composer.lock", "composer install", [], True)]
    folder.write({"lib/composer/installed.json": {"packages": [composer("dev-main")], "dev": False}})
    folder.survives_rewriting("composer.lock")
    folder.write({"lib/composer/installed.json": {"packages": [composer("dev-main", "b" * 40)], "dev": True}})
    assert folder.lags() == [("x/a", "aaaaaaa", "bbbbbbb"), ("x/b", "v1.0.0", "")]


@pytest.mark.skipif(not shutil.which("composer"), reason="Composer is not on PATH")
def test_the_real_composer(folder):
    def release(version):
        folder.write({"src/a/composer.json": {"name": "x/a", "version": version, "require": {"x/b": "*"}}})
        folder.write({f"src/{name}/composer.json": {"name": f"x/{name}", "version": version} for name in "bc"})
        folder.sh("composer update --no-install --no-audit")

    repositories = [{"type": "path", "url": "src/*"}, {"packagist.org": False}]
    folder.write(
        {"composer.json": {"repositories": repositories, "require": {"x/a": "*"}, "require-dev": {"x/c": "*"}}}
    )
    release("1.0.0")
    assert folder.mend() == "composer install"
    folder.sh("composer install --no-dev")
    assert folder.installs() == []
    release("2.0.0")
    assert folder.lags() == [("x/a", "2.0.0", "1.0.0"), ("x/b", "2.0.0", "1.0.0")]
    assert folder.mend() == "composer install --no-dev"
