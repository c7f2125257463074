"""Origin-scoped fields."""

import socket
import subprocess
import time

import pytest
from fleet import SETTINGS, SHARED, TOLERANCE, Fleet, Machine
from support import conforms, schema


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path)


@pytest.fixture
def holder(fleet):
    machine = fleet.machine("a")
    report = machine.call("shared", "get")
    assert (report.verdict, report.values) == ("CACHE_CURRENT", {"flags": {"n": 0}})
    return machine


def verdict(machine, **options):
    return machine.call("shared", "verify", **options).verdict


def test_current_only_after_a_contact_and_closed_when_there_is_none(holder):
    holder.cut_off()
    holder.clock.advance(TOLERANCE - 1)
    assert verdict(holder) == "CACHE_WITHIN_TOLERANCE"
    assert verdict(holder, max_staleness="5s") == "UNVERIFIABLE"
    holder.clock.advance(2)
    assert verdict(holder) == "UNVERIFIABLE"
    assert holder.call("shared", "get").values == {}
    assert holder.call("profile", "get").verdict == "CACHE_CURRENT"
    holder.reconnect()
    assert [holder.call("shared", "get").verdict, verdict(holder)] == [
        "CACHE_CURRENT",
        "CACHE_WITHIN_TOLERANCE",
    ]


def test_a_change_arrives_within_the_tolerance_and_changes_nothing_of_the_users(fleet, holder):
    before = holder.git("for-each-ref", "refs/heads", "refs/remotes", "refs/tags")
    fleet.author.git("tag", "v1", fleet.author.commit({"flags.json": {"n": 1}}))
    fleet.author.git("push", "-q", "origin", "v1")
    commit = fleet.push({})
    holder.clock.advance(TOLERANCE + 1)
    report = holder.call("shared", "verify")
    assert (report.verdict, report.fields["flags"].changed) == ("CACHE_STALE_INVALIDATE", ["flags.json"])
    report = conforms(holder.json("get", "-s", "shared"), "report")
    assert report["values"] == {"flags": {"n": 1}}
    assert report["fields"]["flags"]["origin"] == {"commit": commit, "local_differs": True}
    assert holder.git("for-each-ref", "refs/heads", "refs/remotes", "refs/tags") == before
    assert not (holder / ".git/FETCH_HEAD").exists()


@pytest.mark.parametrize(
    ("files", "expected"),
    [({"flags.json": {"n": 1}}, "INVALIDATION_BROADCASTED"), ({"a.js": ""}, "CACHE_WITHIN_TOLERANCE")],
)
def test_what_the_user_fetched_counts_without_a_contact(fleet, holder, files, expected):
    fleet.push(files)
    holder.git("fetch", "-q")
    holder.cut_off()
    assert verdict(holder) == expected


@pytest.mark.parametrize(
    "local",
    [
        {"flags.json": {"n": 9}},
        {".coherency/shared.schema.json": schema(flags={"x-file": "package.json"})},
        {".coherency/shared.schema.json": "<<<<<<< conflict"},
        {".coherency/shared.schema.json": None, ".coherency/config.toml": SETTINGS.partition("[tol")[0]},
        {".coherency/config.toml": SETTINGS.replace(f"= {TOLERANCE}", "= 9999")},
    ],
)
def test_the_local_checkout_has_no_effect(fleet, local):
    machine = fleet.machine("a")
    machine.commit(local)
    report = machine.call("shared", "get")
    assert (report.values, report.fields["flags"].tolerance_sec) == ({"flags": {"n": 0}}, TOLERANCE)


def test_a_local_tolerance_can_lower(holder):
    holder.write({".coherency/config.toml": SETTINGS.replace(f"= {TOLERANCE}", "= 0")})
    holder.cut_off()
    assert verdict(holder) == "UNVERIFIABLE"


def test_worktrees_share_a_contact_and_other_fields_make_none(fleet, tmp_path):
    machine, calls = fleet.machine("a"), tmp_path / "calls"
    machine.cut_off(f"echo >> {calls}; git-upload-pack")
    machine.cli("init")
    machine.cli("get")
    assert not calls.exists()
    other = Machine(machine.worktree(tmp_path / "other").root, machine.config)
    for each in (machine, other, machine):
        each.cli("get", "-s", "shared")
    assert calls.read_text() == "\n"


