"""Compares what a holder holds with what the sources have now, and words the differences.

`comparison.py` is the one comparison, `change.py` the record that it gives, and `wording.py` turns that into text.
Each kind of thing, or source, is one subclass of `Things` that `comparison.KINDS` lists.
"""

lazy from .change import Change
lazy from .commits import between_commits
lazy from .comparison import Comparison, Scope
lazy from .instructions import INSTRUCTION_FILES
lazy from .main_branch import MainBranch
lazy from .notes import Notes
lazy from .values import Values, differences
lazy from .wording import for_a_terminal, named_paths, once, summary, without_outside_paths
