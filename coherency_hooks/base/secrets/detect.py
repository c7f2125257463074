"""Finds where the secrets are in a text. Each search takes linear time, so no text has to be cut first."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache

type Spans = Iterator[tuple[int, int]]

_PEEK = 300
"""A value is judged by this many characters. A longer one is never ordinary, so it is hidden whole."""

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PASSWORD = re.compile(r"\w*(?:passwords?|passwd|passphrase|passcode|pwd)|(?:store|key|ssh|db)?pass(?:in|out)?|pw")
_SECRET = re.compile(r"\w*(?:secret|token|apikey)|credentials?|creds|authorization|cookie|dsn|otp|pat|webhook")
_MAYBE = {"key", "keys", "auth", "login", "signature", "sig", "pin", "secrets", "tokens", "salt"}
_KINDS_OF_KEY = re.compile("api|access|secret|private|signing|encryption|master|license|licence|account|app|auth")
_IGNORED_SUFFIXES = {"base", "b", "value", "prod", "dev", "test", "staging"}
_ATTRIBUTES = re.compile("file|path|dir|name|id|type|length|size|count|url|uri|endpoint|env|var|stdin|header|field|ttl")

_REFERENCE = re.compile(
    r"(?:(?i:bearer|basic|token) )?"
    r"(?:\$(?:[A-Z_][A-Z\d_]*|npm_\w+|\d|env:\w+)|\$?\{(?:env:|input:)?[\w.]+\}|\$?\{\{.*|\$\(.*|%\w+%|<.*|\[[A-Z]+\]"
    r"|[*.]*|(?i:true|false|null|none|yes|no))"
)
_PATH = re.compile(r"(?:\.{0,2}|~|\$\w+|\$\{\w+\})(?:/[a-z\d_.*-]{1,24})+/?|[\w./-]*\.(?:pem|key|json|env|txt|p12)")
_PLAIN = re.compile(r"[A-Z]?[a-z_./:,*-]*|\d{1,3}|[a-z\d_.*-]{1,16}(?:/[a-z\d_.*-]{0,16})+")
_LONGEST_ORDINARY = 200

_VALUE = re.compile(r"""\\"[^"]*+"?|"(?:[^"\\]|\\.)*+"?|'[^']*+'?|`[^`]*+`?|[^\s"'`&|;]++""")
_HEADER_VALUE = re.compile(r"""[^"'`\n]++""")

_WORD = re.compile(r'[^\s"`]++')
_AUTHORITY = re.compile(r"://([^/]*+)")
_HOST_AND_PORT = re.compile(r"[^:]*+(?::(?:\d++|\$\{?\w+\}?)(?:\W.*)?)?|\[.*")
_ADDRESS = re.compile(r"""://([^/?#\s"'`]*+)([^?#\s"'`]*+)(?:\?([^\s"'`#]++))?""")
_HOOK_HOST = re.compile(r"(?:^|[.@])(?:(?:web)?hooks?|hc-ping)\.")
_HOOK_PATH = re.compile(r"/(?:(?:web|build_|incoming-?web)?hooks?|trigger|integrations/deploy|key)/|/bot(?=\d+:)", re.I)
_SCP_PASSWORD = re.compile(
    r"(?<![\w.:/@-])(?!npm:|jsr:|workspace:|patch:)[\w.-]++:([^\s/@:]++)@(?!sha\d+:)(?=[\w.-]++[:(])"
)
_TOKEN = re.compile(
    r"(?<![\w-])(?:gh[pousr]_|github_pat_|gl(?:pat|ptt|rt|dt)-|xox[a-z]-|xapp-|sk-|[sr]k_(?:live|test)_|whsec_|AIza|eyJ"
    r"|pypi-Ag|sq[pau]_|do[opr]_v1_|shp(?:at|ca|pa|ss)_|dckr_pat_|SG\.|hvs\.|ya29\.|AGE-SECRET-KEY-|lin_api_|sntry[su]_)"
    r"([\w.-]{12,}+)|\b(?:npm|hf)_([A-Za-z0-9]{30,}+)|\bA[KS]IA([A-Z\d]{12,}+)"
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,40}-----|\Z)", re.S
)
_RUN = re.compile(r"[A-Za-z0-9]{16,}+")
_HEX_KEY = re.compile(r"(?<![\w-])(?:[\da-f]{32}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?![\w-])")

