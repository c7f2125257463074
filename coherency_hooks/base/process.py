"""Savings that only a short-lived program of our own may make, and a host of the library may not."""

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


def beside(check: Callable[[], bool]) -> Callable[[], bool]:
    """Start a check in a second process, and return a way to wait for it. Threads would fight over the GIL.

    The answer is True only if the check ran and said so. Otherwise the caller has to do it itself.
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

    def agreed() -> bool:
        try:
            return child is not None and os.waitpid(child, 0)[1] == 0
        except ChildProcessError:  # whoever started us ignores SIGCHLD
            return False

    return agreed
