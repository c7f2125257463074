"""This repository, installed as a hook repository by the real pre-commit and prek."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest
from ruamel.yaml import YAML
from support import CHECKOUT, Project, schema
from test_hooks import EVENTS, commit, events, findings, move_interpreter, needs, script
from test_hooks_install import state

SHIPPED = ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml")
RUNNERS = ["pre-commit", "prek"]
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


def configure(project, source, hook=None, **settings):
    """The stanza of the README, unless more is given. It is written and staged, and not committed."""
    hooks = [{"id": "coherency", **(hook or {})}, {"id": "coherency-validate"}]
    repo = {"repo": str(source.root), "rev": source.git("rev-parse", "HEAD"), "hooks": hooks}
    YAML().dump({**settings, "repos": [repo]}, project / ".pre-commit-config.yaml")
    project.git("add", ".pre-commit-config.yaml")


def install(project, source, runner, hook=None, **settings):
    configure(project, source, hook, **settings)
    project.commit()
    project.run(runner, "install")


def work(project):
    """Every event, with an unstaged edit of an input throughout. Returns all that was printed."""
    project.commit({"Makefile": "test:\n"})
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
    return [[receipt.get(key) for key in keys] for receipt in project.json("log")][1:]  # after the baseline


@pytest.mark.parametrize(("runner", "git"), [("pre-commit", ""), ("prek", ""), ("prek", "new_git")])
def test_a_plain_install_gives_the_receipts_of_init(project, source, tmp_path, request, runner, git):
    if git:
        request.getfixturevalue(git)
    install(project, source, runner)
    native = project.clone(tmp_path / "native")
    native.cli("init")
    work(native)
    assert work(project).count("coherency: test command") == 5
    assert story(project) == story(native)
    assert events(project) == [
        *("post-commit", "post-commit", "post-checkout", "post-merge", "post-checkout", "post-rewrite")
    ]
    assert findings(project, 0) == []

    project.write({".coherency/app.schema.json": schema(routes={"type": "array"})})
    project.git("add", ".coherency")
    assert "app.schema.json" in project.run("git", "commit", "-qm", "broken", status=1).stderr


@pytest.mark.parametrize("runner", RUNNERS)
def test_the_runner_stays_out_of_checkouts_merges_and_rebases(project, source, runner):
    install(project, source, runner)
    project.commit(needs("koa"))
    project.git("update-index", "--assume-unchanged", "docs/guide.md")
    project.write({"docs/guide.md": "hidden edit", "src/index.js": "edit"})
    written = (project / "src/index.js").stat().st_mtime_ns
    for command in ("switch -qc topic HEAD~", "merge -q main", "switch -q main"):
        assert project.run("git", *command.split()).stderr.count("\n") <= 1
    assert (project / "docs/guide.md").read_text() == "hidden edit"
    assert (project / "src/index.js").stat().st_mtime_ns == written
    assert events(project) == ["post-commit", "post-checkout", "post-merge"]


def test_with_nothing_to_do_it_says_and_writes_nothing_and_the_stash_goes_unseen(project, source):
    install(project, source, "pre-commit")
    project.commit({"src/index.js": "2"})
    project.write(needs("unstaged"))
    ticket = project.json("get")["ticket"]
    files = {path: path.stat().st_mtime_ns for path in [*project.root.glob(".git/hooks/*"), project / ".git/config"]}
    said = project.run("git", "commit", "-q", "--allow-empty", "-m", "nothing").stderr
    assert [line[-6:] for line in said.splitlines() if line and line[0] != "["] == ["Passed"] * 2
    assert files == {path: path.stat().st_mtime_ns for path in files}
    assert events(project) == [] and project.verifier().verify(ticket=ticket).proceed


def test_the_very_first_commit(source, tmp_path):
    project = Project.create(tmp_path / "new", files=None)
    configure(project, source)
    project.run("pre-commit", "install")
    project.commit(needs("koa"))
    assert [receipt["kind"] for receipt in project.json("log")] == ["epoch"]
    assert "package.json" in commit(project, needs("hono"))


def test_linked_worktrees_that_are_older_than_the_hooks(project, source, tmp_path):
    install(project, source, "pre-commit")
    for other in [project.worktree(tmp_path / name) for name in ("one", "two")]:
        assert "package.json" in commit(other, needs("koa"))
        assert findings(other, 0) == []


def test_hooks_of_init_stay_until_their_interpreter_is_gone(project, source, tmp_path):
    install(project, source, "pre-commit")
    project.cli("init")
    before = state(project / ".git/hooks")
    project.commit(needs("koa"))
    assert state(project / ".git/hooks") == before
    move_interpreter(project, tmp_path / "gone")
    project.commit(needs("hono"))
    assert not [path for path in project.root.glob(".git/hooks/*") if f"{tmp_path}/gone" in path.read_text()]
    assert events(project) == ["post-commit"] * 2


def test_it_signs_nothing_that_is_the_job_of_installed_hooks(project, source):
    """They may be of another release, and the two would then invalidate each other's versions at every commit."""
    install(project, source, "pre-commit")
    project.cli("init")
    project.commit(needs("koa"))
    project.git("reset", "-q", "--hard", "HEAD~")
    project.run("pre-commit", "run", "coherency")
    assert events(project) == ["post-commit"]


