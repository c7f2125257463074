"""What the package knows of languages and tools. Each folder is one ecosystem, and nothing else lists them.

table.toml      Its files and tools. `tables.py` describes the keys.
reader.py       Functions that take facts from a file, if the table names any. `document.py` is what they are given.
references.py   Functions that find the files which a file pulls in, if the table names any.
"""

lazy from coherency_hooks.ecosystems.document import Document, reader_named, without_conflict
lazy from coherency_hooks.ecosystems.findings import Findings, Item, Problem, why_unreadable
lazy from coherency_hooks.ecosystems.references import find_references
lazy from coherency_hooks.ecosystems.tables import Rule, read_tables

__all__ = [
    "Document", "Findings", "Item", "Problem", "Rule", "find_references", "read_tables", "reader_named",
    "why_unreadable", "without_conflict",
]  # fmt: skip
