"""Real repositories in scratch folders, with a home and Git settings of their own."""

import os
import sys
import time
from pathlib import Path

import pytest
from support import SUMMARY, Project

from coherency_hooks.tree import stats

# The tests may themselves be run by an agent, whose variables name its conversation and its real settings.
AGENT_VARIABLES = ("CLAUDE", "CODEX_", "GEMINI_", "CURSOR_", "COPILOT_")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("GIT_", "COHERENCY_", "XDG_", "PRE_COMMIT", "PYTHONDONTWRITE", *AGENT_VARIABLES)):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("tmp")))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    (folder / ".gitconfig").write_text(
        "[user]\nname = test\nemail = test@localhost\n[init]\ndefaultBranch = main\n"
        '[protocol "file"]\nallow = always\n[gc]\nauto = 0\n[maintenance]\nauto = false\n'
    )
    return folder


@pytest.fixture
def new_git(monkeypatch):
    """Puts first on PATH a Git with reftable and config-based hooks. CI must have one."""
    program = os.environ.get("TEST_NEW_GIT")
    if not program:
        assert not os.environ.get("CI"), "set TEST_NEW_GIT"
        pytest.skip("set TEST_NEW_GIT to a Git of version 2.54 or later")
    monkeypatch.setenv("PATH", f"{Path(program).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def project(tmp_path):
    """A small JavaScript project with one commit, and no hooks yet."""
    return Project.create(tmp_path / "project")


@pytest.fixture
def api(project):
    """The project, with the schema `api` committed."""
    project.commit(SUMMARY)
    return project


@pytest.fixture
def settle(monkeypatch):
    """Shrinks the time in which a fresh file is read again anyway, so that tests reach the lstat path."""
    monkeypatch.setattr(stats, "RACY_NANOSECONDS", 15_000_000)
    return lambda: time.sleep(0.02)
