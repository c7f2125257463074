"""Gives a subagent a record of its own where its calls carry its parent's id, as in Gemini CLI."""

import json
import os

from coherency_hooks.agents.adapters.protocol import NO_TRANSCRIPT, Call
from coherency_hooks.agents.conversation import RECORDS, Conversation
from coherency_hooks.base.cache import CacheFile
from coherency_hooks.base.digests import digest
from coherency_hooks.store import Store

_RUNNING: CacheFile[tuple[str, set[str]]] = CacheFile(RECORDS.name, format=1)
"""The id given to the subagent, and the delegations that are under way."""


def attribute(store: Store, call: Call) -> Call:
    """Notes when a delegation starts or ends, and returns the call as the subagent's or the parent's.

    A tool call between the start and the end of a delegation is taken to be the subagent's.

    It may be the parent's, if the user refused the delegation. So the subagent's record starts as a copy
    of the parent's, and whoever makes the call misses no change.
    """
    name = _RUNNING / f"delegations-{digest(json.dumps(call.conversation).encode())[:32]}"
    subagent, running = store.local.get(name) or ("", set())
    if running and call.tool_call and not call.delegation:
        own = call.conversation._replace(subagent=subagent)
        return call._replace(conversation=own, parent=call.conversation, inherits="all", transcript=NO_TRANSCRIPT)
    if running or call.delegation:
        with Conversation(store, call.conversation).locked():
            subagent, running = store.local.get(name) or ("", set())
            if not call.delegation:
                running = set()  # a prompt ends the delegations that were cancelled
            elif call.occasion == "gate":
                subagent, running = subagent if running else os.urandom(8).hex(), running | {call.delegation}
            else:
                running -= {call.delegation}
            store.local.save(name, (subagent, running))
    return call