def test_another_url_is_another_origin(holder, tmp_path):
    holder.git("remote", "set-url", "origin", tmp_path / "nowhere")
    assert verdict(holder) == "UNVERIFIABLE"


def test_only_a_configured_remote_is_asked(fleet):
    machine = fleet.machine("a")
    machine.git("remote", "rename", "origin", "upstream")
    fleet.remote.clone(machine / "origin", "--bare")  # Git would take the name for this path
    assert "no remote is named origin" in machine.call("shared", "get").directive


def test_a_remote_that_hangs_is_given_up_on(fleet):
    machine = fleet.machine("a")
    machine.write({".coherency/config.toml": SETTINGS.replace("20s", "200ms")})
    machine.cut_off("sleep 600 #")
    report = machine.call("shared", "get")
    assert (report.verdict, "no answer" in report.directive) == ("UNVERIFIABLE", True)


def test_a_schema_broken_at_the_origin_fails_closed_and_recovers(fleet, holder):
    for files, expected in [
        ({".coherency/shared.schema.json": "{"}, "UNVERIFIABLE"),
        (SHARED, "CACHE_CURRENT"),
    ]:
        fleet.push(files)
        holder.clock.advance(TOLERANCE + 1)
        assert holder.call("shared", "get").verdict == expected


def test_this_clones_own_branch_as_the_origin(project, tmp_path):
    project.commit(SHARED | {".coherency/config.toml": SETTINGS.replace('"origin"', '"."')})
    other = project.worktree(tmp_path / "other").verifier("shared")
    assert other.get().values == {"flags": {"n": 0}}
    project.commit({"flags.json": {"n": 1}})
    assert other.verify().verdict == "INVALIDATION_BROADCASTED"
    assert other.get().values == {"flags": {"n": 1}}


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_thin_clones(fleet, option):
    fleet.remote.git("config", "uploadpack.allowFilter", "true")
    peer, machine = fleet.machine("peer"), fleet.machine("a", option)
    machine.trust(peer)
    peer.put(owner="peer")
    peer.sync()
    fleet.push({"flags.json": {"n": 1}})
    assert machine.call("shared", "get").values == {"flags": {"n": 1}}
    assert machine.sync().received["entries"] == 1


def test_one_line_retires_a_capability_for_everyone(tmp_path):
    servers = {"mcpServers": {"db": {"command": "db-server", "env": {"TOKEN": "hunter2"}}}}
    settings = SETTINGS.replace("[tolerance]", 'scope = ["capabilities"]\n[tolerance]')
    fleet = Fleet(tmp_path, {".mcp.json": servers, ".coherency/config.toml": settings})
    machine = fleet.machine("a")
    values = str(machine.call("capabilities", "get").values)
    assert ("db-server" in values, "hunter2" in values) == (True, False)
    fleet.push({".mcp.json": None})
    assert machine.call("capabilities", "verify").verdict == "CACHE_STALE_INVALIDATE"
    assert "db-server" not in str(machine.call("capabilities", "get").values)


def test_over_git_daemon_on_loopback(fleet):
    first, second = fleet.machines(2)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    program = fleet.remote.git("--exec-path") + "/git-daemon"
    options = ["--export-all", "--enable=receive-pack", "--listen=127.0.0.1", f"--port={port}", "--reuseaddr"]
    with subprocess.Popen([program, *options, f"--base-path={fleet.folder}"]) as daemon:
        try:
            for machine in (first, second):
                machine.git("remote", "set-url", "origin", f"git://127.0.0.1:{port}/remote.git")
            for _ in range(100):
                if not first.run("git", "ls-remote", status=None).returncode:
                    break
                time.sleep(0.05)
            fleet.push({"flags.json": {"n": 1}})
            first.put(owner="first")
            assert not first.sync().problems + second.sync().problems
            assert second.call("api", "get", "owner").values == {"owner": "first"}
            assert second.call("shared", "get").values == {"flags": {"n": 1}}
        finally:
            daemon.terminate()
    second.clock.advance(TOLERANCE + 1)
    assert verdict(second) == "UNVERIFIABLE"
