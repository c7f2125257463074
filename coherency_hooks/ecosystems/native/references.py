"""The references in Make, just and CMake files, and the scripts that any task starts."""

import re

from coherency_hooks.ecosystems.references import STRING, Mentions, matches, mentions, only_with, paths_among


@only_with("include")
def make(text: str) -> Mentions:
    """Make resolves a name from the folder that it was started in, which may be any folder above."""
    for line in matches(r"^[ \t]*[-s]?include[ \t]+([^#\n]+)", text):
        line = re.sub(r"\$[({](?:CURDIR|srctree|top_srcdir|srcdir|src|ROOT(?:_DIR)?|TOPDIR)[)}]/", "", line)
        if "$" not in line or " " not in line.strip():
            # Compilers write .d and .cmd files at every build.
            names = [name for name in line.split() if not name.endswith((".d", ".cmd"))]
            yield from mentions(names, "native.make", "above")


@only_with("import", "mod")
def just(text: str) -> Mentions:
    return mentions(matches(rf"^(?:import\??|mod\?? +\w+) +{STRING}", text), "native.just")


@only_with(".sh")
def scripts(text: str) -> Mentions:
    names = matches(r"(?<![\w./$})*~-])(\.{0,2}[\w/-][\w./-]{0,200}+)", text)
    return mentions([name for name in names if name.endswith(".sh") and name[0] != "/"], start="either")


@only_with("include", "INCLUDE", "READ", "STRINGS")
def cmake(text: str) -> Mentions:
    text = re.sub(r"\$\{(?:CMAKE_CURRENT_LIST|CMAKE_CURRENT_SOURCE|CMAKE_SOURCE|PROJECT_SOURCE)_DIR\}/", "", text)
    names = matches(r"""\b(?i:include\s*\(|file\s*\(\s*(?:READ|STRINGS)\s)\s*"?([^\s"()]+)""", text)
    return mentions(paths_among(names), "native.cmake", "either")
