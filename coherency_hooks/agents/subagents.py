"""Gives a subagent a record of its own where its calls carry its parent's id, as in Gemini CLI."""

import json
import os

from coherency_hooks.agents.adapters.protocol import Call
from coherency_hooks.agents.memory import FOLDER, Memory
from coherency_hooks.base.digests import digest
from coherency_hooks.store.store import Store


def attributed(store: Store, call: Call) -> Call:
    """A tool call between the start and the end of a delegation is taken to be the subagent's.

    It may be the parent's, if the user refused the delegation. So the subagent's record starts as a copy
    of the parent's, and whoever makes the call misses no change.
    """
    name = f"{FOLDER}/delegations-{digest(json.dumps(call.conversation).encode())[:32]}"
    subagent, running = store.local.get(name) or ("", set())
    if running and call.tool_call and not call.delegation:
        own = (call.conversation[0], subagent)
        return call._replace(conversation=own, parent=call.conversation, inherits="all", transcript=None)
    if running or call.delegation:
        with Memory(store, call.conversation).turn():
            subagent, running = store.local.get(name) or ("", set())
            if not call.delegation:
                running = set()  # a prompt ends the delegations that were cancelled
            elif call.occasion == "gate":
                subagent, running = subagent if running else os.urandom(8).hex(), running | {call.delegation}
            else:
                running -= {call.delegation}
            store.local.save(name, (subagent, running))
    return call
