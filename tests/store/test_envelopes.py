"""Envelopes as another DSSE signer may write them, and statements whose subject does not match their predicate."""

import base64
import json
import shutil

import pytest
from support import CHECKOUT, store_value

from coherency_hooks.store import envelope, keys

STORE = CHECKOUT / "tests/stores/1"
KINDS = list(envelope.TYPES)


def released(kind):
    """An envelope of this kind that the first release signed."""
    lines = (STORE / "coherency/log.jsonl").read_text().splitlines()[1:]
    lines += [path.read_text() for path in (STORE / "batch.json", *STORE.glob("coherency/entries/*/*/*"))]
    return next(raw for raw in map(json.loads, lines) if statement(raw)["predicate"]["kind"] == kind)


def statement(raw):
    return json.loads(base64.b64decode(raw["payload"]))


def signed_again(raw, **members):
    """A good signature over a statement with these members changed. None removes one."""
    said = {name: value for name, value in (statement(raw) | members).items() if value is not None}
    payload, kind = json.dumps(said).encode(), raw["payloadType"].encode()
    key = keys.Key((STORE / "throwaway-key.pem").read_bytes())
    signature = key.sign(b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload))
    signatures = [{"keyid": key.id, "sig": base64.b64encode(signature).decode()}]
    return raw | {"payload": base64.b64encode(payload).decode(), "signatures": signatures}


@pytest.mark.parametrize("padding", ["", "="], ids=["padded", "unpadded"])
def test_a_store_in_url_safe_base64_opens(api, padding):
    def respelled(line):
        raw = json.loads(line)
        for holder, name in ((raw, "payload"), (raw["signatures"][0], "sig")):
            holder[name] = base64.urlsafe_b64encode(base64.b64decode(holder[name])).decode().rstrip(padding)
        raw.pop("seal", None)
        return json.dumps(raw)

    api.cli("init")
    store_value(api.verifier("api"), owner="???>>>~~~")  # its base64 has both + and /
    folder = api / ".git/coherency"
    header, *lines = (folder / "log.jsonl").read_text().splitlines()
    (folder / "log.jsonl").write_text("\n".join([header, *map(respelled, lines), ""]))
    [entry] = folder.glob("entries/api.owner/*/*")
    entry.write_text(respelled(entry.read_text()))
    shutil.rmtree(folder / "cache")
    assert len(api.json("log", "--verify")) == len(lines)
    assert api.verifier("api").get("owner").values == {"owner": "???>>>~~~"}


@pytest.mark.parametrize("kind", KINDS)
def test_members_that_this_release_does_not_know_are_ignored(kind):
    [subject] = statement(raw := released(kind))["subject"]
    subject = {"digest": subject["digest"] | {"sha512": "00"}, "uri": "urn:other"}
    raw = signed_again(raw, subject=[subject], extension=1) | {"extension": 1}
    raw["signatures"][0]["cert"] = ""
    signed = envelope.unpack(raw, kind)
    signed.check()
    assert signed.predicate == statement(released(kind))["predicate"]


WRONG = {
    "another type": {"_type": "https://in-toto.io/Statement/v0.1"},
    "no type": {"_type": None},
    "no subject": {"subject": None},
    "empty subject": {"subject": []},
    "another subject": {"subject": [{"name": "x", "digest": {"sha256": "0" * 64}}]},
    "subject without SHA-256": {"subject": [{"name": "x", "digest": {"sha1": "0" * 40}}]},
    "subject that is text": {"subject": "x"},
}


@pytest.mark.parametrize("case", WRONG)
@pytest.mark.parametrize("kind", KINDS)
def test_a_wrong_type_or_subject_is_refused_despite_a_good_signature(kind, case):
    with pytest.raises(envelope.Malformed):
        envelope.unpack(signed_again(released(kind), **WRONG[case]), kind).check()


@pytest.mark.parametrize("member", ["manifest_digest", "cache_version_signature"])
def test_an_epoch_whose_versions_and_digest_disagree_is_refused(member):
    said = statement(raw := released("epoch"))["predicate"]
    said[member] = "0" * 64 if member == "manifest_digest" else {"api.owner": "0" * 40}
    with pytest.raises(envelope.Malformed, match="subject"):
        envelope.unpack(signed_again(raw, predicate=said), "epoch").check()