_NAMED = re.compile(r"""(?<![\w.-])([\w.-]++)(\\?["']: *+|: *+|=(?!=)| = |[ \t]++)""")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]*")
_HARMLESS_VARIABLE = re.compile(
    r"(?:ENV|MODE|OPTIONS|OPTS|FLAGS|DEBUG|PATH|DIR|PORT|LEVEL|TARGET|OS|ARCH|TZ|FILE|CONFIG|PROJECT|VERSION|HOST|URL"
    r"|BROWSER|LANG|LC_ALL|PLATFORM|FORMAT|TYPE|TIMEOUT|MODULE|NAME|REPORTER|STAGE|PROFILE|REGION|ENVIRONMENT"
    r"|^TERM|^IFS|^SHELL|_FILES)$"
)
_HARMLESS_VALUE = re.compile(r"\d{1,3}|dev(?:elopment)?|prod(?:uction)?|test|staging|local|on|off")

# The short options that take a password, by program.
_OPTIONS = {"p": "mysql mysqldump mysqladmin mariadb mongo mongosh mongodump mongorestore sshpass login twine 7z"}
_OPTIONS |= {"P": "sqlcmd bcp osql isql tsql mssql-cli mosquitto_pub mosquitto_sub zip unzip ipmitool"}
_OPTIONS |= {"a": "redis-cli valkey-cli", "t": "codecov", "k": "nuget enc", "w": "ldapsearch ldapadd ldapmodify"}
_PROGRAMS = {program: option for option, programs in _OPTIONS.items() for program in programs.split()}
_SHELL_WORD = re.compile(r"[&|;\n]|(?<![\w-])[\w-]++")
_USER_AND_PASSWORD = re.compile(
    r"""(?<!\S)(?:-[uU]|--(?:proxy-)?user)[ =]?["']?[\w.@$-]*+[:%]|\b(?:sqlplus|expdp|impdp) +\w++/"""
)

_STATEMENT = re.compile(
    r"(?<![\w./-])((?:(?:api|access|secret|private) )?[a-z_-]++)"
    r"(?=((?: (?:for|of|to|on)(?: [\w.-]{1,30}){1,4}?)? (?:is|was|are)(?: now)?:? | to |: | ))",
    re.I,
)
_NOT_A_PASSWORD = re.compile(
    r"\w+(?:ed|ing|ly|able|al|ary|less|ive)|empty|blank|wrong|correct|incorrect|invalid|valid|unset|set|secret|known"
    r"|unknown|random|weak|strong|long|short|same|different|there|here|below|above|elsewhere|hidden|fine|ok|old|new"
    r"|broken|gone|stale|private|public|safe|mandatory|default|string|\w{1,3}",
    re.I,
)
_CLAUSE_END = re.compile(r"[.,;!)]* *+(?:\n|\Z)|[.,;!)]+ | (?:and|for|on|but) ")


class Hint(IntEnum):
    """How strongly a name suggests that its value is a secret."""

    NONE = 0
    MAYBE = 1
    """Such as `key` and `auth`, which more often have ordinary values."""
    SECRET = 2
    PASSWORD = 3
    """A secret that a person chose, so it may be any word or number."""


@lru_cache(maxsize=4096)
def hint(name: str) -> Hint:
    """For the name of a variable, option, header or key, such as `DB_PASSWORD`, `--api-key` or `sonar.login`."""
    words = [piece.lower() for piece in _PIECE.findall(name[-80:]) if not piece.isdigit()]
    while words[1:] and words[-1] in _IGNORED_SUFFIXES:
        words.pop()
    if not words or words[0] in ("no", "skip", "with", "use", "ask"):
        return Hint.NONE
    *before, last = words
    if _PASSWORD.fullmatch(last):
        return Hint.PASSWORD
    is_key = last in ("key", "keys") and bool(before) and _KINDS_OF_KEY.fullmatch(before[-1])
    if is_key or _SECRET.fullmatch(last) or words[-2:] in (["sonar", "login"], ["webhook", "url"]) or name == "_auth":
        return Hint.SECRET
    earlier = any(word != "pass" and (_PASSWORD.fullmatch(word) or _SECRET.fullmatch(word)) for word in before)
    return Hint.MAYBE if last in _MAYBE or (earlier and not _ATTRIBUTES.fullmatch(last)) else Hint.NONE


