"""Keeps what readers found, so that one process reads a file once for all the fields.

A result is used again only if the view gives the same answer to every question that was asked for it. Results hold
the files' own text, and so perhaps secrets: they are kept in memory only.
"""

from collections.abc import Callable, Hashable, Iterator, Set
from functools import cached_property, lru_cache
from threading import Lock
from typing import Literal, cast

from coherency_hooks.base.errors import BadInput
from coherency_hooks.manifest import UNKNOWN_FEEDS, View, builtin_rules

_MAX_BYTES = 8 << 20
"""Of the files behind the results of one memo. Each result counts as a small file at least."""
_SMALL_FILE = 2048

type _Question = tuple[Literal["digest", "private", "present", "listing"], str]


class Watched:
    """A view that notes the questions which a reader asks, and their answers."""

    def __init__(self, view: View) -> None:
        self._view, self.answers, self.size = view, dict[_Question, object](), _SMALL_FILE
        self.failed = False
        """A file could not be read, which may be different next time."""

    def ask(self, question: _Question) -> object:
        answer = self.answers[question] = _answer(self._view, question)
        return answer

    @cached_property
    def present(self) -> frozenset[str]:
        return cast(frozenset[str], _Present(self))

    def __contains__(self, path: str) -> bool:
        return self.ask(("digest", path)) is not None

    def digest(self, path: str) -> str:
        self.ask(("digest", path))
        return self._view.digest(path)

    def is_private(self, path: str) -> bool:
        return bool(self.ask(("private", path)))

    def read(self, path: str) -> bytes:
        return self._content(self._view.read, path)

    def text(self, path: str) -> str:
        return self._content(self._view.text, path)

    def _content[T: (str, bytes)](self, read: Callable[[str], T], path: str) -> T:
        self.digest(path)
        try:
            content = read(path)
        except BadInput:
            self.failed = True
            raise
        self.size += len(content)
        return content


class _Present(Set[str]):
    """A reader that goes through the paths sees only those that all four fields have, so its result fits them all."""

    def __init__(self, watched: Watched) -> None:
        self._watched = watched

    def __contains__(self, path: object) -> bool:
        return bool(self._watched.ask(("present", str(path))))

    def __iter__(self) -> Iterator[str]:
        return iter(self._listing)

    def __len__(self) -> int:
        return len(self._listing)

    @cached_property
    def _listing(self) -> list[str]:
        return cast(list[str], self._watched.ask(("listing", "")))


class Memo[T]:
    def __init__(self) -> None:
        self._results: dict[Hashable, tuple[T, dict[_Question, object], int]] = {}
        self._size, self._lock = 0, Lock()

    def get(self, key: Hashable, view: View, compute: Callable[[Watched], T]) -> T:
        """`compute` may depend only on the key and on the view that it is given. Its result must not be changed."""
        if (known := self._results.get(key)) and all(_answer(view, asked) == was for asked, was in known[1].items()):
            return known[0]
        result = compute(watched := Watched(view))
        if not watched.failed and watched.size <= _MAX_BYTES:
            with self._lock:
                if self._size + watched.size > _MAX_BYTES:
                    self._results, self._size = {}, 0
                self._results[key] = result, watched.answers, watched.size
                self._size += watched.size
        return result


@lru_cache(maxsize=1 << 14)
def feeds_all(path: str) -> bool:
    """Whether a rule makes the file an input of all four fields."""
    kind = builtin_rules().kind(path)
    return kind.category == "recognised" and kind.feeds >= UNKNOWN_FEEDS


def _answer(view: View, question: _Question) -> object:
    match question:
        case "digest", path:
            return view.digest(path) if path in view else None
        case "private", path:
            return view.is_private(path)
        case "present", path:
            return path in view.present
    return sorted(filter(feeds_all, view.present))
