"""A command without a ticket is a holder of its own, and nobody's record speaks for another."""

import os
import shutil
import subprocess
import sys

import pytest
from support import COHERENCY, FakeClock, store_value

from coherency_hooks.base import platform
from coherency_hooks.cli import main
from coherency_hooks.library import CommandVerifier
from coherency_hooks.store import store
from coherency_hooks.verifier import holders

KOA = {"package.json": {"dependencies": {"koa": "1"}}}
READ_ONLY = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override"]  # or root writes anywhere


class Terminal:
    """A shell that leads a process session of its own."""

    def __init__(self, project, **env):
        pipe = subprocess.PIPE
        self.shell = subprocess.Popen(
            ["sh"], cwd=project.root, env=os.environ | env, stdin=pipe, stdout=pipe, text=True, start_new_session=True
        )

    def __call__(self, line):
        print(f"{line} >/dev/null 2>&1; echo $?", file=self.shell.stdin, flush=True)
        return int(self.shell.stdout.readline())


@pytest.fixture
def terminal(project):
    opened = []
    yield lambda **env: opened.append(Terminal(project, **env)) or opened[-1]
    for each in opened:
        each.shell.communicate()


def alone(project, command, **env):
    """As an agent runs a command: in a new process session each time."""
    return project.cli(command, env=os.environ | env, start_new_session=True, status=None).returncode


def test_two_terminals_in_one_worktree_need_no_tickets(project, terminal):
    a, b = terminal(), terminal()
    assert [a("coherency get | cat"), a("(sh -c 'coherency verify')"), b("coherency verify")] == [0, 0, 1]
    project.write(KOA)
    assert [b("coherency get"), a("coherency verify"), b("coherency verify")] == [0, 1, 0]
    assert [a("coherency get"), a("coherency verify")] == [0, 0]


@pytest.mark.parametrize("variable", ["COHERENCY_HOLDER", *holders.SESSION_VARIABLES])
def test_a_variable_names_the_holder_across_process_sessions(project, variable):
    a, b = {variable: "a/../ b"}, {variable: "b"}
    assert [alone(project, "get", **a), alone(project, "verify", **a), alone(project, "verify", **b)] == [0, 0, 1]
    project.write(KOA)
    assert [alone(project, "get", **b), alone(project, "verify", **a), alone(project, "verify", **b)] == [0, 1, 0]


def test_an_agent_that_another_started_is_not_its_parent(project):
    outer = {"CLAUDE_CODE_SESSION_ID": "outer"}
    inner = outer | {"CODEX_THREAD_ID": "inner"}
    alone(project, "get", **outer)
    project.write(KOA)
    alone(project, "get", **inner)
    assert [alone(project, "verify", **outer), alone(project, "verify", **inner)] == [1, 0]


def test_the_holder_variable_beats_an_agents(project):
    alone(project, "get", COHERENCY_HOLDER="job", CODEX_THREAD_ID="one")
    assert alone(project, "verify", COHERENCY_HOLDER="job", CODEX_THREAD_ID="two") == 0
    assert alone(project, "verify", CODEX_THREAD_ID="one") == 1


def test_an_agent_that_sets_no_session_variable_is_known_by_its_process(project, terminal):
    a, b = terminal(CLAUDE_CODE_SESSION_ID="outer"), terminal(CLAUDE_CODE_SESSION_ID="outer")
    command = "GEMINI_CLI=1 setsid sh -c 'coherency {}; exit $?'"
    assert [a(command.format("get")), a(command.format("verify")), b(command.format("verify"))] == [0, 0, 1]


ORPHAN = """
import os, subprocess, sys, time
leader = os.getpid()
if not os.fork():
    while os.getppid() == leader:
        time.sleep(0.01)
    print([subprocess.run([sys.argv[1], each], stdout=subprocess.DEVNULL).returncode for each in sys.argv[2:]])
"""


def test_a_session_whose_leader_is_gone_is_still_one_holder(project):
    def orphan(*commands):
        return project.run(sys.executable, "-c", ORPHAN, COHERENCY, *commands, start_new_session=True).stdout

    assert (orphan("get", "verify"), orphan("verify")) == ("[0, 0]\n", "[1]\n")


def test_a_reused_session_id_is_another_holder(project, monkeypatch):
    assert main(["-C", str(project.root), "get"]) == main(["-C", str(project.root), "verify"]) == 0
    real = platform.process
    monkeypatch.setattr(platform, "process", lambda pid: (found := real(pid)) and found._replace(started="later"))
    assert main(["-C", str(project.root), "verify"]) == 1


def test_ps_gives_what_proc_does():
    asked, read = platform.process_by_ps(os.getpid()), platform.process(os.getpid())
    assert (asked.pid, asked.parent, asked.session) == (read.pid, read.parent, read.session)
    assert asked.started and asked == platform.process_by_ps(os.getpid())


def test_each_verifier_is_a_holder_and_none_is_the_shell(project):
    project.cli("get")
    first = project.verifier()
    assert first.verify().verdict == "CACHE_MISS"
    project.write(KOA)
    first.get()
    assert (first.verify().verdict, project.verifier().verify().verdict) == ("CACHE_CURRENT", "CACHE_MISS")
    project.cli("verify", status=1)


def test_a_put_is_held_and_a_ticket_is_not(api):
    ticket = store_value(api.verifier("api"), owner="first")
    api.cli("verify", "-s", "api", "--ticket", ticket)
    api.cli("verify", "-s", "api", "owner", status=1)
    api.cli("put", "-s", "api", "--ticket", ticket, "-", input='{"owner": "second"}')
    api.cli("verify", "-s", "api", "owner")


