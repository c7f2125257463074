"""Gitignore-style patterns, translated once so that matching needs only `re`."""

import re
from fnmatch import fnmatchcase
from functools import cache

lazy import bracex
lazy from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import quoted

MAX_LENGTH = 1000
MAX_GLOBSTARS = 4  # each one multiplies the worst case of a failing match
MAX_ALTERNATIVES = 256
_STAR = "[^/]*"


def alternatives(pattern: str) -> list[str]:
    """`*.{js,ts}` as two patterns. Git has no braces, but otherwise such a pattern would silently match nothing."""
    try:
        return bracex.expand(pattern, keep_escapes=True, limit=MAX_ALTERNATIVES)
    except bracex.ExpansionLimitException:
        raise BadInput(f"pattern {quoted(pattern)} has over {MAX_ALTERNATIVES} alternatives") from None


def translate(pattern: str, *, check: bool = True) -> str:
    """The regular expression of one pattern, which has no braces to expand and no leading `!`.

    `check` compiles it, which is too slow for thousands of patterns that are known to be good.
    """
    if len(pattern) > MAX_LENGTH or pattern.split("/").count("**") > MAX_GLOBSTARS:
        raise BadInput(
            f"pattern {quoted(pattern)} exceeds the limit of {MAX_LENGTH} characters or {MAX_GLOBSTARS} `**`; split it"
        )
    if {"..", "."} & set(pattern.split("/")) or re.search(r"\\\w", pattern):
        raise BadInput(f"pattern {quoted(pattern)} can match nothing; write it from the root, with `/`")
    try:
        regex, _ = GitIgnoreSpecPattern.pattern_to_regex(pattern)
        if isinstance(regex, str):
            regex = _without_backtracking(regex)
            return compiled(regex).pattern if check else regex
    except ValueError, re.error:
        pass
    raise BadInput(f"{quoted(pattern)} is not a gitignore-style pattern; write one such as api/**/*.py")


def _without_backtracking(regex: str) -> str:
    """Text between two stars in one name may take its first match, so `*a*a*a*b` needs only linear time."""
    first, *rest = regex.split(_STAR)
    settled = [_STAR + part if "/" in part.replace("[^/]", "") else f"(?>{_STAR}?{part})" for part in rest[:-1]]
    return "".join([first, *settled, *(_STAR + part for part in rest[-1:])])


@cache
def compiled(regex: str) -> re.Pattern[str]:
    return re.compile(regex, re.DOTALL)  # a file name may hold a newline


def segments(pattern: str) -> list[str]:
    """A pattern's parts from the root. One without a slash applies at any depth, as in Git."""
    anchored = "/" in pattern.rstrip("/")
    # fnmatch, which `positions` uses, has no backslash escapes.
    pattern = re.sub(r"\\(.)", lambda found: f"[{found[1]}]" if found[1] in "*?[" else found[1], pattern)
    return ([] if anchored else ["**"]) + pattern.strip("/").split("/")


def reaches(pattern: list[str], folder: list[str], named: int = -1) -> bool:
    """Whether the pattern can match something in this folder. It must contain `folder[named]` literally."""
    return bool(positions(pattern, folder, named))


def positions(pattern: list[str], folder: list[str], named: int = -1) -> set[int]:
    """The indexes of the parts that a name in this folder is matched against. `len(pattern)` means any name."""
    states = {0}
    for depth, part in enumerate(folder):
        states |= {at + 1 for at in states if pattern[at : at + 1] == ["**"]}
        if depth == named:
            states = {at + 1 for at in states if pattern[at : at + 1] == [part]}
        else:
            stay = {at for at in states if at == len(pattern) or pattern[at] == "**"}
            states = stay | {at + 1 for at in states - stay if fnmatchcase(part, pattern[at])}
    return states
