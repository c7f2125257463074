"""Takes credentials out of text that is about to enter a value. Every doubt resolves toward hiding."""

import re
from collections.abc import Sequence

HIDDEN = "***"
_LONGEST = 2000  # bounds the work of the patterns below

_SECRET = r"(?:token|secret|passw|pass\b|passphrase|pwd|key\b|key_|credential|auth|cookie|signature|dsn|otp\b)"
_VALUE = r"""(?:"[^"]*"?|'[^']*'?|[^\s"']+)"""
_USERINFO = re.compile(r"(?<=://)(?:[^\s/]*|[^\s/:@]*:(?!\d+/)\S*)@")
_SCP_PASSWORD = re.compile(r"(?<![\w.:/@-])(?!npm:|jsr:|workspace:|patch:)[\w.-]+:[^\s/@:]+@(?=[\w.-]+[:(])")
_QUERY = re.compile(r"""(://[^\s?"']*)\?[^\s"'#]+""")
_VARIABLE = re.compile(rf"(?<![\w-])([A-Z][A-Z0-9_]*)=({_VALUE})")
_HARMLESS_NAME = re.compile(r"(?:ENV|MODE|OPTIONS|OPTS|FLAGS|DEBUG|PATH|DIR|PORT|LEVEL|TARGET|OS|ARCH|TZ)$")
_HARMLESS_VALUE = re.compile(r"\d|true|false|\$\{?\w+\}?", re.I)
_NAMED = [
    re.compile(rf"""({_SECRET}[\w-]{{0,40}}\\?["']?:\s+|\b(?:bearer|basic)\s+)[^"']+""", re.I),
    re.compile(rf"""({_SECRET}[\w-]{{0,40}}\\?["']?(?:=|:(?=\\?["'])))\\?{_VALUE}""", re.I),
    re.compile(rf"(\b(?:x-[\w-]{{1,40}}|authorization|cookie|api-?key):){_VALUE}", re.I),
    re.compile(rf"((?<!\S)--?[\w-]{{0,40}}{_SECRET}[\w-]{{0,40}}\s+)(?![-&|;]){_VALUE}", re.I),
    re.compile(rf"((?:_auth\w*|_password|api[_-]key)\s+)(?![-&|;]){_VALUE}", re.I),
    re.compile(r"""((?<!\S)(?:-u|--user)[\s=]*)["']?[^\s:]+:\S+"""),
    re.compile(rf"(\b(?:mysql\w*|mongo\w*|sshpass|login|twine)\b[^&|;]{{0,200}}?\s-p\s*){_VALUE}"),
    re.compile(rf"(\b(?:redis-cli|codecov|nuget)\b[^&|;]{{0,200}}?\s-[atk]\s+){_VALUE}"),
]
_TOKEN = re.compile(
    r"(?<![\w-])(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|sk-|[sr]k_(?:live|test)_|AKIA|AIza|eyJ|pypi-Ag)"
    r"[\w.-]{12,}|\b(?:npm|hf)_[A-Za-z0-9]{30,}"
)
_RANDOM = re.compile(r"(?<![A-Za-z0-9])(?=[a-zA-Z]*\d)(?=[a-z\d]*[A-Z])(?=[A-Z\d]*[a-z])[A-Za-z0-9]{24,}")
_LAUNCHING = {"run", "exec", "dlx", "x", "tool", "-y", "--yes", "-m", "-i", "--rm", "-q", "--from", "/c"}


def text(value: str) -> str:
    """Without the credentials of any URL, and without what looks like an access token."""
    if len(value) > _LONGEST:
        value = value[:_LONGEST].rpartition(" ")[0] + "..."  # half a URL would not be recognised
    if "@" in value:
        value = _SCP_PASSWORD.sub("", _USERINFO.sub("", value))
    if "?" in value:
        value = _QUERY.sub(rf"\1?{HIDDEN}", value)
    return _TOKEN.sub(HIDDEN, value)


def command(line: str) -> str:
    """A shell command without the values of variables, options and headers that could be secret."""
    line = _VARIABLE.sub(_variable, text(line))
    for pattern in _NAMED:
        line = pattern.sub(rf"\1{HIDDEN}", line)
    return _RANDOM.sub(HIDDEN, line)


def _variable(match: re.Match[str]) -> str:
    harmless = _HARMLESS_NAME.search(match[1]) or _HARMLESS_VALUE.fullmatch(match[2])
    return match[0] if harmless else f"{match[1]}={HIDDEN}"


def launch(words: Sequence[str]) -> str:
    """A server's program, what that launches and the names of options. Any other word could be a key."""
    shown, launched, is_value = list(words[:1]), False, False
    for word in words[1:]:
        if word in _LAUNCHING:
            shown.append(word)
            is_value = False
        elif option := re.match(r"--[a-z][a-z-]*(?==|$)|-[a-zA-Z]", word):
            is_value = option[0] == word
            shown.append(word if is_value else f"{option[0]}={HIDDEN}")
        else:
            is_target = not (launched or is_value) and re.fullmatch(r"[\w@./:+${}~-]+", word)
            shown.append(word if is_target else HIDDEN)
            launched, is_value = launched or not is_value, False
    return command(" ".join(shown))


def endpoint(url: str) -> str:
    """A server's URL. Some hosts put the key in the path, so only plain words are kept there."""
    parts = text(url).partition("#")[0].partition("?")[0].split("/")
    plain = re.compile(r"[a-z_.-]{0,16}|v\d+|\$\{?\w+\}?")
    return "/".join(parts[:3] + [part if plain.fullmatch(part) else HIDDEN for part in parts[3:]])
