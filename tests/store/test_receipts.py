"""Receipts and entries as another tool checks them, and what the log does when it is damaged."""

import base64
import hashlib
import json
import shutil
import stat

import pytest
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey
from support import conforms, store_value


def payload(envelope):
    return base64.b64decode(envelope["payload"])


@pytest.fixture
def logged(api):
    """A log with every kind and cause of receipt, and a note."""
    api.cli("init")
    api.commit({".coherency/config.toml": '[tolerance]\napi = "1s"\n', "api/app.py": "v2\n"})
    verifier = api.verifier("api")
    verifier.invalidate("owner")
    for value in ("a", "b"):
        store_value(verifier, owner=value)
    api.cli("note", "add", "fact", "keep me", "--inputs", "OWNERS")
    return api


def test_securesystemslib_checks_every_receipt_and_entry(logged):
    public = logged.cli("key").stdout.strip()
    key = SSlibKey(public, "ed25519", "ed25519", {"public": public})
    receipts = logged.json("log", "--verify")
    assert [r["kind"] for r in receipts] == [
        "epoch",
        "epoch",
        "invalidation",
        "tolerance",
        "invalidation",
        "invalidation",
    ]
    previous = None
    for receipt in receipts:
        statement = conforms(json.loads(payload(receipt["envelope"])), "receipt")
        assert statement["predicate"]["prev"] == previous
        previous = hashlib.sha256(payload(receipt["envelope"])).hexdigest()
    entries = [json.loads(path.read_text()) for path in logged.root.glob(".git/coherency/[en]*s/*/*/*.json")]
    assert len(entries) == 2
    for raw in [receipt["envelope"] for receipt in receipts] + entries:
        envelope = Envelope.from_dict(raw)
        assert list(envelope.verify([key], 1)) == [public]
        envelope.payload += b" "
        with pytest.raises(VerificationError):
            envelope.verify([key], 1)


def test_an_invalidation_names_fields_paths_and_commits_and_stays_small(api):
    api.commit({f"api/a{number}.py": "" for number in range(10)})  # Python is then already the most used language
    api.cli("init")
    before = api.commit({"src/index.js": "2"})
    assert len(api.json("log")) == 1
    after = api.commit({f"api/m{number:03}.py": "" for number in range(500)})
    receipt = api.json("log", "-s", "api")[-1]
    assert (receipt["fields"], receipt["previous_commit"], receipt["commit"]) == (["routes"], before, after)
    assert (receipt["paths"]["api.routes"][0], receipt["path_counts"]) == ("api/m000.py", {"api.routes": 500})
    assert len(payload(receipt["envelope"])) < 1500


def test_the_key_is_private_and_outside_the_repository(project, home):
    project.cli("get")
    assert stat.S_IMODE((home / ".config/coherency/key.pem").stat().st_mode) == 0o600
    assert project.git("status", "--porcelain", "--ignored") == ""


def resign(line):
    envelope = json.loads(line)
    envelope["signatures"][0]["sig"] = base64.b64encode(bytes(64)).decode()
    return json.dumps(envelope, separators=(",", ":")).encode() + b"\n"


DAMAGE = {
    "last receipt dropped": lambda lines: lines[:-1],
    "cut inside a receipt": lambda lines: [*lines[:-1], lines[-1][:50]],
    "emptied": lambda lines: [],
    "deleted": None,
    "middle dropped": lambda lines: lines[:2] + lines[3:],
    "reordered": lambda lines: [lines[0], lines[2], lines[1], *lines[3:]],
    "replayed": lambda lines: [*lines, lines[-1]],
    "bad signature": lambda lines: [lines[0], resign(lines[1]), *lines[2:]],
    "garbage added": lambda lines: [*lines, b"garbage\n"],
}


@pytest.mark.parametrize("checkpoint", [True, False])
@pytest.mark.parametrize("case", DAMAGE)
def test_a_damaged_log_fails_closed_until_init(logged, case, checkpoint):
    ticket, path = logged.verifier("api").get("owner").ticket, logged / ".git/coherency/log.jsonl"
    if DAMAGE[case]:
        path.write_bytes(b"".join(DAMAGE[case](path.read_bytes().splitlines(keepends=True))))
    else:
        path.unlink()
    if not checkpoint:
        shutil.rmtree(logged / ".git/coherency/cache")
    report = logged.verifier("api").verify(ticket=ticket)
    assert report.verdict == ("CACHE_MISS" if case == "deleted" and not checkpoint else "UNVERIFIABLE")
    if checkpoint:
        assert logged.verifier().get().values == {}
        assert "coherency init" in logged.cli("log", "--verify", status=1).stderr
        logged.cli("init")
        assert len(list(path.parent.glob("damaged-*"))) == (case != "deleted")
        assert logged.verifier("api").verify(ticket=ticket).verdict == "CACHE_MISS"
        assert logged.verifier("api").get().values == {}
        assert logged.verifier().get().proceed
        assert [note["state"] for note in logged.json("note", "list")] == ["current"]


