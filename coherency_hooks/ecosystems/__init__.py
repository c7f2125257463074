"""What the package knows of languages and tools. Each folder is one ecosystem, and nothing else lists them.

table.toml      Its files and tools. `tables.py` describes the keys.
reader.py       Functions that take facts from a file, if the table names any. `document.py` is what they are given.
references.py   Functions that find the files which a file pulls in, if the table names any.
"""
