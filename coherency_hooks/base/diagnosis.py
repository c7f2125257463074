"""The result of one check of `doctor`. Each warning and problem comes with a remedy."""

from typing import Literal, NamedTuple


class Diagnosis(NamedTuple):
    check: str
    status: Literal["ok", "warning", "problem"]
    detail: str
    remedy: str = ""
    line: str = ""
    """The exact line that the remedy says to add."""


def ok(check: str, detail: str) -> Diagnosis:
    return Diagnosis(check, "ok", detail)


def warning(check: str, detail: str, remedy: str) -> Diagnosis:
    return Diagnosis(check, "warning", detail, remedy)


def problem(check: str, detail: str, remedy: str, line: str = "") -> Diagnosis:
    return Diagnosis(check, "problem", detail, remedy, line)
