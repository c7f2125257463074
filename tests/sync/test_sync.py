"""`sync`, `publish` and `peers`, over a real bare remote."""

import base64
import json
import re
import shutil

import pytest
from fleet import Fleet, Machine
from support import conforms, schema

from coherency_hooks.store.entries import value_id


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path)


def owner(machine):
    return machine.call("api", "get", "owner").values.get("owner")


def notes(machine):
    return {note["name"]: note["state"] for note in machine.json("note", "list")}


def test_entries_notes_and_revocations_are_synced_and_a_repeat_costs_nothing(fleet):
    a, b = fleet.machines(2)
    a.put(owner="a")
    a.cli("note", "add", "fact", "text", "--inputs", "OWNERS", "--share")
    assert a.json("sync")["sent"] == {"entries": 1, "notes": 1, "revocations": 0}
    assert "received entries 1, notes 1" in b.cli("sync").stdout
    assert (owner(b), notes(b)) == ("a", {"fact": "current"})

    b.call("api", "invalidate", "owner", reason="left the team")
    b.cli("note", "rm", "fact")
    b.sync()
    assert a.call("api", "verify", "owner").proceed
    a.sync()
    report = a.call("api", "verify", "owner")
    assert (report.verdict, "left the team" in report.fields["owner"].reason) == (
        "INVALIDATION_BROADCASTED",
        True,
    )
    assert (owner(a), notes(a)) == (None, {})
    for receipt in a.json("log", "--verify"):
        conforms(json.loads(base64.b64decode(receipt["envelope"]["payload"])), "receipt")

    a.put(owner="again")
    for machine in (a, b, a):
        machine.sync()
    assert owner(b) == "again"
    b.sync()
    refs, result = fleet.remote.git("for-each-ref"), b.sync()
    assert not any([*result.sent.values(), *result.received.values()])
    assert fleet.remote.git("for-each-ref") == refs


def everything_on(remote):
    """All of the remote's bytes, with every envelope decoded."""
    text = remote.git("cat-file", "--batch-all-objects", "--batch") + remote.git("for-each-ref")
    pending = [text]
    while pending:
        for encoded in re.findall(r'"payload":"([^"]+)"', pending.pop()):
            pending.append(base64.b64decode(encoded).decode())
            text += pending[-1]
    return text


def test_nothing_about_unpushed_work_is_published_until_it_is_pushed(fleet):
    a, b = fleet.machines(2)
    a.cli("init")
    a.put(routes=["public"])
    a.git("switch", "-qc", "secret-branch")
    commit = a.commit(
        {"OWNERS": "x", "secret-file.py": "", ".coherency/secret.schema.json": schema(f={"x-inputs": ["a"]})}
    )
    a.call("secret", "invalidate")
    a.put(owner="secret-value")
    for name in ("secret-note", "secret-gone"):
        a.cli("note", "add", name, "secret-text", "--inputs", "OWNERS", "--share")
    a.cli("note", "rm", "secret-gone")
    version = a.call("api", "verify").fields["owner"].version
    a.sync()
    leaked = everything_on(fleet.remote)
    assert "public" in leaked
    assert not [word for word in ("secret", commit, version, str(a.root)) if word in leaked]

    a.git("push", "-q", "origin", "secret-branch")
    a.git("switch", "-q", "main")
    a.sync()
    b.git("pull", "-q", "origin", "secret-branch")
    b.sync()
    assert (owner(b), notes(b)) == ("secret-value", {"secret-note": "current"})


def test_an_untrusted_writer_is_named_and_removing_a_key_withdraws(fleet):
    a, b = fleet.machine("a"), fleet.machine("b")
    a.put(owner="a")
    a.sync()
    assert f"coherency trust add {a.key}" in b.cli("sync").stdout
    assert owner(b) is None
    b.cli("trust", "add", a.key)
    b.sync()
    assert owner(b) == "a"
    b.cli("trust", "rm", a.key)
    assert b.call("api", "verify", "owner").verdict == "INVALIDATION_BROADCASTED"
    assert owner(b) is None


