"""What a release stored opens whole in this one."""

import json
import shutil

import pytest
from support import CHECKOUT, Project

STORES = sorted(path for path in (CHECKOUT / "tests/stores").iterdir() if path.is_dir())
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
