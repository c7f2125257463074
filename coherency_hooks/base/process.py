"""Speed-ups that are safe in our own short-lived processes, and not in a program that uses the library."""

import gc
import os
import sys
from collections.abc import Callable

_own_process = False


def run_and_exit(module: str) -> None:
    """Call a module's `main`. Nothing may rely on exit handlers, or on a file being closed for it."""
    global _own_process
    _own_process = True
    gc.disable()  # until the imports are done, which make many objects and no garbage
    main = __import__(module, fromlist=["main"]).main
    gc.set_threshold(200_000)
    gc.enable()
    status = main() or 0
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            pass  # a closed pipe
    os._exit(status)


def in_parallel(check: Callable[[], bool]) -> Callable[[], bool]:
    """Start a check in a second process, and return a way to wait for it. The GIL rules out threads.

    The answer is True only if the check ran and returned True. Otherwise the caller must run it.
    """
    try:
        child = os.fork() if _own_process and len(sys._current_frames()) == 1 else None
    except OSError:
        child = None
    if child == 0:
        try:
            os._exit(0 if check() else 1)
        finally:
            os._exit(1)

    def passed() -> bool:
        try:
            return child is not None and os.waitpid(child, 0)[1] == 0
        except ChildProcessError:  # whoever started us ignores SIGCHLD
            return False

    return passed
