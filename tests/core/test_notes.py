"""Notes: seen where their inputs match, withheld once stale, and deleted only by `note rm`."""

import pytest


def listed(project):
    return [(note["name"], note["state"], note["text"], note["changed"]) for note in project.json("note", "list")]


@pytest.fixture
def noted(project):
    project.commit({"compose.yaml": "a", "tests/db/a.py": ""})
    project.cli("note", "add", "db", "start compose", "--inputs", "compose*.yaml", "tests/db/**")
    return project


def test_a_note_is_seen_where_its_inputs_match_and_can_be_confirmed_elsewhere(noted, tmp_path):
    other = noted.worktree(tmp_path / "other", "-b", "other")
    assert listed(other) == [("db", "current", "start compose", [])]
    other.write({"compose.yaml": "b", "tests/db/b.py": ""})
    assert listed(other) == [("db", "stale", "start compose", ["compose.yaml", "tests/db/b.py"])]
    assert listed(noted) == [("db", "current", "start compose", [])]
    other.cli("note", "confirm", "db")
    assert listed(other) == listed(noted) == [("db", "current", "start compose", [])]


def test_a_corrected_note_hides_the_old_text_for_good(noted):
    noted.cli("note", "add", "db", "corrected", "--inputs", "package.json")
    noted.write({"package.json": "{}"})
    assert listed(noted) == [("db", "stale", "corrected", ["package.json"])]


def test_only_rm_deletes(noted):
    noted.write({"compose.yaml": "b"})
    for command in (["invalidate"], ["gc", "--keep", "0"], ["init"], ["uninstall"]):
        noted.cli(*command)
    assert listed(noted) == [("db", "stale", "start compose", ["compose.yaml"])]
    noted.cli("note", "rm", "db")
    assert listed(noted) == []
    noted.cli("note", "add", "db", "again", "--inputs", "compose.yaml")
    assert listed(noted) == [("db", "current", "again", [])]


def test_notes_move_no_other_field(project):
    ticket = project.json("get")["ticket"]
    assert "no file matches" in project.cli("note", "add", "café", "x", "--inputs", "dist/**").stderr
    project.write({"dist/package.json": "{}"})
    project.cli("verify", "--ticket", ticket)
    assert listed(project) == [("café", "stale", "x", ["dist/package.json"])]


@pytest.mark.parametrize(
    "args",
    [
        ["add", "../a", "x", "--inputs", "a"],
        ["add", "a", " ", "--inputs", "a"],
        ["add", "a", "x", "--inputs", "../a"],
        ["add", "a", "x"],
        ["rm", "a"],
    ],
)
def test_bad_notes_are_refused(project, args):
    assert project.cli("note", *args, status=2).stderr.count("\n") == 1
    assert not (project / ".git/coherency").exists()
