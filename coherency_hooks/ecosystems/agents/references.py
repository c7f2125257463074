"""The references in instruction files and agents' settings."""

import re
from collections.abc import Iterable

from coherency_hooks.ecosystems.references import (
    STRINGS,
    Mention,
    matches,
    only_with,
    paths_among,
    strings,
    yaml_values,
)


@only_with("@", "#[[")
def instructions(text: str) -> Iterable[Mention]:
    """`@path` imports, which do not count in code. A mention such as `@alice` names a file that is absent."""
    prose = "".join(re.split(r"^[ \t]*(?:```|~~~).*", text, flags=re.M)[::2])
    prose = re.sub(r"`[^`\n]*`", "", prose)
    for name in matches(r"(?<![^\s(\[*_])@((?:\\ |[\w./~+-])+)", prose):
        name = name.replace("\\ ", " ").rstrip(".")
        yield Mention(
            name,
            "agents.instructions" if name.lower().endswith((".md", ".mdc", ".txt")) or "." not in name else "",
            "either",
        )
    for name in matches(r"#\[\[file:([^\[\]\n]+)\]\]", prose):
        yield Mention(name, "", "root")


def agent_settings(text: str) -> Iterable[Mention]:
    keys = r"instructions|\w{0,30}instructions_file|contextFileName|fileName|project_doc_fallback_filenames"
    names = strings(rf"""\b(?:{keys})["']?[ \t]*[:=]\s*{STRINGS}""", text)
    names += matches(r"\{file:([^{}\n]+)\}", text) + yaml_values("read", text)
    return (Mention(name, "agents.instructions", "either") for name in paths_among(names) if " " not in name)
