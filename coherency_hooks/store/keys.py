"""The user's Ed25519 key and list of trusted keys. A key's id is the public key itself, in hex."""

import os
from contextlib import suppress
from contextvars import ContextVar
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

lazy from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
lazy from cryptography.hazmat.primitives import serialization as form
lazy from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from coherency_hooks.base import files
from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.base.text import quoted, word
lazy from coherency_hooks.base import formats


class Locations(NamedTuple):
    key_file: str
    trust_file: str
    also_trusted: list[str]


override: ContextVar[Locations | None] = ContextVar("override", default=None)
"""While this is set, it overrides the environment."""


class Key:
    def __init__(self, pem: bytes) -> None:
        self.pem = pem
        self._secret = blake2b(pem, person=b"coherency-seal").digest()
        self.tag = self.seal(b"tag").hex()[:12]
        """Names this key's caches, without the cost of loading Ed25519."""

    def seal(self, *chunks: bytes) -> bytes:
        """A MAC. It marks what this user has already computed or checked, so a warm call can skip that work."""
        mac = blake2b(key=self._secret, digest_size=32)
        for chunk in chunks:
            mac.update(len(chunk).to_bytes(8))
            mac.update(chunk)
        return mac.digest()

    @cached_property
    def id(self) -> str:
        return self._private.public_key().public_bytes_raw().hex()

    def sign(self, message: bytes) -> bytes:
        return self._private.sign(message)

    @cached_property
    def _private(self) -> Ed25519PrivateKey:
        with suppress(ValueError, TypeError, UnsupportedAlgorithm):
            if isinstance(private := form.load_pem_private_key(_text(self.pem).encode(), None), Ed25519PrivateKey):
                return private
        cause = "is not an unencrypted Ed25519 key in PEM" if self.pem.strip() else "is empty"
        raise Unverifiable(f"{word(key_path())} {cause}; restore it, or move it away to have a new one made")


def _text(data: bytes) -> str:
    """UTF-8, or the UTF-16 that PowerShell's `>` writes, with or without a byte order mark."""
    return data.decode(formats.encoding(data), "replace")


def is_signed(keyid: str, signature: bytes, message: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(keyid)).verify(signature, message)
    except InvalidSignature, ValueError:
        return False
    return True


def _in_config(name: str) -> str:
    # The rule that Git follows on every platform. A relative folder could be inside a repository.
    home = os.environ.get("XDG_CONFIG_HOME", "")
    return f"{home if home.startswith('/') else os.path.expanduser('~/.config')}/coherency/{name}"


def locations() -> Locations:
    """Where the key and the trust list are now, as absolute paths."""
    trust_file, inline = _trust_setting()
    return Locations(os.path.abspath(key_path()), os.path.abspath(trust_file), inline)


def key_path() -> str:
    if found := override.get():
        return found.key_file
    return os.environ.get("COHERENCY_KEY_FILE") or _in_config("key.pem")


def read_key() -> bytes | None:
    try:
        return files.read(key_path())
    except OSError:
        return None


def make_key() -> Key:
    """The user's key, made now if there is none. Raises OSError."""
    path = os.path.abspath(key_path())
    if (pem := files.read(path)) is None:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        with files.locked(path + ".lock", 10):
            if (pem := files.read(path)) is None:
                private = Ed25519PrivateKey.generate()
                pem = private.private_bytes(form.Encoding.PEM, form.PrivateFormat.PKCS8, form.NoEncryption())
                files.write(path, pem, durable=True, mode=0o600)
    return Key(pem)


def _is_keyid(text: str) -> bool:
    return len(text) == 64 and not text.lower().strip("0123456789abcdef")


def _trust_setting() -> tuple[str, list[str]]:
    """COHERENCY_TRUSTED_KEYS holds either the list's path, or keys to trust in addition to the user's list."""
    if found := override.get():
        return found.trust_file, found.also_trusted
    setting = os.environ.get("COHERENCY_TRUSTED_KEYS", "")
    inline = setting.replace(",", " ").split()
    return (_in_config("trusted"), inline) if all(map(_is_keyid, inline)) else (setting, [])


def trusted() -> dict[str, str]:
    """Each trusted key's label. The user's own key needs no entry."""
    path, inline = _trust_setting()
    found = dict.fromkeys(map(str.lower, inline), "COHERENCY_TRUSTED_KEYS")
    for number, line in enumerate(_trust_lines(path), 1):
        key, *label = line.split(None, 1) or ["#"]
        if _is_keyid(key):
            found[key.lower()] = "".join(label).strip()
        elif key[0] != "#":
            raise Unverifiable(f"line {number} of {word(path)} is not a public key; fix or delete the line")
    return found


def _trust_lines(path: str) -> list[str]:
    try:
        lines = _text(files.read(path) or b"").splitlines()
    except OSError as error:
        raise Unverifiable(f"cannot read {word(path)} ({error.strerror}); make it readable") from None
    for number, line in enumerate(lines, 1):
        # This happens when `>>` appends UTF-8 to a file in UTF-16, or the reverse.
        if "\0" in line or not line.lstrip()[:1].isascii():
            raise Unverifiable(
                f"line {number} of {word(path)} is not a public key, and the file may mix UTF-8 and UTF-16; "
                "write that line again, and save the file as UTF-8"
            )
    return lines


def set_trust(key: str, label: str | None) -> bool:
    """Add a key with a label, or with None remove it. Returns whether it was listed before."""
    if not _is_keyid(key := key.strip().lower()):
        raise BadInput(f"{quoted(key, 80)} is not a public key; pass the 64 digits that `coherency key` prints")
    path = os.path.realpath(_trust_setting()[0])
    with files.locked(path + ".lock", 10):
        before = _trust_lines(path)
        lines = [line for line in before if line.lower().split()[:1] != [key]]
        listed = len(lines) < len(before)
        if label is not None:
            lines.append(" ".join([key, *label.split()]))
        files.write(path, "".join(line + "\n" for line in lines).encode(errors="replace"), durable=True)
    return listed