def is_reference(value: str) -> bool:
    """Whether it only refers to a value: a variable, a placeholder or a path."""
    return len(value) <= _LONGEST_ORDINARY and bool(_REFERENCE.fullmatch(value) or _PATH.fullmatch(value))


def is_plain(value: str) -> bool:
    """Whether it is an everyday word, a small number, or what `is_reference` accepts."""
    return is_reference(value) or (len(value) <= _LONGEST_ORDINARY and bool(_PLAIN.fullmatch(value)))


def is_random(value: str) -> bool:
    """Whether a run of letters and digits was generated, unlike `generateOpenApi3Client`."""
    mixed = value not in (value.lower(), value.upper()) and any(map(str.isdigit, value))
    return mixed and len(value) < 3.5 * len(_PIECE.findall(value))


def in_urls(text: str) -> Spans:
    """Credentials before a host, and the path of a webhook."""
    for word in _WORD.finditer(text) if "@" in text else ():
        yield from _credentials(text, *word.span())
    for match in _SCP_PASSWORD.finditer(text) if "@" in text else ():
        if not is_reference(match[1]):
            yield match.span(1)
    for url in _ADDRESS.finditer(text):
        (start, end), path = url.span(2), url[2]
        if _HOOK_HOST.search(url[1]) and path[1:] and not is_reference(path[1:]):
            yield start + 1, end
        elif (hook := _HOOK_PATH.search(path)) and url[1] != "github.com" and not _is_route(path[hook.end() :]):
            yield start + hook.end(), end


def _is_route(path: str) -> bool:
    return all(len(part) < 20 and is_plain(part) for part in path.split("/"))


def _credentials(text: str, start: int, end: int) -> Spans:
    last = text.rfind("@", start, end)
    for match in _AUTHORITY.finditer(text, start, end) if last > 0 else ():
        given, at, _ = match[1].rpartition("@")
        user, colon, password = given.partition(":")
        # Over HTTP a token is often given as the user's name.
        may_be_token = text.endswith(("http", "https"), start, match.start()) or not is_plain(user)
        if at and (not is_reference(password or user) if colon else may_be_token and not is_reference(user)):
            yield match.start(1), match.start(1) + len(given)
        elif not at and last > match.end() and not _HOST_AND_PORT.fullmatch(match[1]):
            yield match.start(1), last  # a password with a slash in it
            return


def queries(text: str) -> Spans:
    """Every URL's query, and the random parts of its path."""
    for url in _ADDRESS.finditer(text):
        yield from (run.span() for run in _RUN.finditer(text, *url.span(2)) if is_random(run[0]))
        if url[3]:
            yield url.span(3)


def tokens(text: str) -> Spans:
    """Text in the form of a well-known service's token, or of a private key."""
    for match in _TOKEN.finditer(text):
        if match[0].startswith("gh") or re.search(r"[A-Z\d]", match[match.lastindex or 0]):
            yield match.span()
    yield from (match.span() for match in _PRIVATE_KEY.finditer(text))


def generated(text: str) -> Spans:
    """Text that looks random, whatever precedes it. Commit and image ids are longer, and do not match."""
    yield from (run.span() for run in _RUN.finditer(text) if len(run[0]) >= 24 and is_random(run[0]))
    yield from (match.span() for match in _HEX_KEY.finditer(text))


