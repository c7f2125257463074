"""Everything that an earlier release stored can be read by this one."""

import base64
import json
import shutil

import pytest
from support import CHECKOUT, Project

STORES = sorted(path for path in (CHECKOUT / "tests/stores").iterdir() if path.name.isdigit())
VALUES = {"routes": ["/café"], "owner": "core"}


@pytest.fixture(params=STORES, ids=lambda path: path.name)
def released(request, tmp_path):
    about = json.loads((request.param / "about.json").read_text())
    return request.param, about, Project.create(tmp_path / "project", about["files"])


def notes(project):
    return [(note["name"], note["text"], note["state"]) for note in project.json("note", "list")]


def test_key_receipts_entries_notes_and_tickets(released, monkeypatch, home):
    folder, about, project = released
    shutil.copytree(folder / "coherency", project / ".git/coherency")
    monkeypatch.setenv("COHERENCY_KEY_FILE", str(shutil.copy(folder / "throwaway-key.pem", home)))
    assert project.cli("key").stdout.strip() == about["key"]
    kinds = ["epoch", "epoch", "invalidation", "tolerance", "invalidation", "invalidation"]
    assert [receipt["kind"] for receipt in project.json("log", "--verify")] == kinds
    verifier = project.verifier("api")
    report = verifier.get()
    assert (report.values, report.fields["owner"].tolerance_sec) == (VALUES, 30)
    assert notes(project) == [("fact", "keep me", "current")]
    assert [name for name, ticket in about["tickets"].items() if verifier.verify(ticket=ticket).proceed] == ["current"]
    assert project.json("init")["set_aside"] is None


def test_a_published_chain(released, tmp_path):
    folder, about, project = released
    remote = Project.create(tmp_path / "remote.git", None, ["--bare"])
    tree = remote.git(
        "mktree", input=f"100644 blob {remote.git('hash-object', '-w', folder / 'batch.json')}\tbatch.json\n"
    )
    remote.git("update-ref", about["ref"], remote.git("commit-tree", "-m", "coherency", tree))
    project.git("remote", "add", "origin", remote.root)
    project.cli("trust", "add", about["key"])
    assert project.json("sync")["received"] == {"entries": 2, "notes": 1, "revocations": 1, "receipts": 0}
    assert (project.verifier("api").get().values, notes(project)) == (VALUES, [("fact", "keep me", "current")])


@pytest.fixture
def with_notes(tmp_path, monkeypatch, home):
    folder = CHECKOUT / "tests/stores/1-notes"
    about = json.loads((folder / "about.json").read_text())
    project = Project.create(tmp_path / "project", about["files"])
    shutil.copytree(folder / "coherency", project / ".git/coherency")
    monkeypatch.setenv("COHERENCY_KEY_FILE", str(shutil.copy(CHECKOUT / "tests/stores/1/throwaway-key.pem", home)))
    return project, about["tickets"]


def test_notes_stay_current_and_stay_on_this_machine(with_notes, tmp_path):
    project, _ = with_notes
    expected = [
        ("again", "added after a removal", "current"),
        ("anywhere", "depends on no file yet", "current"),
        ("confirmed", "holds at two versions", "current"),
        ("corrected", "the right text", "current"),
    ]
    assert notes(project) == expected
    project.git("remote", "add", "origin", Project.create(tmp_path / "remote.git", None, ["--bare"]).root)
    project.git("push", "-q", "origin", "main")
    assert project.json("sync")["sent"] == {"entries": 1, "notes": 0, "revocations": 0}
    project.cli("note", "share", "corrected")
    assert project.json("sync")["sent"]["notes"] == 1
    project.write({"a.txt": "2"})
    assert notes(project) == expected


def test_a_secret_that_was_stored_from_an_x_file_is_no_longer_served_or_kept(with_notes):
    project, tickets = with_notes
    verifier = project.verifier("app")
    assert verifier.get().values == {"plain": {"beta": True}, "login": {"user": "app", "password": "***"}}
    assert [name for name, ticket in tickets.items() if verifier.verify(ticket=ticket).proceed] == ["plain"]
    stored = [json.loads(path.read_text())["payload"] for path in project.root.glob(".git/coherency/entries/*/*/*")]
    assert len(stored) == 2 and not any(b"hunter2" in base64.b64decode(payload) for payload in stored)
