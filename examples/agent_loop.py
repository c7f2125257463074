"""An agent that never acts on a stale profile. Usage: python agent_loop.py [REPOSITORY] < steps"""

import sys
from typing import Any

from coherency_hooks import Verifier

# A step names only the fields that it needs, so a change to the others does not hold it up.
NEEDS = {"test": "conventions", "build": "conventions", "install": "stack"}


def plan(step: str, value: dict[str, Any]) -> str:
    """Stands in for the model, which would be given the value and would choose an action."""
    if step == "install":
        options = [manager["name"] + " install" for manager in value.get("package_managers", [])]
    else:
        options = [command["run"] for command in value.get("commands", []) if command["name"] == step]
    return f"would run {options[0]!r}" if options else "knows no command for that"


def main(path: str = ".") -> None:
    verifier, fields = Verifier(path), sorted(set(NEEDS.values()))
    held = verifier.get(*fields)
    for step in map(str.strip, sys.stdin):
        if step not in NEEDS:
            print(f"the steps are {', '.join(NEEDS)}", flush=True)
            continue
        if not verifier.verify(NEEDS[step], ticket=held.ticket).proceed:
            held = verifier.get(*fields, since=held.ticket)
            for difference in held.differences or ():
                print(f"changed: {difference.text}")
        if NEEDS[step] not in held.values:
            sys.exit(held.directive)
        print(f"{step}: {plan(step, held.values[NEEDS[step]])}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:2])
