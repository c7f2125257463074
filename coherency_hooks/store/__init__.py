"""The records under `.git/coherency`, and the keys that sign them."""

lazy from coherency_hooks.store.entries import (
    Entry,
    EntryPredicate,
    NoteValue,
    checked_entry,
    is_key,
    sign_entry,
    value_id,
)
lazy from coherency_hooks.store.histories import History, patterns_of, read_histories
lazy from coherency_hooks.store.log import Damaged, Ledger, sign_receipt, writer_of
lazy from coherency_hooks.store.receipts import (
    Epoch,
    Invalidation,
    Receipt,
    Replacement,
    Revocation,
    Tolerance,
    read_receipt,
)
lazy from coherency_hooks.store.store import Store
lazy from coherency_hooks.store.temporary import make_temporary_folder, temporary_folder

__all__ = [
    "Damaged", "Entry", "EntryPredicate", "Epoch", "History", "Invalidation", "Ledger", "NoteValue", "Receipt",
    "Replacement", "Revocation", "Store", "Tolerance", "checked_entry", "is_key", "make_temporary_folder",
    "patterns_of", "read_histories", "read_receipt", "sign_entry", "sign_receipt", "temporary_folder", "value_id",
    "writer_of",
]  # fmt: skip
