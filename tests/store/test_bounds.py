"""Many inputs and endless changes: progress is kept, and the store stays bounded and private."""

import sys

import pytest
from support import store_value, stored_files

from coherency_hooks.index import worktree
from coherency_hooks.store import entries, manifests
from coherency_hooks.tree import stats

DATA = {f"data/{n % 7}/{n}.json": str(n) for n in range(3000)}


def size(project):
    return sum(map(len, stored_files(project).values()))


def test_one_more_file_among_thousands_costs_little_disk_and_is_named(project):
    project.write(DATA)
    ticket, before = project.verifier().get().ticket, None
    for number in range(3):
        before = size(project)
        project.write({f"data/new{number}.json": "1"})
        project.verifier().get()
    assert size(project) - before < 20_000
    project.write({"data/0/0.json": None, ".nvmrc": "26"})
    changed = project.verifier().verify(ticket=ticket).fields["stack"].changed
    assert list(changed) == [".nvmrc", "data/new0.json", "data/new1.json", "data/new2.json", "data/0/0.json"]


def test_endless_changes_leave_few_derived_entries_and_every_put(project, monkeypatch):
    monkeypatch.setattr(entries, "MOST_DERIVED", 4)
    monkeypatch.setattr(manifests, "MOST_KEPT", 6)
    verifier = project.verifier()
    store_value(verifier, stack={"languages": ["mine"]})
    for number in range(12):
        project.write({"counter.xyz": str(number)})
        verifier.get("stack")
    assert len(list(project.root.glob(".git/coherency/entries/profile.stack/*"))) == 4 + 1
    assert len(list(project.root.glob(".git/coherency/cache/*/manifests/*"))) == 6
    project.write({"counter.xyz": None})
    assert verifier.get("stack").values == {"stack": {"languages": ["mine"]}}


# Kills itself when it opens more data files than its argument allows. Otherwise it prints how many it opened.
INTERRUPTED = """
import os, sys
from coherency_hooks import Verifier
from coherency_hooks.tree import stats, watch
stats.RACY_NANOSECONDS = watch.KEEP_EVERY_SECONDS = 0
opened = []
def count(event, args):
    if event == "open" and "/data/" in str(args[0]):
        opened.append(args[0])
        if len(opened) > int(sys.argv[1]):
            os.kill(os.getpid(), 9)
sys.addaudithook(count)
print(Verifier(".").get().fields["stack"].version, len(opened))
"""


def test_a_call_that_is_killed_keeps_what_it_has_hashed(project, tmp_path):
    project.write(dict(list(DATA.items())[:100]))
    project.cli("key")
    for _ in range(2):
        project.run(sys.executable, "-c", INTERRUPTED, "40", status=-9)
    project.write({"data/0/0.json": "edited after it was hashed"})
    version, opened = project.run(sys.executable, "-c", INTERRUPTED, "40").stdout.split()
    assert int(opened) == 21
    assert not list(project.root.glob(".git/coherency/cache/*/hashed/*"))
    project.run("rm", "-r", ".git/coherency")
    assert project.verifier().get().fields["stack"].version == version


def test_a_slow_look_is_kept_before_anything_is_derived(api, monkeypatch):
    monkeypatch.setattr(stats, "RACY_NANOSECONDS", 0)
    monkeypatch.setattr(worktree, "KEEP_EVERY_SECONDS", 0)
    api.cli("key")

    def derive(field, view):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.verifier("api").get(derive=derive)
    assert list(api.root.glob(".git/coherency/cache/*/snapshot-*"))


@pytest.mark.parametrize("private", ["api/app.py", "api"])
def test_what_is_stored_is_no_more_readable_than_its_source(api, private):
    (api / private).chmod(0o700)
    store_value(api.verifier("api"), routes=["from a private file"], owner="from a public one")
    api.cli("note", "add", "fact", "text", "--inputs", "api/app.py")
    api.cli("get", "-s", "api")
    public = [path for path in stored_files(api) if path.stat().st_mode & 0o044 and path.stat().st_size]
    assert sorted(path.relative_to(api / ".git/coherency").parts[:2] for path in public) == [
        ("entries", "api.owner"),
        ("log.jsonl",),
    ]


def test_an_ignored_private_file_gives_a_private_entry(project):
    project.write({".gitignore": ".mcp.json\n", ".mcp.json": {"mcpServers": {"a": {"command": "run"}}}})
    (project / ".mcp.json").chmod(0o600)
    project.cli("get", "-s", "capabilities")
    (entry,) = project.root.glob(".git/coherency/entries/capabilities.mcp_servers/*/*")
    assert entry.stat().st_mode & 0o077 == 0
