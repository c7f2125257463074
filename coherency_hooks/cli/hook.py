"""hook: for the pre-commit id, and for hooks that people write themselves."""

import sys
from argparse import Namespace

from coherency_hooks.cli import output
from coherency_hooks.githooks import entry


def hook(args: Namespace) -> None:
    said = entry.fire(args.directory, args.event, args.arguments)
    if said:
        print(said, file=sys.stderr)
    if args.json:
        output.data({"message": said or None})
