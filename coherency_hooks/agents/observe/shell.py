"""Turns a shell command line into the simple commands that it runs, with their words expanded and their folders."""

import glob
import os
import re
import sys
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

from tree_sitter import Language, Node, Parser
lazy import bracex

from coherency_hooks.base.errors import BadInput
from coherency_hooks.git.repo import locate

MOST_CHARACTERS = 1 << 20
_MOST_COMMANDS, _MOST_WORDS = 2000, 500
_GROUPS = ("subshell", "compound_statement", "for_statement", "if_statement", "while_statement", "case_statement")
_NOT_RUN_HERE = ("function_definition", "command_substitution", "process_substitution", "test_command", "comment")


@dataclass
class Command:
    words: list[str | None]
    """None for a word that only running the command would show."""
    folder: str | None
    """None if it is not known."""
    source: str | None = None
    """The file after `<`."""
    here: str | None = None
    """The text of a here-document that expands nothing."""
    targets: list[tuple[str, bool]] = field(default_factory=list)
    """The files that its output or its errors go to, and whether each is appended to."""
    is_redirected: bool = False
    """Its output goes to a file."""
    pipes_to: Command | None = None


class Script:
    def __init__(self, text: str, folder: str | None) -> None:
        """Raises ValueError if it cannot be parsed."""
        self.commands: list[Command] = []
        self.folder = folder
        """Where it ends."""
        self.entered: list[str] = []
        self._variables: dict[str, str | None] = {"HOME": os.path.expanduser("~")}
        self._data, self._is_piped, self._steps = text.encode(errors="replace"), False, 0
        if len(text) > MOST_CHARACTERS or (root := _parser().parse(self._data).root_node).has_error:
            raise ValueError("not a shell command")
        try:
            self._walk(root)
        except RecursionError:
            raise ValueError("nested too deeply") from None

    def _walk(self, node: Node) -> None:
        """In the order of the text. The grammar nests a pipe inside the here-document before it, and gives a
        redirection to the whole list before it, so only that order says what belongs to which command."""
        match node.type:
            case "command":
                self._add(node)
            case "|" | "|&":
                self._is_piped = True
            case "variable_assignment":
                words = self._words(value) if (value := node.child_by_field_name("value")) else [""]
                self._variables[_text(node.children[0])] = words[0] if len(words) == 1 else None
            case "subshell":
                outer = self.folder
                self._walk_children(node)
                self.folder = outer
            case "for_statement":
                name, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
                assert name and body
                for word in [word for each in node.children_by_field_name("value") for word in self._words(each)]:
                    self._variables[_text(name)] = word
                    self._walk(body)
            case "redirected_statement":
                first, body = len(self.commands), node.child_by_field_name("body")
                if body:
                    self._walk(body)
                else:
                    self.commands.append(Command([], self.folder))
                ran = self.commands[first:] if body and body.type in _GROUPS else self.commands[first:][-1:]
                for each in node.children[bool(body) :]:
                    self._redirect(each, ran)
            case kind if kind not in _NOT_RUN_HERE:
                self._walk_children(node)

    def _walk_children(self, node: Node) -> None:
        if (steps := self._steps + 1) > _MOST_COMMANDS * 5:
            raise ValueError("too many commands")
        self._steps = steps
        for child in node.children:
            self._walk(child)

    def _add(self, node: Node) -> None:
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        command = Command([word for part in parts for word in self._words(part)], self.folder)
        if self._is_piped and self.commands:
            self.commands[-1].pipes_to = command
        self._is_piped = False
        self.commands.append(command)
        for each in node.children_by_field_name("redirect"):
            self._redirect(each, [command])
        if command.words[:1] in (["cd"], ["pushd"], ["popd"]):
            target = next(
                (word for word in command.words[1:] if word not in ("-P", "-L", "--")), self._variables["HOME"]
            )
            is_known = target not in (None, "-") and command.words[0] != "popd"
            self.folder = resolved(self.folder, target) if is_known else None
            self.entered += [self.folder] if self.folder else []

    def _redirect(self, node: Node, commands: list[Command]) -> None:
        if node.type == "heredoc_redirect":
            for command in commands:
                command.here = self._here(node)
            for child in node.children:
                if not child.type.startswith("heredoc_"):
                    self._redirect(child, commands) if child.type == "file_redirect" else self._walk(child)
        elif node.type == "file_redirect" and (targets := node.children_by_field_name("destination")):
            target, *more = [word for each in targets for word in self._words(each)] or [None]
            operator = next(child.type for child in node.children if not child.is_named)
            is_output = not (number := node.child_by_field_name("descriptor")) or _text(number) == "1"
            for command in commands:
                command.words += more
                if operator == "<":
                    command.source = target
                elif operator in (">", ">>", ">|", "&>", "&>>"):
                    command.is_redirected |= is_output
                    command.targets += [(target, operator.endswith(">>"))] if target else []

    def _here(self, node: Node) -> str | None:
        parts = {child.type: child for child in node.children}
        if not {"<<", "heredoc_start", "heredoc_body", "heredoc_end"} <= parts.keys():
            return None
        # The body's node leaves out the spaces that it starts with.
        start = self._data.find(b"\n", parts["heredoc_body"].prev_sibling.end_byte) + 1  # type: ignore[union-attr]
        body = self._data[start : parts["heredoc_end"].start_byte].decode(errors="replace")
        return body if _text(parts["heredoc_start"])[0] in "'\"\\" or not re.search(r"[$`\\]", body) else None

    def _words(self, node: Node) -> list[str | None]:
        """What one word becomes. A pattern that matches no file stays as it is, as in the shell."""
        if (pieces := self._pieces(node)) is None:
            return [None]
        literal = "".join(text for text, _ in pieces)
        if not any(is_bare and re.search(r"[*?\[{]", text) for text, is_bare in pieces) or self.folder is None:
            return [literal]
        pattern = "".join(text if is_bare else glob.escape(text) for text, is_bare in pieces)
        try:
            patterns = bracex.expand(pattern, limit=_MOST_WORDS) if "{" in pattern else [pattern]
        except bracex.ExpansionLimitException:
            return [None]
        found: list[str | None] = []
        for each in patterns:
            matches = sorted(islice(glob.iglob(each, root_dir=self.folder), _MOST_WORDS))
            found += matches or [literal if each == pattern else each]
        return found

    def _pieces(self, node: Node) -> list[tuple[str, bool]] | None:
        """The word's parts, each with whether it is outside quotes. None if one cannot be known."""
        text = _text(node)
        match node.type:
            case "word" | "number":
                text = os.path.expanduser(text) if text == "~" or text.startswith("~/") else text
                return [(part.removeprefix("\\"), part[0] != "\\") for part in re.findall(r"(?s)\\.|[^\\]+", text)]
            case "raw_string":
                return [(text[1:-1], False)]
            case "string_content":
                return [(re.sub(r'\\([$`"\\])', r"\1", text), False)]
            case "simple_expansion" | "expansion":
                name = text.strip("${}")
                value = self.folder if name == "PWD" else self._variables.get(name)
                return None if value is None else [(value, False)]
            case "command_substitution" if self.folder and "git rev-parse --show-toplevel" in text:
                try:
                    return [(locate(self.folder).root, False)]
                except BadInput:
                    return None
            case "string" | "concatenation" | "command_name":
                parts = [self._pieces(child) for child in node.named_children]
                return None if None in parts else [piece for part in parts for piece in part or ()]
        return None


def resolved(folder: str | None, path: str | None) -> str | None:
    """The absolute path, or None if it is not known."""
    if not path or (folder is None and not os.path.isabs(path)):
        return None
    return os.path.normpath(os.path.join(folder or "/", path))


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


@cache
def _parser() -> Parser:
    # The grammar's package imports `importlib.resources`, which takes 18 ms and which we never need.
    mode = sys.get_lazy_imports()
    sys.set_lazy_imports("all")
    try:
        grammar = __import__("tree_sitter_bash")
    finally:
        sys.set_lazy_imports(mode)
    return Parser(Language(grammar.language()))
