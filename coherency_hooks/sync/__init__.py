"""Shares records between machines, as signed chains under `refs/coherency/` of an ordinary remote."""

lazy from coherency_hooks.sync.peers import compare
lazy from coherency_hooks.sync.publishing import publish_origin
lazy from coherency_hooks.sync.syncing import sync_with_remote

__all__ = ["compare", "publish_origin", "sync_with_remote"]
