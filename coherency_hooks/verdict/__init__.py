"""Tickets, the trust decision and reports. No I/O."""

lazy from .decision import Evidence, OriginReport, Reason, Verdict, decide
lazy from .holding import Holding, Match, Thing, decode_ticket, encode_ticket
lazy from .report import MOST_PATHS, Difference, FieldReport, Report, reason_text
