"""Computes each field's inputs, their digests and its version from a tree."""

lazy from .build import Manifest, ManifestState
lazy from .definitions import definitions_on_disk, read_definitions
lazy from .matching import Matcher, matches_nothing, selects
lazy from .rules import SUPPORTING, UNKNOWN_FEEDS, Compiled, Rules, builtin_rules
lazy from .view import FACT, Inputs, View, changed_paths
