"""The references in MSBuild files."""

import re

from coherency_hooks.ecosystems.references import STRING, Mentions, matches, mentions, only_with


@only_with("<Import")
def msbuild(text: str) -> Mentions:
    text = re.sub(r"\$\(MSBuild(?:ThisFile|Project)Directory\)[\\/]?", "", text)
    return mentions(matches(rf"<Import\s[^<>]{{0,400}}?\bProject\s*=\s*{STRING}", text), "dotnet.msbuild")
