"""A field as its source has it in one look."""

import os
from collections.abc import Collection
from typing import NamedTuple

from coherency_hooks.base.digests import digest
from coherency_hooks.index import Versions
from coherency_hooks.schema import Field
from coherency_hooks.verdict import PACKAGE_DIGITS, OriginReport, Thing


class Chosen(NamedTuple):
    """The package that a call is about."""

    folder: str
    folders: Collection[str]
    """Those of all the packages."""


def package_id(package: Chosen | None) -> str:
    """What names a package in a ticket, which has no room for its path. The whole repository has ""."""
    return digest(os.fsencode(package.folder))[:PACKAGE_DIGITS] if package else ""


class LiveField(NamedTuple):
    """The source is the working tree or the origin."""

    field: Field
    key: str
    version: str
    versions: Versions
    problem: str
    tolerance: float
    origin: OriginReport | None = None
    package: Chosen | None = None
    """The one package that the value is for. Its `version` then also covers which packages there are."""

    @property
    def thing(self) -> Thing:
        return Thing.value(self.key, package_id(self.package))

    @property
    def document(self) -> str:
        return self.versions.definitions.documents.get(self.field.schema, "")

    @property
    def is_timed(self) -> bool:
        """Whether a tolerance runs from when a holding last matched. At the origin it runs from a contact."""
        return bool(self.tolerance) and not self.origin
