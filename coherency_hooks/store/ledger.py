"""What a log amounts to: the fold of its trusted receipts. It stays small however long the log grows."""

import marshal
from typing import Any

from coherency_hooks.base.digests import canonical, digest
from coherency_hooks.store.envelope import Signed, require

KINDS = ("epoch", "invalidation", "tolerance")
_UNRECORDED: dict[str, Any] = {"commit": "", "versions": {}, "tolerances": {}, "invalidated": {}}


def writer_of(keyid: str, log: str) -> str:
    return f"{keyid[:16]}-{log}"


class Ledger:
    def __init__(self, state: dict[str, Any] | None = None) -> None:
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
        """By field and version: the generation and id of the value that last replaced another, and the receipt."""
        self.worktrees: dict[str, dict[str, Any]] = {}
        self.strangers: set[str] = set()
        self.__dict__.update(state or {})

    def copy(self) -> Ledger:
        return Ledger(_copied(self.__dict__))

    def worktree(self, name: str) -> dict[str, Any]:
        return self.worktrees.get(name, _UNRECORDED)

    def replacement(self, key: str, version: str) -> tuple[int, str, int]:
        return self.replaced.get(key, {}).get(version, (0, "", 0))

    def revocations(self, key: str) -> str:
        """A short word that moves whenever the field's revocations do."""
        return digest(canonical(self.revoked[key]))[:10] if key in self.revoked else ""

    def fold(self, receipt: Signed, trusted: frozenset[str]) -> None:
        """Take in the next receipt. Raises Malformed."""
        said = receipt.predicate
        # One that passes on a peer's word lasts as long as that peer is trusted.
        if strangers := {receipt.keyid, str(said.get("signer", receipt.keyid))} - trusted:
            self.strangers |= strangers & {receipt.keyid}
        elif said.get("cause") == "revoked":
            require(said, fields=[str], reason=str, writer=str, number=int)
            writer, number = said["writer"], said["number"]
            for key in said["fields"]:
                self.replaced.pop(key, None)
                known = self.revoked.setdefault(key, {})
                known[writer], self.reasons[key] = max(number, known.get(writer, 0)), (writer, said["reason"])
                if "values" in said and "signer" not in said:
                    self.removed[key] = said["values"]
        elif said.get("cause") == "replaced":
            require(said, fields=[str], cache_version_signature=str, generation=int, value=str)
            for key in said["fields"]:
                replacement = (said["generation"], said["value"], said["seq"])
                self.replaced.setdefault(key, {})[said["cache_version_signature"]] = replacement
        elif "signer" not in said:
            require(said, worktree=str)
            self._fold_local(said, self.worktrees.setdefault(said["worktree"], _copied(_UNRECORDED)))

    def _fold_local(self, said: dict[str, Any], state: dict[str, Any]) -> None:
        if said["kind"] == "tolerance":
            require(said, tolerance_sec={str: (int, float)})
            state["tolerances"] = said["tolerance_sec"]
        elif said["kind"] == "invalidation":
            require(said, fields=[str], paths={str: [str]})
            state["invalidated"].update({key: (said["seq"], said["paths"].get(key, [])) for key in said["fields"]})
        else:
            require(said, commit=str, cache_version_signature={str: str})
            versions = said["cache_version_signature"]
            # An epoch invalidates by itself, in case the disk filled before its invalidation was written.
            for key, version in state["versions"].items():
                if versions.get(key) != version:
                    state["invalidated"][key] = (said["seq"], [])
            state.update(commit=said["commit"], versions=versions)


def _copied(data: Any) -> Any:
    return marshal.loads(marshal.dumps(data))  # a deep copy, ten times faster than the copy module's
