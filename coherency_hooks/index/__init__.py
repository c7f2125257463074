"""The current versions of a worktree, a commit or the origin. Each index's `versions()` reads only what changed."""

lazy from coherency_hooks.index.commit import CommitIndex
lazy from coherency_hooks.index.inputs import came_and_went, explanation_of, has_private_input, written_since
lazy from coherency_hooks.index.origin import OriginIndex
lazy from coherency_hooks.index.versions import Versions
lazy from coherency_hooks.index.worktree import WorktreeIndex

__all__ = [
    "CommitIndex", "OriginIndex", "Versions", "WorktreeIndex", "came_and_went", "explanation_of", "has_private_input",
    "written_since",
]  # fmt: skip
