"""Reads each ecosystem's `table.toml`. A table has these sections, all optional:

    [languages]
    Python = [".py", ".pyi"]            # ordinary source: its content feeds no field

    [known]
    inert = ["*.png"]                   # other files whose content feeds no field, unless a rule matches them
    state = [".claude/todos/**"]        # what tools write as they run: inert, whatever rule matches
    output = ["dist"]                   # names of build output, folders or files, where Git ignores them
    auxiliary = ["tests"]               # folders whose source does not count for the project's languages

    [linters]                           # a role from roles.toml, which gives defaults for the keys of its rules
    ESLint = { files = [".eslintrc"], packages = ["eslint"] }

    [[recognise]]                       # a rule with no role and no name
    files = ["jsr.json"]
    feeds = ["stack", "dependencies"]

The keys of a rule are the members of `Rule`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple
lazy from pathlib import Path

from coherency_hooks.base import formats


class Rule(NamedTuple):
    ecosystem: str
    role: str = ""
    name: str = ""
    """The tool's name in the profile. These three come from the rule's position in the tables."""
    files: Sequence[str] = ()
    """Gitignore-style patterns with braces. They match files in any letter case, and at any depth unless they
    start with `/`."""
    packages: Sequence[str] = ()
    """Dependencies in this ecosystem that show the tool to be in use. They may hold `*`."""
    feeds: Sequence[str] = ()
    """The sets that take the files' content."""
    lists: Sequence[str] = ()
    """The sets that take only their existence."""
    fact: str = ""
    """With `lists`: all matching files together count as this one fact."""
    fallback: bool = False
    """The rule applies only if no other matching rule feeds a set."""
    references: str = ""
    """`ECOSYSTEM.FUNCTION`, in that folder's `references.py`."""
    reader: str = ""
    """`ECOSYSTEM.FUNCTION`, in that folder's `reader.py`."""
    steps: str = ""
    """`ECOSYSTEM.FUNCTION`, in that folder's `ci.py`. It reads what CI runs, and only for `conventions`."""
    languages: Sequence[str] = ()
    """Those that a project with such a manifest may be written in, the usual one first."""
    manager: str = ""
    """The package manager to assume if no file names one."""
    implies: Mapping[str, str] = frozendict()
    """By role, a tool that comes with this one."""
    depth: int = 99
    """Files that are more than this many folders deep are left out of the profile."""
    anywhere: bool = False
    """Files count even among tests, examples and docs."""
    dev: bool = False
    """A framework, data store or API style counts even as a development dependency."""
    inherited: Literal["", "all", "tools"] = ""
    """Which of a manifest's dependencies the packages below it can use: all, or those for development."""
    inert: bool = False
    state: bool = False
    """These two are set for the patterns under `[known]`."""


class Table(NamedTuple):
    rules: list[Rule]
    languages: dict[str, list[str]]
    output: list[str]
    auxiliary: list[str]


def read_tables() -> Iterator[Table]:
    """In the order of their folders' names. An unknown role or key raises, so that any test finds it."""
    folder = Path(__file__).parent
    roles = formats.parse("roles.toml", (folder / "roles.toml").read_bytes())
    for path in sorted(folder.glob("*/table.toml")):
        ecosystem, rules = path.parent.name, list[Rule]()
        table = formats.parse(f"{ecosystem}/{path.name}", path.read_bytes())
        known = table.get("known", {})
        for section, content in table.items():
            if section == "recognise":
                rules += [Rule(ecosystem, **keys) for keys in content]
            elif section == "known":
                rules += [Rule(ecosystem, files=known.get("inert", ()), inert=True)]
                rules += [Rule(ecosystem, files=known.get("state", ()), state=True)]
            elif section != "languages":
                rules += [Rule(ecosystem, section, name, **roles[section] | keys) for name, keys in content.items()]
        yield Table(rules, table.get("languages", {}), known.get("output", []), known.get("auxiliary", []))
