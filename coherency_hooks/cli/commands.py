"""Every command: its arguments, its help and the function that carries it out."""

from collections.abc import Mapping
from typing import Any, NamedTuple

type Option = dict[str, Any]
"""The keyword arguments of `add_argument`."""
type Arguments = Mapping[str, Option]


class Command(NamedTuple):
    handler: str
    """`module:function` in this package. It takes the parsed arguments, and may return an exit status."""
    summary: str
    example: str
    arguments: Arguments = frozendict()


def _option(metavar: str, text: str, **more: Any) -> Option:
    return {"metavar": metavar, "help": text, **more}


def _flag(text: str) -> Option:
    return {"action": "store_true", "help": text}


COMMON: Arguments = {
    "-C": _option("DIR", "run as if started in DIR", dest="directory", default="."),
    "-s --schema": _option("NAME", "the schema (default: profile)", default="profile"),
    "--json": _flag("print JSON, for programs"),
}
_FIELDS = {"fields": _option("FIELD", "the fields (default: all)", nargs="*")}
_PACKAGE = {"--package": _option("PATH|NAME", "only this package of the profile, with what it inherits")}
_NOTE = {
    "name": _option("NAME", "the note's name"),
    "--writer": _option("WRITER", "whose note, if several writers use this name (default: yours)", default=""),
}
_KEY = {"key": _option("KEY", "a public key, as `coherency key` prints it")}
_REMOTE = {"remote": _option("REMOTE", "a configured remote (default: the [origin] setting, or origin)", nargs="?")}

COMMANDS = {
    "init": Command(
        "setup:init",
        "Make a key, install the Git hooks and sign the first receipts",
        "init --agent claude",
        {
            "--no-hooks": _flag("install no Git hooks"),
            "--agent": _option("NAME", "also install hooks for this agent, such as claude or codex", action="append"),
            "--project": _flag("write the agent's hooks to the project's settings, which can be committed"),
        },
    ),
    "get": Command(
        "values:get",
        "Print the values that may be trusted, and derive those that are missing",
        "get stack conventions",
        {
            **_FIELDS,
            **_PACKAGE,
            "--since": _option("TICKET", "also list what differs from this ticket's values"),
            "--full": _flag("do not truncate the text"),
        },
    ),
    "verify": Command(
        "values:verify",
        "Say whether the values that you hold are still current",
        'verify dependencies --ticket "$ticket"',
        {
            **_FIELDS,
            **_PACKAGE,
            "--ticket": _option("TICKET", "the values to check (default: those from your last get or put)"),
            "--max-staleness": _option("TIME", "lower the tolerance for this call, such as 5s"),
        },
    ),
    "put": Command(
        "values:put",
        "Validate and store values, unless their inputs or entries changed since the ticket",
        'put -s summary --ticket "$ticket" values.json',
        {
            "--ticket": _option("TICKET", "from a get that you ran before you read the inputs", required=True),
            "file": _option("FILE", "JSON of the form {field: value}; - is standard input"),
        },
    ),
    "invalidate": Command(
        "values:invalidate",
        "Revoke stored values, at every version and in every worktree",
        'invalidate conventions --reason "the test command was wrong"',
        {**_FIELDS, "--reason": _option("TEXT", "shown to whoever holds the values", default="")},
    ),
    "validate": Command(
        "inspection:validate",
        "Check a profile against its schema, or without FILE the repository's schemas and settings",
        "validate profile.json",
        {"file": _option("FILE", "JSON of the form {field: value}; - is standard input", nargs="?")},
    ),
    "inputs": Command("inspection:inputs", "List each field's input files", "inputs dependencies", _FIELDS),
    "explain": Command(
        "inspection:explain",
        "Say which fields have a path as an input, and by which rule",
        "explain package.json src/main.py",
        {"paths": _option("PATH", "a file, which need not exist", nargs="+")},
    ),
    "log": Command(
        "inspection:log",
        "List the receipts, oldest first",
        "log --verify",
        {"--verify": _flag("check every signature and link")},
    ),
    "doctor": Command("setup:doctor", "Check the hooks, the schemas and the store, and give remedies", "doctor"),
    "gc": Command(
        "setup:gc",
        "Prune the entries that no worktree matches",
        "gc --keep 2d",
        {"--keep": _option("TIME", "keep a field's ten newest ones if younger than TIME (default: 14d)")},
    ),
    "uninstall": Command("setup:uninstall", "Remove the Git and agent hooks; notes and receipts stay", "uninstall"),
    "note add": Command(
        "notes:add",
        "Keep a fact for as long as its inputs stay the same",
        "note add db-tests \"need the compose stack up first\" --inputs 'compose*.yaml' 'tests/db/**'",
        {
            **_NOTE,
            "text": _option("TEXT", "the fact"),
            "--inputs": _option("INPUT", "paths, or patterns from the root", nargs="+", action="extend", required=True),
            "--replace": _flag("replace the text of an existing note"),
            "--share": _flag("let sync publish it"),
            "--allow-missing": _flag("accept inputs that match no file yet"),
        },
    ),
    "note list": Command("notes:show", "List the notes, and what changed for each stale one", "note list"),
    "note confirm": Command("notes:confirm", "Say that a stale note is still true", "note confirm db-tests", _NOTE),
    "note share": Command("notes:share", "Let sync publish a note", "note share db-tests", _NOTE),
    "note rm": Command("notes:remove", "Delete a note", "note rm db-tests", _NOTE),
    "agent-hook": Command(
        "integrations:agent_hook",
        "Answer a coding agent's hook, whose payload is on standard input",
        "agent-hook claude < payload.json",
        {"name": _option("NAME", "the agent, as for `init --agent`")},
    ),
    "mcp": Command("integrations:mcp", "Serve the verifier and the notes over MCP, on stdin and stdout", "mcp"),
    "key": Command("machines:key", "Print your public key, and make one if there is none", "key"),
    "trust add": Command(
        "machines:trust_add",
        "Accept what a key has signed",
        'trust add "$key" build-server',
        {**_KEY, "label": _option("LABEL", "a name for it", nargs="?", default="")},
    ),
    "trust list": Command("machines:trust_list", "List the trusted keys", "trust list"),
    "trust rm": Command("machines:trust_remove", "Stop accepting what a key has signed", 'trust rm "$key"', _KEY),
    "sync": Command(
        "machines:sync",
        "Exchange revocations, entries and shared notes with trusted peers, through the remote",
        "sync",
        {
            **_REMOTE,
            "--forget": _option("WRITER", "forget this writer's old chain, and accept its present one"),
            "--restart": _flag("publish a new chain for this clone, without what was removed since"),
        },
    ),
    "publish": Command(
        "machines:publish",
        "Sign receipts for the origin branch, from a bare repository or a CI job",
        "publish --branch main",
        {**_REMOTE, "--branch": _option("NAME", "the branch (default: the [origin] setting, or HEAD's)")},
    ),
    "peers": Command(
        "machines:peers",
        "Show who agrees with the origin, who lags and who contradicts another",
        "peers -s capabilities --check",
        {"--check": _flag("exit 1 on a contradiction")},
    ),
    "hook": Command(
        "integrations:hook",
        "Record HEAD, as the Git hooks do; it always exits 0",
        'hook post-checkout "$@"',
        {
            "event": _option("EVENT", "the Git hook (default: taken from pre-commit's variables)", nargs="?"),
            "arguments": _option("ARG", "Git's arguments", nargs="*"),
        },
    ),
}
