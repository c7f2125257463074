"""What the launcher starts. Its arguments are the agent's name and the folder that the hook started in."""

import json
import sys

from coherency_hooks.agents import hook


def main() -> None:
    name, start = sys.argv[1:]
    if (answer := hook.answer(name, hook.read_payload(), start, user_entry=True)) is not None:
        print(json.dumps(answer))