def test_a_command_is_renewed_as_a_verifier_is(api):
    api.commit({".coherency/config.toml": '[tolerance]\napi = "30s"\n'})
    api.cli("init")
    clock = FakeClock()
    store_value(CommandVerifier(api.root, "api", clock=clock), routes=["/"])
    clock.advance(1000)
    assert CommandVerifier(api.root, "api", clock=clock).verify("routes").proceed
    api.write({"api/app.py": "v2\n"})
    assert CommandVerifier(api.root, "api", clock=clock).verify("routes").verdict == "CACHE_WITHIN_TOLERANCE"


@pytest.fixture
def limited(project, home, tmp_path):
    """Runs a command with no key, or with `.git` read-only, or with neither `.git` nor TMPDIR writable."""

    def run(tree, how, command):
        env = os.environ | ({"COHERENCY_KEY_FILE": "/proc/none/key.pem"} if "no key" in how else {})
        env |= {"TMPDIR": "/proc/none"} if "no TMPDIR" in how else {}
        project.run("chmod", "-R", "a-w" if "read-only" in how else "u+w", ".git")
        done = tree.run(*READ_ONLY, COHERENCY, command, env=env, status=None)
        project.run("chmod", "-R", "u+w", ".git")
        return done

    return run


@pytest.mark.parametrize("how", ["", "no key", "read-only", "read-only, no key"])
def test_a_worktree_that_is_made_again_holds_nothing(project, tmp_path, limited, how):
    project.git("branch", "old")
    project.commit(KOA)
    project.verifier().get()  # the values of main are stored
    tree = project.worktree(tmp_path / "tree", "old")
    assert [limited(tree, how, command).returncode for command in ("get", "verify")] == [0, 0]
    project.git("worktree", "remove", "--force", tree.root)
    project.worktree(tree.root, "-b", "new")
    assert [limited(tree, each, "verify").returncode for each in ("", how)] == [1, 1]


@pytest.mark.parametrize(("first", "second"), [("", "no key"), ("", "read-only"), ("read-only", ""), ("no key", "")])
def test_the_last_get_counts_wherever_it_was_recorded(project, limited, first, second):
    project.cli("init", "--no-hooks")
    limited(project, first, "get")
    project.write(KOA)
    limited(project, second, "get")
    assert limited(project, first, "verify").returncode == 0
    project.git("checkout", "package.json")
    assert [limited(project, how, "verify").returncode for how in (first, second)] == [1, 1]


@pytest.mark.parametrize("how", ["", "read-only"])
def test_an_older_record_does_not_come_back_when_the_temporary_one_is_lost(project, limited, how):
    project.cli("get")
    project.write(KOA)
    limited(project, "read-only", "get")
    shutil.rmtree(f"{os.environ['TMPDIR']}/coherency-{os.getuid()}")
    project.git("checkout", "package.json")
    assert [limited(project, how, command).returncode for command in ("verify", "get", "verify")] == [1, 0, 0]


def test_without_a_temporary_folder_the_git_folder_is_enough(project, limited):
    assert [limited(project, "no TMPDIR", command).returncode for command in ("get", "verify")] == [0, 0]


def test_the_last_get_counts_whichever_temporary_folder_it_had(project, tmp_path):
    project.cli("get")
    project.write(KOA)
    project.cli("get", env=os.environ | {"TMPDIR": str(tmp_path)})
    project.cli("verify")
    project.git("checkout", "package.json")
    project.cli("verify", status=1)


def test_where_no_get_can_be_recorded_no_record_counts(project, limited):
    project.cli("get")
    project.write(KOA)
    assert "koa" in limited(project, "read-only, no TMPDIR", "get").stdout
    project.git("checkout", "package.json")
    assert limited(project, "read-only, no TMPDIR", "verify").returncode == 1


@pytest.mark.parametrize("loss", ["cut", "deleted", "swapped", "another user's"])
def test_a_lost_record_is_a_miss_and_never_the_live_entry(project, loss):
    project.cli("get")
    (record,) = project.root.glob(".git/coherency/holders/*/profile.stack")
    if loss == "cut":
        record.write_bytes(record.read_bytes()[:-9])
    elif loss == "deleted":
        shutil.rmtree(record.parent)
    elif loss == "swapped":
        alone(project, "get", COHERENCY_HOLDER="other")
        shutil.copy(next(p for p in project.root.glob(".git/coherency/holders/*/profile.stack") if p != record), record)
    elif os.geteuid():
        pytest.skip("only root can give a file away")
    else:
        os.chown(record, 12345, 12345)
    assert project.json("verify", "stack", status=1)["verdict"] == "CACHE_MISS"
    project.cli("get")
    project.cli("verify")


def test_the_records_are_bounded(project, monkeypatch):
    monkeypatch.setattr(holders, "MOST_HOLDERS", 4)
    for number in range(9):
        monkeypatch.setenv("COHERENCY_HOLDER", str(number))
        main(["-C", str(project.root), "get"])
    assert len(list(project.root.glob(".git/coherency/holders/*"))) == 4
    assert main(["-C", str(project.root), "verify"]) == 0


def test_the_temporary_folders_of_worktrees_are_bounded(project, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MOST_TEMPORARY_FOLDERS", 2)
    for name in "abcd":
        main(["-C", str((tree := project.worktree(tmp_path / name)).root), "get"])
    assert len(os.listdir(f"{os.environ['TMPDIR']}/coherency-{os.getuid()}")) == 2
    assert main(["-C", str(tree.root), "verify"]) == 0
