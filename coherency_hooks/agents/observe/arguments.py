"""Splits a command's words into its program, its options and its operands."""

import os
import re
from typing import NamedTuple

from coherency_hooks.agents.observe.shell import Command, resolved

_WRAPPERS = ("sudo", "env", "command", "builtin", "time", "nice", "timeout", "nohup", "exec")
_WITH_VALUE = {
    "head": "-n -c --lines --bytes",
    "tail": "-n -c --lines --bytes",
    "nl": "-b -w -s -n -v -i -f -h -d -l",
    "bat": "-r -l -H --line-range --language --style --paging --color",
    "sed": "-e -f -l --expression --file",
    "awk": "-F -v -f",
    "perl": "-e -E",
    "cp": "-t --target-directory",
    "mv": "-t --target-directory",
    "truncate": "-s --size",
    "patch": "-p -i -d",
    "checkout": "-b -B --orphan",
    "switch": "-c -C --create --force-create --orphan",
    "restore": "-s --source",
    "rebase": "--onto -X -x",
}
"""By program or Git command: its options that take a value."""


class Invocation(NamedTuple):
    program: str
    options: list[tuple[str, str]]
    """Each with its value, or with ""."""
    operands: list[str | None]
    after_dashes: int | None
    """How many operands come before `--`, if there is one."""

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.options)

    def value(self, *names: str) -> str:
        return next((value for name, value in self.options if name in names), "")


def invocation_of(command: Command) -> tuple[Invocation, str | None]:
    """The call, and the folder that its paths start from. The program of `git mv` is "git mv"."""
    words, folder = list(command.words), command.folder
    while words[:1] and words[0] in _WRAPPERS:
        del words[0]
        while words and re.match(r"-|\w+=|\d", words[0] or ""):
            del words[0]
    program = os.path.basename(words.pop(0) or "?") if words else ""
    program = {"gsed": "sed", "batcat": "bat", "gawk": "awk"}.get(program, program)
    if program == "git":
        while words and (words[0] or "").startswith("-"):
            option = words.pop(0)
            value = words.pop(0) if option in ("-C", "-c") and words else None
            folder = resolved(folder, value) if option == "-C" else folder
        program = f"git {words.pop(0) if words else ''}"
    with_value, rest = _WITH_VALUE.get(program.removeprefix("git "), "").split(), iter(words)
    call = Invocation(program, [], [], None)
    for word in rest:
        if word == "--":
            return call._replace(operands=[*call.operands, *rest], after_dashes=len(call.operands)), folder
        if not word or word == "-" or word[0] != "-":
            call.operands.append(word)
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            call.options.append((name, value if equals or name not in with_value else next(rest, "") or ""))
        elif word[1:].isdigit():
            call.options.append(("-n", word[1:]))
        else:
            for position, letter in enumerate(word[1:], 2):
                if takes := f"-{letter}" in with_value:
                    call.options.append((f"-{letter}", word[position:] or next(rest, "") or ""))
                else:
                    call.options.append((f"-{letter}", ""))
                if takes or (letter == "i" and program in ("sed", "perl")):  # what follows -i is a backup's suffix
                    break
    return call, folder
