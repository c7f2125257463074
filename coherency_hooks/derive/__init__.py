"""Derives values. A deriver is a pure function of a view, and runs no project code."""

lazy from .facts import BROKEN, Derived, Fact, Label, facts_of
lazy from .outline import cut
lazy from .shipped import instruction_files
lazy from .values import derive_value, validated