def named(text: str, *, any_variable: bool = False) -> Spans:
    """The values of variables, options, headers and keys whose names say that they are secret."""
    position = 0
    while match := _NAMED.search(text, position):
        position, (name, joint) = match.end(), match.groups()
        is_variable = any_variable and joint == "=" and _VARIABLE.fullmatch(name)
        if not (hint(name) or is_variable or name.lower() == "bearer"):
            continue
        is_header = joint[0] == ":" and name.lower().endswith(("authorization", "cookie"))
        pattern = _HEADER_VALUE if is_header else _VALUE
        value = _peek(pattern, text, position)
        unknown = is_variable and not (_HARMLESS_VARIABLE.search(name) or _HARMLESS_VALUE.fullmatch(value))
        if not is_reference(value) and (unknown or is_header or _is_secret(name, joint, value)):
            span = _whole(pattern, text, position)
            position = span[1]
            yield span


def _is_secret(name: str, joint: str, value: str) -> bool:
    certain, is_option = hint(name) >= Hint.SECRET, name.startswith("-")
    if "=" in joint or joint[0] in "\\\"'":
        return certain or (hint(name) == Hint.MAYBE and not is_plain(value))
    if joint[0] == ":":  # a header, and not a task such as `token:refresh`
        return name.lower().startswith(("x-", "api", "private-")) and (certain or not is_plain(value))
    if value.startswith(("-", ">")):
        return False
    if is_option:
        return (certain and not re.fullmatch(r"\d\d?", value)) or not is_plain(value)
    return not is_plain(value) and (name.lower() == "bearer" or (certain and "_" in name and value[0].isalnum()))


def short_options(text: str) -> Spans:
    """Such as `sqlcmd -P x` and `curl -u me:x`, where the option's meaning depends on the program."""
    option, position = "", 0
    while match := _SHELL_WORD.search(text, position):
        position, word = match.end(), match[0]
        if word in ("&", "|", ";", "\n") or word.lower() in _PROGRAMS:
            option = _PROGRAMS.get(word.lower(), "")
            is_mysql = word.startswith(("mysql", "maria"))
        elif option and word.startswith("-" + option):
            # After `mysql -p` and a space comes the database, and mysql prompts for the password.
            start = match.start() + 2 + (word[2:] == "" and not is_mysql and text.startswith((" ", "="), position))
            value = _peek(_VALUE, text, start)
            if not (is_reference(value) or value.startswith("-")):
                position, option = _whole(_VALUE, text, start)[1], ""
                yield start, position
    position = 0
    while match := _USER_AND_PASSWORD.search(text, position):
        position = match.end()
        value = _peek(_VALUE, text, position)
        is_owner = re.fullmatch(r"\d{1,5}", value) and match[0][-2].isdigit()  # docker run -u 1000:1000
        if not (is_reference(value) or is_owner or value.startswith("//")):
            position = _whole(_VALUE, text, position)[1]
            yield match.end(), position


def in_sentences(text: str) -> Spans:
    """Such as "the password is hunter2", but not "the password is in the vault"."""
    position = 0
    while match := _STATEMENT.search(text, position):
        position, start, kind = match.end(), match.end(2), hint(match[1])
        if kind < Hint.SECRET or match[1].lower() in ("pass", "pat", "pwd", "cookie", "webhook", "authorization"):
            continue
        value = _peek(_VALUE, text, start).rstrip(".,!?:)")
        if is_reference(value) or re.fullmatch(r"[A-Z]+(?:_[A-Z\d]+)+|[(-].*|\w+://.*", value):
            continue
        is_stated = match[2] not in (" ", " to ")
        is_unusual = len(value) >= (4 if is_stated else 6) and re.search(r"[\d!@#$%^*]", value) and not is_plain(value)
        is_last_word = (
            is_stated and _CLAUSE_END.match(text, start + len(value)) and not _NOT_A_PASSWORD.fullmatch(value)
        )
        if is_unusual or (kind == Hint.PASSWORD and (text[start] in "\"'`" or is_last_word)):
            position = _whole(_VALUE, text, start)[1]
            yield start, position


def _peek(pattern: re.Pattern[str], text: str, start: int) -> str:
    match = pattern.match(text, start, start + _PEEK)
    return match[0].strip("\\\"'` ") if match else ""


def _whole(pattern: re.Pattern[str], text: str, start: int) -> tuple[int, int]:
    match = pattern.match(text, start)
    return match.span() if match else (start, start)
