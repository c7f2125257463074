"""How long one check against a schema may take. A repository writes the schema, so nothing else bounds that.

A check starts with half a second of its thread's processor time, and earns more as it moves on through the value.
So a large value gets the time that it needs, and a check that goes round in one place is stopped.
"""

from functools import lru_cache
from time import thread_time
from typing import Any

import regex

from coherency_hooks.base.text import quoted

SECONDS = 0.5
_SECONDS_PER_ITEM = 0.001
_SPARE_PER_ITEM = 5e-6  # one step can handle the whole value, as when an error quotes it
_PASSES = 8
"""How often a schema may go through the whole value, as `anyOf` makes it, and still earn time."""

PATTERN_SECONDS = 0.3
_SECONDS_PER_SEARCH, _SECONDS_PER_CHARACTER = 5e-5, 1e-6
_SECOND_CHANCE_SECONDS = 0.01
MAX_REPEATS = 100_000

_COUNTED = regex.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]?|\{\s*(\d[\d\s]*+)|.", regex.DOTALL)
_timed_out: set[str] = set()
"""Several fields may share a slow pattern, and each is checked by itself."""


class TooSlow(Exception):
    """The message says what passed its limit, and what to do."""


class Budget:
    def __init__(self, value: object) -> None:
        items = _count(value)
        self._most = SECONDS + items * _SPARE_PER_ITEM
        self._deadline, self._moves = thread_time() + self._most, items * _PASSES
        self._for_patterns = PATTERN_SECONDS

    def check(self) -> None:
        if thread_time() > self._deadline:
            raise TooSlow(f"the schema passes the limit of {SECONDS} s on it; nest fewer anyOf, oneOf, allOf and $ref")

    def move_on(self) -> None:
        """The check turns to an item of a list or an object."""
        if self._moves:
            self._moves -= 1
            self._deadline = min(self._deadline + _SECONDS_PER_ITEM, thread_time() + self._most)

    def search(self, pattern: str, text: str) -> bool:
        """Raises TooSlow and regex.error."""
        self.check()
        compiled, began = _compiled(pattern), thread_time()
        earned = _SECONDS_PER_SEARCH + len(text) * _SECONDS_PER_CHARACTER
        left = min(self._for_patterns, _SECOND_CHANCE_SECONDS) if pattern in _timed_out else self._for_patterns
        try:
            # The timeout counts the time of all threads, so the others must not run meanwhile.
            found = compiled.search(text, timeout=left + earned, concurrent=False)
            self._for_patterns = min(self._for_patterns + earned - (thread_time() - began), PATTERN_SECONDS)
            if self._for_patterns > 0:
                return found is not None
        except TimeoutError, MemoryError:
            _timed_out.add(pattern)
        raise TooSlow(
            f"the schema's pattern {quoted(pattern, 80)} passes the limit of {PATTERN_SECONDS} s on it; "
            "write the pattern so that it can match a text in only one way"
        )


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> regex.Pattern[str]:
    """The library writes out each counted repeat, and has no time limit for that."""
    sizes, last = [0], 0
    for token in _COUNTED.finditer(pattern):
        if token[0] == "(":
            sizes.append(last := 0)
        elif token[0] == ")" and sizes[1:]:
            last = sizes.pop()
            sizes[-1] += last
        elif token[1]:
            more = max(last, 1) * max(int("".join(token[1].split())[:12]) - 1, 0)
            sizes[-1], last = sizes[-1] + more, last + more
        elif not token[0].isspace() and token[0] != "}":
            sizes[-1], last = sizes[-1] + 1, 1
        if sizes[-1] > MAX_REPEATS:
            cause = f"passes the limit of {MAX_REPEATS:,} characters, repeats included"
            raise TooSlow(f"the schema's pattern {quoted(pattern, 80)} {cause}; use minLength or enum")
    return regex.compile(pattern)


def _count(value: object) -> int:
    pending: list[Any] = [value]
    for item in pending:  # grows as it goes
        pending += item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
    return len(pending)
