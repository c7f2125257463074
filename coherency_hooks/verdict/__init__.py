"""Tickets, the trust decision and reports. No I/O."""

lazy from coherency_hooks.verdict.decision import Evidence, Verdict, decide
lazy from coherency_hooks.verdict.holding import Holding, Match, Thing
lazy from coherency_hooks.verdict.report import (
    Difference,
    FieldReport,
    OriginReport,
    PutResult,
    Report,
    manifest_digest,
    reason_text,
)
lazy from coherency_hooks.verdict.ticket import decode_ticket, encode_ticket

__all__ = [
    "Difference", "Evidence", "FieldReport", "Holding", "Match", "OriginReport", "PutResult", "Report", "Thing",
    "Verdict", "decide", "decode_ticket", "encode_ticket", "manifest_digest", "reason_text",
]  # fmt: skip
