"""The calls in a Gemfile, a gemspec or a Podfile, with the values of their arguments."""

import re
from typing import NamedTuple

from coherency_hooks.ecosystems import syntax
from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.syntax import Group, Tokens

UNKNOWN = "#{}"
"""Stands for a value, or a part of one, that is computed."""

_LEXER = syntax.lexer(
    r"#[^\n]*|(?ms:^=begin\b.*?(?:^=end\b|\Z))|(?ms:^__END__$.*)",
    "#",
    r"%[wiqQr]?(?:\[[^\]]*+\]?|\([^)]*+\)?|\{[^}]*+\}?|<[^>]*+>?)|`[^`\n]*+`?|(?<![\w:\"']):\w++|::"
    r"|<<[-~]['\"]?[A-Z_]++(?ms:.*?(?:^[ \t]*+[A-Z_]++$|\Z))|\|\|=",
)
_OPENS = ("if", "unless", "case", "begin", "def", "while", "until", "for", "class", "module")
_MAX_ITEMS = 200

type Values = tuple[str, ...]


class Call(NamedTuple):
    """An assignment to an attribute is a call of `attribute=`."""

    method: str
    given: Values
    """The positional arguments. A list gives its items."""
    options: dict[str, Values]
    blocks: tuple[Call, ...]
    """The calls whose blocks it is in."""


def calls(file: Document) -> list[Call]:
    script = _Script()
    script.run(syntax.parse(file, _LEXER), ())
    return script.calls


class _Script:
    def __init__(self) -> None:
        self.calls: list[Call] = []
        self._names: dict[str, Values] = {}
        self._spend = syntax.Budget().spend

    def run(self, tokens: Tokens, blocks: tuple[Call, ...]) -> None:
        for statement in syntax.statements(_nested(tokens)):
            for part in syntax.split(statement, "then"):
                self._statement(part[1:] if part[0] == "else" else part, blocks)

    def _statement(self, tokens: Tokens, blocks: tuple[Call, ...]) -> None:
        # Both branches of a condition count, so the condition is dropped.
        tokens = tokens[: next((at for at, token in enumerate(tokens) if token in ("if", "unless")), None)]
        bodies = [token.items for token in tokens if isinstance(token, Group) and token.opener in ("{", "do")]
        match tokens:
            case [*over, ".", "each", Group("{" | "do", ["|", str(name), "|", *body])]:
                return self._repeat(name, self._values(over), body, blocks)
            case [str(over), Group("{" | "do", ["|", str(name), "|", *body])] if over.endswith(".each"):
                return self._repeat(name, self._values([over.removesuffix(".each")]), body, blocks)
            case [str(name), "=" | "||=", *value] if "." not in name:
                # One that is set twice is mostly set in two branches.
                self._names[name] = self._values(value) if name not in self._names else (UNKNOWN,)
            case [str(name), "=", *value]:
                self.calls.append(Call(name.rpartition(".")[2] + "=", self._list(value), {}, blocks))
            case [str(name), *rest]:
                if bodies:
                    rest = rest[:-1] if rest[-1:] in ([Group("do", bodies[-1])], [Group("{", bodies[-1])]) else rest
                if rest and isinstance(rest[0], Group) and rest[0].opener == "(" and "," not in rest:
                    rest = rest[0].items
                options = {key: self._values(value) for key, value in syntax.arguments(rest)[1].items()}
                self.calls.append(call := Call(name.rpartition(".")[2], self._list(rest), options, blocks))
                blocks = (*blocks, call)
        for body in bodies:
            self.run(body[body.index("|", 1) + 1 :] if body[:1] == ["|"] and "|" in body[1:] else body, blocks)
        return None

    def _repeat(self, name: str, values: Values, body: Tokens, blocks: tuple[Call, ...]) -> None:
        for value in values:
            self._spend(syntax.size(body))
            self._names[name] = (value,)
            self.run(body, blocks)

    def _list(self, tokens: Tokens) -> Values:
        parts = [part for part in syntax.arguments(tokens)[0] if part[:2] != ["*", "*"]]
        return tuple(value for part in parts[:_MAX_ITEMS] for value in self._values(part))[:_MAX_ITEMS]

    def _values(self, tokens: Tokens) -> Values:
        if "||" in tokens:  # a default for a variable of the environment
            tokens = [*syntax.split(tokens, "||"), []][-2 if tokens[-1] != "||" else -1]
        tokens = tokens[tokens[:1] == ["*"] : -2 if tokens[-2:] == [".", "freeze"] else None]
        match tokens:
            case [Group("[" | "(", items)] | ["Gem", "::", "Requirement.new" | "Version.new", Group("(", items)]:
                return self._list(items)
            case ["ENV.fetch", Group("(", [_, ",", *default])] | ["ENV.fetch", Group(), Group("{", default)]:
                return self._values(default)
            case ["File.join" | "File.expand_path", Group("(", items)]:
                parts = [part for part in self._list(items) if part != UNKNOWN]
                return ("/".join(parts).removeprefix("../" * ("__FILE__" in items)) or UNKNOWN,)
            case [str(word)]:
                return self._word(word)
        return (UNKNOWN,)

    def _word(self, word: str) -> Values:
        if (content := syntax.string(word)) is not None:
            return (syntax.expand(content, r"#\{([^{}]*+)\}", self._text),)
        if literal := re.fullmatch(r"%([wiqQ]?).(.*).", word, re.S):
            return tuple(literal[2].split()[:_MAX_ITEMS]) if literal[1] in ("w", "i") else (literal[2],)
        if word[0] == ":" or word in ("true", "false"):
            return (word.lstrip(":"),)
        return () if word == "nil" else self._names.get(word.removesuffix(".freeze"), (UNKNOWN,))

    def _text(self, name: str) -> str | None:
        if default := re.fullmatch(r"""ENV(?:\.fetch\([^,]++,|\[[^\]]++\] *+\|\|) *+["']([^"']*+)["']\)?""", name):
            return default[1]
        values = self._names.get(name, (".",) if name == "__dir__" else ())
        return values[0] if len(values) == 1 else None


def _nested(tokens: Tokens) -> Tokens:
    """Makes a group of each `do ... end`. Other blocks stay flat, as statements of the block around them."""
    stack: list[Tokens] = [[]]
    opened: list[bool] = []
    for previous, token in zip(["\n", *tokens], tokens, strict=False):
        if token == "do" and len(stack) < 20:
            stack[-1].append(group := Group("do", []))
            stack.append(group.items)
            opened.append(True)
        elif token == "end":
            stack[-1].append("\n")
            if opened and opened.pop():
                stack.pop()
        else:
            if token == "do" or (token in _OPENS and previous in ("\n", ";", "=", "||=")):
                opened.append(False)
            stack[-1] += ["\n", token] if token == "else" else [token]
    return stack[0]
