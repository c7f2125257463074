"""Says which files look like secrets, and hides the secrets in the text of the others, line for line."""

import re

from coherency_hooks.base.text import HIDDEN
lazy from coherency_hooks.base.secrets import detect, redact

_NAME = re.compile(
    r"(?:\.env(?:[.-].*)?|.*\.env|\.envrc|\.dev\.vars|[._]netrc|\.(?:npmrc|pypirc|pgpass|my\.cnf|htpasswd|s3cfg|boto)"
    r"|\.git-credentials|\.dockercfg|\.vault[_-]?(?:pass|token).*|id_(?:rsa|dsa|ecdsa|ed25519)\w*|auth\.json|kubeconfig"
    r"|.*\.(?:pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|gpg|ovpn|tfvars|tfstate|secrets?|token)(?:\.json|\.backup)?"
    r"|service[-_]?account.*\.json|(?:local_settings|\.?secrets?)\.py|wp-config\.php)"
)
_WORD = re.compile(r"(?:^|[/._-])(?:secrets?|credentials?|passwords?|api[_-]?keys?)(?:$|[/._-])|^\.?tokens?(?:\.txt)?$")
_FOLDER = re.compile(r"(?:^|/)\.(?:ssh|aws|gnupg|kube)/")
_EXAMPLE = re.compile(r"\.(?:example|sample|template|dist)$")
_CODE = re.compile(
    r"\.(?:py|pyi|[cm]?[jt]sx?|vue|svelte|go|rs|rb|php|java|kts?|scala|cs|swift|dart|exs?|[ch](?:pp|c)?|lua|s?css)$"
)
_DOCS = re.compile(r"\.(?:mdx?|rst|html)$")

_SUSPECT = re.compile(r"pass|pwd|secret|token|key|cred|auth|bearer|dsn|hook|salt|://| -[pu]")
"""In lower case. Other lines are not searched, which would take half a second for a megabyte."""
_ASSIGNED = re.compile(r"""(?<![\w.-])([\w.-]++)["'\]]{0,2} *+(?:: *+&?(?:str|[sS]tring) *+=|:=|=>|[:=>]) *+""")
_VALUE = re.compile(r"""[a-z]{0,2}(?:"([^"]*+)"|'([^']*+)'|`([^`]*+)`)|([^\s"'=<>{\[|][^\s<]*+)""")
_STRING = re.compile(r"""(?<=["'`])[^"'`]{8,}+|(?:#|//) .*+""")


def is_secret_name(path: str) -> bool:
    """Source code and documents may be about secrets, so words such as `credentials` count only in other names."""
    name = (path := path.lower()).rpartition("/")[2]
    if _EXAMPLE.search(name):
        return False
    is_data = not (_CODE.search(name) or _DOCS.search(name))
    return bool(
        _NAME.fullmatch(name) or _FOLDER.search(path) or (is_data and (_WORD.search(path) or _WORD.search(name)))
    )


def has_private_key(text: str) -> bool:
    return "PRIVATE KEY" in text and re.search(r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY", text) is not None


def masked(path: str, text: str) -> str:
    """The same lines, with `***` for each token, password and credential in a URL."""
    is_code, lines = bool(_CODE.search(path.lower())), text.split("\n")
    for number, line in enumerate(lines):
        if _SUSPECT.search(line.lower()):
            line = _without_values(line, is_code=is_code)
            # In code, `token = next(tokens)` is no secret, so only strings and comments are searched.
            lines[number] = _STRING.sub(lambda found: redact.prose(found[0]), line) if is_code else redact.prose(line)
    return redact.tokens("\n".join(lines))


def _without_values(line: str, *, is_code: bool) -> str:
    """Hides what is assigned to a name such as `password`. In code, only a literal is a value."""
    pieces, position = [], 0
    for assigned in _ASSIGNED.finditer(line):
        if (
            assigned.end() < position
            or not detect.hint(assigned[1])
            or not (value := _VALUE.match(line, assigned.end()))
        ):
            continue
        part = value.lastindex or 0
        is_literal = not (is_code and value[4]) and value[part].lower().rstrip(",") not in ("", "true", "false", "null")
        if is_literal and redact.data(value[part], assigned[1]) == HIDDEN:
            pieces += [line[position : value.start(part)], HIDDEN]
            position = value.end(part)
    return "".join(pieces) + line[position:]
