"""Tickets, the trust decision and reports. No I/O."""

lazy from .decision import Evidence, OriginReport, Reason, Verdict, decide
lazy from .holding import Holding, Match, Thing
lazy from .report import CORRECTION_ENDED, MOST_PATHS, Difference, FieldReport, Report, reason_text
lazy from .short_ticket import PACKAGE_DIGITS, STAMP_MODULUS, completed, stands_for
lazy from .ticket import Ticket, decode_ticket, encode_ticket
