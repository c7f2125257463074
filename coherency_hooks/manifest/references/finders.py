"""For each kind of file, the names that it pulls in. Every pattern here takes linear time."""

import re
from collections.abc import Callable, Iterator

type Found = Iterator[tuple[str, str, str]]
"""A name as written, the finder for that file in turn, and where the name is looked up."""

_STRING = r"""["']([^"'\n]+)["']"""
# A value in JSON or TOML: one string, or a list of them.
_STRINGS = r"""("[^"\n]*"|'[^'\n]*'|\[[^\[\]]*+\])"""


def _all(pattern: str, text: str) -> list[str]:
    return re.findall(pattern, text, re.M)


def _here(names: list[str], reader: str = "") -> Found:
    return ((name, reader, "here") for name in names)


def _strings(pattern: str, text: str) -> list[str]:
    return [name for value in _all(pattern, text) for name in _all(_STRING, value)]


def _files(names: list[str]) -> list[str]:
    """Those that look like a path, and not like the name of a package or a preset."""
    return [name for name in names if re.search(r"^\.\.?/|\.[a-zA-Z]\w{0,9}$", name) and name[0] != "@"]


def _yaml_values(keys: str, text: str) -> list[str]:
    """Every word in the value of these keys, on the same line or in the block below."""
    words, indent = [], None
    start = re.compile(rf"""([ -]*+)["']?(?:{keys})["']?:(.*)""")
    for line in text.splitlines():
        depth = len(line) - len(line.lstrip(" "))
        if indent is not None and (not line.strip() or depth > indent or line[indent : indent + 2] == "- "):
            value = line
        elif match := start.match(line):
            indent, value = len(match[1]), match[2]
        else:
            indent = None
            continue
        words += re.findall(r"""[^\s,"'\[\]]+""", f" {value}".partition(" #")[0])
    return [word.rstrip("}") if "{" not in word else word for word in words]


def pip(text: str) -> Found:
    text = re.sub(r"\{(?:toxinidir|tox_root)\}/", "", text.replace("\\\n", " "))
    option = r"(?:^[ \t-]*?|[=:] *|\binstall +)(?:-[rc]|--requirement|--constraint)[ \t=]*+"
    return _here([a or b for a, b in re.findall(option + r"""(?:"([^"\n]+)"|([^\s"']+))""", text, re.M)], "pip")


def pyproject(text: str) -> Found:
    keys = r"(?:readme|license|license-files?|file|files|path|version[-_]file|extend)"
    for name in _strings(rf"(?<![\w-]){keys}[ \t]*=[ \t]*{_STRINGS}", text):
        # A path here can also be a folder or an SPDX id; such a name matches no file.
        if " " not in name and not ("*" in name and name.endswith((".py", ".pyi"))):
            yield (
                name,
                "pip" if name.endswith((".txt", ".in")) else "extends" if ".toml" in name else "",
                "here",
            )
    for attribute in _all(rf"\battr *= *{_STRING}", text):
        yield from _module(attribute.rpartition(".")[0])
    if "flit_core" in text and re.search(r"""dynamic *= *\[[^\[\]]*["'](?:version|description)""", text):
        for name in _all(rf"^name *= *{_STRING}", text):
            yield from _module(name.replace("-", "_"))
    yield from _here(_all(r"""["']-[rc] *([\w./-]+\.(?:txt|in))["']""", text), "pip")


def setup_cfg(text: str) -> Found:
    for names in _all(r"(?:\bfile:|^license_files? *=)(.*(?:\n[ \t]+[^\s=]+$)*)", text):
        yield from _here(names.replace(",", " ").split(), "pip")
    for attribute in _all(r"\battr: *([\w.]+)", text):
        yield from _module(attribute.rpartition(".")[0])


def setup_py(text: str) -> Found:
    """It may open any file, so take the strings that name text, or a module that holds a version."""
    names = _all(r"""["']([\w./-]{1,200})["']""", text)
    wanted = r"\.(?:txt|in|md|rst)$|(?:version|about|__init)_*\.py$|VERSION$"
    return _here([name for name in names if re.search(wanted, name)], "pip")


def _module(dotted: str) -> Found:
    stem = dotted.replace(".", "/")
    names = [f"{stem}.py", f"{stem}/__init__.py"] if stem else ["__init__.py"]
    return _here([root + name for root in ("", "src/") for name in names])


def instructions(text: str) -> Found:
    """`@path` imports, which do not count in code. A mention such as `@alice` names a file that is absent."""
    prose = "".join(re.split(r"^[ \t]*(?:```|~~~).*", text, flags=re.M)[::2])
    prose = re.sub(r"`[^`\n]*`", "", prose)
    for name in _all(r"(?<![^\s(\[*_])@((?:\\ |[\w./~+-])+)", prose):
        name = name.replace("\\ ", " ").rstrip(".")
        yield (
            name,
            "instructions" if name.lower().endswith((".md", ".mdc", ".txt")) or "." not in name else "",
            "either",
        )
    for name in _all(r"#\[\[file:([^\[\]\n]+)\]\]", prose):
        yield name, "", "root"


def agent_settings(text: str) -> Found:
    keys = r"instructions|\w{0,30}instructions_file|contextFileName|fileName|project_doc_fallback_filenames"
    names = _strings(rf"""\b(?:{keys})["']?[ \t]*[:=]\s*{_STRINGS}""", text)
    names += _all(r"\{file:([^{}\n]+)\}", text) + _yaml_values("read", text)
    return ((name, "instructions", "either") for name in _files(names) if " " not in name)


