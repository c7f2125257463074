"""The one line that a Git hook prints: which values really changed."""

from collections.abc import Mapping
from contextlib import suppress

from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.base.text import some
from coherency_hooks.changes import Change, between_commits, for_a_terminal
from coherency_hooks.store import Store
from coherency_hooks.verifier import Outcome

_ROOM = 160


def line(store: Store, recorded: Outcome) -> str:
    """Empty if no value changed. A field whose values cannot be compared is named with its changed inputs."""
    before, after, unknown, found = recorded.before, recorded.after, dict(recorded.invalidated), list[Change]()
    for key in recorded.invalidated:
        if before and after and key in before.fields:
            with suppress(Unverifiable):  # as in a partial clone that lacks the old files
                changes = list(between_commits(store, before, after, [key]))
                if not any(change.cause == "inputs changed" for change in changes):
                    found += changes
                    del unknown[key]
    said = "; ".join(filter(None, [for_a_terminal(found, _ROOM), _invalidated(unknown)]))
    return said and f"coherency: {said}"


def _invalidated(paths_by_key: Mapping[str, list[str]]) -> str:
    if not paths_by_key:
        return ""
    fields = [key.removeprefix("profile.") for key in paths_by_key]
    # The fields with the fewest changed paths come first, since their paths are the most specific.
    paths = dict.fromkeys(path for found in sorted(paths_by_key.values(), key=len) for path in found)
    return f"invalidated {some(fields, 8)} ({some(list(paths), 2) or 'the definitions'} changed)"
