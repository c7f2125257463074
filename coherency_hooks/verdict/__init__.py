"""Tickets, the trust decision and reports. No I/O."""
