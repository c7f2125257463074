"""This repository, installed as a hook repository by the real pre-commit and prek."""

import os
import shutil
import subprocess

import pytest
from support import CHECKOUT, Project, schema
from test_hooks import EVENTS, findings, needs

SHIPPED = ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml")
FOLDERS = ("coherency_hooks", "hooks", "schemas")


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """Building a hook's environment is slow, so each runner does it once. Package caches stay the user's."""
    folder = tmp_path_factory.mktemp("runners")
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return folder, {
        "PRE_COMMIT_HOME": f"{folder}/pre-commit",
        "PREK_HOME": f"{folder}/prek",
        "XDG_CACHE_HOME": cache,
    }


@pytest.fixture
def source(shared, monkeypatch):
    """The working tree as it is now, as a repository of one commit."""
    folder, variables = shared
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    if not (root := folder / "source").exists():
        source = Project.create(root, {name: (CHECKOUT / name).read_bytes() for name in SHIPPED})
        for name in FOLDERS:
            shutil.copytree(CHECKOUT / name, root / name, ignore=shutil.ignore_patterns("__pycache__"))
        source.commit()
    return Project(root)


def configure(project, source):
    hooks = [{"id": "coherency"}, {"id": "coherency-validate"}]
    repo = {"repo": str(source.root), "rev": source.git("rev-parse", "HEAD"), "hooks": hooks}
    config = {"default_install_hook_types": ["pre-commit", *EVENTS], "repos": [repo]}
    project.commit({".pre-commit-config.yaml": config})


def work(project):
    """Every event, with an unstaged edit of an input throughout. Returns all that was printed."""
    project.commit({"Makefile": "test:\n"})  # the first hook run, and so the baseline
    project.write({"Makefile": "unstaged:\n"})
    said = []

    def git(*args, files=None):
        project.write(files or {})
        said.append(project.run("git", *args, *(files or ())).stderr)

    git("switch", "-qc", "topic")
    git("commit", "-qm", "koa", files=needs("koa"))
    git("switch", "-q", "main")
    git("merge", "-q", "topic")
    git("switch", "-qc", "old", "HEAD~")
    git("commit", "-qm", "source", files={"src/index.js": "2\n"})
    git("rebase", "-q", "--autostash", "main")
    assert (project / "Makefile").read_text() == "unstaged:\n"
    return "".join(said)


def story(project):
    keys = ("kind", "event", "fields", "paths", "cache_version_signature")
    return [[receipt.get(key) for key in keys] for receipt in project.json("log")][1:]


@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_the_route_gives_the_receipts_of_the_native_hooks(project, source, tmp_path, runner):
    configure(project, source)
    native = project.clone(tmp_path / "native")
    project.run(
        runner,
        "install",
        "--allow-missing-config",
        "--install-hooks" if runner == "pre-commit" else "--prepare-hooks",
    )
    assert work(project).count("coherency: invalidated") == 5

    native.cli("init")
    native.git("commit", "-q", "--allow-empty", "-m", "nothing")
    work(native)
    assert story(project) == story(native)[2:]
    assert [said[1] for said in story(project) if said[0] == "invalidation"] == [
        *("post-commit", "post-checkout", "post-merge", "post-checkout", "post-rewrite")
    ]

    written = (project / "Makefile").stat().st_mtime_ns
    assert findings(project, 0) == []
    assert (project / "Makefile").stat().st_mtime_ns == written
    assert {hook["route"] for hook in project.json("init")["hooks"]} == {"pre-commit"}
    assert not list((project / ".git/hooks").glob("*.legacy"))

    project.write({".coherency/app.schema.json": schema(routes={"type": "array"})})
    project.git("add", ".coherency")
    assert "app.schema.json" in project.run("git", "commit", "-qm", "broken", status=1).stderr


def test_a_plain_install_leaves_the_hook_dead_and_doctor_says_so(project, source):
    configure(project, source)
    project.run("pre-commit", "install", "--hook-type=pre-commit")
    assert set(EVENTS) <= {finding["check"] for finding in findings(project, 1)}


def test_init_leaves_one_route_of_two(project, source):
    project.cli("init")
    configure(project, source)
    project.run("pre-commit", "install", "--hook-type=post-commit")
    assert "two routes" in findings(project, 0)[0]["detail"]
    project.cli("init")
    assert not (project / ".git/hooks/post-commit.legacy").exists()


def test_the_manifest_is_valid():
    subprocess.run(["pre-commit", "validate-manifest", CHECKOUT / ".pre-commit-hooks.yaml"], check=True)
