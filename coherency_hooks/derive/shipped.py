"""The shipped derivers: one for each field of the profile, and one for all the fields of `capabilities`."""

from collections import defaultdict

from coherency_hooks.base.digests import digest
from coherency_hooks.base.files import leads_outside
from coherency_hooks.base.secrets import redact
from coherency_hooks.base.text import HIDDEN, plain
from coherency_hooks.derive.commands import choose_commands
from coherency_hooks.derive.facts import Derived, Label, label
from coherency_hooks.derive.inventory import Groups, Inventory, files_with_role, is_auxiliary, take_inventory
from coherency_hooks.derive.stack import stack
from coherency_hooks.derive.topology import topology
from coherency_hooks.ecosystems import Document, Findings, Item, Problem, reader_named
from coherency_hooks.manifest import View

MAX_CHARACTERS = 32_000_000
"""The limit for one value, which is about 300,000 dependencies."""

_ALWAYS_SHOWN = ("name", "source", "scope", "invoke", "implied", "env", "headers", "disabled")
"""The keys of an item that stay visible if it comes from an ignored file."""
_TRANSPORTS = ("stdio", "http", "sse", "local", "remote", "streamable-http")


def profile(view: View, field: str, package: str | None = None) -> Derived:
    found = take_inventory(view, package)
    derived = _value(view, f"profile.{field}", _FIELDS[field](view, found), found.problems)
    if field == "dependencies" and package is None and (skipped := found.skipped["manifests"]):
        derived.value["omitted"] = {"auxiliary_manifests": skipped}
    return derived


def dependencies(view: View, found: Inventory) -> Groups:
    # A package's own licence may differ from the repository's, which is the one nearest the root.
    top = min(map(_depth, found.groups["licenses"]), default=0)
    licences = [each for each in found.groups["licenses"] if _depth(each) == top]
    found.groups["licenses"] = [each for each in licences if each["name"] != "NOASSERTION"] or licences
    found.keep_first("licenses")
    found.groups["direct"].sort(key=lambda item: ("scope" in item and _depth(item) > 0, _depth(item)))
    return found.chosen("licenses", "manifests", "lock_files", "direct")


def conventions(view: View, found: Inventory) -> Groups:
    commands = choose_commands(view, found)
    _digest_instructions(view, found)
    found.keep_first("formatters", "linters", "git_hooks")
    return {"commands": commands, **found.chosen("formatters", "linters", "instruction_files", "git_hooks", "guides")}


def vocabulary(view: View, found: Inventory) -> Groups:
    return found.chosen("terms")


_FIELDS = {field.__name__: field for field in (stack, dependencies, topology, conventions, vocabulary)}


def capabilities(view: View, field: str) -> Derived:
    """The MCP servers, skills, subagents or commands that a repository declares for agents."""
    found, role = Findings(), "slash_commands" if field == "commands" else field
    for tool, path in files_with_role(view):
        if tool.role in (role, "agent_settings") and path in view and not is_auxiliary(_agent_folder(path)):
            reader = reader_named("agents.definition" if tool.role == role else "agents.settings")
            with found.reading(path):
                reader(Document(view, path, found), role)
    return _value(view, f"capabilities.{field}", {"declared": found.groups["declared"]}, found.problems)


def _agent_folder(path: str) -> str:
    """The folder that the agent is started in. Below it, `test` is only the name of a skill."""
    for marker in ("/.", "/skills/"):
        path = f"/{path}".partition(marker)[0].lstrip("/")
    return path + "/"


def _digest_instructions(view: View, found: Inventory) -> None:
    """Lists the instruction files and their imports, with digests. Outside files are one item, without names."""
    paths = list(dict.fromkeys(item["source"] for item in found.groups["instruction_files"]))
    seen = set(paths)
    for path in paths:  # the loop appends to it
        imports = [target for target in view.references(path) if target not in seen]
        seen.update(imports)
        paths += imports
    items = [Item(name=path, digest=view.digest(path), source=path) for path in paths if not leads_outside(path)]
    if outside := sorted(filter(leads_outside, paths)):
        # The content of a short file can be guessed from its digest, so it is hidden like that of an ignored file.
        items.append({"name": "(others)", "digest": HIDDEN, "unshown": " ".join(map(view.digest, outside))})
    found.groups["instruction_files"] = items


def instruction_files(view: View) -> list[Item]:
    """As in `conventions`, but with the digests of ignored and outside files. Store them only in a sealed cache."""
    found, items = profile(view, "conventions"), []
    for item in found.value["instruction_files"]:
        written = found.hidden.get(label("profile.conventions", "instruction_files", item), [item])[0]
        actual = digest(written["unshown"].encode()) if "unshown" in written else written["digest"]
        items.append(item | {"digest": actual})
    return items


def _depth(item: Item) -> int:
    return item["source"].count("/")


def _value(view: View, key: str, groups: Groups, problems: list[Problem]) -> Derived:
    """The value of the field `key`: complete, without secrets and in a stable order."""
    value: dict[str, list[object]] = {}
    hidden: defaultdict[Label, list[Item | str]] = defaultdict(list)
    room, over_limit = MAX_CHARACTERS, []
    for group, items in groups.items():
        shown: dict[str, object] = {}
        for written, item in {repr(item): item for item in items}.items():
            if (room := room - len(written)) < 0:
                over_limit.append(item)
                continue
            clean = _escaped(item) if isinstance(item, str) else _shown(view, item)
            shown[text := repr(clean)] = clean
            if isinstance(item, dict) and ("unshown" in item or HIDDEN in text):
                hidden[label(key, group, clean)].append(item)
        value[group] = list(shown.values())
    listed = {repr(each): each for each in (each | {"source": _escaped(each["source"])} for each in problems)}
    if over_limit:
        cut = Problem(source=".", message=f"entries past the limit of {MAX_CHARACTERS:,} characters are left out")
        listed[""], hidden[label(key, "problems", cut)] = cut, over_limit
    return Derived(value | ({"problems": list(listed.values())} if listed else {}), dict(hidden))


def _shown(view: View, item: Item) -> dict[str, object]:
    private = view.is_private(item.get("source", "")) and not item.get("implied")
    return {key: _detail(key, value, private) for key, value in item.items() if key != "unshown"}


def _detail(key: str, value: object, private: bool) -> object:
    if private and key not in _ALWAYS_SHOWN and not (key == "transport" and value in _TRANSPORTS):
        return HIDDEN
    if isinstance(value, list):
        return [_detail(key, each, private) for each in value]
    if not isinstance(value, str):
        return value
    if key in ("run", "detail"):  # the spaces and lines of a command can matter
        return _escaped(redact.command(value.strip()))
    if key in ("source", "digest"):
        return _escaped(value)
    value = " ".join(value.split())
    return _escaped(redact.text(redact.prose(value) if key in ("description", "definition") else value))


def _escaped(text: str) -> str:
    return plain(text, len(text))
