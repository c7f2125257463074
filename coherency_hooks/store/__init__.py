"""The records under `.git/coherency`, and the keys that sign them."""

lazy from .entries import Entry, EntryPredicate, NoteValue, checked_entry, is_key, sign_entry, value_id
lazy from .histories import History, patterns_of, read_histories
lazy from .log import Damaged, Ledger, sign_receipt, writer_of
lazy from .receipts import Epoch, Invalidation, Receipt, Replacement, Revocation, Tolerance, read_receipt
lazy from .store import Store
