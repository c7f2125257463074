"""hook, agent-hook and mcp: the commands that Git hooks and agents run."""

import sys
from argparse import Namespace

from coherency_hooks.base.errors import BadInput
from coherency_hooks.cli import output
lazy from coherency_hooks.agents import answer, read_payload
lazy from coherency_hooks.githooks import run_hook
lazy from coherency_hooks.mcp import server


def hook(args: Namespace) -> None:
    if said := run_hook(args.directory, args.event, args.arguments):
        print(said, file=sys.stderr)
    output.result(args, {"message": said or None})


def agent_hook(args: Namespace) -> None:
    """Always exits 0: an agent may take another status to mean that a tool call or a prompt is refused."""
    try:
        if (said := answer(args.name, read_payload(), args.directory)) is not None:
            output.data(said)
    except Exception as error:
        output.remark(f"the hook gave no answer: {type(error).__name__}: {error}")


def mcp(args: Namespace) -> None:
    try:
        serve = server.serve
    except ImportError as error:
        if (error.name or "").partition(".")[0] != "mcp":
            raise
        remedy = "in a clone of coherency-hooks, run `pipx install --force '.[mcp]'`"
        raise BadInput(f"the MCP server needs the package's mcp extra; {remedy}") from None
    serve(args.directory, args.schema)
