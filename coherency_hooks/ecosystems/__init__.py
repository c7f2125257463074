"""What the package knows of languages and tools. Each folder is one ecosystem, and nothing else lists them.

table.toml      Its files and tools. `tables.py` describes the keys.
reader.py       Functions that take facts from a file, if the table names any. They are given a `Document`.
references.py   Functions that find the files which a file refers to, if the table names any.
commands.toml   What its programs do, and its usual commands. `programs.py` describes the keys.
commands.py     A subclass of `Project`, if its usual commands depend on more than the names of files.
tasks.py        Functions that read the tasks in a file, if `commands.toml` names any.
installs.py     Whether what is installed is behind a lock file, if the `installs.py` above names it. It may hand each
                package manager to a module such as `npm_install.py`.
"""

lazy from .document import Document, reader_named, without_conflict
lazy from .findings import Findings, Item, Problem, why_unreadable
lazy from .installs import Install, Lag, installs_behind
lazy from .programs import Knowledge, Program, Runner, read_knowledge
lazy from .project import MAJOR, TOOLING, Call, Files, Place, Project, Usual, in_folder, project_at
lazy from .references import find_references
lazy from .tables import Rule, read_tables
lazy from .tasks import DEFAULT, Step, Task, quoted, shell_script, step_reader, task_reader
