"""Makes text from a repository safe to show in a terminal and in an agent's context."""

from collections.abc import Sequence

HIDDEN = "***"
"""Replaces a secret in a value."""


def plain(text: str, limit: int = 2000) -> str:
    """One printable line: control, format and undecodable characters become visible escapes."""
    if len(text) > limit:
        text = text[: limit - 3] + "..."
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quoted(text: str, limit: int = 200) -> str:
    """`plain`, between double quotes that the text cannot close."""
    return '"' + plain(text.replace("\\", "\\\\").replace('"', '\\"'), limit) + '"'


def word(text: str, limit: int = 120) -> str:
    """A path or name, quoted unless it is short and has only ordinary characters."""
    simple = 0 < len(text) <= limit and all(char.isalnum() or char in "._-/@+~*:" for char in text)
    return text if simple else quoted(text, limit)


def some(names: Sequence[str], most: int = 3, limit: int = 120) -> str:
    """The first few names, and a count of the rest."""
    shown = ", ".join(word(name, limit) for name in names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown
