"""The references in Cargo.toml."""

from collections.abc import Iterable

from coherency_hooks.ecosystems.references import STRING, Mention, matches, mentions, only_with


@only_with("build", "readme", "license-file")
def cargo(text: str) -> Iterable[Mention]:
    return mentions(matches(rf"^(?:build|readme|license-file) *= *{STRING}", text))
