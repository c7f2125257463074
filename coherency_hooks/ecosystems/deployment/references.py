"""The references in CI files."""

from coherency_hooks.ecosystems.references import Mention, Mentions, only_with, paths_among, yaml_values


@only_with("include", "template", "file")
def ci(text: str) -> Mentions:
    keys = r"include|local|template|file|[\w-]{1,30}-version-file|config-file"
    for name in paths_among(yaml_values(keys, text)):
        if name.endswith((".yml", ".yaml")) or ("*" not in name and name.endswith(".txt")):
            yield Mention(name.lstrip("/"), "deployment.ci", "either")
