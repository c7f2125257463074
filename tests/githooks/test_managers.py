"""`init` beside the real pre-commit, prek, husky and lefthook, `core.hooksPath` and config-based hooks."""

import os
import shutil
from pathlib import Path

import pytest
from support import Project
from test_hooks import EVENTS, commit, events, findings, needs, script
from test_hooks_install import state

TYPES = [f"--hook-type={event}" for event in ("pre-commit", *EVENTS)]


def reads_config_hooks(git):
    trial = ("-c", "hook.x.command=true", "-c", "hook.x.event=post-commit")
    return Project(os.environ["HOME"]).run(git, *trial, "hook", "list", "post-commit", status=None).stdout == "x\n"


@pytest.fixture
def old_git():
    """The system's Git, where that skips config-based hooks. Ask for it before `new_git`."""
    if reads_config_hooks(program := shutil.which("git")):
        pytest.skip("the Git on PATH is 2.54 or later")
    return program


@pytest.fixture(params=["old_git", "new_git"])
def any_git(request):
    request.getfixturevalue(request.param)
    return request.param


@pytest.fixture
def node_tools(monkeypatch):
    folder = os.environ.get("TEST_NODE_MODULES")
    if not folder:
        assert not os.environ.get("CI"), "set TEST_NODE_MODULES"
        pytest.skip("set TEST_NODE_MODULES to a node_modules folder with husky and lefthook")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{folder}/.bin")
    for name in ("CI", "HUSKY", "LEFTHOOK"):
        monkeypatch.delenv(name, raising=False)


def routes(project):
    return {hook["event"]: hook for hook in project.json("init")["hooks"]}


def add_lines(project):
    """Do as `init` says."""
    printed = project.cli("init").stdout
    for hook in routes(project).values():
        if hook["route"] == "manual":
            assert f"    {hook['line']}\n" in printed
            path = Path(hook["path"])
            if hook["manager"] == "lefthook":
                path.write_text((path.read_text() if path.exists() else "") + hook["line"] + "\n")
            else:
                script(path, hook["line"] + "\n" + (path.read_text() if path.exists() else ""))


def records_once(project):
    before = len(events(project))
    project.write(needs(f"package-{before}"))
    done = project.run("git", "commit", "-qm", "change", "package.json")
    assert len([line for line in (done.stdout + done.stderr).splitlines() if "dependency package-" in line]) == 1
    project.git("switch", "-q", "--detach", "HEAD~")
    project.git("switch", "-q", "-")
    assert events(project)[before:] == ["post-commit", "post-checkout", "post-checkout"]


@pytest.mark.parametrize(
    ("runner", "first", "any_git"),
    [
        ("pre-commit", "runner", "new_git"),
        ("pre-commit", "init", "old_git"),
        ("prek", "runner", "old_git"),  # it installs scripts
        ("prek", "runner", "new_git"),  # it installs config-based hooks
    ],
    indirect=["any_git"],
)
def test_beside_pre_commit_and_prek(any_git, project, tmp_path, runner, first):
    theirs = {"id": "theirs", "name": "theirs", "language": "system", "always_run": True}
    theirs |= {"entry": f"touch {tmp_path}/theirs", "stages": ["post-commit"]}
    project.commit({".pre-commit-config.yaml": {"repos": [{"repo": "local", "hooks": [theirs]}]}})
    script(project / ".git/hooks/post-commit", f"touch {tmp_path}/mine")
    if first == "init":
        project.cli("init")
    project.run(runner, "install", *TYPES)
    expected = state(project / ".git/hooks")
    if first == "runner":
        project.cli("init")

    project.write({"docs/guide.md": "unstaged"})
    written = (project / "docs/guide.md").stat().st_mtime_ns
    assert findings(project, 0) == []
    assert not (tmp_path / "theirs").exists() and not (tmp_path / "mine").exists()
    assert (project / "docs/guide.md").stat().st_mtime_ns == written

    records_once(project)
    assert (tmp_path / "theirs").exists() and (tmp_path / "mine").exists()
    project.cli("uninstall")
    if first == "runner":
        assert state(project / ".git/hooks") == expected
    project.run(runner, "uninstall", *TYPES)
    assert "mine" in (project / ".git/hooks/post-commit").read_text()


def test_beside_husky(any_git, node_tools, project, tmp_path):
    project.run("husky")
    project.write({".husky/post-commit": f"touch {tmp_path}/theirs\n"})
    before = state(project / ".husky")
    assert {hook["manager"] for hook in routes(project).values()} == {"husky"}
    assert state(project / ".husky") == before
    if any_git == "old_git":
        assert ".husky/post-checkout" in findings(project, 1)[0]["remedy"]
        add_lines(project)
    assert findings(project, 0) == [] and not (tmp_path / "theirs").exists()
    project.run("husky")
    records_once(project)
    assert (tmp_path / "theirs").exists()


