"""Reports the progress of long work to a listener, if there is one."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextvars import ContextVar

listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("listener", default=None)
"""Called with a label, the steps done and the total number of steps."""


def track[T](items: Collection[T], label: str) -> Iterable[T]:
    report = listener.get()
    return _tracked(items, label, report) if report and items else items


def _tracked[T](items: Collection[T], label: str, report: Callable[[str, int, int], None]) -> Iterator[T]:
    step = len(items) // 100 + 1
    for done, item in enumerate(items):
        if done % step == 0:
            report(label, done, len(items))
        yield item
    report(label, len(items), len(items))
