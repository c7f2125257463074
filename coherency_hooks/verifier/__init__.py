"""Gathers evidence from the tree, the store and the origin, and has it judged."""

lazy from coherency_hooks.verifier.command_holder import CommandHolder, caller
lazy from coherency_hooks.verifier.derivation import Deriver
lazy from coherency_hooks.verifier.gc import KEEP_SECONDS, prune
lazy from coherency_hooks.verifier.holders import Holder, last_handout
lazy from coherency_hooks.verifier.look import LiveField, Look, Worktree
lazy from coherency_hooks.verifier.lookup import Lookup, get, hand_out, verify
lazy from coherency_hooks.verifier.note_edits import MAX_TEXT, add_note, confirm_note, remove_note, share_note
lazy from coherency_hooks.verifier.notes import Note, current_notes, read_notes
lazy from coherency_hooks.verifier.recorder import Outcome, head_index, local_versions, receipts_between, record
lazy from coherency_hooks.verifier.storing import invalidate, put

__all__ = [
    "KEEP_SECONDS", "MAX_TEXT", "CommandHolder", "Deriver", "Holder", "LiveField", "Look", "Lookup", "Note", "Outcome",
    "Worktree", "add_note", "caller", "confirm_note", "current_notes", "get", "hand_out", "head_index", "invalidate",
    "last_handout", "local_versions", "prune", "put", "read_notes", "receipts_between", "record", "remove_note",
    "share_note", "verify",
]  # fmt: skip
