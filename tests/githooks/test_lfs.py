"""`init` beside the real Git LFS, which refuses a hook that it does not know and rewrites those that it does."""

import os
import stat
from pathlib import Path

import pytest
from test_hooks import commit, events, findings, move_interpreter, needs, script
from test_hooks_install import state

SHARED = ("post-checkout", "post-commit", "post-merge")


@pytest.fixture
def lfs_program():
    program = Path(os.environ.get("TEST_NEW_GIT", "/none")).with_name("git-lfs")
    if not program.exists():
        assert not os.environ.get("CI"), "install git-lfs beside TEST_NEW_GIT"
        pytest.skip("install git-lfs beside TEST_NEW_GIT")
    return program


@pytest.fixture
def lfs(lfs_program, tmp_path, monkeypatch):
    """Puts Git LFS on PATH. Returns a function that gives the hooks which have called it since the last time."""
    (calls := tmp_path / "lfs-calls").touch()
    script(tmp_path / "lfs-bin/git-lfs", f'echo "$1" >>{calls}; exec {lfs_program} "$@"')
    monkeypatch.setenv("PATH", f"{tmp_path}/lfs-bin{os.pathsep}{os.environ['PATH']}")

    def called():
        found = [name for name in calls.read_text().split() if name in SHARED]
        calls.write_text("")
        return found

    return called


@pytest.fixture(params=["system Git", "new Git"])
def either_git(request):
    if request.param == "new Git":
        request.getfixturevalue("new_git")


def both_run(project, lfs, lfs_runs=True):
    """Each of the three hooks fires once, and so does LFS."""
    before, _ = len(events(project)), lfs()
    assert commit(project, needs(f"package-{before}")).count("\n") == 1
    project.git("switch", "-q", "--detach", "HEAD~")
    project.git("merge", "-q", "main")
    fired = ["post-commit", "post-checkout", "post-merge"]
    assert (events(project)[before:], lfs()) == (fired, fired if lfs_runs else [])
    project.git("switch", "-q", "main")


@pytest.mark.parametrize("first", ["init", "lfs"])
def test_either_order_and_every_later_command(either_git, lfs, project, first):
    if first == "lfs":
        project.git("lfs", "install")
    project.cli("init")
    for command in ("install", "install", "install --local", "update", "update --force"):
        project.git("lfs", *command.split())
        assert findings(project, 0) == []
        both_run(project, lfs)
    assert "Hook already exists" not in project.run("git", "lfs", "uninstall").stderr
    assert findings(project, 0) == []
    both_run(project, lfs, lfs_runs=False)


def test_a_checkout_straight_after_lfs_install_is_recorded(either_git, lfs, project):
    project.commit(needs("koa"))
    project.cli("init")
    project.git("lfs", "install", "--local")
    project.git("switch", "-q", "--detach", "HEAD~")
    assert (events(project), lfs()) == (["post-checkout"], ["post-checkout"])


def test_lfs_installs_its_hooks_during_another_command_and_they_do_their_work(either_git, lfs, project, tmp_path):
    project.git("lfs", "install", "--skip-repo")
    project.cli("init")
    other = project.worktree(tmp_path / "other")
    commit(other, {".gitattributes": "*.bin filter=lfs -text lockable\n", "a.bin": "big"} | needs("koa"))
    assert events(project) == ["post-commit"]
    assert other.git("show", "HEAD:a.bin").startswith("version ")
    project.git("merge", "-q", "other")
    assert not (project / "a.bin").stat().st_mode & stat.S_IWUSR  # the work of its post-merge hook
    both_run(project, lfs)


@pytest.mark.parametrize("steps", ["lfs init", "init lfs", "init lfs commit"])
def test_uninstall_leaves_the_hooks_as_lfs_wrote_them(lfs, project, tmp_path, steps):
    expected = project.clone(tmp_path / "expected")
    expected.git("lfs", "install")
    for step in steps.split():
        project.run(*{"lfs": ["git", "lfs", "install"], "init": ["coherency", "init"]}.get(step, ["git", "status"]))
        if step == "commit":
            project.commit(needs("koa"))
    project.cli("uninstall")
    project.commit(needs("hono"))

    def contents(each):
        return {name: content for name, (_, content) in state(each / ".git/hooks").items()}

    assert contents(project) == contents(expected)


def test_the_status_of_its_hook_is_kept(lfs, project, tmp_path):
    project.git("lfs", "install")
    project.cli("init")
    script(tmp_path / "lfs-bin/git-lfs", '[ "$1" != post-checkout ] || exit 7')
    project.git("checkout", "--", "package.json", status=7)


def test_a_users_own_hook_and_lines_are_never_overwritten(lfs, project):
    script(project / ".git/hooks/post-merge", "echo mine")
    project.cli("init")
    with open(project / ".git/hooks/post-checkout", "a") as stream:
        stream.write("echo added\n")
    project.commit(needs("koa"))
    project.git("lfs", "install", status=2)  # as it would without us
    assert "added" in project.run("git", "switch", "-q", "--detach", "HEAD~").stderr
    assert "mine" in project.run("git", "merge", "-q", "main").stderr


def test_a_hook_that_the_user_writes_later_is_left_where_it_is(lfs, project):
    project.cli("init")
    hook = script(project / ".git/hooks/post-commit", "echo mine")
    assert commit(project, needs("koa")) == "mine\n" and hook.read_text() == "#!/bin/sh\necho mine\n"
    assert "overwritten" in findings(project, 1)[0]["detail"]


@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_a_runner_that_takes_over_the_hook_still_works(either_git, lfs, project, runner):
    theirs = {"id": "theirs", "name": "theirs", "language": "system", "entry": "true", "always_run": True}
    project.commit({".pre-commit-config.yaml": {"repos": [{"repo": "local", "hooks": [theirs]}]}})
    project.cli("init")
    project.run(runner, "install", "-t", "post-checkout")
    project.git("switch", "-qc", "topic")  # an older Git writes no index for this
    project.commit(needs("koa"))
    project.git("switch", "-q", "main")
    assert events(project) == ["post-commit", "post-checkout"]
    assert findings(project, 0) == []


def test_python_is_not_started_while_the_hooks_are_in_place(lfs, project, tmp_path):
    project.git("lfs", "install")
    project.cli("init")
    move_interpreter(project, script(tmp_path / "python", f'echo "$5" >>{tmp_path}/starts'))
    (project / ".git/hooks/post-index-change").touch()
    project.git("lfs", "install")
    project.commit(needs("koa"))
    assert (tmp_path / "starts").read_text().split() == ["post-commit"]


def test_lfs_that_came_to_the_machine_after_init_shows_the_step(project, request):
    project.cli("init")
    lfs = request.getfixturevalue("lfs")
    if (done := project.run("git", "lfs", "install", status=None)).returncode:
        assert "If Git LFS refuses this hook, run `coherency init`" in done.stderr
        project.cli("init")
        project.git("lfs", "install")
    both_run(project, lfs)


def test_init_takes_back_an_lfs_hook_that_the_first_release_moved(lfs, project):
    project.cli("init", env=os.environ | {"PATH": os.environ["PATH"].partition(os.pathsep)[2]})
    project.git("-c", "core.hooksPath=.git/hooks.before-coherency", "lfs", "install")
    (project / ".git/hooks.before-coherency/pre-push").rename(project / ".git/hooks/pre-push")
    project.cli("init")
    project.git("lfs", "install")
    both_run(project, lfs)
