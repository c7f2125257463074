"""Finds a compaction in the transcript of an agent that has no event for one."""

import os

from coherency_hooks.agents.adapters.protocol import Transcript

UNSAVED_BYTES = 1 << 20
"""A call that finds nothing new reads up to this much again, rather than write how far it has read."""


def size(transcript: Transcript | None) -> int:
    return os.path.getsize(transcript.path) if transcript and os.path.isfile(transcript.path) else 0


def shows_compaction(transcript: Transcript | None, start: int, end: int) -> bool:
    if not transcript or start >= end:
        return False
    try:
        with open(transcript.path, "rb") as stream:
            stream.seek(start)
            return transcript.compaction in stream.read(end - start)
    except OSError:
        return False
