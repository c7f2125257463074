"""The current versions of a worktree, a commit or the origin: each index's `versions()` returns a `Versions`."""

lazy from .commit import CommitIndex
lazy from .inputs import explanation_of, has_private_input, possibly_deleted_inputs, written_since
lazy from .origin import OriginIndex
lazy from .versions import Versions
lazy from .worktree import REREAD_SECONDS, WorktreeIndex