def test_two_values_for_one_version_have_one_winner_until_a_put_settles_it(fleet):
    a, b, c = machines = fleet.machines(3)
    tickets = [a.put(owner="a"), b.put(owner="b")]
    for machine in (a, b, c, a):
        machine.sync()
    assert sorted(m.call("api", "verify", ticket=t).proceed for m, t in zip((a, b), tickets, strict=True)) == [
        False,
        True,
    ]
    table = c.json("peers", "-s", "api", "--check", status=1)
    assert sorted(peer["fields"]["owner"] for peer in table["peers"]) == ["agrees", "agrees", "contradicts"]
    (winner,) = {owner(machine) for machine in machines}
    c.put(owner=winner)
    for machine in (c, a, b):
        machine.sync()
        machine.cli("peers", "-s", "api", "--check")


@pytest.mark.parametrize("rival", [True, False])
def test_a_value_that_a_peer_beat_stays_beaten_after_gc(fleet, rival):
    a, b = fleet.machines(2)
    ticket = a.put(owner="loser")
    if not rival:  # the loser's entry is gone before the winner comes
        shutil.rmtree(a / ".git/coherency/entries")
    for value in ("first", "winner"):
        b.put(owner=value)
    b.sync()
    a.sync()
    fleet.push({"OWNERS": "else"})
    a.git("pull", "-q")
    a.cli("gc", "--keep", "0")
    a.git("checkout", "HEAD~", "OWNERS")
    assert a.call("api", "verify", ticket=ticket).verdict == "INVALIDATION_BROADCASTED"
    assert owner(a) == "winner"


def test_a_peers_first_value_still_beats_a_pruned_one_after_gc(fleet):
    a, b = fleet.machines(2)
    loser, winner = sorted(("one", "other"), key=value_id)
    ticket = a.put(owner=loser)
    shutil.rmtree(a / ".git/coherency/entries")
    b.put(owner=winner)
    b.sync()
    a.sync()
    assert a.call("api", "verify", ticket=ticket).verdict == "INVALIDATION_BROADCASTED"
    fleet.push({"OWNERS": "else"})
    a.git("pull", "-q")
    a.cli("gc", "--keep", "0")
    a.git("checkout", "HEAD~", "OWNERS")
    assert a.call("api", "verify", ticket=ticket).verdict == "INVALIDATION_BROADCASTED"
    assert owner(a) == winner


def test_a_worktree_with_other_inputs_and_the_same_shipped_value_agrees(project, tmp_path):
    other = project.worktree(tmp_path / "other")
    other.write({"README.md": "# Shop\n", ".nvmrc": "26\n"})
    other.cli("get")
    fields = next(peer["fields"] for peer in project.json("peers")["peers"] if peer["name"] == str(other.root))
    assert (fields["conventions"], fields["stack"]) == ("agrees", "lags")


def test_peers_shows_who_lags(fleet, tmp_path):
    a, b = fleet.machines(2)
    a.call("shared", "get")
    a.sync()
    idle = b.worktree(tmp_path / "idle")
    commit = fleet.push({"flags.json": {"n": 1}})
    b.sync()
    b.cli("get", "-s", "shared")
    table = b.json("peers", "-s", "shared", "--check")
    states = {
        peer["name"].partition("-")[0] if peer["kind"] == "writer" else peer["name"]: peer["fields"]["flags"]
        for peer in table["peers"]
    }
    assert (table["origin"], states) == (
        commit,
        {str(b.root): "agrees", str(idle.root): "none", "m0": "lags"},
    )


@pytest.mark.parametrize("attack", ["rewound", "deleted", "forged", "stolen", "garbage"])
def test_a_bad_chain_is_refused_by_name_stops_no_other_and_is_restored(fleet, attack):
    a, b, reader = fleet.machines(3)
    for value in ("first", "second"):
        a.put(owner=value)
        a.sync()
    reader.sync()
    b.put(routes=["b"])
    b.sync()
    ref, git = fleet.ref(a), fleet.remote.git
    if attack == "deleted":
        git("update-ref", "-d", ref)
    elif attack == "forged":
        batch = json.loads(git("show", f"{ref}:batch.json"))
        batch["payload"] = base64.b64encode(base64.b64decode(batch["payload"]).replace(b'"seq":2', b'"seq":3')).decode()
        tree = git(
            "mktree",
            input=f"100644 blob {git('hash-object', '-w', '--stdin', input=json.dumps(batch))}\tbatch.json\n",
        )
        git("update-ref", ref, git("commit-tree", "-m", "x", "-p", ref, tree))
    else:
        git("update-ref", ref, {"rewound": ref + "~", "stolen": fleet.ref(b), "garbage": "main"}[attack])
    cause = "rewound" if attack in ("rewound", "deleted") else "forged"
    assert f"{ref.rpartition('/')[2]}: {cause}" in reader.cli("sync", status=1).stdout
    assert reader.call("api", "get").values == {"owner": "second", "routes": ["b"]}
    assert cause in a.sync().warnings[0]
    assert reader.sync().refused == {}


