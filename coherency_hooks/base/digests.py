"""SHA-256 of bytes, and of JSON values in canonical form."""

import json
from collections.abc import Iterable
from hashlib import sha256


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()


def canonical(value: object) -> bytes:
    """Sorted keys, no spaces, ASCII only: equal values give equal bytes."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


def manifest_digest(versions: Iterable[tuple[str, str]]) -> str:
    """One digest for several fields, from their keys and versions."""
    return digest("".join(f"{key} {version}\n" for key, version in sorted(versions)).encode())
