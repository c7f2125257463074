"""The references in mix.exs."""

from collections.abc import Iterable

from coherency_hooks.ecosystems.references import STRING, Mention, beside, matches, only_with


@only_with("File.", "Code.", "import_config")
def mix(text: str) -> Iterable[Mention]:
    return beside(matches(rf"\b(?:File\.read!?|Code\.(?:eval|require)_file|import_config)[ (]+{STRING}", text))
