"""The references in Gradle's scripts and in pom.xml."""

import re

from coherency_hooks.ecosystems.references import STRING, Mention, Mentions, matches, mentions, only_with, paths_among


@only_with("from", "ile(", "includeBuild")
def gradle(text: str) -> Mentions:
    text = re.sub(r"\$\{?(?:rootDir|projectDir|(?:rootProject|project)\.(?:projectDir|rootDir))\}?/", "", text)
    call = r"\b(?:apply[ (]+from *[:=]|from\(files|file\(|File\()[\w. (,]{0,40}"
    for name in paths_among(matches(call + STRING, text)):
        if name.endswith((".gradle", ".kts", ".groovy", ".toml", ".properties", ".txt")):
            yield Mention(name, "jvm.gradle", "above")
    # Only a build of plugins is build logic; another included build is ordinary source.
    for block in matches(r"\bpluginManagement\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)", text):
        for build in matches(rf"\bincludeBuild[ (]+{STRING}", block):
            yield from mentions([f"{build}/**/*.{suffix}" for suffix in ("kt", "kts", "groovy", "java")])


@only_with("<relativePath>")
def maven(text: str) -> Mentions:
    names = [name.strip() for name in matches(r"<relativePath>([^<]+)<", text)]
    return mentions([name if name.endswith(".xml") else f"{name}/pom.xml" for name in names if name], "jvm.maven")
