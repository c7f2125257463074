"""Compares what each worktree and writer holds, as of this clone's last `sync`."""

from typing import NamedTuple

from coherency_hooks.base.errors import CoherencyError
from coherency_hooks.git import history
from coherency_hooks.git.repo import tracking_ref
from coherency_hooks.git.worktree import worktrees
from coherency_hooks.index import Versions
from coherency_hooks.store import Store, keys
from coherency_hooks.sync import exchange
from coherency_hooks.sync.syncing import remote_of
from coherency_hooks.verdict import Holding
from coherency_hooks.verifier import LiveField, Look, Worktree, head_index, last_handout, local_versions


class _Held(NamedTuple):
    version: str
    value: str = ""


class _Holdings(NamedTuple):
    name: str
    kind: str
    held: dict[str, _Held]


class Peer(NamedTuple):
    name: str
    kind: str
    """worktree or writer."""
    fields: dict[str, str]
    """agrees, lags, contradicts, or none if it holds nothing."""


class Peers(NamedTuple):
    origin: str | None
    """The commit that the others are compared with. Without one, they are compared with this worktree."""
    peers: list[Peer]
    contradictions: list[str]
    """The fields that have two values for one version, where the winner's writer never saw the other."""


def compare(worktree: Worktree, schema: str) -> Peers:
    store, look = worktree.store, worktree.look()
    fields = look.defined(schema)
    look.fields(schema)  # contacts the origin, if a field's tolerance calls for that
    remote = remote_of(look.definitions.settings)[0]
    commit, reference = _reference_versions(look, remote)
    holders = _worktrees(store, [field.key for field in fields.values()])
    labels, own = keys.trusted(), f"{store.keyid}-{look.ledger.log}"
    for writer, about in sorted(exchange.remembered(store, remote)["writers"].items()):
        keyid, _, chain_id = writer.partition("-")
        if keyid in store.trusted and writer != own:
            signed = about["epoch"]["cache_version_signature"] if "epoch" in about else {}
            held = {key: _Held(version) for key, version in signed.items()}
            held |= {key: _Held(*pair) for key, pair in about["holds"].items()}
            holders.append(_Holdings(f"{labels.get(keyid) or keyid[:12]}-{chain_id[:6]}", "writer", held))

    peers, contested = [Peer(holder.name, holder.kind, {}) for holder in holders], []
    for name, field in fields.items():
        key = field.key
        for peer, holder in zip(peers, holders, strict=True):
            peer.fields[name] = _state(look, key, holder.held.get(key), reference.get(key))
        # A contradiction at a version that nobody has could never be settled.
        versions = {holder.held[key].version for holder in holders if key in holder.held}
        versions |= {reference[key].fields[key]} if key in reference else set()
        if any(_contradicting_values(look, key, version) for version in versions if version.isalnum()):
            contested.append(name)
    worktree.save()
    return Peers(commit or None, peers, contested)


def _reference_versions(look: Look, remote: str) -> tuple[str, dict[str, Versions]]:
    """By key. Origin-scoped fields have their versions at the last contact, and the others those of the commit."""
    store, origin = look.store, look.origin and look.origin.versions()
    commit = origin.commit if origin else history.commit(store.repo, tracking_ref(remote, "HEAD"))
    found = head_index(store).versions_if_readable(commit) if commit else None
    versions = dict.fromkeys((found or look.versions).fields, found or look.versions)
    if origin:
        scoped = {key for d in (origin.definitions, look.definitions) for key, f in d.fields.items() if f.origin}
        versions |= dict.fromkeys(scoped & origin.fields.keys(), origin)
    return commit, versions


def _worktrees(store: Store, field_keys: list[str]) -> list[_Holdings]:
    """What each was last given, or else the versions of its files."""
    found = []
    for repo in worktrees(store.repo):
        other = Worktree(repo)
        try:
            local = local_versions(other.look().versions)
        except CoherencyError:
            local = {}
        held = {key: _Held(version) for key, version in local.items()}
        held |= {key: _Held(h.version, h.value) for key in field_keys if (h := last_handout(other.store, key))}
        found.append(_Holdings(repo.root, "worktree", held))
    return found


def _state(look: Look, key: str, held: _Held | None, reference: Versions | None) -> str:
    if held is None:
        return "none"
    winner = look.store.served(look.ledger, key, held.version)
    if winner and held.value not in ("", winner.value_id):
        return "contradicts" if held.value in _contradicting_values(look, key, held.version) else "lags"
    if not reference:
        return "lags"
    live = LiveField(reference.definitions.fields[key], key, reference.fields[key], reference, "", 0)
    agrees = held.version == live.version
    if not agrees and live.field.shipped and winner and winner.derived:
        agrees = look.is_same_value(live, Holding(held.version, winner.value_id, look.match))
    return "agrees" if agrees else "lags"


def _contradicting_values(look: Look, key: str, version: str) -> set[str]:
    """The ids of the values that contradict the one that is served."""
    if not (winner := look.store.served(look.ledger, key, version)):
        return set()
    return {entry.value_id for entry in look.store.candidates(look.ledger, key, version) if entry.contradicts(winner)}