def test_a_store_rolled_back_whole_is_behind_the_ticket_even_once_it_has_grown(logged, tmp_path):
    folder = logged / ".git/coherency"
    shutil.copytree(folder, tmp_path / "backup")
    logged.verifier().invalidate("stack")
    ticket = logged.verifier("api").get("owner").ticket
    shutil.rmtree(folder)
    shutil.copytree(tmp_path / "backup", folder)
    for _ in range(3):
        assert logged.verifier("api").verify(ticket=ticket).verdict == "UNVERIFIABLE"
        logged.verifier().invalidate("topology")
    assert logged.verifier("api").get("owner").proceed


def test_an_unfinished_append_is_not_damage(logged):
    with open(logged / ".git/coherency/log.jsonl", "ab") as stream:
        stream.write(b'{"payload":"half')
    assert logged.verifier("api").get("owner").proceed
    logged.verifier().invalidate()
    assert len(logged.json("log", "--verify")) == 7


def test_a_log_of_a_later_format_is_left_alone(logged):
    path = logged / ".git/coherency/log.jsonl"
    path.write_bytes(later := path.read_bytes().replace(b'"format":1', b'"format":2', 1))
    assert "upgrade" in logged.cli("init", status=1).stderr
    assert path.read_bytes() == later


@pytest.mark.parametrize("trick", ["revoked", "replaced", "other version"])
def test_an_old_entry_put_back_is_not_served(api, trick):
    verifier = api.verifier("api")
    store_value(verifier, owner="old")
    (path,) = api.root.glob(".git/coherency/entries/api.owner/*/*")
    saved = path.read_bytes()
    if trick == "revoked":
        verifier.invalidate()
    elif trick == "replaced":
        store_value(verifier, owner="new")
        shutil.rmtree(path.parent)
    else:
        api.write({"OWNERS": "else"})
        path = path.parent.with_name(verifier.verify().fields["owner"].version) / path.name
    api.write({path: saved})
    assert api.verifier("api").get("owner").values == {}


def test_a_strangers_records_are_ignored_and_left_alone_until_trusted(api, tmp_path, monkeypatch):
    mine = store_value(api.verifier("api"), routes=["mine"])
    with monkeypatch.context() as stranger:
        stranger.setenv("COHERENCY_KEY_FILE", str(tmp_path / "stranger.pem"))
        api.verifier("api").invalidate("routes")
        store_value(api.verifier("api"), owner="planted")
        public = api.cli("key").stdout.strip()
    verifier = api.verifier("api")
    assert verifier.get().values == {"routes": ["mine"]}
    assert api.json("get", "-s", "api", "routes")["untrusted"] == [f"coherency trust add {public}"]
    verifier.invalidate("owner")
    api.cli("gc", "--keep", "0")
    assert len(list(api.root.glob(".git/coherency/entries/api.owner/*/*"))) == 1

    api.cli("trust", "add", public, "a container")
    assert verifier.verify(ticket=mine).verdict == "INVALIDATION_BROADCASTED"
    assert [receipt["trusted"] for receipt in api.json("log", "--verify")] == [True, True]


@pytest.mark.parametrize("inline", [True, False])
def test_trust_from_the_environment(api, tmp_path, monkeypatch, inline):
    store_value(api.verifier("api"), owner="host")
    api.cli("note", "add", "fact", "text", "--inputs", "OWNERS")
    public = api.cli("key").stdout.strip()
    monkeypatch.setenv("COHERENCY_KEY_FILE", str(tmp_path / "container.pem"))
    report = api.verifier("api").get("owner")
    assert (report.values, report.untrusted) == ({}, [public])  # though that key signed no receipt
    assert f"trust add {public}" in api.cli("note", "list").stderr
    (tmp_path / "trusted").write_bytes(f"\ufeff# keys\r\n{public.upper()} host\r\n".encode())
    monkeypatch.setenv("COHERENCY_TRUSTED_KEYS", public if inline else str(tmp_path / "trusted"))
    assert api.verifier("api").get("owner").values == {"owner": "host"}


def test_gc_prunes_only_entries_that_no_worktree_matches(logged, tmp_path):
    other = logged.worktree(tmp_path / "other", "-b", "other")
    for project, text in [(logged, "gone"), (logged, "here"), (other, "there")]:
        project.write({"api/app.py": text})
        store_value(project.verifier("api"), routes=[text])
    logged.write({"OWNERS": "else"})
    receipts = logged.json("log")
    assert logged.json("gc") == {"removed": 0}
    assert logged.json("gc", "--keep", "0") == {"removed": 1}
    assert [each.verifier("api").get("routes").values["routes"] for each in (logged, other)] == [
        ["here"],
        ["there"],
    ]
    assert logged.json("log") == receipts
    assert logged.json("note", "list")[0]["changed"] == ["OWNERS"]


def test_gc_keeps_the_newest_few_of_other_branches(api):
    verifier = api.verifier("api")
    for number in range(14):
        api.write({"OWNERS": str(number)})
        store_value(verifier, owner=str(number))
    assert api.json("gc") == {"removed": 3}
    for number, values in [(0, {}), (5, {"owner": "5"})]:
        api.write({"OWNERS": str(number)})
        assert verifier.get("owner").values == values
