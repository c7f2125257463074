"""The references in Cargo.toml."""

from coherency_hooks.ecosystems.references import STRING, Mentions, matches, mentions, only_with


@only_with("build", "readme", "license-file")
def cargo(text: str) -> Mentions:
    return mentions(matches(rf"^(?:build|readme|license-file) *= *{STRING}", text))
