"""Who holds what, as far as this clone knows since its last `sync`."""

from typing import NamedTuple

from coherency_hooks.base.errors import CoherencyError
from coherency_hooks.git import history, worktree
from coherency_hooks.git import repo as repos
from coherency_hooks.store import keys
from coherency_hooks.store.ledger import Ledger
from coherency_hooks.store.store import Store
from coherency_hooks.sync import exchange
from coherency_hooks.sync.syncing import remote_of
from coherency_hooks.verifier import handouts
from coherency_hooks.verifier.commits import CommitManifest
from coherency_hooks.verifier.recorder import manifest_at
from coherency_hooks.verifier.workspace import Moment, Workspace

type Held = tuple[str, str]
"""A version, and a value's id or ""."""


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


def compare(workspace: Workspace, schema: str) -> Peers:
    store, moment = workspace.store, workspace.moment()
    fields = moment.fields(schema)
    moment.survey(schema)  # contacts the origin, if a field's tolerance calls for that
    remote = remote_of(moment.definitions.settings)[0]
    commit, truth = _truth(moment, remote)
    field_keys = [field.key for field in fields.values()]

    holders = [("worktree", name, held) for name, held in _worktrees(store, field_keys)]
    labels, own = keys.trusted(), f"{store.keyid}-{moment.ledger.log}"
    for writer, about in sorted(exchange.remembered(store, remote)["writers"].items()):
        if writer[:64] in store.trusted and writer != own:
            signed = about.get("epoch", {}).get("cache_version_signature", {})
            held = {key: (version, "") for key, version in signed.items()} | about["holds"]
            holders.append(("writer", f"{labels.get(writer[:64]) or writer[:12]}-{writer[65:71]}", held))

    peers = []
    for kind, name, held in holders:
        states = {n: _state(store, moment.ledger, f.key, held.get(f.key), truth.get(f.key)) for n, f in fields.items()}
        peers.append(Peer(name, kind, states))
    contested = [
        name for name, field in fields.items() if _is_contested(store, moment.ledger, field.key, truth, holders)
    ]
    workspace.save()
    return Peers(commit or None, peers, contested)


def _truth(moment: Moment, remote: str) -> tuple[str, dict[str, str]]:
    """Origin-scoped fields go by the last contact; the others by that commit as a checkout would have it."""
    store, origin = moment.store, moment.origin
    commit = origin.commit if origin else history.commit(store.repo, repos.tracking_ref(remote, "HEAD"))
    manifest = manifest_at(CommitManifest(store, store.local, "head"), commit) if commit else None
    versions = dict(manifest.versions if manifest else moment.summary.versions)
    if origin:
        scoped = {key for d in (origin.definitions, moment.definitions) for key, f in d.fields.items() if f.origin}
        versions |= {key: version for key, version in origin.versions.items() if key in scoped}
    return commit, versions


def _worktrees(store: Store, field_keys: list[str]) -> list[tuple[str, dict[str, Held]]]:
    """What each was last handed, or else what its files are at."""
    found = []
    for repo in filter(None, map(repos.at, worktree.roots(store.repo))):
        other = Workspace(repo)
        try:
            moment = other.moment()
            local = {key: moment.summary.versions[key] for key, f in moment.definitions.fields.items() if not f.origin}
        except CoherencyError:
            local = {}
        held = {key: (version, "") for key, version in local.items()}
        held |= {key: (h.version, h.value) for key in field_keys if (h := handouts.load(other.store.local, key))}
        found.append((repo.root, held))
    return found


def _state(store: Store, ledger: Ledger, key: str, held: Held | None, truth: str | None) -> str:
    if held is None:
        return "none"
    version, value = held
    winner = store.standing(ledger, key, version)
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
    for version in {truth.get(key, ""), *(held[key][0] for _, _, held in holders if key in held)}:
        winner = store.standing(ledger, key, version) if version.isalnum() else None
        if winner and any(entry.contradicts(winner) for entry in store.candidates(ledger, key, version)):
            return True
    return False
