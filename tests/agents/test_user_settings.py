"""`init --agent` and the user's own settings: the entries are fired as an agent fires them."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import CHECKOUT, COHERENCY, FILES, Project

VITEST = {"package.json": FILES["package.json"] | {"scripts": {"test": "vitest run"}}}
ENFORCE = {".coherency/config.toml": 'enforce = ["profile.conventions"]\n'}
CLAUDE = ".claude/settings.json"
AGENTS = {
    "claude": (CLAUDE, "SessionStart", "PostToolUse"),
    "codex": (".codex/hooks.json", "SessionStart", "PostToolUse"),
    "gemini": (".gemini/settings.json", "SessionStart", "AfterTool"),
    "cursor": (".cursor/hooks.json", "sessionStart", "postToolUse"),
    "copilot": (".copilot/hooks/coherency.json", "SessionStart", "PostToolUse"),
}


def command(settings, event="SessionStart"):
    (entry,) = json.loads(settings.read_text())["hooks"][event]
    return entry.get("hooks", [entry])[0]["command"]


def fire(line, folder, event, *, env=None, here_document=False, **more):
    """What the agent would read. The hook starts elsewhere, with a bare PATH."""
    payload = json.dumps({"session_id": "one", "cwd": str(folder), "hook_event_name": event, **more})
    line += f" <<'END'\n{payload}\nEND" * here_document
    variables = {"HOME": os.environ["HOME"], "PATH": "/usr/bin:/bin"} | (env or {})
    pipe = subprocess.PIPE
    with subprocess.Popen(["/bin/sh", "-c", line], cwd="/", env=variables, stdin=pipe, stdout=pipe, stderr=pipe) as sh:
        sh.stdin.write(b"" if here_document else payload.encode())  # raises if the hook leaves it unread
        out, err = sh.communicate()
    assert (sh.returncode, err) == (0, b"")
    return out.decode()


def init(project, *more, **options):
    return project.json("init", "--no-hooks", "--agent", "claude", *more, **options)


def files_in(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


def install(folder):
    """One more environment that has the package. Returns its `coherency`."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    site = next(folder.glob("lib/*/site-packages"))
    (site / "package.pth").write_text(f"{CHECKOUT}\n{sysconfig.get_path('purelib')}\n")
    program = folder / "bin/coherency"
    program.write_text(f"#!{folder}/bin/python\nfrom coherency_hooks.__main__ import run\nrun()\n")
    program.chmod(0o755)
    return program


def init_from(program, project, *path):
    env = os.environ | {"PATH": os.pathsep.join([*map(str, path), "/usr/bin", "/bin"])}
    return project.run(program, "init", "--no-hooks", "--agent", "claude", env=env).stdout


def agent_findings(project, **options):
    findings = project.json("doctor", status=None, **options)["findings"]
    return [finding for finding in findings if finding["check"] == "agents"]


@pytest.mark.parametrize("name", AGENTS)
def test_hooks_run_in_a_subfolder_of_a_new_worktree_with_a_bare_path(project, home, tmp_path, name):
    path, start, after = AGENTS[name]
    assert project.json("init", "--agent", name)["agents"] == [str(home / path)]
    assert project.git("status", "--porcelain") == ""
    topic = project.worktree(tmp_path / 'a "topic" é', "--detach")
    assert "coherency get" in fire(command(home / path, start), topic / "src", start)
    topic.write(VITEST)
    assert "vitest run" in fire(command(home / path, after), topic / "src", after)
    assert project.json("uninstall")["agents"] == [str(home / path)]
    assert not (home / path).exists()


@pytest.mark.parametrize("project_file", [False, True])
def test_cursor_appends_the_payload_to_the_command(project, home, project_file):
    project.cli("init", "--no-hooks", "--agent", "cursor", *["--project"] * project_file)
    line = command((project.root if project_file else home) / ".cursor/hooks.json", "sessionStart")
    more = {"cursor_version": "3", "workspace_roots": ["/", str(project.root)], "env": {"PATH": os.environ["PATH"]}}
    assert "coherency get" in fire(line, "", "sessionStart", here_document=True, **more)


@pytest.mark.parametrize(
    ("name", "variable", "path"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("copilot", "COPILOT_HOME", "hooks/coherency.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ],
)
def test_a_moved_folder_is_honoured_and_found_again_without_its_variable(project, home, tmp_path, name, variable, path):
    project.cli("init", "--no-hooks", "--agent", name, env=os.environ | {variable: str(tmp_path / "moved")})
    assert "coherency get" in fire(command(tmp_path / "moved" / path), project.root, "SessionStart")
    assert not (home / f".{name}").exists()
    project.cli("uninstall")
    assert not (tmp_path / "moved" / path).exists()


def test_elsewhere_nothing_is_said_or_stored(project, home, tmp_path):
    init(project, env=os.environ | {"COHERENCY_KEY_FILE": str(tmp_path / "key.pem")})
    other, nested = Project.create(tmp_path / "other"), Project.create(project / "dist/nested")
    shutil.copytree(project / ".git/coherency-agents", other / ".git/coherency-agents")
    for marker in (other / ".git/coherency-agents").iterdir():
        marker.rename(marker.with_name("0" * 32))  # as another user's `init` would leave it
    before = files_in(home, tmp_path)
    for folder in (other.root, nested.root, tmp_path, tmp_path / "gone"):
        assert [fire(command(home / CLAUDE), folder, event) for event in ("SessionStart", "PreToolUse")] == ["", ""]
    assert files_in(home, tmp_path) == before


def test_elsewhere_python_is_not_started(project, home, tmp_path):
    init_from(install(tmp_path / "env"), project)
    (tmp_path / "env/bin/python").unlink()
    (tmp_path / "env/bin/python").write_text("#!/bin/sh\necho started\n")
    (tmp_path / "env/bin/python").chmod(0o755)
    other = Project.create(tmp_path / "other")
    folders = [project.root, project.worktree(tmp_path / "a").root, other.root, other.worktree(tmp_path / "b").root]
    said = [fire(command(home / CLAUDE), folder / "src", "PreToolUse", tool_input="x" * 10**6) for folder in folders]
    assert said == ["started\n", "started\n", "", ""]


def test_an_agent_started_above_several_clones_hears_of_the_files_in_those_where_init_ran(home, tmp_path):
    one, two, third = (Project.create(tmp_path / "work" / name) for name in ("one", "t wö", "third"))
    init(one)
    two.cli("init", "--no-hooks")

    def call(tool="Bash", **given):
        said = fire(command(home / CLAUDE), tmp_path / "work", "PostToolUse", tool_name=tool, tool_input=given)
        return said and json.loads(said)["hookSpecificOutput"]["additionalContext"]

    assert call(command="cat third/src/index.js") == ""
    assert "coherency get" in call(command="cd one && cat src/index.js")
    call("Read", file_path=str(two / "src/index.js"))
    for each in (one, two, third):
        each.write({"src/index.js": f"{each.root.name}\n"})
    said = call(command="true")
    assert [f"| +{each.root.name}" in said for each in (one, two, third)] == [True, True, False]
    assert f"In {one.root}:" in said and call(command="true") == ""
    assert not (third / ".git/coherency").exists()


@pytest.mark.parametrize(
    ("given", "starts"),
    [
        ({"command": "ls -la; cat notes.txt other/src/index.js"}, False),
        ({"command": "cd project && ls"}, True),
        ({"command": "sed -n 1p 'a b/src/index.js'"}, True),
        ({"command": "true\ncat ~/link/src/index.js"}, True),
        ({"file_path": "project/src/new.js"}, True),
        ({"path": "a b/src/index.js"}, True),
    ],
)
def test_above_a_clone_python_is_started_only_for_a_path_into_it(project, home, tmp_path, given, starts):
    init_from(install(tmp_path / "env"), project)
    (tmp_path / "env/bin/python").unlink()
    (tmp_path / "env/bin/python").write_text("#!/bin/sh\necho started\n")
    (tmp_path / "env/bin/python").chmod(0o755)
    Project.create(tmp_path / "other")
    project.worktree(tmp_path / "a b", "--detach")
    (home / "link").symlink_to(project.root)
    assert fire(command(home / CLAUDE), tmp_path, "PostToolUse", tool_input=given) == "started\n" * starts


def test_a_plain_init_is_enough_for_a_second_clone(project, home, tmp_path):
    init(project)
    other = Project.create(tmp_path / "other")
    other.cli("init", "--no-hooks")
    assert "coherency get" in fire(command(home / CLAUDE), other.root, "SessionStart")


def test_project_needs_an_agent(project, home):
    assert "--agent" in project.cli("init", "--project", status=2).stderr
    assert not (project / ".git/coherency").exists()
    assert init(project, "--project")["agents"] == [CLAUDE] and not (home / CLAUDE).exists()


@pytest.mark.parametrize("workers", [1, 2])
def test_with_both_files_everything_arrives_once(project, home, tmp_path, workers):
    project.commit(ENFORCE)
    shell = os.environ | {"XDG_CONFIG_HOME": str(tmp_path / "shell")}
    init(project, env=shell)
    init(project, "--project", env=shell)
    lines = [command(home / CLAUDE), command(project / CLAUDE)]
    env = {"PATH": os.environ["PATH"], "XDG_CONFIG_HOME": str(tmp_path / "agent")}

    def answers(event, **more):
        lines.reverse()
        with ThreadPoolExecutor(workers) as pool:
            return len([*filter(None, pool.map(lambda line: fire(line, project.root, event, env=env, **more), lines))])

    assert [answers("SessionStart", source=source) for source in ("startup", "compact", "compact")] == [1, 1, 1]
    assert answers("SubagentStart", agent_id="helper") == 1
    project.write(VITEST)
    assert [answers(event) for event in ("PostToolUse", "PreToolUse", "PreToolUse", "PostToolUse")] == [1, 1, 0, 0]
    assert not (tmp_path / "agent").exists()


@pytest.mark.parametrize("variable", ["XDG_CONFIG_HOME", "COHERENCY_TRUSTED_KEYS"])
def test_hooks_use_the_key_and_the_trust_list_of_init(project, home, tmp_path, variable):
    peer = os.environ | {"COHERENCY_KEY_FILE": str(tmp_path / "peer.pem")}
    shell = os.environ | {"COHERENCY_KEY_FILE": "../key.pem", variable: str(tmp_path / "trust")}
    init(project, env=shell)
    project.cli("trust", "add", project.cli("key", env=peer).stdout.strip(), env=shell)
    project.cli("note", "add", "mine", "from me", "--inputs", "package.json", env=shell)
    project.cli("note", "add", "theirs", "from a peer", "--inputs", "package.json", env=peer)
    said = fire(command(home / CLAUDE), project.root, "SessionStart")
    assert "from me" in said and "from a peer" in said
    assert not (home / ".config").exists()


def test_a_reinstall_leaves_the_command_as_it_was(project, home, tmp_path):
    init_from(install(tmp_path / "old"), project)
    before = (home / CLAUDE).read_bytes()
    shutil.rmtree(tmp_path / "old")
    project.run(install(tmp_path / "new"), "init", env=os.environ | {"XDG_DATA_HOME": str(tmp_path)})
    assert (home / CLAUDE).read_bytes() == before
    assert "coherency get" in fire(command(home / CLAUDE), project.root, "SessionStart")


@pytest.mark.parametrize("gone", ["package", "interpreter", "launcher", "half of the launcher"])
def test_an_entry_that_was_left_behind_blocks_nothing(project, home, tmp_path, gone):
    init_from(install(tmp_path / "env"), project)
    assert [finding["status"] for finding in agent_findings(project)] == ["ok"]
    launcher = home / ".local/share/coherency/agent-hook"
    {
        "package": next(tmp_path.glob("env/**/package.pth")).unlink,
        "interpreter": (tmp_path / "env/bin/python").unlink,
        "launcher": launcher.unlink,
        "half of the launcher": lambda: launcher.write_text("if ("),
    }[gone]()
    assert fire(command(home / CLAUDE), project.root, "SessionStart", tool_input="x" * 10**6) == ""
    assert [finding["status"] for finding in agent_findings(project)] == ["problem"]


