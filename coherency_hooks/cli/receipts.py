"""log and gc."""

import json
import sys
from argparse import Namespace

from coherency_hooks.base.files import must_write
from coherency_hooks.base.formats import Json
from coherency_hooks.base.text import quoted, some
from coherency_hooks.cli import output
from coherency_hooks.git.repo import locate
from coherency_hooks.schema import seconds
from coherency_hooks.store import Store
from coherency_hooks.store.envelope import TYPES, Signed
lazy from coherency_hooks.verifier import KEEP_SECONDS, prune


def log(args: Namespace) -> None:
    store = Store(locate(args.directory, bare=True))
    ledger = store.ledger()
    if args.verify:
        for _ in store.log.receipts(verify=True):
            pass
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
        output.text(f"Every signature and link of {len(rows)} receipts is valid.")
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


def gc(args: Namespace) -> None:
    keep = KEEP_SECONDS if args.keep is None else seconds(args.keep)
    with must_write():
        removed = prune(Store(locate(args.directory)), keep)
    output.result(args, {"removed": removed}, f"Entries removed: {removed}.")
