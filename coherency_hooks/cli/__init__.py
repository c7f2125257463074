"""Parses the command line and runs the command. Exceptions become exit statuses here, and nowhere else."""

import argparse
import os
import sys
from functools import partial
from itertools import islice
from typing import NoReturn
lazy import difflib
lazy import traceback

from coherency_hooks.base.errors import BadInput, CoherencyError
from coherency_hooks.base.package import __version__
from coherency_hooks.base.text import quoted
from coherency_hooks.cli import output
from coherency_hooks.cli.commands import COMMANDS, COMMON, Command

BUG, INTERRUPTED, PIPE_CLOSED = 3, 130, 141
_STATUSES = "exit status: 0 proceed or done; 1 do not trust, or refused; 2 bad usage or input; 3 a bug"
# Our text is English only, and looking for translations of argparse's would add 2 ms to every command.
vars(argparse)["_"] = str


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        output.prepare()
        try:
            command, args = parse(argv)
            module, _, function = command.handler.partition(":")
            with output.progress_bar():
                return int(getattr(__import__(f"{__name__}.{module}", fromlist=[function]), function)(args) or 0)
        except CoherencyError as error:
            output.error(str(error), as_json="--json" in argv)
            return error.exit_status
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # otherwise Python reports it again at exit
        return PIPE_CLOSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        output.error(f"{error.filename or 'the system'}: {error.strerror}; fix that, and try again")
        return 1
    except Exception:
        output.error("this is a bug in coherency-hooks; please report it with these lines\n" + traceback.format_exc())
        return BUG


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}; see `{self.prog} --help`")


def parse(argv: list[str]) -> tuple[Command, argparse.Namespace]:
    """Builds the parser of one command only: building them all would take a third of a call's time."""
    name, rest = _split_name(argv)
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
    for flags, options in {**command.arguments, **COMMON}.items():
        parser.add_argument(*flags.split(), **options)
    args, unparsed = parser.parse_known_args(rest)
    return command, parser.parse_intermixed_args(rest) if unparsed else args


def _split_name(argv: list[str]) -> tuple[str, list[str]]:
    """The command's name, and all other words. The common options may come before the name."""
    name, rest, words = "", [], iter(argv)
    for each in words:
        if each in ("-C", "-s", "--schema"):
            rest += [each, *islice(words, 1)]
        elif each.startswith("-"):
            rest.append(each)
        elif (name := f"{name} {each}".strip()) not in ("note", "trust"):
            break
    return name, [*rest, *words]


def _overview(name: str, options: list[str]) -> NoReturn:
    if "--version" in options and not name:
        print(f"coherency {__version__}")
        raise SystemExit(0)
    if name not in ("", "note", "trust"):
        close = difflib.get_close_matches(name, COMMANDS, 1)
        remedy = f"did you mean `coherency {close[0]}`?" if close else "see `coherency --help`"
        raise BadInput(f"there is no command {quoted(name)}; {remedy}")
    group = {key: command for key, command in COMMANDS.items() if key.startswith(name)}
    print(f"usage: coherency [-C DIR] [-s NAME] [--json] [--version] {name + ' ' if name else ''}COMMAND ...\n")
    print("Stop coding agents from acting on stale knowledge of a repository.\n\ncommands:")
    for key, command in group.items():
        print(f"  {key:<14}{command.summary}")
    print(f"\nexample:\n  coherency {next(iter(group.values())).example}\n\n{_STATUSES}")
    raise SystemExit(0 if {"-h", "--help"} & set(options) else 2)