@pytest.mark.parametrize("place", ["project/.venv", "cache/archive-v0/abc", "elsewhere/.cache/pipx/abc"])
def test_a_lasting_install_is_preferred_and_its_absence_is_said(project, home, tmp_path, place):
    project.write({".git/info/exclude": ".venv\n", "../cache/CACHEDIR.TAG": ""})
    passing, lasting = install(tmp_path / place), install(tmp_path / "lasting")
    assert "may not last" in init_from(passing, project, passing.parent)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/coherency").symlink_to(lasting)
    assert "may not last" not in init_from(passing, project, passing.parent, tmp_path / "bin")
    assert "may not last" not in init_from(passing, project, passing.parent)
    shutil.rmtree(tmp_path / place)
    assert "coherency get" in fire(command(home / CLAUDE), project.root, "SessionStart")


def test_one_clone_does_not_take_the_interpreter_from_another(project, home, tmp_path):
    other = Project.create(tmp_path / "other")
    for each in (project, other):
        init_from(install(each / "dist/venv"), each)
    shutil.rmtree(other.root)
    assert "coherency get" in fire(command(home / CLAUDE), project.root, "SessionStart")


@pytest.mark.parametrize("fate", ["stays", "moved", "copied", "deleted", "cloned again"])
def test_uninstall_takes_the_entries_out_once_no_clone_needs_them(project, home, tmp_path, fate):
    other = Project.create(tmp_path / "other")
    init(project)
    init(other)
    line = command(home / CLAUDE)
    if fate == "moved":
        other = Project(other.root.rename(tmp_path / "moved"))
    elif fate == "copied":
        Project(shutil.copytree(other.root, tmp_path / "copy")).cli("uninstall")
    elif fate != "stays":
        shutil.rmtree(other.root)
        if fate == "cloned again":
            project.clone(other.root)
    project.cli("uninstall")
    assert fire(line, project.root, "SessionStart") == ""
    if fate in ("stays", "moved", "copied"):
        assert "coherency get" in fire(command(home / CLAUDE), other.root, "SessionStart")
        other.cli("uninstall")
    assert not (home / CLAUDE).exists()


