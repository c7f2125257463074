"""key, trust, sync, publish and peers."""

from argparse import Namespace

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import some
from coherency_hooks.cli import output
from coherency_hooks.git.repo import locate
from coherency_hooks.store import keys
from coherency_hooks.verifier import Worktree
lazy from coherency_hooks.sync import compare, publish_origin, sync_with_remote


def key(args: Namespace) -> None:
    public = keys.make_key().id
    output.result(args, {"key": public}, public)


def trust_add(args: Namespace) -> None:
    keys.set_trust(args.key, args.label)
    output.result(args, {"trusted": args.key}, "Trusted, in every repository of this user.")


def trust_remove(args: Namespace) -> None:
    listed = keys.set_trust(args.key, None)
    if args.key.lower() in keys.trusted():
        raise BadInput("the key is still named in COHERENCY_TRUSTED_KEYS; take it out of that variable")
    if not listed:
        raise BadInput("that key is not on the list; see `coherency trust list`")
    output.result(args, {"removed": args.key}, "Removed; nothing that it signed is accepted any more.")


def trust_list(args: Namespace) -> None:
    pem = keys.read_key()
    trusted = ({keys.Key(pem).id: "(your own)"} if pem else {}) | keys.trusted()
    lines = (f"{public} {label}".rstrip() for public, label in trusted.items())
    output.result(args, [{"key": public, "label": label} for public, label in trusted.items()], *lines)


def sync(args: Namespace) -> int:
    result = sync_with_remote(Worktree(locate(args.directory)), args.remote, args.forget, restart=args.restart)
    if args.json:
        output.data(result._asdict() | {"untrusted": [f"coherency trust add {key}" for key in result.untrusted]})
    else:
        output.text(f"Synced with {result.remote}: received {_counts(result.received)}; sent {_counts(result.sent)}.")
        for writer, why in result.refused.items():
            output.text(f"Refused the writer {writer}: {why}.")
            if not why.startswith("forged"):
                output.text(f"  Its next sync restores its chain. To accept it as is: coherency sync --forget {writer}")
        output.text(*map(output.untrusted, result.untrusted[:10]))
        for each in result.problems + result.warnings:
            output.remark(each)
    return bool(result.refused or result.problems)


def publish(args: Namespace) -> None:
    count = publish_origin(locate(args.directory, bare=True), args.remote, args.branch)
    output.result(args, {"receipts": count}, f"Receipts published: {count}.")


def peers(args: Namespace) -> int:
    found = compare(Worktree(locate(args.directory)), args.schema)
    if args.json:
        output.data(found._asdict() | {"peers": [peer._asdict() for peer in found.peers]})
    else:
        names = list(found.peers[0].fields)
        output.table(("who", "kind", *names), [(p.name, p.kind, *p.fields.values()) for p in found.peers])
        source = f"the origin at {found.origin[:12]}" if found.origin else "this worktree"
        output.text(f"Compared with {source}.")
        if found.contradictions:
            output.text(f"Contradiction: {some(found.contradictions, 10)} has two values for one version.")
            output.text("To resolve it, `put` the right value or `invalidate` the field, and then `sync`.")
    return bool(args.check and found.contradictions)


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{kind} {count}" for kind, count in counts.items() if count) or "nothing new"
