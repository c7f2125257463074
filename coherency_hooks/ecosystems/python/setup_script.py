"""Finds the arguments of `setup()` in setup.py, without running it."""

import ast
import re
import warnings
from typing import NamedTuple

from coherency_hooks.base.errors import BadInput
from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.syntax import MAX_EXPANSION, Budget

_FILE = re.compile(r"[\w./-]+\.(?:txt|in|pip)")
_SAME = ("list", "tuple", "set", "sorted", "frozenset", "dedent")
_METHODS = ("copy", "strip", "splitlines")


class Unknown(NamedTuple):
    files: tuple[str, ...] = ()
    """The text files that the expression names, and so most likely reads."""


type Value = str | Unknown | list[Value] | dict[str, Value]
"""In a table, the key `*` stands for entries that are unknown."""


def setup_arguments(file: Document) -> dict[str, Value] | None:
    """None if the file does not call `setup`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(file.text())
        script = _Script()
        script.run(tree.body)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        raise BadInput("not valid Python") from None
    return script.arguments


def flat(value: Value) -> list[str | Unknown]:
    if isinstance(value, list):
        return [each for item in value for each in flat(item)]
    return [Unknown() if isinstance(value, dict) else value]


class _Script:
    """Runs every branch, since each holds dependencies for some platform."""

    def __init__(self) -> None:
        self.arguments: dict[str, Value] | None = None
        self._names: dict[str, Value] = {}
        self._returned: Value = Unknown()
        self._spend = Budget().spend

    def run(self, body: list[ast.stmt], branch: bool = False) -> None:
        for node in body:
            match node:
                case ast.Assign(targets, value):
                    for target in targets:
                        self._set(target, self._value(value), add=branch)
                case ast.AnnAssign(target, _, ast.expr() as value):
                    self._set(target, self._value(value), add=branch)
                case ast.AugAssign(target, _, value):
                    self._set(target, self._joined(self._value(target), self._value(value)))
                case ast.Expr(
                    ast.Call(ast.Attribute(target, "append" | "extend" | "insert" | "add" | "update")) as call
                ):
                    more = self._table(call) if call.keywords or not call.args else self._value(call.args[-1])
                    self._set(target, self._joined(self._value(target), more))
                case ast.Expr(value):
                    self._value(value)
                case ast.Return(ast.expr() as value):
                    self._returned = self._joined(self._returned, self._value(value))
                case ast.FunctionDef(name):
                    self._spend(len(self._names) // 100)
                    outer, self._returned = dict(self._names), []
                    self._names |= {each.arg: Unknown() for each in node.args.args}
                    self.run(node.body)
                    self._names = outer | {f"{name}()": self._returned or Unknown()}
                case ast.With(items):
                    for item in items:
                        self._set(item.optional_vars, self._value(item.context_expr))
                    self.run(node.body, branch)
                case ast.For(target, over):
                    self._set(target, self._unknown([self._value(over)]))
                    self.run(node.body, branch=True)
                case ast.If() | ast.While():
                    self.run(node.body + node.orelse, branch=True)
                case ast.Try():
                    self.run(node.body + node.orelse + node.finalbody, branch)

    def _set(self, target: ast.expr | None, value: Value, add: bool = False) -> None:
        match target:
            case ast.Name(name):
                old = self._names.get(name)
                both = add and isinstance(old, list | dict) and type(old) is type(value)
                self._names[name] = self._joined(old, value) if old and both else value
            case ast.Subscript(owner, key) if isinstance(table := self._value(owner), dict):
                entry = self._key(key)
                self._set(
                    owner, table | {entry: self._joined(table[entry], value) if add and entry in table else value}
                )
            case ast.Call(ast.Attribute(owner, "setdefault"), [key, *_]):
                self._set(ast.Subscript(owner, key), value)

    def _value(self, node: ast.expr) -> Value:
        self._spend(1)
        match node:
            case ast.Constant(value):
                return value if isinstance(value, str) else [] if value is None else Unknown()
            case ast.Name(name):
                return self._names.get(name, Unknown())
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return self._joined([], [self._value(item) for item in items])
            case ast.Starred(value) | ast.FormattedValue(value):
                return self._value(value)
            case ast.Dict(keys, values):
                table: dict[str, Value] = {}
                for key, each in zip(keys, map(self._value, values), strict=True):
                    table |= {self._key(key): each} if key else _entries(each)
                return table
            case ast.JoinedStr(parts):
                return _text([self._value(part) for part in parts])
            case ast.BinOp(left, ast.Add() | ast.BitOr(), right):
                first, second = self._value(left), self._value(right)
                is_text = isinstance(first, str) or isinstance(second, str)
                return _text([first, second]) if is_text else self._joined(first, second)
            case ast.BinOp(ast.Constant(str(pattern)), ast.Mod(), given) | ast.Call(
                ast.Attribute(ast.Constant(str(pattern)), "format"), [given]
            ):
                before, *after = re.split(r"%s|\{0?\}", pattern, maxsplit=1)
                return _text([before, self._value(given), *after])
            case ast.BinOp(left, ast.Div(), ast.Constant(str(name))):
                folder = getattr(getattr(left, "right", None), "value", None)
                return self._unknown([f"{folder}/{name}" if isinstance(folder, str) else name])
            case ast.IfExp(_, body, orelse):
                return self._joined(self._value(body), self._value(orelse))
            case ast.Subscript(owner, key) if isinstance(found := self._value(owner), dict):
                return found.get(self._key(key), Unknown())
            case ast.ListComp() | ast.GeneratorExp() | ast.SetComp():
                return self._comprehension(node)
            case ast.Call():
                return self._call(node)
        return self._unknown([self._value(each) for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)])

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp) -> Value:
        over = self._value(node.generators[0].iter)
        # Only one that passes the items on as they are: `[each for needs in extras.values() for each in needs]`.
        same = isinstance(node.elt, ast.Name) and not any(each.ifs for each in node.generators)
        return over if same else self._unknown([over])

    def _call(self, call: ast.Call) -> Value:
        owner = self._value(call.func.value) if isinstance(call.func, ast.Attribute) else Unknown()
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        if name in ("dict", "OrderedDict"):
            return self._table(call)
        if name.endswith("setup") or any(each.arg == "install_requires" for each in call.keywords):
            self.arguments = (self.arguments or {}) | self._table(ast.Call(call.func, [], call.keywords))
            return Unknown()
        given = [self._value(each) for each in (*call.args, *(keyword.value for keyword in call.keywords))]
        if name in (*_SAME, "sum", "chain", "from_iterable") and given:
            return given[0] if len(given) == 1 else self._joined([], given)
        if isinstance(owner, dict) and name in ("values", "get", "setdefault"):
            return (
                self._joined([], list(owner.values()))
                if name == "values"
                else owner.get(str(given[:1] and given[0]), [])
            )
        if name in _METHODS and not isinstance(owner, Unknown):
            return owner
        if name == "split" and isinstance(owner, str) and given in ([], ["\n"], [","]):
            return [*owner.split(str(given[0]) if given else None)]
        if name in ("join", "Path", "joinpath") and (names := [each for each in given if isinstance(each, str)]):
            return self._unknown(["/".join(names)])
        result = self._names.get(f"{name}()", Unknown())
        return self._unknown([owner, *given, result]) if given or isinstance(result, Unknown) else result

    def _table(self, call: ast.Call) -> dict[str, Value]:
        table = _entries(self._value(call.args[0])) if call.args else {}
        for each in call.keywords:
            table = table | ({each.arg: self._value(each.value)} if each.arg else _entries(self._value(each.value)))
        return table

    def _key(self, node: ast.expr) -> str:
        return key if isinstance(key := self._value(node), str) else "*"

    def _joined(self, first: Value, second: Value) -> Value:
        if isinstance(first, dict) or isinstance(second, dict):
            table = _entries(first) | _entries(second)
            self._spend(len(table))
            return table
        items = flat([first, second])
        self._spend(len(items))
        return list(dict.fromkeys(items))

    def _unknown(self, parts: list[Value]) -> Unknown:
        names = [each.files if isinstance(each, Unknown) else [each] for each in flat(parts)]
        self._spend(sum(map(len, names)))
        return Unknown(tuple(dict.fromkeys(name for some in names for name in some if _FILE.fullmatch(name))))


def _entries(value: Value) -> dict[str, Value]:
    return value if isinstance(value, dict) else {"*": Unknown()} if value else {}


def _text(parts: list[Value]) -> Value:
    """A part that is unknown becomes `{}`, so `"name==" + version` still names its package."""
    text = "".join(part if isinstance(part, str) else "{}" for part in parts)
    return text if len(text) <= MAX_EXPANSION else Unknown()
