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
    output.data({"key": public}) if args.json else output.line(public)


def trust_add(args: Namespace) -> None:
    keys.set_trust(args.key, args.label)
    output.data({"trusted": args.key}) if args.json else output.line("Trusted, in every repository of this user.")


def trust_remove(args: Namespace) -> None:
    listed = keys.set_trust(args.key, None)
    if args.key.lower() in keys.trusted():
        raise BadInput("the key is still named in COHERENCY_TRUSTED_KEYS; take it out of that variable")
    if not listed:
        raise BadInput("that key is not on the list; see `coherency trust list`")
    output.data({"removed": args.key}) if args.json else output.line("Removed; all that it signed is withdrawn.")


def trust_list(args: Namespace) -> None:
    pem = keys.read_key()
    trusted = ({keys.Key(pem).id: "(your own)"} if pem else {}) | keys.trusted()
    if args.json:
        output.data([{"key": public, "label": label} for public, label in trusted.items()])
    else:
        for public, label in trusted.items():
            output.line(f"{public} {label}".rstrip())


def sync(args: Namespace) -> int:
    result = sync_with_remote(Worktree(locate(args.directory)), args.remote, args.forget, restart=args.restart)
    if args.json:
        output.data(result._asdict() | {"untrusted": [f"coherency trust add {key}" for key in result.untrusted]})
    else:
        output.line(f"Synced with {result.remote}: received {_counts(result.received)}; sent {_counts(result.sent)}.")
        for writer, why in result.refused.items():
            output.line(f"Refused the writer {writer}: {why}.")
            if not why.startswith("forged"):
                output.line(f"  Its next sync puts its chain back. Or accept this: coherency sync --forget {writer}")
        for public in result.untrusted[:10]:
            output.line(output.untrusted(public))
        for each in result.problems + result.warnings:
            output.remark(each)
    return bool(result.refused or result.problems)


def publish(args: Namespace) -> None:
    count = publish_origin(locate(args.directory, bare=True), args.remote, args.branch)
    output.data({"receipts": count}) if args.json else output.line(f"Receipts published: {count}.")


def peers(args: Namespace) -> int:
    found = compare(Worktree(locate(args.directory)), args.schema)
    if args.json:
        output.data(found._asdict() | {"peers": [peer._asdict() for peer in found.peers]})
    else:
        names = list(found.peers[0].fields)
        output.table(("who", "kind", *names), [(p.name, p.kind, *p.fields.values()) for p in found.peers])
        output.line(
            f"Compared with the origin at {found.origin[:12]}." if found.origin else "Compared with this worktree."
        )
        if found.contradictions:
            output.line(f"Contradiction: {some(found.contradictions, 10)} has two values for one version.")
            output.line("Settle it: `put` the right one, or `invalidate` the field, then `sync`.")
    return bool(args.check and found.contradictions)


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{kind} {count}" for kind, count in counts.items() if count) or "nothing new"