def test_a_clone_on_another_file_system_is_found_again_at_its_next_session(project, home, tmp_path):
    other = Project.create(tmp_path / "other")
    init(project)
    init(other)
    moved = shutil.copytree(other.root, tmp_path / "moved")  # what `mv` does between file systems
    shutil.rmtree(other.root)
    assert "coherency get" in fire(command(home / CLAUDE), moved, "SessionStart")
    assert str(moved) in project.cli("uninstall").stdout and (home / CLAUDE).exists()


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_link_into_dotfiles_stays_a_link(project, home, link):
    text = b'\xef\xbb\xbf{\r\n\t// mine\r\n\t"model": "opus",\r\n\t"hooks": {}\r\n}\r\n'
    real = home / "dotfiles/claude.json"
    Project(home).write({"dotfiles/claude.json": text, ".claude/other": ""})
    real.chmod(0o640)
    link(home / CLAUDE, real)
    init(project)
    assert (home / CLAUDE).samefile(real) and b"SessionStart" in real.read_bytes()
    assert b"\n" not in real.read_bytes().replace(b"\r\n", b"")
    project.cli("uninstall")
    assert (home / CLAUDE).samefile(real) and real.read_bytes() == text and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(("text", "mode"), [("{}", 0o444), ('{"a": ', 0o644)])
