"""An action: what one tool call does to files and branches, as far as its payload says. Paths are absolute."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

WHOLE_FILE = slice(None)


class Read(NamedTuple):
    path: str
    lines: slice = WHOLE_FILE
    output: str | None = None
    """What the agent was shown, if the payload has it."""
    form: Literal["exact", "within", "part"] = "exact"
    """The output is exactly these lines; or has them among other text, perhaps numbered; or may lack some of them."""


class Write(NamedTuple):
    path: str
    how: Literal["replace", "output", "edit", "remove"]
    """
    replace: the whole file gets a text that the agent chose, or another file's.
    output: the whole file gets what a program prints.
    edit: the result depends on what the file had.
    remove: the path, which may be a folder or a pattern, is deleted or moved.
    """
    text: str | None = None
    """The whole new text, if the payload has it."""
    apply: Callable[[str], str | None] | None = None
    """For an edit tool: turns the old text into the new. It gives None if the edit does not fit."""
    original: str | None = None
    """The text that the tool found."""
    moved_to: str = ""
    is_blind: bool = False
    """The agent does not see the result, as with `cp` or `sed -i`, so a file that it did not hold stays so."""


class Switch(NamedTuple):
    folder: str
    branch: str
    """As the command names it. "-" is whichever branch or commit Git chooses."""


class Action(NamedTuple):
    reads: Sequence[Read] = ()
    writes: Sequence[Write] = ()
    switches: Sequence[Switch] = ()
    folders: Sequence[str] = ()
    """Those that a command enters."""
    generated: str = ""
    """The output of a command that makes migrations."""
    began: float = 0
    """When a command that shows files started, by the clock of file times. 0 if that is not known."""

    @property
    def is_empty(self) -> bool:
        return not (self.reads or self.writes or self.switches or self.generated)

    def has_generated(self, migration: str) -> bool:
        """Whether the command's output names the file or, as with Prisma, its folder."""
        *_, folder, name = f"/{migration}".split("/")
        return (name.rpartition(".")[0] if name[0].isdigit() or not folder[:1].isdigit() else folder) in self.generated

    def paths(self) -> list[str]:
        """The files that it reads or writes."""
        targets = (path for write in self.writes for path in (write.path, write.moved_to) if path)
        return [*(read.path for read in self.reads), *targets]

    def only(self, is_kept: Callable[[str], bool]) -> Action:
        """The part that concerns some paths, such as those of one worktree."""
        writes = [each for each in self.writes if is_kept(each.path)]
        return self._replace(
            reads=[each for each in self.reads if is_kept(each.path)],
            writes=[each if is_kept(each.moved_to) else each._replace(moved_to="") for each in writes],
            switches=[each for each in self.switches if is_kept(each.folder)],
            folders=list(filter(is_kept, self.folders)),
        )
