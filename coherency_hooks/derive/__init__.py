"""Derives values. A deriver is a pure function of a view, and runs no project code."""

lazy from coherency_hooks.derive.facts import BROKEN, Derived, Fact, Label, facts_of
lazy from coherency_hooks.derive.outline import cut
lazy from coherency_hooks.derive.shipped import instruction_files
lazy from coherency_hooks.derive.values import derive_value, validated

__all__ = ["BROKEN", "Derived", "Fact", "Label", "cut", "derive_value", "facts_of", "instruction_files", "validated"]
