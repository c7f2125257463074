"""Compares what a holder holds with what the sources have now, and words the differences.

`comparison.py` is the one comparison, `change.py` the record that it gives, and `wording.py` turns that into text.
Each other kind of thing, or other source, is one subclass of `Things` that `comparison.KINDS` lists.
"""

lazy from coherency_hooks.changes.change import Change
lazy from coherency_hooks.changes.comparison import Comparison, Scope
lazy from coherency_hooks.changes.instructions import INSTRUCTION_FILES
lazy from coherency_hooks.changes.main_branch import MainBranch
lazy from coherency_hooks.changes.notes import Notes
lazy from coherency_hooks.changes.values import Values, differences
lazy from coherency_hooks.changes.wording import named_paths, once, summary, without_outside_paths

__all__ = [
    "INSTRUCTION_FILES", "Change", "Comparison", "MainBranch", "Notes", "Scope", "Values", "differences", "named_paths",
    "once", "summary", "without_outside_paths",
]  # fmt: skip
