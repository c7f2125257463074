"""What the package knows of languages and tools. Each folder is one ecosystem, and nothing else lists them.

table.toml      Its files and tools. `tables.py` describes the keys.
reader.py       Functions that take facts from a file, if the table names any. They are given a `Document`.
references.py   Functions that find the files which a file refers to, if the table names any.
"""

lazy from .document import Document, Findings, Item, Problem, reader_named, why_unreadable, without_conflict
lazy from .references import find_references
lazy from .tables import Rule, read_tables
