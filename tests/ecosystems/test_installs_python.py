"""Installs by the real uv, Poetry and pip, from an index on loopback."""

import os
from pathlib import Path

import pytest
import registry
from installing import Installed, isolate, tool
from support import Project

BACKEND = """
import pathlib, shutil
def build_wheel(folder, *_, **__):
    (wheel,) = pathlib.Path().glob("*.whl")
    return pathlib.Path(shutil.copy(wheel, folder)).name
build_editable = build_wheel
"""
BUILD = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
MANIFEST = """
[project]
name = "app"
version = "1.0.0"
requires-python = ">=3.10"
dependencies = [
  "parent-pkg[fast]==1.0.0",
  "plain==1.0.0; python_version >= '3.12'",
  "plain==2.0.0; python_version < '3.12'",
]
[project.optional-dependencies]
more = ["added==1.0.0"]
[dependency-groups]
dev = ["tool==1.0.0"]
docs = ["docs-tool==1.0.0", "twig"]
"""


@pytest.fixture(scope="module")
def address():
    with registry.serving() as address:
        yield address


@pytest.fixture
def poetry(monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/poetry").symlink_to(tool("TEST_POETRY"))
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def app(address, tmp_path, monkeypatch):
    isolate(monkeypatch)
    for name in ("UV_DEFAULT_INDEX", "PIP_INDEX_URL"):
        monkeypatch.setenv(name, f"{address}/simple/")
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("POETRY_KEYRING_ENABLED", "false")
    project = Installed(tmp_path / "app")
    project.write({"pyproject.toml": MANIFEST})
    return project


def buildable(folder, name, version="1.0.0", needs=()):
    """The files of a package whose build needs nothing from an index."""
    file, data = registry.wheel(name, version, needs)
    manifest = f'{BUILD}[project]\nname = "{name}"\ndynamic = ["version"]\ndependencies = {list(needs)}\n'
    return {f"{folder}/{file}": data, f"{folder}/backend.py": BACKEND, f"{folder}/pyproject.toml": manifest}


def test_uv_from_absent_to_mended(app):
    app.sh("uv lock -P leaf==1.0.0")
    assert [each.is_absent for each in app.installs()] == [True]
    assert app.mend() == "uv sync --frozen"
    app.survives_rewriting("uv.lock")
    app.sh("uv pip install --python .venv windows-only==1.0.0")
    app.replace("pyproject.toml", '["tool==1.0.0"]', '["tool==2.0.0", "added"]')
    app.sh("uv lock -P leaf")
    assert app.lags() == [("added", "1.0.0", ""), ("tool", "2.0.0", "1.0.0"), ("leaf", "2.0.0", "1.0.0")]
    assert app.mend() == "uv sync --frozen --inexact"
    assert list(app.root.glob(".venv/lib/*/site-packages/windows_only-*")), "what the user installed stays"


@pytest.mark.parametrize("options", ["--no-dev", "--only-group docs", "--all-extras --all-groups", "--only-dev"])
def test_uv_leaves_out_what_it_is_told_to(app, options):
    app.sh(f"uv sync {options}")
    assert app.installs() == []


def test_uv_judges_the_extras_and_groups_that_are_installed(app):
    app.sh("uv sync --group docs")
    app.replace("pyproject.toml", "added==1.0.0", "added==2.0.0")
    app.sh("uv lock")
    assert app.installs() == []
    app.sh("uv sync --group docs --extra more")
    app.replace("pyproject.toml", "added==2.0.0", "added==1.0.0")
    app.replace("pyproject.toml", "docs-tool==1.0.0", "docs-tool==2.0.0")
    app.sh("uv lock")
    assert app.mend() == "uv sync --frozen --inexact --extra more --group docs"


def test_uv_names_no_group_that_the_default_one_contains(app):
    app.replace("pyproject.toml", 'dev = ["tool==1.0.0"]', 'dev = ["tool==1.0.0", {include-group = "docs"}]')
    app.sh("uv sync")
    app.replace("pyproject.toml", '==1.0.0"', '==2.0.0"')
    app.sh("uv lock")
    assert app.mend() == "uv sync --frozen --inexact"


@pytest.mark.parametrize("extra", ["old", "new"])
def test_uv_with_extras_that_conflict(app, extra):
    extras = 'old = ["added==1.0.0", "leaf==1.0.0"]\nnew = ["added==2.0.0", "leaf==2.0.0"]'
    conflicts = '[tool.uv]\nconflicts = [[{extra = "old"}, {extra = "new"}]]\n'
    app.write({"pyproject.toml": MANIFEST.replace('more = ["added==1.0.0"]', extras) + conflicts})
    app.sh(f"uv sync --extra {extra}")
    assert app.installs() == []
    app.replace("pyproject.toml", '"tool==1.0.0"', '"tool==2.0.0"')
    app.sh("uv lock")
    assert app.mend() == f"uv sync --frozen --inexact --extra {extra}"


def test_uv_follows_the_fork_that_a_conflicting_group_selects(app):
    conflicts = '[tool.uv]\nconflicts = [[{group = "dev"}, {group = "docs"}]]\n'
    manifest = MANIFEST.replace('"docs-tool==1.0.0", "twig"', '"tool==1.0.0", "twig==1.0.0"')
    app.write({"pyproject.toml": manifest + conflicts})
    app.sh("uv sync --no-dev --group docs")
    assert app.installs() == []
    app.sh("uv sync && uv pip uninstall --python .venv twig")
    assert [lag[0] for lag in app.lags()] == ["twig"]
    app.mend()


def test_uv_with_a_workspace_and_a_repository(app, tmp_path):
    library = Project.create(tmp_path / "library", buildable(".", "library"))
    first = library.git("rev-parse", "HEAD")
    sources = f'[tool.uv.sources]\na.workspace = true\nlibrary.git = "{library.root.as_uri()}"\n'
    manifest = MANIFEST.replace("dependencies = [\n", 'dependencies = ["a", "library",\n')
    app.write({"pyproject.toml": f'{manifest}{sources}[tool.uv.workspace]\nmembers = ["packages/*"]\n'})
    app.write(buildable("packages/a", "a") | buildable("packages/b", "b", needs=["docs-tool==1.0.0"]))
    for options in ("--package b", "--no-install-workspace", "", "--all-packages"):
        app.sh(f"uv sync {options}")
        assert app.installs() == app.installs("packages/a") == [], options
    second = library.commit()
    app.sh("uv lock -P library")
    assert app.lags() == [("library", second[:7], first[:7])]
    app.mend()
    app.write(buildable("packages/b", "b", needs=["docs-tool==1.0.0", "added"]))
    app.sh("uv lock")
    assert app.lags() == [("added", "1.0.0", "")]
    assert app.mend() == "uv sync --frozen --inexact --package app --package b"


def test_uv_with_an_environment_elsewhere_or_an_editable_copy(app, tmp_path, monkeypatch):
    app.sh("uv lock")
    with monkeypatch.context() as patch:
        patch.setenv("VIRTUAL_ENV", str(tmp_path / "shared"))
        assert app.installs() == []
    monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", str(tmp_path / "elsewhere"))
    app.sh("uv venv")
    app.last = None
    assert ("plain", "1.0.0", "") in app.lags()
    app.mend()
    app.write(buildable("../mine", "plain", "9.0.0"))
    app.sh("uv pip install --python ../elsewhere -e ../mine")
    assert app.installs() == []


@pytest.mark.parametrize("is_in_project", [True, False])
def test_poetry(poetry, app, address, monkeypatch, is_in_project):
    monkeypatch.setenv("POETRY_VIRTUALENVS_IN_PROJECT", str(is_in_project).lower())
    monkeypatch.setenv("POETRY_VIRTUALENVS_OPTIONS_NO_PIP", "true")
    settings = f'package-mode = false\ngroup.docs.optional = true\nsource = [{{name = "a", url = "{address}/simple/"}}]'
    app.write({"pyproject.toml": f"{MANIFEST}[tool.poetry]\n{settings}\n"})
    app.sh("poetry install " + ("--only main" if is_in_project else "--with docs --extras more"))
    app.survives_rewriting("poetry.lock")
    app.replace("pyproject.toml", '==1.0.0"', '==2.0.0"')
    app.sh("poetry lock")
    behind = ["parent-pkg"] if is_in_project else ["added", "docs-tool", "parent-pkg", "tool"]
    assert sorted(app.lags()) == [(name, "2.0.0", "1.0.0") for name in behind]
    assert app.mend() == "poetry install" + ("" if is_in_project else " --with docs --extras more")


def test_pip(app):
    main = "Parent.Pkg[fast]>=1  # a comment\nplain==1.0 \\\n  ; os_name == 'posix'\nwindows-only; os_name == 'nt'\n"
    app.write({"requirements.txt": main, "requirements/docs.txt": "docs-tool\nleaf\nspeedup\n"})
    app.write({"requirements/dev tools.txt": "-r ../requirements.txt\n-e ./mine\ntool<2\n"} | buildable("mine", "mine"))
    assert app.installs() == []
    app.sh("python -m venv --without-pip .venv")
    (site,) = app.root.glob(".venv/lib/*/site-packages")
    (site / "pip").symlink_to(Path(pytest.importorskip("pip").__file__).parent)  # faster than ensurepip
    assert app.installs() == []
    app.sh(".venv/bin/python -m pip install -r 'requirements/dev tools.txt'")
    app.survives_rewriting("requirements.txt")
    app.write({"requirements.txt": main.replace("==1.0", "==2.0") + "added\n"})
    assert app.lags() == [("plain", "==2.0", "1.0.0"), ("added", "*", "")]
    assert app.mend() == ".venv/bin/python -m pip install -r requirements.txt"
    app.replace("requirements/dev tools.txt", "tool<2", "tool>=2")
    assert app.mend() == ".venv/bin/python -m pip install -r 'requirements/dev tools.txt'"


def test_requirements_that_uv_installed_or_that_disagree(app):
    app.write({"requirements.txt": "plain==1.0.0\nadded\n", "requirements-dev.txt": "plain==2.0.0\ntool\nleaf\n"})
    app.sh(
        "uv venv venv && uv pip install -p venv -r requirements.txt && uv pip install -p venv -r requirements-dev.txt"
    )
    assert app.installs() == []
    app.replace("requirements.txt", "added", "added<2")
    assert app.mend() == "uv pip install --python venv/bin/python -r requirements.txt"


def test_a_lock_file_is_not_judged_by_another_managers_install(app):
    app.sh("uv lock && python -m venv --without-pip .venv && pip --python .venv install plain==2.0.0")
    assert app.installs() == []
