"""DSSE envelopes over in-toto v1 statements. Unlike DSSE, this accepts only one signature, with a keyid."""

import json
from binascii import BASE64_ALPHABET, URLSAFE_BASE64_ALPHABET, a2b_base64, b2a_base64
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

lazy import msgspec

from coherency_hooks.base.digests import canonical, digest, manifest_digest
from coherency_hooks.store import keys
lazy from coherency_hooks.base.formats import Json

FORMAT = 1
PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
TYPES = {
    "epoch": "cache_coherency_epoch_receipt",
    "invalidation": "cache_invalidation_broadcast_receipt",
    "tolerance": "cache_coherency_tolerance_receipt",
    "entry": "cache_entry",
    "batch": "cache_publication",
}
_BATCH_CONTENT = ("entries", "revocations", "receipts", "holds")


class Malformed(ValueError):
    """Data that has the wrong format or a wrong signature."""


class Signed(NamedTuple):
    keyid: str
    payload: bytes
    """The bytes that were signed. They are never serialised again."""
    signature: bytes
    predicate: Mapping[str, Any]
    """`checked` gives it a type from `predicates.py`."""
    subjects: Any
    """The statement's `subject`, which only `check` reads."""

    @property
    def digest(self) -> str:
        return digest(self.payload)

    def envelope(self) -> Json:
        signatures = [{"keyid": self.keyid, "sig": _encoded(self.signature)}]
        return {"payloadType": PAYLOAD_TYPE, "payload": _encoded(self.payload), "signatures": signatures}

    def check(self) -> None:
        """Raises Malformed unless the signature and the subject are right. The key may still be untrusted."""
        if not keys.is_signed(self.keyid, self.signature, _to_sign(self.payload)):
            raise Malformed("its signature is wrong")
        try:
            # in-toto matches a subject by its digest alone.
            matches = _subject_digest(self.predicate) in [each["digest"].get("sha256") for each in self.subjects]
        except LookupError, TypeError, ValueError, AttributeError, RecursionError:
            matches = False
        if not matches:
            raise Malformed("its subject is not the digest of what it holds")


def sign(key: keys.Key, kind: str, subject_name: str, predicate: Mapping[str, object]) -> Signed:
    whole = {"format": FORMAT, "kind": kind, **predicate}
    statement = {
        "_type": STATEMENT_TYPE,
        "subject": [{"name": subject_name, "digest": {"sha256": _subject_digest(whole)}}],
        "predicateType": _predicate_type(kind),
        "predicate": whole,
    }
    payload = canonical(statement)
    return Signed(key.id, payload, key.sign(_to_sign(payload)), whole, statement["subject"])


def loads(data: bytes) -> Any:
    try:
        return json.loads(data)
    except ValueError, RecursionError:
        raise Malformed("it is not JSON") from None


def unpack(envelope: Any, *kinds: str) -> Signed:
    """An envelope's parts. The signature and subject are not checked yet."""
    try:
        (signature,) = envelope["signatures"]
        payload, keyid = _decoded(envelope["payload"]), signature["keyid"]
        statement = loads(payload)
        predicate = statement["predicate"]
        if (
            envelope["payloadType"] == PAYLOAD_TYPE
            and statement["_type"] == STATEMENT_TYPE
            and bytes.fromhex(keyid).hex() == keyid
            and predicate["kind"] in kinds
            and predicate["format"] == FORMAT
            and statement["predicateType"] == _predicate_type(predicate["kind"])
        ):
            return Signed(keyid, payload, _decoded(signature["sig"]), predicate, statement["subject"])
    except LookupError, TypeError, ValueError:
        pass
    raise Malformed(f"it is not a signed {' or '.join(kinds)} in format {FORMAT}")


def checked[T](data: object, shape: type[T]) -> T:
    """Returns the same data, or raises Malformed if it lacks this shape."""
    try:
        msgspec.convert(data, shape)
    except ValueError as error:
        raise Malformed(f"a member is missing or has the wrong type: {error}") from None
    return cast(T, data)


def _subject_digest(predicate: Mapping[str, Any]) -> str:
    """The SHA-256 that docs/format.md gives for each kind."""
    match predicate["kind"]:
        case "epoch":
            found = manifest_digest(predicate["cache_version_signature"].items())
            if found != predicate["manifest_digest"]:
                raise Malformed("its manifest_digest is not that of its versions")
            return found
        case "entry":
            return digest(canonical(predicate["value"]))
        case "batch":
            return digest(canonical({name: predicate[name] for name in _BATCH_CONTENT}))
        case _:
            return digest(canonical(predicate["fields"]))


def _predicate_type(kind: str) -> str:
    return f"urn:coherency-hooks:{TYPES[kind]}:v{FORMAT}"


def _to_sign(payload: bytes) -> bytes:
    return b"DSSEv1 %d %b %d %b" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(payload), payload)


def _encoded(data: bytes) -> str:
    return b2a_base64(data, newline=False).decode()


def _decoded(text: str) -> bytes:
    """DSSE allows the standard and the URL-safe alphabet. Signers that use the second often leave out the padding."""
    alphabet = URLSAFE_BASE64_ALPHABET if "-" in text or "_" in text else BASE64_ALPHABET
    return a2b_base64(text, strict_mode=True, alphabet=alphabet, padded=text[-1:] == "=")
