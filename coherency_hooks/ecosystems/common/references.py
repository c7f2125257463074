"""The references in the configuration files of many tools."""

import re

from coherency_hooks.ecosystems.references import (
    Mention,
    Mentions,
    matches,
    mentions,
    paths_among,
    strings_after,
    yaml_values,
)


def extends(text: str) -> Mentions:
    keys = "extends?|extendsFrom|include|includes|inherit_from|import|imports|importMap|extend-config"
    names = yaml_values(keys + "|local|file|env_file|template|taskfile|config-path", text)
    # In JSON and TOML, `include` and `imports` list source files.
    names += strings_after(r"""\b(?:extends?|importMap|baseConfig)["']?[ \t]*[:=]\s*""", text)
    names += matches(r"""(?:\bfrom +|\brequire\( *)["'](\.\.?/[^"'\n]+)["']""", text)
    for name in paths_among(names):
        if "*" in name and not name.endswith((".yml", ".yaml")):
            continue
        if re.search(r"\.(?:json[c5]?|ya?ml|toml|[cm]?[jt]s|neon|dist|txt|md|env)$", name):
            yield Mention(name, "" if name.endswith(("js", "ts")) else "common.extends")
        elif name.startswith("."):
            yield Mention(name, "common.extends")
            yield from mentions([name + suffix for suffix in (".json", ".js", ".cjs", ".mjs", ".ts")])
