"""Judges single words: whether a name is that of a secret, and whether a value could be one."""

import re
from enum import IntEnum
from functools import lru_cache


class Hint(IntEnum):
    """What a name says of its value."""

    NONE = 0
    MAYBE = 1
    """As `key` and `auth`, which more often have ordinary values."""
    SECRET = 2
    PASSWORD = 3
    """A secret that a person chose, so it may be any word or number."""


_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PASSWORD = re.compile(r"\w*(?:passwords?|passwd|passphrase|passcode|pwd)|(?:store|key|ssh|db)?pass(?:in|out)?|pw")
_SECRET = re.compile(r"\w*(?:secret|token|apikey)|credentials?|creds|authorization|cookie|dsn|otp|pat|webhook")
_MAYBE = {"key", "keys", "auth", "login", "signature", "sig", "pin", "secrets", "tokens", "salt"}
_KINDS_OF_KEY = re.compile("api|access|secret|private|signing|encryption|master|license|licence|account|app|auth")
_SAME_THING = {"base", "b", "value", "prod", "dev", "test", "staging"}
_ABOUT_IT = re.compile("file|path|dir|name|id|type|length|size|count|url|uri|endpoint|env|var|stdin|header|field|ttl")

_REFERENCE = re.compile(
    r"(?:(?i:bearer|basic|token) )?"
    r"(?:\$(?:[A-Z_][A-Z\d_]*|npm_\w+|\d|env:\w+)|\$?\{(?:env:|input:)?[\w.]+\}|\$?\{\{.*|\$\(.*|%\w+%|<.*|\[[A-Z]+\]"
    r"|[*.]*|(?i:true|false|null|none|yes|no))"
)
_PATH = re.compile(r"(?:\.{0,2}|~|\$\w+|\$\{\w+\})(?:/[a-z\d_.*-]{1,24})+/?|[\w./-]*\.(?:pem|key|json|env|txt|p12)")
_PLAIN = re.compile(r"[A-Z]?[a-z_./:,*-]*|\d{1,3}|[a-z\d_.*-]{1,16}(?:/[a-z\d_.*-]{0,16})+")
_LONGEST_ORDINARY = 200


@lru_cache(maxsize=4096)
def hint(name: str) -> Hint:
    """Of a variable, option, header or key, such as `DB_PASSWORD`, `--api-key` or `sonar.login`."""
    words = [piece.lower() for piece in _PIECE.findall(name[-80:]) if not piece.isdigit()]
    while words[1:] and words[-1] in _SAME_THING:
        words.pop()
    if not words or words[0] in ("no", "skip", "with", "use", "ask"):
        return Hint.NONE
    *before, last = words
    if _PASSWORD.fullmatch(last):
        return Hint.PASSWORD
    is_key = last in ("key", "keys") and bool(before) and _KINDS_OF_KEY.fullmatch(before[-1])
    if is_key or _SECRET.fullmatch(last) or words[-2:] in (["sonar", "login"], ["webhook", "url"]) or name == "_auth":
        return Hint.SECRET
    earlier = any(word != "pass" and (_PASSWORD.fullmatch(word) or _SECRET.fullmatch(word)) for word in before)
    return Hint.MAYBE if last in _MAYBE or (earlier and not _ABOUT_IT.fullmatch(last)) else Hint.NONE


def names_a_place(value: str) -> bool:
    """Whether it only says where a value is: a variable, a placeholder or a path."""
    return len(value) <= _LONGEST_ORDINARY and bool(_REFERENCE.fullmatch(value) or _PATH.fullmatch(value))


def is_plain(value: str) -> bool:
    """Whether it is an everyday word, a small number, or what `names_a_place` accepts."""
    return names_a_place(value) or (len(value) <= _LONGEST_ORDINARY and bool(_PLAIN.fullmatch(value)))


def is_random(value: str) -> bool:
    """Whether a run of letters and digits was generated, unlike `generateOpenApi3Client`."""
    mixed = value not in (value.lower(), value.upper()) and any(map(str.isdigit, value))
    return mixed and len(value) < 3.5 * len(_PIECE.findall(value))