def test_a_fork_is_refused_until_it_is_forgotten(fleet, tmp_path):
    a, reader = fleet.machines(2)
    a.put(owner="first")
    a.sync()
    twin = Machine(shutil.copytree(a.root, tmp_path / "twin"), a.config)
    a.put(owner="second")
    a.sync()
    reader.sync()
    fleet.remote.git("update-ref", fleet.ref(a), fleet.ref(a) + "~")
    twin.put(routes=["twin"])
    twin.sync()
    ((writer, why),) = reader.sync().refused.items()
    assert why.startswith("forked")
    reader.cli("sync", "--forget", writer)
    assert reader.call("api", "get", "routes").values == {"routes": ["twin"]}


def test_copies_of_one_clone_lose_no_revocation(fleet, tmp_path):
    a, reader = fleet.machines(2)
    a.call("api", "get")
    twin = Machine(shutil.copytree(a.root, tmp_path / "twin"), a.config)
    for machine in (a, twin):
        ticket = reader.put(owner="reader")
        machine.call("api", "invalidate", "owner")
        assert not machine.sync().problems
        reader.sync()
        assert not reader.call("api", "verify", ticket=ticket).proceed


def test_a_note_that_the_remover_never_saw_is_withheld_and_kept(fleet):
    a, b = fleet.machines(2)
    a.cli("note", "add", "fact", "old", "--inputs", "OWNERS", "--share")
    a.sync()
    b.cli("note", "add", "fact", "b's own", "--inputs", "OWNERS", "--share")
    a.cli("note", "rm", "fact")
    a.sync()
    b.sync()
    assert notes(b) == {"fact": "revoked"}
    b.cli("note", "confirm", "fact")
    b.sync()
    a.sync()
    assert a.json("note", "list")[0]["text"] == "b's own"


def test_a_new_log_receives_the_revocations_again(fleet):
    a, b = fleet.machines(2)
    a.put(owner="wrong", routes=["right"])
    a.sync()
    b.call("api", "invalidate", "owner")
    b.sync()
    (b / ".git/coherency/log.jsonl").write_text("damaged")
    b.cli("init")
    b.sync()
    assert b.call("api", "get").values == {"routes": ["right"]}


def origin_receipts(machine):
    return [(each["kind"], each["commit"]) for each in machine.json("log", "--verify") if "branch" in each]


def test_a_bare_repository_signs_receipts_that_agents_check(fleet, tmp_path, monkeypatch):
    server, agent = Machine(fleet.remote.root, tmp_path / "server"), fleet.machine("agent")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(server.config))  # a local push runs the hook as the pusher
    server.cli("init")
    first = fleet.remote.git("rev-parse", "main")
    fleet.push({"src/index.js": "2"})
    last = fleet.push({"flags.json": {"n": 1}})
    agent.trust(server)
    assert agent.sync().warnings == []
    assert origin_receipts(agent) == [("epoch", first), ("epoch", last), ("invalidation", last)]
    for envelope in (agent.json("log")[-1][name] for name in ("envelope", "original")):
        conforms(json.loads(base64.b64decode(envelope["payload"])), "receipt")
    fleet.remote.git("update-ref", "refs/heads/main", first)
    assert "withholds" in agent.sync().warnings[0]


def test_fresh_ci_clones_continue_one_chain_and_a_late_one_causes_no_stale_answer(fleet, tmp_path):
    agent, commits = fleet.machine("agent"), []
    for number in (1, 2):
        commits.append(fleet.push({"flags.json": {"n": number}}))
        job = Machine(fleet.remote.clone(tmp_path / f"job{number}", "--depth=1").root, tmp_path / "ci")
        job.git("switch", "-q", "--detach")
        assert [job.json("publish")["receipts"] for _ in range(2)] == [number, 0]
    fleet.push({"flags.json": {"n": 3}})
    agent.trust(job)
    assert agent.sync().warnings == []
    assert origin_receipts(agent) == [
        ("epoch", commits[0]),
        ("epoch", commits[1]),
        ("invalidation", commits[1]),
    ]
    assert agent.call("shared", "get").values == {"flags": {"n": 3}}
