"""The references in MSBuild files."""

import re
from collections.abc import Iterable

from coherency_hooks.ecosystems.references import STRING, Mention, matches, mentions, only_with


@only_with("<Import")
def msbuild(text: str) -> Iterable[Mention]:
    text = re.sub(r"\$\(MSBuild(?:ThisFile|Project)Directory\)[\\/]?", "", text)
    return mentions(matches(rf"<Import\s+Project\s*=\s*{STRING}", text), "dotnet.msbuild")