def test_uninstall_holds_until_init(project, source):
    install(project, source, "pre-commit")
    before = state(project / ".git/hooks")
    project.commit()
    assert "coherency init" in project.cli("uninstall").stdout
    project.commit(needs("koa"))
    assert state(project / ".git/hooks") == before and events(project) == []
    project.cli("init")
    (project / ".git/hooks/post-commit").unlink()
    assert "package.json" in commit(project, needs("hono"))


@pytest.mark.parametrize("fault", ["no folder for hooks", "damaged log", "no place for a key"])
def test_it_never_fails_a_commit_and_doctor_tells(project, source, home, fault):
    install(project, source, "pre-commit")
    if fault == "no folder for hooks":
        script(project / ".git/hooks/post-commit", "true")
        (project / ".git/hooks.before-coherency").touch()
    elif fault == "damaged log":
        project.write({".git/coherency/log.jsonl": "garbage\n"})
    else:
        (home / ".config").touch()
    project.commit(needs("koa"))
    assert any("pre-commit failed" in finding["detail"] for finding in findings(project, 1))


@pytest.mark.parametrize("runner", RUNNERS)
def test_after_autoupdate_gc_and_clean_the_next_commit_brings_the_hooks_back(
    project, source, tmp_path, monkeypatch, runner
):
    """It has a cache of its own to destroy, and a PATH with no other `coherency` for the hooks to fall back on."""
    monkeypatch.setenv("PRE_COMMIT_HOME", f"{tmp_path}/cache")
    monkeypatch.setenv("PREK_HOME", f"{tmp_path}/cache")
    own, _, rest = os.environ["PATH"].partition(os.pathsep)
    (tmp_path / "bin").mkdir()
    for name in (runner, "uv"):
        (tmp_path / "bin" / name).symlink_to(f"{own}/{name}")
    (tmp_path / "bin/python3.15").symlink_to(os.path.realpath(sys.executable))
    rest = [folder for folder in rest.split(os.pathsep) if not os.path.exists(f"{folder}/coherency")]
    monkeypatch.setenv("PATH", os.pathsep.join([f"{tmp_path}/bin", *rest]))
    source = source.clone(tmp_path / "source")
    source.git("tag", "v1")
    install(project, source, runner)
    project.commit(needs("koa"))

    source.commit()
    source.git("tag", "v2")
    project.run(runner, "autoupdate")
    for number, command in enumerate(("gc", "clean")):
        project.run(runner, command)
        assert project.run("git", "switch", "-qc", command).stderr == ""
        assert "package.json" in commit(project, needs(f"package-{number}"))
        assert findings(project, 0) == []


@pytest.mark.parametrize(
    ("runner", "hook", "git"),
    [
        ("pre-commit", {}, ""),
        ("pre-commit", {"stages": list(EVENTS)}, ""),
        ("prek", {}, ""),
        ("prek", {"stages": list(EVENTS)}, "new_git"),
    ],
)
def test_an_old_stanza_gives_receipts_and_doctor_the_way_out(project, source, request, runner, hook, git):
    if git:
        request.getfixturevalue(git)
    project.commit(needs("koa"))
    install(project, source, runner, hook, default_install_hook_types=["pre-commit", *EVENTS])
    project.git("switch", "-qc", "first")  # the baseline, before any commit
    assert three_moves(project) == ["post-commit", "post-checkout", "post-merge"]

    [finding] = findings(project, 0)
    assert "default_install_hook_types" in finding["remedy"] and ("delete the stages" in finding["remedy"]) == bool(
        hook
    )
    configure(project, source)
    project.run(*shlex.split(finding["line"]))
    assert three_moves(project) == ["post-commit", "post-checkout", "post-merge"]
    assert findings(project, 0) == []
    assert project.run("git", "switch", "-qc", "quiet").stderr == ""


def three_moves(project):
    """Returns the events of a commit, a checkout and a merge."""
    before = len(events(project))
    tip = project.commit(needs(f"package-{before}"))
    project.git("switch", "-qc", f"behind-{before}", "HEAD~")
    project.git("merge", "-q", tip)
    return events(project)[before:]


def test_a_stage_that_another_hook_asks_for_is_left_to_it(project, source):
    theirs = {"id": "theirs", "name": "theirs", "language": "system", "entry": "true", "stages": ["post-merge"]}
    repos = [{"repo": str(source.root), "rev": "HEAD", "hooks": [{"id": "coherency"}]}]
    project.commit({".pre-commit-config.yaml": {"repos": [*repos, {"repo": "local", "hooks": [theirs]}]}})
    project.run("pre-commit", "install", "-t", "post-merge", "-t", "post-checkout")
    project.cli("init")
    assert [finding["line"] for finding in findings(project, 0)] == ["pre-commit uninstall -t post-checkout"]


def test_doctor_before_the_first_commit_names_that_commit(project, source):
    install(project, source, "pre-commit")
    assert all("next commit" in finding["remedy"] for finding in findings(project, 1) if finding["check"] in EVENTS)


def test_the_manifest_is_valid():
    subprocess.run(["pre-commit", "validate-manifest", CHECKOUT / ".pre-commit-hooks.yaml"], check=True)
