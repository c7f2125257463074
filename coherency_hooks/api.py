"""The public API. Import these names from `coherency_hooks`; every other module is private."""

from coherency_hooks.base.clock import Instant
from coherency_hooks.base.errors import BadInput, CoherencyError, Unverifiable
from coherency_hooks.base.package import __version__
from coherency_hooks.manifest.view import View
from coherency_hooks.verdict.decide import Verdict
from coherency_hooks.verdict.report import Difference, FieldReport, PutResult, Report
from coherency_hooks.verifier.verifier import Verifier

__all__ = [
    "BadInput",
    "CoherencyError",
    "Difference",
    "FieldReport",
    "Instant",
    "PutResult",
    "Report",
    "Unverifiable",
    "Verdict",
    "Verifier",
    "View",
    "__version__",
]
