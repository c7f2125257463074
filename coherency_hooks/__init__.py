"""Stop coding agents from acting on stale or contradictory knowledge of a repository.

This is the public API, and every other module is private. The imports are lazy since each hook loads this file.
"""

lazy from coherency_hooks.base.clock import Instant
lazy from coherency_hooks.base.errors import BadInput, CoherencyError, Unverifiable
lazy from coherency_hooks.base.package import __version__
lazy from coherency_hooks.changes import FileChange
lazy from coherency_hooks.library import Verifier
lazy from coherency_hooks.manifest import View
lazy from coherency_hooks.verdict import Difference, FieldReport, Report, Verdict
lazy from coherency_hooks.verifier import PutResult

__all__ = [
    "BadInput",
    "CoherencyError",
    "Difference",
    "FieldReport",
    "FileChange",
    "Instant",
    "PutResult",
    "Report",
    "Unverifiable",
    "Verdict",
    "Verifier",
    "View",
    "__version__",
]
