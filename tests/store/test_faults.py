"""Concurrent writers, crashes, full disks, damaged files and sandboxes."""

import contextlib
import json
import os
import random
import shutil
import subprocess
import sys
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode

import pytest
from support import COHERENCY, Project, store_value, stored_files

from coherency_hooks import BadInput, Unverifiable
from coherency_hooks.cli import main
from coherency_hooks.git.repo import locate
from coherency_hooks.verifier import notes
from coherency_hooks.verifier.look import Worktree


def note_texts(project):
    return [shown.note.text for shown in notes.show_notes(Worktree(locate(str(project.root)))).values()]


def test_sixteen_commit_and_put_at_once(api, tmp_path):
    api.cli("init")
    trees = [api.worktree(tmp_path / f"w{n}", "-b", f"w{n}") for n in range(16)]
    tickets = [tree.verifier("api").get().ticket for tree in trees]
    script = "echo $0 > api/app.py; git commit -qam $0 || exit 9; "
    script += 'echo "{\\"owner\\": \\"$0\\"}" | "$1" put -s api --ticket $2 -'
    processes = [
        subprocess.Popen(["sh", "-c", script, tree.root.name, COHERENCY, ticket], cwd=tree.root, stdout=subprocess.PIPE)
        for tree, ticket in zip(trees, tickets, strict=True)
    ]
    outputs = [process.communicate()[0] for process in processes]
    assert sorted(process.returncode for process in processes) == [0] + [1] * 15
    assert sum(b"lost_race" in output for output in outputs) == 15
    winner = next(tree for tree, process in zip(trees, processes, strict=True) if not process.returncode)
    assert api.verifier("api").get("owner").values == {"owner": winner.root.name}
    invalidations = [each for each in api.json("log", "--verify") if each["kind"] == "invalidation"]
    assert sorted(each["commit"] for each in invalidations) == sorted(t.git("rev-parse", "HEAD") for t in trees)


# Runs a command once for each system call that could write, and kills it or fails that call.
FAIL_EACH_WRITE = """
import errno, os, shutil, sys
import coherency_hooks.verifier.storing, coherency_hooks.verifier.recorder, coherency_hooks.schema.validation
import cryptography.hazmat.primitives.serialization, filelock, msgspec, pygit2
from coherency_hooks.cli import main

how, template, *command = sys.argv[1:]
for point in range(1, 500):
    copy = shutil.copytree(template, f"{template}-{point}")
    if not os.fork():
        left = [point]
        def fail(frame, event, function):
            writes = ("write", "writelines", "flush", "fsync", "replace", "truncate", "unlink", "rmdir", "mkdir")
            if event == "c_call" and function.__name__ in writes and "coherency_hooks" in frame.f_code.co_filename:
                if not isinstance(getattr(function, "__self__", None), (str, bytes)):
                    left[0] -= 1
                    if not left[0]:
                        if how == "kill":
                            os.kill(os.getpid(), 9)
                        raise OSError(errno.ENOSPC, "No space left on device")
        os.chdir(copy)
        if command[0] == "put":
            from coherency_hooks import Verifier
            command += ["--ticket", Verifier(".", "api").get().ticket]
        sys.setprofile(fail)
        status = main(command)
        os._exit(100 if left[0] > 0 else status)
    status = os.waitstatus_to_exitcode(os.wait()[1])
    assert status in (-9, 0, 1, 100), status
    if status == 100:
        break
"""


@pytest.mark.parametrize("how", ["kill", "full"])
@pytest.mark.parametrize(
    "command",
    [
        "put -s api ../values.json",
        "invalidate -s api",
        "hook post-commit",
        "note add fact new --inputs OWNERS --replace",
    ],
)
def test_a_writer_that_fails_at_any_point_loses_nothing(api, tmp_path, how, command):
    api.cli("init", "--no-hooks")
    api.cli("note", "add", "fact", "old", "--inputs", "OWNERS")
    stale = store_value(api.verifier("api"), routes=["v1"])
    api.commit({"api/app.py": "v2\n", "../values.json": {"owner": "new"}})
    held, receipts = (
        store_value(api.verifier("api"), owner="old"),
        (api / ".git/coherency/log.jsonl").read_bytes(),
    )
    api.run(sys.executable, "-c", FAIL_EACH_WRITE, how, api.root, *command.split())
    copies = sorted(tmp_path.glob("project-*"))
    assert len(copies) > 5
    for failed in map(Project, copies):
        verifier = failed.verifier("api")
        assert not verifier.verify(ticket=stale).proceed
        owner = verifier.get("owner").values.get("owner")
        assert verifier.verify(ticket=held).proceed == (owner == "old")
        assert owner in ("old", "new") or "invalidate" in command
        assert note_texts(failed) in (["old"], ["new"])
        assert (failed / ".git/coherency/log.jsonl").read_bytes().startswith(receipts)
        store_value(verifier, owner="next")
        assert main(["-C", str(failed.root), "log", "--verify"]) == 0


