"""Derives values. A deriver is a pure function of a view, and runs no project code."""

lazy from .conventions import instruction_files
lazy from .cutting import cut, size
lazy from .facts import ANSWERS, BROKEN, MAIN_LANGUAGE, Derived, Fact, Label, facts_of
lazy from .migrations import migrations_among
lazy from .narrowing import may_concern
lazy from .packages import packages_of
lazy from .values import derive_package, derive_value, validated
