"""The live working tree and a commit, behind one interface."""

lazy from coherency_hooks.tree.checkouts import Checkouts, CheckoutsState
lazy from coherency_hooks.tree.commit import CommitTree, Submodules
lazy from coherency_hooks.tree.live import Folders, LiveTree
lazy from coherency_hooks.tree.watch import KEEP_EVERY_SECONDS, Hashed, Watch

__all__ = [
    "KEEP_EVERY_SECONDS", "Checkouts", "CheckoutsState", "CommitTree", "Folders", "Hashed", "LiveTree", "Submodules",
    "Watch",
]  # fmt: skip