def with_room(project, limit, *args):
    """A limit on file size fails writes as a full disk does, and needs no privilege."""
    script = "import resource as r, sys; from coherency_hooks.cli import main; "
    script += f"r.setrlimit(r.RLIMIT_FSIZE, ({limit},) * 2); sys.exit(main())"
    return project.run(sys.executable, "-Bc", script, *args)


@pytest.mark.parametrize("room", [0, 200, 1500])
def test_a_disk_that_fills_in_the_middle_of_a_write(api, room):
    api.cli("init", "--no-hooks")
    ticket = api.verifier().get().ticket
    api.commit({"package.json": {"dependencies": {"koa": "1"}}})
    limit = room and (api / ".git/coherency/log.jsonl").stat().st_size + room
    with_room(api, limit, "hook", "post-commit")
    assert "koa" in with_room(api, limit, "get").stdout
    assert not api.verifier().verify(ticket=ticket).proceed
    api.cli("hook", "post-commit")
    assert api.json("log", "--verify")[-1]["commit"] == api.git("rev-parse", "HEAD")


def mutations(data, others, generator):
    yield b""
    yield generator.choice(others)
    for _ in range(4):
        at = generator.randrange(len(data) or 1)
        yield data[:at]
        yield data[:at] + bytes([generator.randrange(256)]) + data[at + 1 :]
        yield data[at:] + data[:at]


def test_no_damage_to_any_stored_file_serves_a_stale_value(api, settle):
    api.cli("init")
    verifier = api.verifier("api")
    revoked = store_value(verifier, owner="revoked")
    stale = store_value(verifier, routes=["v1"])
    earlier = stored_files(api)
    verifier.invalidate("owner")
    store_value(verifier, owner="right")
    api.write({"api/app.py": "v2\n"})
    settle()
    verifier.verify()
    files, generator, served = stored_files(api), random.Random(1), 0
    for path, data in files.items():
        for damaged in [earlier.get(path, b""), *mutations(data, list(files.values()), generator)]:
            path.write_bytes(damaged)
            fresh = api.verifier("api")
            assert not fresh.verify(ticket=revoked).proceed, path
            assert not fresh.verify(ticket=stale).proceed, path
            values = fresh.get().values
            assert values in ({}, {"owner": "right"}), path
            served += bool(values)
            for each in stored_files(api).keys() - files.keys():
                each.unlink()
            api.write({each: saved for each, saved in files.items() if not each.exists() or each.read_bytes() != saved})
    assert served > len(files)  # damage to a cache costs nothing but time


def test_a_garbled_or_forged_ticket_is_refused_or_judged(api):
    verifier, generator = api.verifier("api"), random.Random(2)
    ticket = store_value(verifier, routes=["v1"])
    api.write({"api/app.py": "v2\n"})
    words = [data.decode("latin-1") for _ in range(50) for data in mutations(ticket.encode(), [b"ct1_"], generator)]
    packed = json.loads(zlib.decompress(urlsafe_b64decode(ticket[4:] + "===")))
    holding = packed[1]["routes"]
    for parts in (packed, holding, holding[7], holding[7][0]):
        for at, old in enumerate(list(parts)):
            for parts[at] in (None, -1, 10**30, 1e400, "", "../" * 9, "\0", [], {}, [[]], True):
                words.append(
                    "ct1_" + urlsafe_b64encode(zlib.compress(json.dumps(packed).encode())).decode().rstrip("=")
                )
            parts[at] = old
    refused = 0
    for word in words:
        try:
            assert not verifier.verify("routes", ticket=word).proceed
            with contextlib.suppress(Unverifiable):
                assert not verifier.put({"routes": []}, ticket=word).stored
        except BadInput:
            refused += 1
    assert len(words) * 0.8 < refused < len(words)


