"""Prints all output, and escapes control characters, so that a repository's text cannot control a terminal."""

import json
import sys
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

lazy from rich import box
lazy from rich.console import Console
lazy from rich.progress import Progress
lazy from rich.table import Column, Table
lazy from rich.text import Text

from coherency_hooks.base import progress
from coherency_hooks.base.text import plain

_QUIET_SECONDS = 0.3  # work that ends sooner shows no bar, and never loads rich
_STYLES = {
    "green": "CACHE_CURRENT PROCEED: current agrees ok epoch",
    "yellow": "CACHE_WITHIN_TOLERANCE PROCEED_WITH_CAUTION: CACHE_MISS stale lags differs warning tolerance",
    "red": "UNVERIFIABLE INVALIDATION_BROADCASTED CACHE_STALE_INVALIDATE INVALIDATE: contradicts revoked "
    "unverifiable problem refused invalidation",
}
_STYLE_OF = {word: style for style, words in _STYLES.items() for word in words.split()}
_bar: Progress | None = None


def prepare() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def data(value: object) -> None:
    _end_bar()
    print(json.dumps(value, indent=2 if sys.stdout.isatty() else None))


def text(*lines: str) -> None:
    """Each string becomes one line, even if it has a newline. A directive is coloured on a terminal."""
    _end_bar()
    for line in lines:
        line, first = plain(line, 1 << 20), line.partition(" ")[0]
        if sys.stdout.isatty() and first.endswith(":") and first in _STYLE_OF:
            _console().print(Text.assemble((first, "bold " + _STYLE_OF[first]), line[len(first) :]), soft_wrap=True)
        else:
            print(line)


def result(args: Namespace, value: object, *lines: str) -> None:
    """Prints the value with --json, and otherwise the lines."""
    data(value) if args.json else text(*lines)


def remark(message: str) -> None:
    """A line on standard error, which is not part of the result."""
    _end_bar()
    print("coherency: " + plain(message), file=sys.stderr)


def untrusted(key: str) -> str:
    return f"Records of an untrusted key were ignored. If you know it: coherency trust add {key}"


def error(message: str, *, as_json: bool = False) -> None:
    for each in message.rstrip().split("\n"):
        remark(each)
    if as_json:
        data({"error": message})


def table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Coloured and wrapped on a terminal; elsewhere, one aligned line for each row."""
    _end_bar()
    cells = [[plain(cell) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        widths = [min(40, max(map(len, column))) for column in zip(headers, *cells, strict=True)]
        for row in [[header.upper() for header in headers], *cells]:
            print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
        return
    columns = [Column(Text(plain(header)), overflow="fold") for header in headers]
    for column, texts in zip(columns[:-1], zip(*cells, strict=True), strict=False):
        column.no_wrap = max(map(len, texts)) <= 25
    drawn = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in cells:
        drawn.add_row(*(Text(cell, _STYLE_OF.get(cell, "")) for cell in row))
    _console().print(drawn)


@contextmanager
def progress_bar() -> Iterator[None]:
    began = time.monotonic()

    def show(label: str, done: int, total: int) -> None:
        global _bar
        if _bar is None and time.monotonic() - began > _QUIET_SECONDS:
            _bar = Progress(console=_console(stderr=True), transient=True, redirect_stdout=False)
            _bar.add_task(label)
            _bar.start()
        if _bar is not None:
            _bar.update(_bar.task_ids[0], description=label, completed=done, total=total)

    try:
        with progress.listener.set(show if sys.stderr.isatty() else None):
            yield
    finally:
        _end_bar()


def _end_bar() -> None:
    global _bar
    if _bar is not None:
        _bar.stop()
        _bar = None


def _console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, highlight=False)  # it honours NO_COLOR
