"""The references in mix.exs."""

from coherency_hooks.ecosystems.references import STRING, Mentions, matches, mentions, only_with


@only_with("File.", "Code.", "import_config")
def mix(text: str) -> Mentions:
    return mentions(matches(rf"\b(?:File\.read!?|Code\.(?:eval|require)_file|import_config)[ (]+{STRING}", text))
