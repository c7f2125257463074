"""The records under `.git/coherency`, and the keys that sign them."""

lazy from .entries import Entry, checked_entry, is_key, sign_entry, value_id
lazy from .histories import History, patterns_of, read_histories
lazy from .log import Damaged, Ledger, read_receipt, sign_receipt, writer_of
lazy from .predicates import EntryPredicate, Epoch, Invalidation, NoteValue, Receipt, Replacement, Revocation, Tolerance
lazy from .store import Store, private_temporary_folder
