"""Fields and settings as the rest of the package sees them: checked, and ready to match."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from coherency_hooks.base.cache import Dump
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import quoted, some, word

NOTES = "note"
"""The schema whose fields are the notes. No file defines it."""

type NotePatterns = Mapping[str, list[str]]
"""Each note's input patterns."""

NAME = r"\w[\w.-]{0,63}"


class Selector(NamedTuple):
    """One pattern of a field. It has either a `set_name`, or a `regex` and `segments`."""

    include: bool
    set_name: str
    regex: str
    segments: list[str]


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

    @property
    def included(self) -> list[Selector]:
        return [each for each in self.inputs + self.listing if each.include]

    def dump(self) -> Dump:
        schema, name, identity, inputs, listing, *flags = self
        return schema, name, identity, list(map(tuple, inputs)), list(map(tuple, listing)), flags

    @classmethod
    def restore(cls, dump: Dump) -> Field:
        schema, name, identity, inputs, listing, flags = dump
        return cls(schema, name, identity, [*map(Selector._make, inputs)], [*map(Selector._make, listing)], *flags)


class OriginSettings(NamedTuple):
    remote: str
    branch: str
    timeout: float
    scope: list[str]


class Settings(NamedTuple):
    """`config.toml`, with names resolved to keys and durations to seconds."""

    origin: OriginSettings | None = None
    tolerance: Mapping[str, float] = frozendict()
    enforce: Sequence[str] = ()
    brief: Sequence[str] = ()
    denies_stale_overwrite: bool = True


class Definitions(NamedTuple):
    """Everything that one tree declares."""

    fields: Mapping[str, Field] = frozendict()
    """By key, `SCHEMA.FIELD`."""
    settings: Settings = Settings()
    documents: Mapping[str, str] = frozendict()
    """Each schema's JSON, for validating values."""
    errors: Mapping[str, str] = frozendict()
    """By schema. The key "" is for the settings."""

    def check(self, schema: str = "") -> None:
        """Raises BadInput if the settings or this schema are broken."""
        if error := self.errors.get(schema) or self.errors.get(""):
            raise BadInput(error)

    def of(self, schema: str) -> dict[str, Field]:
        """One schema's fields by name. Raises as `check` does."""
        self.check(schema)
        return {field.name: field for field in self.fields.values() if field.schema == schema}

    def unknown(self, schema: str) -> BadInput:
        return BadInput(
            f"there is no schema {quoted(schema)}; add .coherency/{word(schema)}.schema.json, "
            f"or use one of {some(sorted(self.documents), 20)}"
        )

    def dump(self) -> Dump:
        origin, *settings = self.settings
        fields = [field.dump() for field in self.fields.values()]
        return fields, origin and tuple(origin), settings, self.documents, self.errors

    @classmethod
    def restore(cls, dump: Dump) -> Definitions:
        fields, origin, settings, documents, errors = dump
        by_key = {field.key: field for field in map(Field.restore, fields)}
        return cls(by_key, Settings(origin and OriginSettings(*origin), *settings), documents, errors)


_UNITS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86400}


def seconds(duration: str | float) -> float:
    """A number of seconds, or text such as `500ms`, `30s`, `5m`, `2h` or `1d`."""
    if isinstance(duration, int | float) and 0 <= duration < 1e9:
        return float(duration)
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(ms|s|m|h|d|)", str(duration).strip().lower(), re.ASCII)
    if not found:
        raise BadInput(f"{quoted(str(duration))} is not a duration; write one such as 500ms, 30s, 5m or 2h")
    return float(found[1]) * _UNITS[found[2]]