def test_a_file_that_cannot_be_edited_stops_init_until_the_entries_are_added_by_hand(project, home, text, mode):
    Project(home).write({CLAUDE: text})
    (home / CLAUDE).chmod(mode)
    said = project.json("init", "--agent", "codex", "--agent", "claude", status=2)["error"]
    assert (home / CLAUDE).read_text() == text and not (home / ".codex").exists()
    (home / CLAUDE).unlink()
    (home / CLAUDE).write_text(said.partition("by hand:")[2])
    (home / CLAUDE).chmod(0o444)
    init(project)
    assert "coherency get" in fire(command(home / CLAUDE), project.root, "SessionStart")
    assert "by hand" in project.cli("uninstall", status=2).stderr


def test_several_inits_at_once(home, tmp_path):
    Project(home).write({CLAUDE: '{"hooks": {}}'})
    clones = [Project.create(tmp_path / str(number)) for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(init, clones))
        assert all("coherency get" in fire(command(home / CLAUDE), each.root, "SessionStart") for each in clones)
        list(pool.map(lambda each: each.cli("uninstall"), clones))
    assert (home / CLAUDE).read_text() == '{"hooks": {}}'


def test_doctor_tries_each_agent_and_stores_nothing(project, home):
    project.cli("init", *(f"--agent={name}" for name in AGENTS))
    before = files_in(home)
    assert [finding["status"] for finding in agent_findings(project)] == ["ok"] * len(AGENTS)
    assert files_in(home) == before and not list(project.root.glob(".git/coherency/cache/*/conversations"))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda settings: {}, "lacks"),
        (lambda settings: {"hooks": {"SessionStart": settings["hooks"]["SessionStart"]}}, "PostToolUse"),
        (lambda settings: settings | {"disableAllHooks": True}, "turned off"),
    ],
)
def test_doctor_sees_entries_that_no_longer_run(project, home, edit, cause):
    init(project)
    Project(home).write({CLAUDE: edit(json.loads((home / CLAUDE).read_text()))})
    (finding,) = agent_findings(project)
    assert finding["status"] == "problem" and cause in finding["detail"]


