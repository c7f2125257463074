"""Computes each field's inputs, their digests and its version from a tree."""

lazy from coherency_hooks.manifest.build import Manifest, ManifestState
lazy from coherency_hooks.manifest.definitions import definitions_on_disk, read_definitions
lazy from coherency_hooks.manifest.matching import Matcher, matches_nothing, selects
lazy from coherency_hooks.manifest.rules import Compiled, Rules, builtin_rules
lazy from coherency_hooks.manifest.view import FACT, Inputs, View, changed_paths

__all__ = [
    "FACT", "Compiled", "Inputs", "Manifest", "ManifestState", "Matcher", "Rules", "View", "builtin_rules",
    "changed_paths", "definitions_on_disk", "matches_nothing", "read_definitions", "selects",
]  # fmt: skip
