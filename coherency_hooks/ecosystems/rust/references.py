"""The references in Cargo.toml."""

from coherency_hooks.ecosystems.references import STRING, Mentions, matches, mentions, only_with


@only_with("build", "readme", "license-file", "workspace")
def cargo(text: str) -> Mentions:
    roots = [f"{folder}/Cargo.toml" for folder in matches(rf"^workspace *= *{STRING}", text)]
    return mentions(matches(rf"^(?:build|readme|license-file) *= *{STRING}", text) + roots)
