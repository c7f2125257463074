"""From a tree and the fields' declarations to inputs, digests and versions."""

lazy from coherency_hooks.manifest.build import Manifest, ManifestState
lazy from coherency_hooks.manifest.definitions import definitions_on_disk, read_definitions
lazy from coherency_hooks.manifest.inputs import FACT, Inputs, changed_paths
lazy from coherency_hooks.manifest.matching import Matcher, matches_nothing, selects
lazy from coherency_hooks.manifest.rules import Compiled, Rules, builtin_rules
lazy from coherency_hooks.manifest.view import View

__all__ = [
    "FACT", "Compiled", "Inputs", "Manifest", "ManifestState", "Matcher", "Rules", "View", "builtin_rules",
    "changed_paths", "definitions_on_disk", "matches_nothing", "read_definitions", "selects",
]  # fmt: skip
