"""Fields and settings as the rest of the package sees them: checked, and ready to match."""

import re
from typing import Any, NamedTuple

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import quoted, some, word

FOLDER = ".coherency"
SETTINGS = FOLDER + "/config.toml"
SHIPPED = ("profile", "capabilities")
NOTES = "note"
"""The schema whose fields are the notes. No file defines it."""

type Notes = dict[str, list[str]]
"""Each note's input patterns."""

NAME = r"\w[\w.-]{0,63}"

type Selector = tuple[bool, str, str, list[str]]
"""One pattern: whether it includes, and either the set that it names or its regex and its segments."""


class Field(NamedTuple):
    schema: str
    name: str
    identity: str
    """The digest of its part of the schema and its deriver's revision."""
    inputs: list[Selector]
    listing: list[Selector]
    file: str = ""
    cache: bool = True
    origin: bool = False
    shipped: bool = False

    @property
    def key(self) -> str:
        return f"{self.schema}.{self.name}"

    @property
    def derivable(self) -> bool:
        """Whether the package can compute the value by itself."""
        return self.shipped or bool(self.file) or not (self.cache or self.inputs)


class Definitions(NamedTuple):
    """Everything that one tree declares."""

    fields: dict[str, Field]
    """By key, `SCHEMA.FIELD`."""
    documents: dict[str, str]
    """Each schema's JSON, for validating values."""
    settings: dict[str, Any]
    """With names resolved to keys, and durations to seconds."""
    errors: dict[str, str]
    """By schema. Under "", what is wrong with the settings."""

    def of(self, schema: str) -> dict[str, Field]:
        """One schema's fields by name. Raises BadInput if it or the settings are broken."""
        if error := self.errors.get(schema) or self.errors.get(""):
            raise BadInput(error)
        return {field.name: field for field in self.fields.values() if field.schema == schema}

    def unknown(self, schema: str) -> BadInput:
        return BadInput(
            f"there is no schema {quoted(schema)}; add {FOLDER}/{word(schema)}.schema.json, "
            f"or use one of {some(sorted(self.documents), 20)}"
        )

    def dump(self) -> tuple[Any, ...]:
        return ([tuple(field) for field in self.fields.values()], *self[1:])

    @classmethod
    def restore(cls, dumped: tuple[Any, ...]) -> Definitions:
        return cls({field.key: field for field in map(Field._make, dumped[0])}, *dumped[1:])


_UNITS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86400}


def seconds(duration: str | float) -> float:
    """A number of seconds, or text such as `500ms`, `30s`, `5m`, `2h` or `1d`."""
    if isinstance(duration, int | float) and 0 <= duration < 1e9:
        return float(duration)
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(ms|s|m|h|d|)", str(duration).strip().lower(), re.ASCII)
    if not found:
        raise BadInput(f"{quoted(str(duration))} is not a duration; write one such as 500ms, 30s, 5m or 2h")
    return float(found[1]) * _UNITS[found[2]]
