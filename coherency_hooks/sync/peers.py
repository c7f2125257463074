"""Who holds what, as far as this clone knows since its last `sync`."""

from typing import NamedTuple

from coherency_hooks.base.errors import CoherencyError
from coherency_hooks.git import history
from coherency_hooks.git import repo as repos
from coherency_hooks.git.worktree import worktrees
from coherency_hooks.store import Ledger, Store, keys
from coherency_hooks.sync import exchange
from coherency_hooks.sync.syncing import remote_of
from coherency_hooks.verifier import Look, Worktree, head_index, last_handout, local_versions


class Held(NamedTuple):
    version: str
    value: str = ""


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
    """The fields that have two values for one version, neither stored in knowledge of the other."""


def compare(worktree: Worktree, schema: str) -> Peers:
    store, look = worktree.store, worktree.look()
    fields = look.defined(schema)
    look.fields(schema)  # contacts the origin, if a field's tolerance calls for that
    remote = remote_of(look.definitions.settings)[0]
    commit, truth = _truth(look, remote)
    field_keys = [field.key for field in fields.values()]

    holders = [("worktree", name, held) for name, held in _worktrees(store, field_keys)]
    labels, own = keys.trusted(), f"{store.keyid}-{look.ledger.log}"
    for writer, about in sorted(exchange.remembered(store, remote)["writers"].items()):
        if writer[:64] in store.trusted and writer != own:
            signed = about["epoch"]["cache_version_signature"] if "epoch" in about else {}
            held = {key: Held(version) for key, version in signed.items()}
            held |= {key: Held(*pair) for key, pair in about["holds"].items()}
            holders.append(("writer", f"{labels.get(writer[:64]) or writer[:12]}-{writer[65:71]}", held))

    peers = []
    for kind, name, held in holders:
        states = {n: _state(store, look.ledger, f.key, held.get(f.key), truth.get(f.key)) for n, f in fields.items()}
        peers.append(Peer(name, kind, states))
    contested = [name for name, field in fields.items() if _is_contested(store, look.ledger, field.key, truth, holders)]
    worktree.save()
    return Peers(commit or None, peers, contested)


def _truth(look: Look, remote: str) -> tuple[str, dict[str, str]]:
    """Origin-scoped fields go by the last contact; the others by that commit as a checkout would have it."""
    store, origin = look.store, look.origin and look.origin.versions()
    commit = origin.commit if origin else history.commit(store.repo, repos.tracking_ref(remote, "HEAD"))
    found = head_index(store).versions_if_readable(commit) if commit else None
    versions = dict((found or look.versions).fields)
    if origin:
        scoped = {key for d in (origin.definitions, look.definitions) for key, f in d.fields.items() if f.origin}
        versions |= {key: version for key, version in origin.fields.items() if key in scoped}
    return commit, versions


def _worktrees(store: Store, field_keys: list[str]) -> list[tuple[str, dict[str, Held]]]:
    """What each was last handed, or else what its files are at."""
    found = []
    for repo in worktrees(store.repo):
        other = Worktree(repo)
        try:
            local = local_versions(other.look().versions)
        except CoherencyError:
            local = {}
        held = {key: Held(version) for key, version in local.items()}
        held |= {key: Held(h.version, h.value) for key in field_keys if (h := last_handout(other.store, key))}
        found.append((repo.root, held))
    return found


def _state(store: Store, ledger: Ledger, key: str, held: Held | None, truth: str | None) -> str:
    if held is None:
        return "none"
    version, value = held
    winner = store.served(ledger, key, version)
    if winner and value not in ("", winner.value_id):
        rivals = (entry for entry in store.candidates(ledger, key, version) if entry.value_id == value)
        return "contradicts" if any(entry.contradicts(winner) for entry in rivals) else "lags"
    return "agrees" if version == truth else "lags"


def _is_contested(
    store: Store,
    ledger: Ledger,
    key: str,
    truth: dict[str, str],
    holders: list[tuple[str, str, dict[str, Held]]],
) -> bool:
    """Only among the versions that somebody has: nobody could settle a dispute over another."""
    for version in {truth.get(key, ""), *(held[key].version for _, _, held in holders if key in held)}:
        winner = store.served(ledger, key, version) if version.isalnum() else None
        if winner and any(entry.contradicts(winner) for entry in store.candidates(ledger, key, version)):
            return True
    return False
