"""Gathers evidence from the tree, the store and the origin, and has it judged."""

lazy from .derivation import Deriver
lazy from .gc import KEEP_SECONDS, prune
lazy from .holders import CommandHolder, Holder, caller, hand_out, last_handout
lazy from .live import Chosen, LiveField, package_id
lazy from .look import Look, Worktree
lazy from .lookup import Lookup, Wanted, get, verify
lazy from .note_edits import MAX_TEXT, add_note, confirm_note, remove_note, share_note
lazy from .notes import Note, current_notes, show_notes
lazy from .recorder import Outcome, head_index, local_versions, receipts_between, record
lazy from .storing import PutResult, invalidate, put
