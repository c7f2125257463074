"""Answers "what are the versions now?", at a cost that follows what has changed since the last answer.

`WorktreeIndex`, `CommitIndex` and `OriginIndex` each answer with `versions()`, and the answer is a `Versions`.
"""
