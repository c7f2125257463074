"""The references in instruction files and agents' settings."""

import re

from coherency_hooks.ecosystems.references import (
    Mention,
    Mentions,
    matches,
    only_with,
    paths_among,
    strings_after,
    yaml_values,
)


@only_with("@", "#[[")
def instructions(text: str) -> Mentions:
    """`@path` imports outside code. `@alice` counts too, as a reference to a file that does not exist."""
    prose = "".join(re.split(r"^[ \t]*(?:```|~~~).*", text, flags=re.M)[::2])
    prose = re.sub(r"`[^`\n]*`", "", prose)
    for name in matches(r"(?<![^\s(\[*_])@((?:\\ |[\w./~+-])+)", prose):
        name = name.replace("\\ ", " ").rstrip(".")
        is_text = name.lower().endswith((".md", ".mdc", ".txt")) or "." not in name
        yield Mention(name, "agents.instructions" if is_text else "", "either")
    for name in matches(r"#\[\[file:([^\[\]\n]+)\]\]", prose):
        yield Mention(name, "", "root")


def agent_settings(text: str) -> Mentions:
    keys = r"instructions|\w{0,30}instructions_file|contextFileName|fileName|project_doc_fallback_filenames"
    names = strings_after(rf"""\b(?:{keys})["']?[ \t]*[:=]\s*""", text)
    names += matches(r"\{file:([^{}\n]+)\}", text) + yaml_values("read", text)
    return (Mention(name, "agents.instructions", "either") for name in paths_among(names) if " " not in name)