def test_init_accepts_that_the_entries_were_deleted_and_drops_its_copy_of_the_file(project, home):
    Project(home).write({CLAUDE: {"env": {"TOKEN": "EXAMPLE"}}})
    init(project)
    (home / CLAUDE).unlink()
    assert "no longer has our hooks" in project.cli("init").stdout
    assert agent_findings(project) == [] and not any(b"EXAMPLE" in data for data in files_in(home).values())


def test_doctor_on_a_clone_where_init_has_not_run(project, tmp_path):
    init(project)
    (finding,) = agent_findings(Project.create(tmp_path / "other"))
    assert finding["status"] == "warning" and "coherency init" in finding["remedy"]


def test_doctor_says_that_the_project_file_depends_on_path(project):
    init(project, "--project")
    assert [finding["status"] for finding in agent_findings(project)] == ["warning"]
    bare = os.environ | {"PATH": "/usr/bin:/bin"}
    assert [finding["status"] for finding in agent_findings(project, env=bare)] == ["problem"]
    project.run(COHERENCY, "init", "--no-hooks", "--agent", "claude")
    assert [finding["status"] for finding in agent_findings(project, env=bare)] == ["ok"]


def test_a_home_that_is_closed_stops_neither_init_nor_the_project_file(project, home, tmp_path):
    bound = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]  # or root reads it
    (home / ".local").mkdir(mode=0)
    project.run(*bound, COHERENCY, "init", "--agent", "claude", "--project")
    (project / ".git/coherency-agents").mkdir(mode=0)
    payload = json.dumps({"session_id": "one", "hook_event_name": "SessionStart"})
    assert "coherency get" in project.run(*bound, COHERENCY, "agent-hook", "claude", input=payload).stdout
    project.run(*bound, COHERENCY, "uninstall")
