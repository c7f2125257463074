"""What a check says. All that is not well comes with a remedy."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "problem"]
    detail: str
    remedy: str = ""
    line: str = ""
    """What the remedy says to add, exactly."""


def ok(check: str, detail: str) -> Finding:
    return Finding(check, "ok", detail)


def warning(check: str, detail: str, remedy: str) -> Finding:
    return Finding(check, "warning", detail, remedy)


def problem(check: str, detail: str, remedy: str, line: str = "") -> Finding:
    return Finding(check, "problem", detail, remedy, line)
