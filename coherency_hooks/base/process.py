"""Runs a short-lived program without the two costs that it does not need: a tenth of a warm call each."""

import gc
import os
import sys


def run_and_exit(module: str) -> None:
    """Call a module's `main`. Nothing may rely on exit handlers, or on a file being closed for it."""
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
