"""Parses a command line. Only the parser of the command at hand is built: all would cost a third of a call."""

import argparse
from functools import partial
from typing import NoReturn
lazy import difflib

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.package import __version__
from coherency_hooks.base.text import quoted
from coherency_hooks.cli.commands import COMMANDS, COMMON, Command

_STATUSES = "exit status: 0 proceed or done; 1 do not trust, or refused; 2 bad usage or input; 3 a bug"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}; see `{self.prog} --help`")


def parse(argv: list[str]) -> tuple[Command, argparse.Namespace]:
    """The common options may stand before the command or after it."""
    name, rest = _split(argv)
    if name not in COMMANDS:
        _overview(name, rest)
    command = COMMANDS[name]
    parser = _Parser(
        prog=f"coherency {name}",
        description=command.summary + ".",
        epilog=f"example:\n  coherency {command.example}",
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=100),
        allow_abbrev=False,
    )
    for flags, options in (command.arguments | COMMON).items():
        parser.add_argument(*flags.split(), **options)
    args, unplaced = parser.parse_known_args(rest)
    return command, parser.parse_intermixed_args(rest) if unplaced else args


def _split(argv: list[str]) -> tuple[str, list[str]]:
    name, rest, words = "", [], iter(argv)
    for each in words:
        if each in ("-C", "-s", "--schema"):
            rest += [each, *[value for value in [next(words, None)] if value is not None]]
        elif each.startswith("-"):
            rest.append(each)
        elif (name := f"{name} {each}".strip()) not in ("note", "trust"):
            break
    return name, [*rest, *words]


def _overview(name: str, options: list[str]) -> NoReturn:
    if "--version" in options and not name:
        print(f"coherency {__version__}")
        raise SystemExit(0)
    group = {key: command for key, command in COMMANDS.items() if f" {key}".startswith(f" {name} ".rstrip())}
    if name not in ("", "note", "trust"):
        close = difflib.get_close_matches(name, COMMANDS, 1)
        remedy = f"did you mean `coherency {close[0]}`?" if close else "see `coherency --help`"
        raise BadInput(f"there is no command {quoted(name)}; {remedy}")
    print(f"usage: coherency [-C DIR] [-s NAME] [--json] [--version] {name + ' ' if name else ''}COMMAND ...\n")
    print("Stop coding agents from acting on stale knowledge of a repository.\n\ncommands:")
    for key, command in group.items():
        print(f"  {key:<14}{command.summary}")
    print(f"\nexample:\n  coherency {next(iter(group.values())).example}\n\n{_STATUSES}")
    raise SystemExit(0 if {"-h", "--help"} & set(options) else 2)
