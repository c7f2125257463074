"""Shares records between machines, as signed chains under `refs/coherency/` of an ordinary remote."""

lazy from .peers import compare
lazy from .publishing import publish_origin
lazy from .syncing import sync_with_remote
