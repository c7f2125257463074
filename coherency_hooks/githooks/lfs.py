"""What Git LFS takes for its own hook.

It reads the first 1,024 bytes and strips the white space. If that is its script, it leaves the file alone. If
nothing is left, it overwrites the file. Anything else makes `git lfs install` fail. So our part starts after those
bytes, and `hooks/restore.sh` has it put back whenever LFS has rewritten or deleted the file.
"""

import re

EVENTS = ("post-checkout", "post-commit", "post-merge")
PADDING = " " * 1024 + "\n"


def is_script(text: str, event: str) -> bool:
    """Whether this is the hook that some release of Git LFS writes, with nothing added."""
    pattern = rf'#!/bin/sh\ncommand -v git-lfs .*\ngit lfs {event} "\$@"\n'
    return len(text) < len(PADDING) and bool(re.fullmatch(pattern, text))
