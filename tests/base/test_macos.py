"""How macOS differs. Its file system is imitated, so these say nothing of how the rest runs there."""

import fcntl
import os
import unicodedata

import pytest
from support import schema, store_value

from coherency_hooks.base import files, package
from coherency_hooks.tree import watch


@pytest.mark.parametrize(("in_git", "on_disk"), [("api", "API"), ("café", unicodedata.normalize("NFD", "café"))])
def test_a_folder_that_the_disk_spells_differently_still_holds_inputs(project, monkeypatch, in_git, on_disk):
    project.commit({".coherency/own.schema.json": schema(f={"x-inputs": [f"{in_git}/*.py"]}), f"{in_git}/a.py": "1"})
    expected = project.verifier("own").get().fields["f"].version
    project.run("rm", "-r", ".git/coherency")
    # Both spellings open, and a listing shows the disk's.
    (project / on_disk).symlink_to(in_git)
    (project / ".GIT").touch()
    listed = watch._list

    def listing(folder):
        items = [item for item in listed(folder).split("/") if item[1:] not in (on_disk, ".GIT")]
        return "/".join(item[0] + on_disk if item[1:] == in_git else item for item in items)

    monkeypatch.setattr(watch, "_list", listing)
    verifier = project.verifier("own")
    assert verifier.get().fields["f"].version == expected
    ticket = store_value(verifier, f=1)
    project.write({f"{on_disk}/a.py": "2"})
    assert not verifier.verify(ticket=ticket).proceed


def test_on_linux_two_spellings_are_two_files(project):
    decomposed = unicodedata.normalize("NFD", "café.py")
    project.write({".coherency/own.schema.json": schema(f={"x-inputs": ["*.py"]}), decomposed: "1"})
    assert project.verifier("own").get(derive=lambda _, view: view.paths).values == {"f": [decomposed]}


def test_finder_files_in_the_store_change_nothing(api):
    api.cli("init")
    api.cli("note", "add", "fact", "text", "--inputs", "OWNERS")
    api.cli("get")
    for folder, _, _ in os.walk(api / ".git/coherency"):
        api.write({f"{folder}/.DS_Store": b"\0\0\0\1Bud1"})
    for command in (["verify"], ["doctor"], ["invalidate"], ["gc"], ["get"], ["note", "rm", "fact"], ["doctor"]):
        api.cli(*command)
    assert api.json("note", "list") == []


def test_finder_files_in_the_package_are_not_sources(tmp_path):
    for name in ("go.toml", ".DS_Store"):
        (tmp_path / name).touch()
    assert [entry.name for entry in package.sources(tmp_path)] == ["go.toml"]


def test_a_durable_write_asks_for_a_full_sync_where_there_is_one(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: asked.append(command))
    files.write(f"{tmp_path}/file", b"data", durable=True)
    assert asked == [51]
