"""The references in requirements files, pyproject.toml, setup.cfg and setup.py."""

import re

from coherency_hooks.ecosystems.references import STRING, Mention, Mentions, matches, mentions, only_with, strings_after


@only_with("-r", "-c")
def pip(text: str) -> Mentions:
    text = re.sub(r"\{(?:toxinidir|tox_root)\}/", "", text.replace("\\\n", " "))
    option = r"(?:^[ \t-]*?|[=:] *|\binstall +)(?:-[rc]|--requirement|--constraint)[ \t=]*+"
    names = re.findall(option + r"""(?:"([^"\n]+)"|([^\s"']+))""", text, re.M)
    return mentions([quoted or bare for quoted, bare in names], "python.pip")


def pyproject(text: str) -> Mentions:
    keys = r"(?:readme|license|license-files?|file|files|filename|path|version[-_]file|extend)"
    for name in strings_after(rf"(?<![\w-]){keys}[ \t]*=[ \t]*", text):
        # A path here can also be a folder or an SPDX id; such a name matches no file.
        if " " not in name and not ("*" in name and name.endswith((".py", ".pyi"))):
            finder = "python.pip" if name.endswith((".txt", ".in")) else "common.extends" if ".toml" in name else ""
            yield Mention(name, finder)
    for attribute in matches(rf"\battr *= *{STRING}", text):
        yield from _module(attribute.rpartition(".")[0])
    if "flit_core" in text and re.search(r"""dynamic *= *\[[^\[\]]*["'](?:version|description)""", text):
        for name in matches(rf"^name *= *{STRING}", text):
            yield from _module(name.replace("-", "_"))
    if "requirements_txt" in text:
        yield from mentions(matches(r"""["']([\w./-]+\.(?:txt|in))["']""", text), "python.pip")
    yield from mentions(matches(r"""["']-[rc] *([\w./-]+\.(?:txt|in))["']""", text), "python.pip")


@only_with("file", "attr:")
def setup_cfg(text: str) -> Mentions:
    for names in matches(r"(?:\bfile:|^license_files? *=)(.*(?:\n[ \t]+[^\s=]+$)*)", text):
        yield from mentions(names.replace(",", " ").split(), "python.pip")
    for attribute in matches(r"\battr: *([\w.]+)", text):
        yield from _module(attribute.rpartition(".")[0])


def setup_py(text: str) -> Mentions:
    """It may open any file, so take the strings that name a text file, or a module that holds a version."""
    names = matches(r"""["']([\w./-]{1,200})["']""", text)
    # A path may be joined from a folder and a name.
    names += map("/".join, matches(r"""["']([\w.-]{1,99})["'] ?[,/] ?["']([\w./-]{1,99})["']""", text))
    wanted = r"\.(?:txt|in|pip|md|rst)$|(?:version|about|__init)_*\.py$|VERSION$"
    return mentions([name for name in names if re.search(wanted, name)], "python.pip")


def _module(dotted: str) -> Mentions:
    stem = dotted.replace(".", "/")
    names = [f"{stem}.py", f"{stem}/__init__.py"] if stem else ["__init__.py"]
    return mentions([root + name for root in ("", "src/") for name in names])
