"""The live working tree and a commit, behind one interface."""

lazy from .checkouts import Checkouts, CheckoutsState
lazy from .commit import CommitTree, Submodules
lazy from .live import Folders, LiveTree
lazy from .watch import KEEP_EVERY_SECONDS, Hashed, Watch
