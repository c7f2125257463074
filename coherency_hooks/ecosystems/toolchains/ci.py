"""The runtimes and package managers that pipelines and development containers set up."""

import re
from collections.abc import Iterator
from itertools import islice

from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.node import Node, lenient

# By runtime: the names of the actions that set it up, the inputs for its version, its images, and its key in Travis CI.
_RUNTIMES = {
    "Node.js": ("setup-node", "node-version", "node", "node_js"),
    "Bun": ("setup-bun", "bun-version", "bun", ""),
    "Deno": ("setup-deno", "deno-version", "deno", ""),
    "Python": ("setup-python setup-uv setup-pdm setup-miniconda", "python-version", "python", "python"),
    "Java": ("setup-java setup-graalvm", "java-version", "openjdk eclipse-temurin java", "jdk"),
    "Go": ("setup-go", "go-version", "golang go", "go"),
    "Ruby": ("setup-ruby setup-ruby-pkgs", "ruby-version", "ruby", "rvm"),
    "Rust": (
        "rust-toolchain toolchain setup-rust-toolchain setup-rust-action",
        "toolchain rust-version",
        "rust",
        "rust",
    ),
    "PHP": ("setup-php", "php-version", "php", "php"),
    "Elixir": ("setup-beam setup-elixir", "elixir-version", "elixir", "elixir"),
    "Erlang": ("setup-beam", "otp-version", "erlang", "otp_release"),
    "Gleam": ("setup-beam", "gleam-version", "", ""),
    ".NET SDK": ("setup-dotnet", "dotnet-version", "", "dotnet"),
    "Dart": ("setup-dart", "sdk", "dart", "dart"),
    "Flutter": ("flutter-action", "flutter-version", "", ""),
    "Swift": ("setup-swift", "swift-version", "swift", ""),
    "Terraform": ("setup-terraform", "terraform_version", "terraform", ""),
    "GHC": ("setup setup-haskell", "ghc-version", "haskell", "ghc"),
    "Julia": ("setup-julia", "version", "julia", "julia"),
    "Zig": ("setup-zig", "version", "", ""),
    "R": ("setup-r", "r-version", "r-base", "r"),
    "Lua": ("gh-actions-lua", "luaVersion", "", ""),
    "OCaml": ("setup-ocaml", "ocaml-compiler", "", ""),
    "Perl": ("actions-setup-perl", "perl-version", "perl", "perl"),
}
_INSTALLS = {
    "pip": {
        "uv": r"\buv sync\b",
        "Poetry": r"\bpoetry (?:install|sync)\b",
        "PDM": r"\bpdm (?:install|sync)\b",
        "Hatch": r"\bhatch (?:run|test)\b",
        "pip": r"\bpip3? install\b",
    },
    "npm": {
        "npm": r"\bnpm (?:ci|i|install)\b(?! +(?:-g|--global))",
        "pnpm": r"\bpnpm i(?:nstall)?\b",
        "Yarn": r"\byarn install\b",
    },
}
_EXPRESSION = re.compile(r"\$\{\{([^{}]{0,200})\}\}")
_VERSION = re.compile(r"[\w.*/+@<>=^~ -]{1,40}")
_CHANNEL = r"(?:stable|beta|nightly|\d+\.\d+)[\w.-]{0,20}"
_MAX = 50  # jobs of a file, and versions of a runtime


def pins(file: Document, wanted: list[str]) -> None:
    """One item for each wanted runtime, with all the versions that the file names."""
    for name in filter(_RUNTIMES.__contains__, wanted):
        versions = list(dict.fromkeys(filter(None, _versions(file, name))))[:_MAX]
        # Such a version is chosen by a caller, or by an earlier job.
        if (known := [each for each in versions if _VERSION.fullmatch(each)]) or not versions:
            file.runtime(name, ", ".join(sorted(known, key=_lowest_first)))
        elif "workflow_call" not in file.text():
            file.computed("the version of a runtime")


def manager(file: Document, usual: str) -> str:
    """The package manager that the file installs the project with, of `usual` and its rivals. "" if it uses none."""
    code = re.sub(r"#.*", "", file.view.text(file.path)) if usual in _INSTALLS else ""
    found = (name for name, command in _INSTALLS.get(usual, {}).items() if re.search(command, code))
    return next(found, "uv" if usual == "pip" and "uv run " in code else "")


def _lowest_first(version: str) -> tuple[bool, list[int]]:
    return not version[0].isdigit(), [int(number) for number in re.findall(r"\d+", version)]


