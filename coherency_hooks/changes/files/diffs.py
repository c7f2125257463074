"""Compares two texts, line by line."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from typing import NamedTuple

_MOST_PLACES = 120
"""With more places that differ, `difflib` can take seconds, and no diff would be short."""
_MOST_LINES, _MOST_RANGES = 1000, 4
_LONG_LINE, _AROUND = 160, 30


class Diff(NamedTuple):
    lines: tuple[str, ...]
    """`@@ line N` starts each hunk, and `-` or `+` each other line. Of a large change, only some of the lines."""
    ranges: str
    """Where the new text differs, such as "lines 3-9, 40". Empty if it does not."""


def between(old: str, new: str) -> Diff:
    before, after = (text.rstrip("\n").split("\n") if text.strip("\n") else [] for text in (old, new))
    start, end = span(before, after)
    kept_at_end = len(after) - end
    removed, added = before[start : len(before) - kept_at_end], after[start:end]
    if not (removed or added):
        return Diff((), "")
    if removed and added and len(set(pairwise(removed)) ^ set(pairwise(added))) > _MOST_PLACES:
        return _roughly(removed, added, start)
    hunks = [each[1:] for each in SequenceMatcher(None, removed, added).get_opcodes() if each[0] != "equal"]
    lines = []
    for old_start, old_end, new_start, new_end in hunks:
        lines += [f"@@ line {start + new_start + 1}", *_hunk(removed[old_start:old_end], added[new_start:new_end])]
    ranges = _ranges([(start + new_start, start + new_end) for _, _, new_start, new_end in hunks])
    return Diff(tuple(lines[:_MOST_LINES]), ranges)


def _roughly(removed: list[str], added: list[str], start: int) -> Diff:
    """A line counts as changed if it did not follow the line before it already."""
    known, old, new = set(pairwise(removed)), set(removed), set(added)
    numbers = sorted({0, len(added) - 1, *(n for n, pair in enumerate(pairwise(added), 1) if pair not in known)})
    runs = ([start + n for _, n in run] for _, run in groupby(enumerate(numbers), lambda at: at[1] - at[0]))
    lines = [*(f"+{line}" for line in added if line not in old), *(f"-{line}" for line in removed if line not in new)]
    return Diff((*lines[:_MOST_LINES], "...") if lines else (), _ranges([(run[0], run[-1] + 1) for run in runs]))


def span(before: list[str], after: list[str]) -> tuple[int, int]:
    """The part of `after` that is left without the lines that both start and end with."""
    start = _common(before, after)
    return start, len(after) - _common(before[start:][::-1], after[start:][::-1])


def _common(one: Sequence[str], other: Sequence[str]) -> int:
    return next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _hunk(removed: list[str], added: list[str]) -> list[str]:
    if len(removed) == len(added) and removed:
        removed, added = map(list, zip(*map(_shortened, removed, added, strict=True), strict=True))
    return [*(f"-{line}" for line in removed), *(f"+{line}" for line in added)]


def _shortened(old: str, new: str) -> tuple[str, str]:
    """Of two long lines, the part around their difference."""
    if max(len(old), len(new)) <= _LONG_LINE:
        return old, new
    same = _common(old, new)
    start = max(0, same - _AROUND)
    cut = max(0, _common(old[same:][::-1], new[same:][::-1]) - _AROUND)
    old, new = ("..." * bool(start) + line[start : len(line) - cut] + "..." * bool(cut) for line in (old, new))
    return old, new


def _ranges(spans: list[tuple[int, int]]) -> str:
    """Past a few ranges, those that lie closest together are joined."""
    gaps = sorted(range(1, len(spans)), key=lambda n: spans[n - 1][1] - spans[n][0])
    starts = [0, *sorted(gaps[: _MOST_RANGES - 1])]
    joined = [(spans[first][0] + 1, spans[after - 1][1]) for first, after in pairwise([*starts, len(spans)])]
    text = ", ".join(f"{first}-{last}" if last > first else str(first) for first, last in joined)
    return f"line {text}" if text.isdigit() else f"lines {text}"