def test_husky_displaces_the_scripts(any_git, node_tools, project):
    before = state(project / ".git/hooks")
    project.cli("init")
    project.run("husky")
    assert all("displaced" in finding["detail"] for finding in findings(project, 1))
    project.cli("uninstall")
    assert state(project / ".git/hooks") == before


def test_beside_lefthook(any_git, node_tools, project, tmp_path):
    jobs = {"commands": {"theirs": {"run": f"touch {tmp_path}/theirs"}}}
    project.cli("init")
    project.commit({".lefthook.yml": {"post-commit": jobs, "post-checkout": jobs}})
    project.run("lefthook", "install")
    assert [finding["detail"].partition(":")[0] for finding in findings(project, 1)] == ["displaced"] * 2

    generated = (project / ".git/hooks/post-commit").read_bytes()
    assert routes(project)["post-merge"]["route"] == "script"
    assert (project / ".git/hooks/post-commit").read_bytes() == generated
    if any_git == "old_git":
        add_lines(project)
        project.run("lefthook", "install")
    assert findings(project, 0) == [] and not (tmp_path / "theirs").exists()
    records_once(project)
    assert (tmp_path / "theirs").exists()


def global_folder(project, folder):
    project.git("config", "--global", "core.hooksPath", folder)
    return folder


def outside_folder(project, folder):
    project.git("config", "core.hooksPath", folder)
    return folder


def tracked_folder(project, folder):
    project.git("config", "core.hooksPath", ".githooks")
    return project / ".githooks"


def symlinked_folder(project, folder):
    shutil.rmtree(project / ".git/hooks")
    (project / ".git/hooks").symlink_to(folder)
    return folder


@pytest.mark.parametrize("arrange", [global_folder, outside_folder, tracked_folder, symlinked_folder])
def test_hooks_that_others_share_are_never_edited(any_git, project, tmp_path, arrange):
    folder = arrange(project, tmp_path / "shared")
    script(folder / "post-commit", "echo theirs")
    project.commit()
    before, config = state(folder), (project / ".git/config").read_text()
    assert {hook["route"] for hook in routes(project).values()} == {"manual" if any_git == "old_git" else "config"}
    assert state(folder) == before
    if any_git == "old_git":
        add_lines(project)
    assert findings(project, 0) == []
    records_once(project)
    before = state(folder)
    project.cli("uninstall")
    assert state(folder) == before and (project / ".git/config").read_text() == config
    assert commit(project, needs("hono")) == "theirs\n"  # the lines now do nothing


def test_a_hooks_path_inside_the_git_directory(project):
    project.git("config", "core.hooksPath", f"{project.root}/.git/mine/")
    script(project / ".git/mine/post-commit", "echo mine")
    assert {hook["route"] for hook in routes(project).values()} == {"script"}
    assert commit(project, needs("koa")).endswith("dependency express\nmine\n")


def test_an_older_git_skips_config_based_hooks_and_doctor_says_so(old_git, new_git, project, tmp_path):
    outside_folder(project, tmp_path / "shared")
    assert "Git before 2.54 skips it" in project.cli("init").stdout
    older = os.environ | {"PATH": f"{Path(old_git).parent}{os.pathsep}{os.environ['PATH']}"}
    for finding in findings(project, 1, env=older):
        assert "too old" in finding["detail"]
        script(tmp_path / "shared" / finding["check"], finding["line"])
    records_once(project)  # by two routes, for now
    assert {hook["route"] for hook in routes(project).values()} == {"line"}
    assert "hook." not in project.git("config", "--list")
    assert "package.json" in commit(project, needs("hono"), old_git, env=older)


def test_doctor_runs_no_config_based_hook_of_others(new_git, project, tmp_path):
    project.git("config", "hook.a=b.c.command", f"touch {tmp_path}/theirs")
    project.git("config", "hook.a=b.c.event", "post-commit")
    assert {hook["route"] for hook in routes(project).values()} == {"script"}
    assert findings(project, 0) == [] and not (tmp_path / "theirs").exists()
    records_once(project)
    assert (tmp_path / "theirs").exists()


def test_a_disabled_config_based_hook_is_found(new_git, project):
    project.git("config", "core.hooksPath", os.devnull)
    project.cli("init")
    project.git("config", "hook.coherency-post-merge.enabled", "false")
    assert [finding["check"] for finding in findings(project, 1)] == ["post-merge"]
