"""The references in Gemfiles and gemspecs."""

import re

from coherency_hooks.ecosystems.references import STRING, Mention, Mentions, matches, mentions


def ruby(text: str) -> Mentions:
    for verb, line in re.findall(r"\b(eval_gemfile|require_relative|load|File\.\w+|file:)(.*)", text):
        parts = matches(STRING, line.replace("#{__dir__}/", ""))
        name = "/".join(parts) if "join" in verb + line else "".join(parts[:1])
        name = name.removeprefix("../") if "__FILE__" in line and "dirname" not in verb + line else name
        suffix = ".rb" if verb == "require_relative" and not name.endswith(".rb") else ""
        if name:
            yield Mention(name + suffix, "ruby.ruby" if verb in ("eval_gemfile", "load") else "")
    yield from mentions([f"lib/{name}.rb" for name in matches(r"""\brequire +["']([\w/-]+/version)["']""", text)])
