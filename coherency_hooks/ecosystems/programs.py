"""Reads each ecosystem's `commands.toml`, which says what its programs do. All its sections are optional:

    manifests = "go.mod"                # files that make their folder a project
    general = true                      # its runners and programs serve projects in any language
    minor = true                        # beside another project, it is not the main one
    launchers = { "uv run" = "--with" } # words that start another program, and their options that take a value

    [usual]                             # by a file in the project's folder; the first that names an answer gives it
    "go.mod" = { test = "go test ./..." }

    [programs]                          # by the words that start a command; the keys are those of `Program`
    "go test" = { does = "test" }

    [runners]                           # programs that run tasks; the keys are those of `Runner`
    make = { starts = ["make"] }

    [tasks]                             # files that declare tasks, and the function in `tasks.py` that reads them
    "makefile gnumakefile" = "make"

    [actions]                           # what a GitHub action runs; {name} is one of its inputs
    "pre-commit/action" = "pre-commit run --all-files"

A string may hold several names or options, with spaces between them. File names are in lower case and may hold one `*`.
"""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from coherency_hooks.base import formats


class Program(NamedTuple):
    ecosystem: str
    name: str
    """These two come from its position in the tables. A name is a command's first words; `a|b` means either."""
    does: str = ""
    """An answer's name; `types`; `watch`; `system` if it needs more than the project's tools; or `nothing`."""
    one: str = ""
    """How it runs one test. `{all}` is the command for all tests, `{carried}` the options in `carries`, and `{}` the
    program as the repository starts it, with those options."""
    carries: str = ""
    """Options, each with a value, that one test needs as much as all do."""
    variables: Mapping[str, str] = frozendict()
    """By an option of its launcher, the `NAME=value` that has the same effect."""
    checks: str = ""
    """Options that stop a formatter from rewriting files."""
    writes: str = ""
    """Options that make it rewrite files. A formatter that has any rewrites nothing without one."""
    files: str = ""
    """What to pass if a command names no files, since it then does nothing."""
    formats: bool = False
    """A linter that also formats, when it rewrites files."""
    once: str = ""
    """It watches files unless it is given one of these words."""
    narrows: str = ""
    """Options with which it does only a part of its job, or another job."""
    noise: str = ""
    """Options that only CI needs. One that ends in `=` takes a value."""
    goal: bool = False
    """The name's last word may come anywhere in the command, and the name is all that one needs to type."""
    instead: str = ""
    """What to type in its place, since a contributor may not have it. With `-`, there is nothing."""
    bare: bool = False
    """It is not installed in the project's environment, so it takes no launcher."""


class Runner(NamedTuple):
    name: str
    starts: Sequence[str] = ()
    """The words that come before a task's name."""
    many: bool = False
    """It takes several tasks at once."""
    selects: str = ""
    """Options whose value names the tasks."""
    folder: str = ""
    """Options whose value is the folder to run in."""
    elsewhere: str = ""
    """Options that make it run the tasks of other packages."""
    rank: int = 1
    """Of two tasks with one name, that of the lower rank is the answer."""
    inside: bool = False
    """Its tasks find the project's tools by themselves."""
    passes: bool = False
    """It passes further options on to the task's last command."""
    installed: bool = False
    """The runner itself is one of the project's tools."""


class Knowledge(NamedTuple):
    ecosystem: str
    manifests: str = ""
    general: bool = False
    minor: bool = False
    launchers: Mapping[str, str] = frozendict()
    usual: Mapping[str, Mapping[str, str]] = frozendict()
    programs: Sequence[Program] = ()
    runners: Sequence[Runner] = ()
    tasks: Mapping[str, str] = frozendict()
    actions: Mapping[str, str] = frozendict()


@cache
def read_knowledge() -> list[Knowledge]:
    """In the order of the folders' names. An unknown key raises, so that any test finds it."""
    folder, found = os.path.dirname(__file__), []
    for ecosystem in sorted(os.listdir(folder)):
        if os.path.isfile(path := os.path.join(folder, ecosystem, "commands.toml")):
            with open(path, "rb") as stream:
                table = formats.parse(path, stream.read())
            table["programs"] = [Program(ecosystem, name, **keys) for name, keys in table.get("programs", {}).items()]
            table["runners"] = [Runner(name, **keys) for name, keys in table.get("runners", {}).items()]
            found.append(Knowledge(ecosystem, **table))
    return found