def _versions(file: Document, name: str) -> list[str]:
    actions, inputs, images, travis = (each.split() for each in _RUNTIMES[name])
    text = file.view.text(file.path)
    if file.name == ".travis.yml":
        return [
            node.text() for key in travis if key in text for node in lenient(file.data("yaml-text").value)[key].each()
        ]
    # Parsing YAML is slow, so the text is searched first.
    if any(re.search(rf"uses:.{{1,100}}/{action}@", text) for action in actions) and (
        name == "Rust" or any(each in text for each in inputs)
    ):
        data = lenient(file.data("yaml-text").value)
        jobs = data["jobs"].items() or [("", data["runs"])]
        found = {key: list(islice(_in_job(file, data, job, actions, inputs), _MAX)) for key, job in jobs[:_MAX]}
        tests = [each for key, versions in found.items() if "test" in key.lower() for each in versions]
        if versions := tests or [each for versions in found.values() for each in versions]:
            return versions
    code = re.sub(r"^[ \t]*(?:#|//).*", "", text, flags=re.M)
    if name == "Rust" and (
        versions := re.findall(rf"rustup (?:default|update|(?:toolchain )?install) ({_CHANNEL})", code)
    ):
        return versions
    return [each for image in images for each in _of_image(image, code)]


def _of_image(image: str, code: str) -> Iterator[str]:
    start = r"""\b(?:image|container)"?: *["']?([\w./-]{0,80}?)"""
    for owner, tag in re.findall(rf"{start}(?<![\w]){image}:([\w.-]{{1,40}})", code):
        # The tag of a development container may start with the version of the image itself.
        own = r"(?:(?:dev|[0-3](?:\.\d+\.\d+)?)-(?=\d))?" if "devcontainers" in owner else ""
        if (version := re.match(own + r"(\d[\d.]*)", tag)) and not (own and len(version[1]) == 1):
            yield version[1]
    yield from re.findall(
        rf"""/features/{image}(?::\d+)?"\s*:\s*\{{[^{{}}]{{0,300}}?"version"\s*:\s*"(\d[\d.]*)""", code
    )


def _in_job(file: Document, data: Node, job: Node, actions: list[str], inputs: list[str]) -> Iterator[str]:
    for step in job["steps"].each():
        action, _, ref = step["uses"].text().partition("@")
        if action.rpartition("/")[2].lower() in actions:
            given = next(filter(None, (step["with"][key].text() for key in inputs)), "")
            # This action takes the toolchain from the name of its branch.
            if not given and action.endswith("/rust-toolchain") and re.fullmatch(_CHANNEL, ref):
                given = ref
            given = given or _in_file(file, step["with"][inputs[0] + "-file"].text())
            for line in given.splitlines()[:_MAX]:
                yield from map(str.strip, _expanded(line, [step, job, data], 3))


def _in_file(file: Document, path: str) -> str:
    """The version in a file such as `.java-version`, which a workflow may keep beside itself."""
    other = file.settings_at("../" * file.path.count("/") + path) if path.endswith(("-version", ".nvmrc")) else None
    return other.view.text(other.path) if other else ""


def _expanded(text: str, scopes: list[Node], depth: int) -> list[str]:
    """Each text that this one can stand for. An expression that is not understood stays as it is."""
    if not depth or len(text) > 200 or not (match := _EXPRESSION.search(text)):
        return [text]
    values = next(filter(None, (_values(each.strip(), scopes) for each in match[1].split("||"))), [])
    choices = [text[: match.start()] + value + text[match.end() :] for value in dict.fromkeys(values)][:_MAX]
    found: list[str] = []
    for choice in choices if "&&" not in match[1] else ():
        if len(found) < _MAX:
            found += _expanded(choice, scopes, depth - 1)
    return found or [text]


def _values(term: str, scopes: list[Node]) -> list[str]:
    _, job, data = scopes
    match term.split("."):
        case _ if term.startswith("'"):
            return [term.strip("'")]
        case ["env", name]:
            return next(filter(None, (_at(scope.value, ["env", name]) for scope in scopes)), [])
        case ["matrix", *keys]:
            return [
                each for place in ([], ["include"]) for each in _at(job.value, ["strategy", "matrix", *place, *keys])
            ]
        case ["inputs", name]:
            places: list[list[str]] = [[], ["on", "workflow_call"]]
            return [each for place in places for each in _at(data.value, [*place, "inputs", name, "default"])]
    return []


def _at(value: object, keys: list[str]) -> list[str]:
    """The strings at a path of keys, through any lists on the way."""
    if isinstance(value, list):
        return [text for each in value for text in _at(each, keys)]
    if keys:
        return _at(value.get(keys[0]), keys[1:]) if isinstance(value, dict) else []
    return [value] if isinstance(value, str) and value else []