@pytest.fixture
def sandbox(api, home):
    """A project, and a way to run the command in which permissions apply even to root."""
    prefix = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
    if prefix and not shutil.which("setpriv"):
        pytest.skip("as root, this needs setpriv")
    yield api, lambda *args, status=0: api.run(*prefix, COHERENCY, *args, "--json", status=status).stdout
    api.run("chmod", "-R", "u+rwX", ".", home)


@pytest.mark.parametrize("prepared", [True, False])
def test_git_and_home_read_only(sandbox, home, prepared):
    project, run = sandbox
    if prepared:
        project.cli("init")
        store_value(project.verifier("api"), owner="stored")
    project.run("chmod", "-R", "a-w", ".git", home)
    before = stored_files(project)
    report = json.loads(run("get"))
    assert "express" in str(report["values"])
    assert json.loads(run("verify", "--ticket", report["ticket"]))["verdict"] == "CACHE_CURRENT"
    assert json.loads(run("get", "-s", "api", status=1))["values"] == ({"owner": "stored"} if prepared else {})
    project.write({"package.json": {}})
    assert json.loads(run("verify", "--ticket", report["ticket"], status=1))["verdict"] == "CACHE_STALE_INVALIDATE"
    assert "cannot write" in run("invalidate", status=1)
    assert stored_files(project) == before


def test_in_a_sandbox_too_the_last_get_counts(sandbox, home):
    project, run = sandbox
    project.cli("get")
    project.run("chmod", "-R", "a-w", ".git", home)
    original = (project / "package.json").read_bytes()
    project.write({"package.json": {}})
    run("get")
    project.write({"package.json": original})
    field = json.loads(run("verify", status=1))["fields"]["dependencies"]
    assert (field["verdict"], field["changed"]) == ("CACHE_STALE_INVALIDATE", ["package.json"])


@pytest.mark.parametrize("path", ["api/app.py", "api"])
def test_an_unreadable_input_affects_only_its_fields(sandbox, path):
    project, run = sandbox
    store_value(project.verifier("api"), routes=[], owner="x")
    run("get", "-s", "api")
    (project / path).chmod(0)
    fields = json.loads(run("verify", "-s", "api", status=1))["fields"]
    assert (fields["routes"]["verdict"], fields["owner"]["verdict"]) == ("UNVERIFIABLE", "CACHE_CURRENT")
    assert path in fields["routes"]["reason"]
    (project / path).chmod(0o755)
    run("verify", "-s", "api")


def test_a_repository_cannot_run_code_or_print_escape_sequences(project, monkeypatch):
    trap, name = "open('sprung', 'w')\n", "a\x1b]0;x\x07\n\u202e"
    project.write(dict.fromkeys(["json.py", "coherency_hooks/__init__.py", "pygit2.py", "setup.py"], trap))
    project.write({"git": "#!/bin/sh\ntouch sprung\n"})
    (project / "git").chmod(0o755)
    project.git("config", "core.fsmonitor", "touch sprung")
    monkeypatch.setenv("PATH", ".:" + os.environ["PATH"])
    printed = project.cli("get").stdout
    project.write({f"{name}/package.json": {"name": name}, "package.json": {"scripts": {"test": name}}})
    for command in (
        ["verify"],
        ["get"],
        ["inputs"],
        ["explain", name],
        ["get", name],
        ["invalidate", "--reason", name],
        ["log"],
    ):
        done = project.cli(*command, status=None)
        printed += done.stdout + done.stderr
    assert "\\x1b" in printed
    assert printed.replace("\n", "").isprintable()
    assert not (project / "sprung").exists()


def test_a_sandbox_recovers_when_a_replacement_is_no_longer_stored(sandbox):
    project, run = sandbox
    store_value(project.verifier(), stack={})
    store_value(project.verifier(), stack={"languages": []})
    shutil.rmtree(project / ".git/coherency/entries")
    project.run("chmod", "-R", "a-w", ".git")
    assert "JavaScript" in run("get", "stack")


def test_folders_nested_deeper_than_the_limit_are_refused(project):
    (project / ("deep/" * 210)).mkdir(parents=True)
    assert "limit of 200 folders" in project.verifier().verify().directive


def test_a_get_on_a_full_disk_leaves_no_older_record(project):
    project.cli("get")
    original = (project / "package.json").read_bytes()
    project.write({"package.json": {"dependencies": {"koa": "1"}}})
    assert "koa" in with_room(project, 0, "get").stdout
    project.write({"package.json": original})
    assert project.json("verify", "dependencies", status=1)["verdict"] == "CACHE_MISS"
