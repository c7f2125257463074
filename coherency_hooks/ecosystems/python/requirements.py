"""Requirements, as pip reads them: single lines, and files with their includes."""

import re
from collections.abc import Iterable, Iterator

from packaging.utils import canonicalize_name

from coherency_hooks.ecosystems.document import Document

_LISTED = re.compile(r"(?:^|/)requirements/.*\.(?:txt|in|pip)$|requirements[^/]*\.(?:txt|in|pip)$")
"""The files that the table matches, and that are therefore read by themselves."""
_PLACE = re.compile(
    r"[\w+]+://|file:|git[+@]|\.{0,2}/[\w.]|\.\.$|[\w.-]+/|[\w.+-]+\.(?:whl|zip|tar\.\w+)$|\{root:|\$\{?\w+\}?/"
)
# The parser of `packaging` takes 18 ms to load, and rejects what pip and build backends accept, such as `>=1.*`.
_NAMED = re.compile(
    r"([a-zA-Z0-9][\w.-]*+)\s*+(?:\[[\w.,\s-]*+\]\s*+)?+(?:@\s*+(\S++).*|\(?([<>~!=][^;)]*+)?\)?\s*+(?:;.*)?)"
)
_CLAUSE = re.compile(r"\s*+(?:(?:[<>~!=]==?|[<>])\s*+[\w.*+!-]++\s*+)?")


def require(file: Document, lines: Iterable[str], scope: str = "") -> None:
    for line in lines:
        line = re.split(r"(?:^|\s)#|\s--", line, maxsplit=1)[0].strip()
        line = re.sub(r"""^(?:-e|--editable)[ =]*(?:["']([^"']*+)["']$)?""", r"\1", line)
        if _PLACE.match(line):
            _require_place(file, line.partition("; ")[0].strip(), scope)
        elif named := _NAMED.fullmatch(line):
            specifier = (named[2] or "").removesuffix(";") or _versions(file, named[3] or "")
            file.depends(canonicalize_name(named[1]), specifier, scope)
        elif line and not line.startswith(("-", ".")):  # an option, or the project itself
            file.problem("a requirement is not valid")


def read_file(first: Document, scope: str) -> None:
    def read(file: Document) -> Iterator[Document]:
        text = file.text().replace("\\\n", " ")
        require(file, _direct(text).splitlines(), scope)
        names = re.findall(r"""^[ \t]*+(?:-r|--requirement)[ =]*(?:"([^"\n]+)"|(\S+))""", text, re.M)
        return _included(file, [quoted or bare for quoted, bare in names])

    first.read_with_includes(read)


def read_files(file: Document, names: Iterable[str], scope: str = "") -> None:
    """Reads the files that a manifest takes its dependencies from."""
    for other in _included(file, names):
        read_file(other, scope)


def _included(file: Document, names: Iterable[str]) -> Iterator[Document]:
    for name in names:
        if not (other := file.input_at(name.replace("\\", "/"))):
            file.problem("a file of requirements that it includes is not in the repository")
        elif not _LISTED.search(other.path.lower()):
            yield other


def _versions(file: Document, written: str) -> str:
    specifier = "".join(written.split())
    if re.search(r"[${%]", specifier):
        if specifier.lstrip("<>~=") != "{{version}}":  # the project's own
            file.unresolved()
            return ""
    elif not all(map(_CLAUSE.fullmatch, written.split(","))):
        file.problem("a requirement is not valid")
    return specifier


def _require_place(file: Document, place: str, scope: str) -> None:
    if egg := re.search(r"[#&]egg=([\w.-]+)", place):
        name, place = re.split(r"-(?=\d+\.)", egg[1])[0], place[: egg.start()]
    elif archive := re.fullmatch(
        r"([a-zA-Z][\w.-]*?)-\d+\.[^#]{0,200}\.(?:whl|zip|tar\.\w+)(?:#.*)?", place.rpartition("/")[2][:400]
    ):
        name = archive[1]
    else:
        name = "(unnamed)"
    if egg or place.partition("[")[0] not in ("file:.", "./"):
        file.depends(canonicalize_name(name), place, scope)


def _direct(text: str) -> str:
    """Without the pins that pip-compile or uv added for other packages. Their comments say what asked for each."""
    asked = re.compile(r"^[ \t]*+#[^\n]{0,300}?(?:-r \S|\((?:\S*/)?(?:pyproject\.toml|setup\.py|setup\.cfg)\b)", re.M)
    if "# via" not in text:
        return text
    entries = re.split(r"\n(?=[^\s#])", text)
    indirect = {entry for entry in entries if "# via" in entry and not asked.search(entry.replace("# via", "\n#"))}
    says_which = any("# via" in entry for entry in entries if entry not in indirect)
    return "\n".join(entry for entry in entries if entry not in indirect) if says_which else text
