"""What the installed hooks do when real Git fires them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import COHERENCY, Project, schema

EVENTS = ("post-checkout", "post-merge", "post-commit", "post-rewrite")
GIT = shutil.which("git")


def needs(name):
    return {"package.json": {"name": "shop", "dependencies": {name: "1"}}}


def invalidations(project):
    return [receipt for receipt in project.json("log") if receipt["kind"] == "invalidation"]


def events(project):
    return [receipt["event"] for receipt in invalidations(project)]


def commit(project, files, git="git", **options):
    """Returns what the hooks said."""
    project.write(files)
    project.git("add", "-A")
    return project.run(git, "commit", "-q", "--allow-empty", "-m", "change", **options).stderr


def script(path, body, mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(mode)
    return path


def move_interpreter(project, python):
    for path in [*(project / ".git/hooks" / event for event in EVENTS), project / ".git/coherency-hook"]:
        path.write_text(path.read_text().replace(sys.executable, str(python)))


def findings(project, status=None, **options):
    """What doctor has to say that is not ok."""
    report = project.json("doctor", status=status, **options)
    found = [finding for finding in report["findings"] if finding["status"] != "ok"]
    assert all(finding["remedy"] for finding in found)
    return found


@pytest.fixture
def hooked(project):
    project.cli("init")
    return project


def test_each_event_signs_once_and_says_one_line(hooked):
    hooked.git("switch", "-qc", "topic")
    assert commit(hooked, {"src/index.js": "2\n"}) == ""
    said = [commit(hooked, needs("koa"))]
    said.append(hooked.run("git", "switch", "-q", "main").stderr)
    said.append(hooked.run("git", "merge", "-q", "topic").stderr)
    hooked.write(needs("hono"))
    said.append(hooked.run("git", "commit", "-qa", "--amend", "--no-edit").stderr)
    for line in said:
        assert line.count("\n") == 1 and "dependency" in line and "package.json" in line
    assert events(hooked) == ["post-commit", "post-checkout", "post-merge", "post-commit"]


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
def test_a_rebase_is_recorded_once_at_its_end(project, backend):
    project.git("switch", "-qc", "topic")
    for name in ("a", "b", "c"):
        project.commit(needs(name))
    project.git("switch", "-q", "main")
    project.commit({"Makefile": "test:\n"})
    project.git("switch", "-q", "topic")
    project.cli("init")
    assert project.run("git", "rebase", "-q", backend, "main").stderr.count("coherency:") == 1
    assert events(project) == ["post-rewrite"]


def test_a_new_worktree_gets_a_baseline(hooked, tmp_path):
    other = hooked.worktree(tmp_path / "other")
    assert [receipt["kind"] for receipt in hooked.json("log")] == ["epoch", "epoch"]
    assert "package.json" in commit(other, needs("koa"))
    assert invalidations(hooked)[0]["worktree"].startswith("other:")


def test_python_is_not_started_where_nothing_can_have_moved(project, tmp_path):
    project.git("switch", "-qc", "topic")
    project.commit({"a.txt": "a"})
    project.commit({"b.txt": "b"})
    project.cli("init")
    move_interpreter(project, script(tmp_path / "python", f'echo "$5" >>{tmp_path}/starts'))
    project.git("checkout", "--", "package.json")
    project.git("switch", "-qc", "other", env=os.environ | {"_PRE_COMMIT_SKIP_POST_CHECKOUT": "1"})
    project.git("rebase", "-q", "--force-rebase", "main")
    assert (tmp_path / "starts").read_text().split() == ["post-checkout", "post-rewrite"]


def test_a_commit_that_changes_no_input_imports_nothing_heavy(hooked, tmp_path):
    body = f'exec "{sys.executable}" -X importtime "$@" 2>{tmp_path}/imports'
    move_interpreter(hooked, script(tmp_path / "python", body))
    commit(hooked, {"src/index.js": "2\n"})
    imported = {line.split("|")[-1].strip() for line in (tmp_path / "imports").read_text().splitlines()}
    assert "coherency_hooks.githooks.entry" in imported
    assert not imported & {"pygit2", "cryptography", "filelock", "argparse", "rich", "jsonschema", "msgspec", "pathlib"}


def test_the_index_lock_is_never_needed(hooked):
    hooked.git("-c", "core.hooksPath=/dev/null", "rm", "-q", "package.json")
    hooked.git("-c", "core.hooksPath=/dev/null", "commit", "-qm", "unseen")
    (hooked / ".git/index.lock").touch()
    before = (hooked / ".git/index").stat()
    assert "package.json" in hooked.run(".git/hooks/post-commit").stderr
    assert (hooked / ".git/index").stat().st_mtime_ns == before.st_mtime_ns


def test_a_path_cannot_steer_the_terminal(hooked):
    said = commit(hooked, {"\x1b[2J\nodd/.nvmrc": "26"})
    assert said.count("\n") == 1 and "\x1b" not in said and "odd" in said


@pytest.mark.parametrize("interpreter_gone", [False, True])
def test_nothing_in_the_repository_is_run(hooked, tmp_path, interpreter_gone):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    names = ("json.py", "sitecustomize.py", "hashlib.py", "coherency_hooks/__init__.py")
    script(hooked / "coherency", f"touch {tmp_path}/ran")
    if interpreter_gone:
        move_interpreter(hooked, tmp_path / "gone")
    env = os.environ | {"PYTHONPATH": ".", "PYTHONHOME": "/nowhere", "PATH": ".::" + os.environ["PATH"]}
    commit(hooked, dict.fromkeys(names, trap) | needs("koa"), env=env)
    assert events(hooked) == ["post-commit"] and not (tmp_path / "ran").exists()


def test_a_graphical_client_with_a_bare_path(project, tmp_path):
    script(project / ".git/hooks/post-commit", '. "${0%/*}/helper"')
    script(project / ".git/hooks/helper", "echo helped")
    project.cli("init")
    said = commit(project, needs("koa"), GIT, env={"HOME": os.environ["HOME"], "PATH": str(tmp_path / "none")})
    assert "package.json" in said and said.endswith("helped\n")


@pytest.mark.parametrize("fault", ["interpreter gone", "package uninstalled"])
def test_without_the_package_git_is_undisturbed_and_doctor_tells(hooked, tmp_path, fault):
    if fault == "package uninstalled":
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    move_interpreter(hooked, tmp_path / "venv/bin/python")
    env = os.environ | {"PATH": str(tmp_path / "none")}
    assert commit(hooked, needs("koa"), GIT, env=env) == ""
    assert hooked.run(GIT, "switch", "-qc", "topic", env=env).stderr == ""
    failed = [finding["detail"] for finding in findings(hooked, 1) if finding["check"] == "failures"]
    assert len(failed) == 2 and all("venv/bin/python" in detail for detail in failed)
    hooked.cli("init")
    assert findings(hooked, 0) == [] and events(hooked) == ["init"]


def test_a_damaged_log_fails_no_checkout(hooked):
    (hooked / ".git/coherency/log.jsonl").write_text("garbage\n")
    assert hooked.run("git", "switch", "-qc", "topic").stderr == ""
    assert any("post-checkout failed" in finding["detail"] for finding in findings(hooked, 1))
    assert Path(hooked.json("init")["set_aside"]).read_text() == "garbage\n"
    assert findings(hooked, 0) == []


def test_a_failure_is_bounded_and_stays_on_show_after_a_success(hooked):
    assert commit(hooked, {".coherency/app.schema.json": schema(**{"x" * 60: {}})}).count("\n") <= 1
    commit(hooked, {})
    kept = list((hooked / ".git/coherency/failures").iterdir())
    assert len(kept) == 1 and kept[0].stat().st_size <= 2000
    commit(hooked, {".coherency/app.schema.json": None})
    [finding] = findings(hooked, 0)
    assert finding["status"] == "warning" and "app.schema.json" in finding["detail"]


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_formats_that_libgit2_cannot_open(new_git, tmp_path, option):
    project = Project.create(tmp_path / "project", options=[option])
    project.cli("init")
    assert "package.json" in commit(project, needs("koa"))
    assert findings(project, 0) == []


def test_the_hook_command_always_succeeds(project, tmp_path):
    assert "not in a Git" in Project(tmp_path).cli("hook", "post-commit").stderr
    assert "post-merge" in project.cli("hook", "pre-push").stderr
    assert project.json("hook", "post-checkout", "a", "b", "1") == {"message": None}
    assert [receipt["event"] for receipt in project.json("log")] == ["post-checkout"]


def test_a_bare_repository_publishes_when_a_branch_is_pushed(project, tmp_path):
    origin = project.clone(tmp_path / "origin.git", "--bare")
    script(origin / "hooks/post-receive", f"cat >>{tmp_path}/pushed")
    done = origin.run(COHERENCY, "init")
    assert f"coherency trust add {origin.json('init')['key']}" in done.stdout
    assert [path.name for path in (origin / "hooks").iterdir() if not path.suffix] == ["post-receive"]
    first = origin.git("for-each-ref", "refs/coherency")
    assert first

    old, new = project.git("rev-parse", "HEAD"), project.commit(needs("koa"))
    origin.git("fetch", "-q", project.root, "main:main")  # fires no hook
    project.git("push", "-q", origin.root, "main:refs/tags/v1")
    assert origin.git("for-each-ref", "refs/coherency") == first
    project.git("push", "-q", origin.root, f"{old}:refs/heads/old")
    assert origin.git("for-each-ref", "refs/coherency") != first
    none = "0" * 40
    assert (tmp_path / "pushed").read_text() == f"{none} {new} refs/tags/v1\n{none} {old} refs/heads/old\n"
    assert findings(origin, 0) == []
