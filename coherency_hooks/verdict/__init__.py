"""Tickets, the trust decision and reports. No I/O."""

lazy from .decision import Evidence, Reason, Verdict, decide
lazy from .holding import Holding, Match, Thing, decode_ticket, encode_ticket
lazy from .report import Difference, FieldReport, OriginReport, PutResult, Report, reason_text