def ruby(text: str) -> Found:
    for verb, line in re.findall(r"\b(eval_gemfile|require_relative|load|File\.\w+|file:)(.*)", text):
        parts = _all(_STRING, line.replace("#{__dir__}/", ""))
        name = "/".join(parts) if "join" in verb + line else "".join(parts[:1])
        name = name.removeprefix("../") if "__FILE__" in line and "dirname" not in verb + line else name
        suffix = ".rb" if verb == "require_relative" and not name.endswith(".rb") else ""
        if name:
            yield name + suffix, "ruby" if verb in ("eval_gemfile", "load") else "", "here"
    yield from _here([f"lib/{name}.rb" for name in _all(r"""\brequire +["']([\w/-]+/version)["']""", text)])


def gradle(text: str) -> Found:
    text = re.sub(r"\$\{?(?:rootDir|projectDir|(?:rootProject|project)\.(?:projectDir|rootDir))\}?/", "", text)
    call = r"\b(?:apply[ (]+from *[:=]|from\(files|file\(|File\()[\w. (,]{0,40}"
    for name in _files(_all(call + _STRING, text)):
        if name.endswith((".gradle", ".kts", ".groovy", ".toml", ".properties", ".txt")):
            yield name, "gradle", "above"
    # Only a build of plugins is build logic; another included build is ordinary source.
    for block in _all(r"\bpluginManagement\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)", text):
        for build in _all(rf"\bincludeBuild[ (]+{_STRING}", block):
            yield from _here([f"{build}/**/*.{suffix}" for suffix in ("kt", "kts", "groovy", "java")])


def extends(text: str) -> Found:
    keys = "extends?|extendsFrom|include|includes|inherit_from|import|imports|importMap|extend-config"
    names = _yaml_values(keys + "|local|file|env_file|template|taskfile|config-path", text)
    # In JSON and TOML, `include` and `imports` list source files.
    names += _strings(rf"""\b(?:extends?|importMap|baseConfig)["']?[ \t]*[:=]\s*{_STRINGS}""", text)
    names += _all(r"""(?:\bfrom +|\brequire\( *)["'](\.\.?/[^"'\n]+)["']""", text)
    for name in _files(names):
        if "*" in name and not name.endswith((".yml", ".yaml")):
            continue
        if re.search(r"\.(?:json[c5]?|ya?ml|toml|[cm]?[jt]s|neon|dist|txt|md|env)$", name):
            yield name, "" if name.endswith(("js", "ts")) else "extends", "here"
        elif name.startswith("."):
            yield name, "extends", "here"
            yield from _here([name + suffix for suffix in (".json", ".js", ".cjs", ".mjs", ".ts")])


def ci(text: str) -> Found:
    keys = r"include|local|template|file|[\w-]{1,30}-version-file|config-file"
    for name in _files(_yaml_values(keys, text)):
        if name.endswith((".yml", ".yaml")) or ("*" not in name and name.endswith(".txt")):
            yield name.lstrip("/"), "ci", "either"


def make(text: str) -> Found:
    """Make resolves a name from where it was started, which is unknown: any folder above."""
    for line in _all(r"^[ \t]*[-s]?include[ \t]+([^#\n]+)", text):
        line = re.sub(r"\$[({](?:CURDIR|srctree|top_srcdir|srcdir|src|ROOT(?:_DIR)?|TOPDIR)[)}]/", "", line)
        if "$" not in line or " " not in line.strip():
            # Compilers write .d and .cmd files at every build.
            yield from ((name, "make", "above") for name in line.split() if not name.endswith((".d", ".cmd")))


def just(text: str) -> Found:
    return _here(_all(rf"^(?:import\??|mod\?? +\w+) +{_STRING}", text), "just")


def cmake(text: str) -> Found:
    text = re.sub(r"\$\{(?:CMAKE_CURRENT_LIST|CMAKE_CURRENT_SOURCE|CMAKE_SOURCE|PROJECT_SOURCE)_DIR\}/", "", text)
    names = _all(r"""\b(?i:include\s*\(|file\s*\(\s*(?:READ|STRINGS)\s)\s*"?([^\s"()]+)""", text)
    return ((name, "cmake", "either") for name in _files(names))


def msbuild(text: str) -> Found:
    text = re.sub(r"\$\(MSBuild(?:ThisFile|Project)Directory\)[\\/]?", "", text)
    return _here(_all(rf"<Import\s+Project\s*=\s*{_STRING}", text), "msbuild")


def cargo(text: str) -> Found:
    return _here(_all(rf"^(?:build|readme|license-file) *= *{_STRING}", text))


def mix(text: str) -> Found:
    return _here(_all(rf"\b(?:File\.read!?|Code\.(?:eval|require)_file|import_config)[ (]+{_STRING}", text))


FINDERS: dict[str, tuple[tuple[str, ...], Callable[[str], Found]]] = {
    # A file that holds none of the hints is not searched.
    "agent_settings": (("",), agent_settings),
    "cargo": (("build", "readme", "license-file"), cargo),
    "ci": (("include", "template", "file"), ci),
    "cmake": (("include", "INCLUDE", "READ", "STRINGS"), cmake),
    "extends": (("",), extends),
    "gradle": (("from", "ile(", "includeBuild"), gradle),
    "instructions": (("@", "#[["), instructions),
    "just": (("import", "mod"), just),
    "make": (("include",), make),
    "mix": (("File.", "Code.", "import_config"), mix),
    "msbuild": (("<Import",), msbuild),
    "pip": (("-r", "-c"), pip),
    "pyproject": (("",), pyproject),
    "ruby": (("",), ruby),
    "setup_cfg": (("file", "attr:"), setup_cfg),
    "setup_py": (("",), setup_py),
}
