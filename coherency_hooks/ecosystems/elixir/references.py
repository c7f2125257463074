"""The references in mix.exs."""

from collections.abc import Iterable

from coherency_hooks.ecosystems.references import STRING, Mention, matches, mentions, only_with


@only_with("File.", "Code.", "import_config")
def mix(text: str) -> Iterable[Mention]:
    return mentions(matches(rf"\b(?:File\.read!?|Code\.(?:eval|require)_file|import_config)[ (]+{STRING}", text))
