"""Which notes are published, and what happens when two writers use one name."""

import pytest
from fleet import Fleet, Machine
from support import Project
from test_sync import everything_on

from coherency_hooks.store.entries import value_id

SECRET = "the db password is hunter2"


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path)


def add(machine, text, *options, inputs="OWNERS", status=0):
    return machine.cli("note", "add", "db", text, "--inputs", inputs, *options, status=status)


def listed(machine):
    return [(note["text"], note["writer"], note["state"]) for note in machine.json("note", "list")]


def sync(*machines):
    for machine in machines:
        assert not machine.sync().problems


def test_a_note_is_published_only_when_its_writer_shares_it(fleet, tmp_path):
    a, b = fleet.machines(2)
    add(a, "private words")
    a.put(owner="public")
    sync(a, b)
    mirror = Project.create(tmp_path / "mirror.git", None, ["--bare"])
    a.git("push", "-q", "--mirror", mirror.root)
    for remote in (fleet.remote, mirror):
        assert "public" in everything_on(remote)
        assert not [word for word in ("private words", "note.db") if word in everything_on(remote)]
    assert '"private words"' in a.cli("note", "share", "db").stdout
    sync(a, b)
    assert listed(b) == [("private words", "m0", "current")]


def test_a_note_that_looks_like_a_secret_is_not_shared_and_leaves_no_trace(fleet):
    (a,) = fleet.machines(1)
    assert "hunter2" not in add(a, SECRET, "--share", status=1).stderr
    add(a, SECRET)
    a.cli("note", "share", "db", status=1)
    assert [path.stat().st_mode & 0o077 for path in a.root.glob(".git/coherency/notes/*/*/*")] == [0]
    sync(a)
    add(a, "the password is in the vault", "--replace", "--share")
    sync(a)
    a.cli("note", "rm", "db")
    sync(a)
    leaked = everything_on(fleet.remote)
    assert "in the vault" in leaked
    assert "hunter2" not in leaked and value_id({"text": SECRET, "inputs": ["/OWNERS"]}) not in leaked


def test_a_secret_in_a_value_or_a_reason_is_not_published(fleet):
    (a,) = fleet.machines(1)
    a.put(routes=["public", {"password": "hunter2"}], owner="someone")
    assert "api.routes looks like it holds a secret" in a.cli("sync").stderr
    a.call("api", "invalidate", "owner", reason=SECRET)
    sync(a)
    leaked = everything_on(fleet.remote)
    assert "the db password is" in leaked
    assert "hunter2" not in leaked and value_id(["public", {"password": "hunter2"}]) not in leaked


def test_a_shared_note_can_be_withdrawn_from_peers_and_from_the_remote(fleet):
    a, b = fleet.machines(2)
    add(a, "regretted", "--share")
    a.put(owner="kept")
    sync(a, b)
    add(a, "a private correction", "--replace")
    a.cli("note", "rm", "db")
    sync(a, b)
    assert listed(b) == []
    a.cli("sync", "--restart")
    for repository in (fleet.remote, a):
        repository.git("gc", "-q", "--prune=now")
        assert "regretted" not in everything_on(repository) and "kept" in everything_on(repository)
    (writer,) = b.sync().refused
    b.cli("sync", "--forget", writer)
    assert not a.sync().warnings


@pytest.mark.parametrize("inputs", ["OWNERS", "api"])
@pytest.mark.parametrize("mine", [[], ["--share"]])
def test_a_peers_note_of_the_same_name_hides_nothing(fleet, inputs, mine):
    a, b = fleet.machines(2)
    add(a, "mine", *mine)
    for text in ("theirs at first", "theirs"):
        add(b, text, "--share", "--replace", inputs=inputs)
    sync(b, a, b)
    assert listed(a) == [("mine", "you", "current"), ("theirs", "m1", "current")]
    greeting = a.cli("agent-hook", "claude", input='{"session_id": "s", "hook_event_name": "SessionStart"}').stdout
    assert 'db: \\"mine' in greeting and 'db@m1: \\"theirs' in greeting

    a.write({"OWNERS": "2", "api/app.py": "2"})
    a.cli("note", "confirm", "db", "--writer", "m1")
    assert listed(a) == [("mine", "you", "stale"), ("theirs", "m1", "current")]
    add(a, "mine again", "--replace")
    assert listed(a) == [("mine again", "you", "current"), ("theirs", "m1", "current")]


def test_removing_my_unshared_note_leaves_the_peers_alone(fleet):
    a, b = fleet.machines(2)
    add(a, "mine")
    add(b, "theirs", "--share")
    sync(b, a)
    a.cli("note", "rm", "db")
    sync(a, b)
    assert (listed(a), listed(b)) == ([("theirs", "m1", "current")], [("theirs", "you", "current")])


def test_two_clones_with_one_key_hide_nothing_either(fleet):
    a = fleet.machine("a")
    twin = Machine(fleet.remote.clone(fleet.folder / "twin").root, a.config)
    add(a, "here")
    add(twin, "there", "--share")
    sync(twin, a)
    assert sorted(text for text, _, _ in listed(a)) == ["here", "there"]


def test_a_correction_replaces_the_text_everywhere_and_rival_corrections_both_stay(fleet):
    a, b, c = fleet.machines(3)
    add(a, "first", "--share")
    sync(a, b, c)
    assert "by m0" in add(b, "by b", "--share", status=1).stderr
    add(b, "by b", "--share", "--replace")
    sync(b, a)
    assert listed(a) == [("by b", "m1", "current")]
    add(c, "by c", "--share", "--replace")
    sync(c, a)
    assert sorted(listed(a)) == [("by b", "m1", "current"), ("by c", "m2", "current")]
    assert "pass --writer" in a.cli("note", "rm", "db", status=2).stderr
