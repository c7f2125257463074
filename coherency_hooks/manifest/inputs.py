"""One field's manifest as plain data, and the difference between two."""

from coherency_hooks.base.files import shallowest_first

type Inputs = dict[str, str]
"""Each input's digest, or "" if only its existence counts. A fact maps to a file that shows it."""

FACT = "\0"
"""Starts the key of a fact about the tree's shape, as it can start no path."""


IGNORED = FACT + "ignored "
"""Starts the key of the fact that Git ignores an input. Only its names may then enter a derived value."""


def changed_paths(old: Inputs, new: Inputs) -> list[str]:
    """The paths that tell two manifests apart, shallowest first."""
    found = set()
    for key, value in old.items() ^ new.items():
        if key[0] != FACT:
            found.add(key)
        elif (key in old) != (key in new):
            found.add(value)
    return sorted(found, key=shallowest_first)
