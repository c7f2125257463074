"""Compares what a holder holds with what the sources have now, and words the differences.

`comparison.py` is the one comparison, `change.py` the record that it gives, and `wording.py` turns that into text.
Each kind of thing, or source, is one subclass of `Things` that `comparison.KINDS` lists.
"""

lazy from .action import WHOLE_FILE, Action, Read, Switch, Write
lazy from .branch import Branch
lazy from .change import BRANCH, FILE, MIGRATION, Change
lazy from .commits import between_commits
lazy from .comparison import Comparison, Scope
lazy from .files.comparing import Files
lazy from .files.content import without_links_above
lazy from .files.copies import FOLDERS as COPY_FOLDERS
lazy from .files.held import FileChange, HeldFiles
lazy from .files.learning import Learner
lazy from .installs import Installs
lazy from .instructions import INSTRUCTION_FILES
lazy from .moves import move
lazy from .notes import Notes
lazy from .packages import FOLDER
lazy from .paragraphs import in_paragraphs, overwritten
lazy from .values import Values, differences
lazy from .wording import for_a_terminal, named_paths, once, summary, without_outside_paths
