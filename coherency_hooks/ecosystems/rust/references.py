"""The references in Cargo.toml."""

from collections.abc import Iterable

from coherency_hooks.ecosystems.references import STRING, Mention, beside, matches, only_with


@only_with("build", "readme", "license-file")
def cargo(text: str) -> Iterable[Mention]:
    return beside(matches(rf"^(?:build|readme|license-file) *= *{STRING}", text))
