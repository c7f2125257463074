"""Notes: seen where their inputs match, withheld once stale, and deleted only by `note rm`."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support import Project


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
    noted.cli("note", "add", "db", "corrected", "--inputs", "package.json", "--replace")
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
    project.cli("note", "add", "café", "x", "--inputs", "dist/**", "--allow-missing")
    project.write({"dist/package.json": "{}"})
    project.cli("verify", "--ticket", ticket)
    assert listed(project) == [("café", "stale", "x", ["dist/package.json"])]


def test_a_name_that_is_taken_is_refused_unless_replacing_is_asked_for(noted):
    for name in ("db", "DB"):
        said = noted.cli("note", "add", name, "other", "--inputs", "package.json", status=1).stderr
        assert "already a note db" in said
    noted.cli("note", "add", "db", "start compose", "--inputs", "compose.yaml")
    assert listed(noted) == [("db", "current", "start compose", [])]
    noted.cli("note", "add", "db", "other", "--inputs", "compose.yaml", "--replace")
    assert listed(noted) == [("db", "current", "other", [])]


def test_of_several_who_add_one_name_together_one_succeeds(project):
    project.cli("key")
    with ThreadPoolExecutor() as pool:
        add = lambda n: project.cli("note", "add", "db", f"text {n}", "--inputs", "src", status=None)  # noqa: E731
        statuses = [done.returncode for done in pool.map(add, range(5))]
    assert sorted(statuses) == [0, 1, 1, 1, 1]
    assert listed(project) == [("db", "current", f"text {statuses.index(0)}", [])]


@pytest.mark.parametrize("stale", [True, False])
def test_confirm_takes_the_text_that_this_worktree_shows(noted, tmp_path, stale):
    other = noted.worktree(tmp_path / "other", "-b", "other")
    other.write({"compose.yaml": "b"})
    other.cli("note", "add", "db", "use podman", "--inputs", "compose*.yaml", "tests/db/**", "--replace")
    noted.write({"compose.yaml": "c"} if stale else {})
    assert [note[1:3] for note in listed(noted)] == [("stale" if stale else "current", "start compose")]
    assert noted.cli("note", "confirm", "db").stdout == 'Confirmed db: "start compose"\n'
    assert listed(noted) == [("db", "current", "start compose", [])]
    assert listed(other) == [("db", "current", "use podman", [])]


@pytest.mark.parametrize(
    ("folder", "given", "own", "other"),
    [
        (".", "{root}/package.json", "package.json", "src/package.json"),
        (".", "{link}/src/index.js", "src/index.js", "index.js"),
        (".", "package.json", "package.json", "src/package.json"),
        ("src", "index.js", "src/index.js", "lib/index.js"),
        ("src", "../docs", "docs/new.md", "src/docs/new.md"),
        ("src", ".", "src/new.js", "new.js"),
        ("src", "./*.js", "src/new.js", "new.js"),
        ("docs", "{root}/src/*.js", "src/new.js", "new.js"),
        ("docs", "src/*.js", "src/new.js", "docs/src/new.js"),
        ("docs", "/package.json", "package.json", "docs/package.json"),
        ("app", "[id]/{{a,b}} *.tsx", "app/[id]/{a,b} *.tsx", "app/i/a x.tsx"),
        (".", "dist/[x]/app.js", "dist/[x]/app.js", "dist/x/app.js"),
    ],
)
def test_a_path_that_exists_means_that_file_or_folder(project, tmp_path, folder, given, own, other):
    project.write({"app/[id]/{a,b} *.tsx": "", "dist/[x]/app.js": ""})
    (tmp_path / "link").symlink_to(project.root)
    given = given.format(root=project.root, link=tmp_path / "link")
    Project(project / folder).cli("note", "add", "n", "text", "--inputs", given)
    project.write({other: "{}"})
    assert listed(project) == [("n", "current", "text", [])]
    project.write({own: "{ }"})
    assert listed(project) == [("n", "stale", "text", [own])]


def test_the_whole_tree_and_an_exclusion(project):
    project.cli("note", "add", "n", "text", "--inputs", ".", "!docs")
    project.write({"docs/guide.md": "2", "src/index.js": "2"})
    assert listed(project) == [("n", "stale", "text", ["src/index.js"])]


def test_notes_that_differ_in_case_survive_a_shared_folder(noted):
    """On macOS both names lead to one folder."""
    folder = noted / ".git/coherency/notes"
    (folder / "note.db").rename(noted / ".git/aside")
    noted.cli("note", "add", "DB", "upper", "--inputs", "package.json")
    noted.run("cp", "-r", f"{noted / '.git/aside'}/.", folder / "note.DB")
    (folder / ".DS_Store").touch()
    assert [note[:3] for note in listed(noted)] == [("DB", "current", "upper"), ("db", "current", "start compose")]
    noted.cli("note", "rm", "DB")
    assert listed(noted) == [("db", "current", "start compose", [])]


@pytest.mark.parametrize(
    "args",
    [
        ["add", "../a", "x", "--inputs", "a"],
        ["add", "a", " ", "--inputs", "a"],
        ["add", "a", "x", "--inputs", "../a"],
        ["add", "a", "x"],
        ["add", "a", "x", "--inputs", "package.json", "packages.json"],
        ["add", "a", "x", "--inputs", "/etc/passwd"],
        ["rm", "a"],
    ],
)
def test_bad_notes_are_refused(project, args):
    assert project.cli("note", *args, status=2).stderr.count("\n") == 1
    assert not (project / ".git/coherency").exists()
