"""validate, inputs, explain and log: the commands that inspect a repository or its store."""

import json
import os
import sys
from argparse import Namespace

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.formats import Json
from coherency_hooks.base.text import quoted, some, word
from coherency_hooks.cli import output, values
from coherency_hooks.git.repo import NoRepository, locate
from coherency_hooks.schema import Definitions
from coherency_hooks.store import Store
from coherency_hooks.store.envelope import TYPES, Signed
from coherency_hooks.verifier import Worktree
lazy from coherency_hooks.index import explanation_of
lazy from coherency_hooks.manifest import FACT, definitions_on_disk
lazy from coherency_hooks.schema import loading, validation


def validate(args: Namespace) -> None:
    """Saves no snapshot: pre-commit may have stashed the user's edits."""
    found = _definitions(args)
    if args.file is None:
        if found.errors:
            raise BadInput("\n".join(found.errors.values()))
        message = f"The settings and the schemas ({', '.join(sorted(found.documents))}) are valid."
    else:
        if not (fields := found.of(args.schema)):
            raise found.unknown(args.schema)
        source, profile = values.read_values(args)
        known_fields = {"type": "object", "properties": dict.fromkeys(fields, True), "additionalProperties": False}
        validation.check(source, profile, known_fields)
        validation.check(source, profile, json.loads(found.documents[args.schema]))
        message = f"{word(source)} is a valid {args.schema}."
    output.result(args, {"valid": True}, message)


def _definitions(args: Namespace) -> Definitions:
    try:
        repo = locate(args.directory)
    except NoRepository:
        if args.file is None:
            raise
        return loading.load([], str.encode, {})  # the shipped schemas alone
    return definitions_on_disk(repo)


def inputs(args: Namespace) -> int:
    worktree = Worktree(locate(args.directory))
    found, fields, rows = worktree.look().fields(args.schema, args.fields), {}, []
    for name, live in found.items():
        lines = sorted(live.versions.inputs(live.key).items()) if live.version else []
        content = {path: digest for path, digest in lines if digest and path[0] != FACT}
        listed = [path for path, digest in lines if not digest]
        shape = [path.partition(" ")[2] for path, _ in lines if path[0] == FACT]
        fields[name] = {"version": live.version or None, "inputs": content, "listed": listed, "shape": shape}
        rows += [(name, digest[:18] if ":" in digest else digest[:12], path) for path, digest in content.items()]
        rows += [(name, "listed", path) for path in listed] + [(name, "shape", fact) for fact in shape]
        if live.problem:
            output.remark(f"{name}: {live.problem}")
    worktree.save()
    if args.json:
        output.data({"schema": args.schema, "fields": fields})
    else:
        output.table(("field", "digest", "input"), rows)
    return any(live.problem for live in found.values())


def explain(args: Namespace) -> None:
    worktree = Worktree(locate(args.directory))
    definitions = worktree.look().definitions
    if not (fields := definitions.of(args.schema)):
        raise definitions.unknown(args.schema)
    found = []
    for given in args.paths:
        folder, name = os.path.split(os.path.abspath(os.path.join(args.directory, given)))
        path = os.path.relpath(os.path.join(os.path.realpath(folder), name), worktree.repo.root)
        found.append(explanation_of(worktree.index, list(fields.values()), path))
    worktree.save()
    if args.json:
        output.data([each._asdict() for each in found])
    else:
        rows = [(each.path, ", ".join(each.fields) or "none", f"{each.rule}: {each.because}") for each in found]
        output.table(("path", "fields", "rule"), rows)


def log(args: Namespace) -> None:
    store = Store(locate(args.directory, bare=True))
    ledger = store.read_ledger()
    if args.verify:
        store.log.check()
    items = (_item(receipt, args.schema, store) for receipt in store.log.receipts(verify=False))
    if args.json:  # one at a time, since a log can be very long
        sys.stdout.write("[")
        sys.stdout.writelines(("," if number else "") + "\n" + json.dumps(item) for number, item in enumerate(items))
        sys.stdout.write("\n]\n")
        return
    rows = [(str(i["seq"]), str(i.get("time")), i["kind"], some(i["fields"], 5), _detail(i)) for i in items]
    if rows:
        output.table(("seq", "time", "kind", "fields", "what"), rows)
    else:
        output.text("There are no receipts yet; `coherency init` signs the first.")
    if rows and args.verify:
        output.text(f"Every signature and link is valid; receipts: {len(rows)}.")
    output.text(*map(output.untrusted, sorted(ledger.strangers)))


def _item(receipt: Signed, schema: str, store: Store) -> Json:
    """A receipt as --json prints it. As in a report, the selected schema is left out of field names."""
    said = receipt.predicate
    keys = said["fields"] if isinstance(said.get("fields"), list) else []
    return {
        **said,
        "type": TYPES[said["kind"]],
        "fields": [str(key).removeprefix(schema + ".") for key in keys],
        "keyid": receipt.keyid,
        "trusted": receipt.keyid in store.trusted,
        "envelope": receipt.envelope(),
    }


def _detail(item: Json) -> str:
    if not item["trusted"]:
        return f"ignored: signed by {item['keyid'][:16]}"
    where = f"from {item['signer'][:16]}" if "signer" in item else f"in {item.get('worktree', '').partition(':')[0]}"
    if item.get("cause") == "revoked":
        revoked = f"revoked {where}" if "signer" in item else "revoked"
        return f"{revoked}: {quoted(item['reason'])}" if item["reason"] else revoked
    if item.get("cause") == "replaced":
        return "a put replaced the value"
    if item["kind"] == "invalidation":
        paths = list(dict.fromkeys([*found for found in item["paths"].values()]))
        return f"{item['previous_commit'][:8]}..{item['commit'][:8]} {where}: {some(paths) or 'the definition'}"
    if item["kind"] == "tolerance":
        return some([f"{key}:{time:g}s" for key, time in item["tolerance_sec"].items()]) or "none"
    return f"{item['commit'][:8]} {where}"
