"""Parsed data whose shape is not known."""

from collections.abc import Callable

_ABSENT = ""  # also what YAML gives for a key with nothing after it


class Node:
    """Parsed data of any shape. Asking for the wrong shape reports a problem and gives nothing."""

    __slots__ = ("_complain", "_where", "value")

    def __init__(self, value: object, where: str, complain: Callable[[str], None]) -> None:
        self.value, self._where, self._complain = _ABSENT if value is None else value, where, complain

    def __bool__(self) -> bool:
        return self.value != _ABSENT

    def __getitem__(self, key: str) -> Node:
        table = self.value if isinstance(self.value, dict) else self._table()
        return Node(table.get(key), f"{self._where}.{key}", self._complain)

    @property
    def is_table(self) -> bool:
        return isinstance(self.value, dict)

    def items(self) -> list[tuple[str, Node]]:
        return [(key, self._child(value)) for key, value in self._table().items()]

    def each(self) -> list[Node]:
        """The items of a list. A lone string counts as a list of one."""
        if isinstance(self.value, list):
            return [self._child(value) for value in self.value]
        if not isinstance(self.value, str):
            self._expected("a list")
        return [self] if self and isinstance(self.value, str) else []

    def text(self) -> str:
        if isinstance(self.value, str) or type(self.value) in (int, float):
            return str(self.value)
        self._expected("a string")
        return ""

    def texts(self) -> list[str]:
        return [text for node in self.each() if (text := node.text())]

    def text_or(self, *keys: str) -> str:
        """The string or, if this is a table, the value of the first of these keys that it has."""
        if not isinstance(table := self.value, dict):
            return self.text()
        return next((self[key].text() for key in keys if table.get(key) not in (None, _ABSENT)), "")

    def _table(self) -> dict[str, object]:
        if isinstance(self.value, dict):
            return self.value
        self._expected("a table")
        return {}

    def _child(self, value: object) -> Node:
        return Node(value, self._where + ".*", self._complain)  # a problem must not quote the key

    def _expected(self, shape: str) -> None:
        if self:
            self._complain(f"{self._where.removeprefix('.') or 'the top level'} is not {shape}")


def lenient(value: object) -> Node:
    """Data in which a part of an unexpected shape is no problem."""
    return Node(value, "", lambda _: None)
