"""The state that a log's trusted receipts add up to. It stays small however long the log grows."""

import marshal
from collections.abc import Mapping
from typing import TypedDict

from coherency_hooks.base.digests import canonical, digest
from coherency_hooks.store.envelope import Malformed
lazy from coherency_hooks.store.receipts import Epoch, Invalidation, Receipt, Tolerance


class Recorded(TypedDict):
    """What the receipts say of one worktree. The mappings go by key."""

    commit: str
    versions: Mapping[str, str]
    tolerances: Mapping[str, float]
    invalidated: dict[str, tuple[int, list[str]]]
    """The number of the last receipt that invalidated the field, and the paths that it names."""


def writer_of(keyid: str, log: str) -> str:
    return f"{keyid[:16]}-{log}"


class Ledger:
    def __init__(self, saved: Mapping[str, object] = frozendict()) -> None:
        """`saved` is the `vars` of another. A checkpoint stores those, so their names are part of its format."""
        self.log = ""
        """The log's random id; "" if there is no log."""
        self.count, self.tip = 0, ""
        self.tip_at = self.end = self.crc = 0
        """Where the last receipt starts and ends, and the CRC-32 of all up to there."""
        self.revoked: dict[str, dict[str, int]] = {}
        """By field: each writer's latest revocation."""
        self.reasons: dict[str, tuple[str, str]] = {}
        """By field: the writer and the reason of the last revocation."""
        self.removed: dict[str, list[str]] = {}
        """By note: the ids of the texts that its last removal here deleted."""
        self.replaced: dict[str, dict[str, tuple[int, str, int]]] = {}
        """By field and version."""
        self.worktrees: dict[str, Recorded] = {}
        self.strangers: set[str] = set()
        vars(self).update(saved)

    def copy(self) -> Ledger:
        return Ledger(marshal.loads(marshal.dumps(vars(self))))  # ten times faster than copy.deepcopy

    def worktree(self, name: str) -> Recorded:
        return self.worktrees.get(name) or Recorded(commit="", versions={}, tolerances={}, invalidated={})

    def replacement(self, key: str, version: str) -> tuple[int, str, int]:
        """The generation and id of the value that last replaced another, and the number of that receipt."""
        return self.replaced.get(key, {}).get(version, (0, "", 0))

    def revocations(self, key: str) -> str:
        """A short word that moves whenever the field's revocations do."""
        return digest(canonical(self.revoked[key]))[:10] if key in self.revoked else ""

    def fold(self, said: Receipt, seq: int) -> None:
        """Take in a trusted receipt. Raises Malformed."""
        if said["kind"] == "invalidation" and said["cause"] == "revoked":
            writer, number = said["writer"], said["number"]
            for key in said["fields"]:
                self.replaced.pop(key, None)
                known = self.revoked.setdefault(key, {})
                known[writer], self.reasons[key] = max(number, known.get(writer, 0)), (writer, said["reason"])
                if "values" in said and "signer" not in said:
                    self.removed[key] = said["values"]
        elif said["kind"] == "invalidation" and said["cause"] == "replaced":
            for key in said["fields"]:
                replacement = (said["generation"], said["value"], seq)
                self.replaced.setdefault(key, {})[said["cache_version_signature"]] = replacement
        elif "signer" not in said:
            if "worktree" not in said:
                raise Malformed("it names no worktree")
            _fold_local(said, seq, self.worktrees.setdefault(said["worktree"], self.worktree(said["worktree"])))


def _fold_local(said: Epoch | Invalidation | Tolerance, seq: int, recorded: Recorded) -> None:
    if said["kind"] == "tolerance":
        recorded["tolerances"] = said["tolerance_sec"]
    elif said["kind"] == "invalidation":
        recorded["invalidated"] |= {key: (seq, said["paths"].get(key, [])) for key in said["fields"]}
    else:
        versions = said["cache_version_signature"]
        # An epoch invalidates by itself, in case the disk filled before its invalidation was written.
        recorded["invalidated"] |= {
            key: (seq, []) for key, was in recorded["versions"].items() if versions.get(key) != was
        }
        recorded["commit"], recorded["versions"] = said["commit"], versions
