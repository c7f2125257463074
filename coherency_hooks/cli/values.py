"""get, verify, put and invalidate."""

import os
import sys
from argparse import Namespace
from typing import Any

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import some, word
from coherency_hooks.cli import output
from coherency_hooks.library import CommandVerifier
from coherency_hooks.verdict import Report
lazy from coherency_hooks.base import formats
lazy from coherency_hooks.derive import outline

_MOST_DIFFERENCES = 30
_REFUSALS = {
    "inputs_changed": "since the ticket, an input was written, or one may have been created and deleted",
    "lost_race": "another writer stored a value since the ticket",
    "revoked": "the field was revoked since the ticket",
}


def get(args: Namespace) -> int:
    report = CommandVerifier(args.directory, args.schema).get(*args.fields, package=args.package, since=args.since)
    if args.json:
        output.data(report.to_json(values=True))
        return not report.proceed
    if report.package is not None:
        output.text(f"package: {word(report.package)}, with what it inherits. Commands are typed at the root.")
    output.text(*outline.lines(report.schema, report.values, None if args.full else outline.BUDGET))
    differences = report.differences or ()
    shown = differences if args.full else differences[:_MOST_DIFFERENCES]
    output.text(*(f"changed: {difference.text}" for difference in shown))
    if more := len(differences) - len(shown):
        output.text(f"changed: and {more} more, which --full and --json list")
    _print_verdicts(report, [name for name, field in report.fields.items() if field.reason or field.origin])
    if report.ticket:
        output.text(f"ticket: {report.ticket}")
    return not report.proceed


def verify(args: Namespace) -> int:
    verifier = CommandVerifier(args.directory, args.schema)
    report = verifier.verify(*args.fields, package=args.package, ticket=args.ticket, max_staleness=args.max_staleness)
    if args.json:
        output.data(report.to_json())
    else:
        _print_verdicts(report, list(report.fields))
    return not report.proceed


def put(args: Namespace) -> int:
    source, values = read_values(args)
    result = CommandVerifier(args.directory, args.schema).put(values, ticket=args.ticket, source=source)
    if args.json:
        output.data(result.to_json())
    elif result.reason:
        paths = f" ({some(result.paths, 10)})" if result.paths else ""
        output.text(f"Refused {some(result.fields, 10)}, {result.reason}: {_REFUSALS[result.reason]}{paths}.")
        output.text("Run `coherency get` again, and derive each field again that is still a miss.")
    else:
        output.text(f"Stored {some(result.fields, 10)}.", f"ticket: {result.ticket}")
    return not result.stored


def invalidate(args: Namespace) -> None:
    fields = CommandVerifier(args.directory, args.schema).invalidate(*args.fields, reason=args.reason)
    message = f"Revoked {some(fields, 10)} in every worktree; other clones learn of it after `coherency sync`."
    output.result(args, {"schema": args.schema, "revoked": fields}, message)


def read_values(args: Namespace) -> tuple[str, Any]:
    """The name and the content of FILE. As in Git, a relative path starts from -C."""
    if args.file == "-":
        return "stdin", formats.parse("stdin", sys.stdin.buffer.read(formats.MAX_BYTES + 1))
    try:
        with open(os.path.join(args.directory, args.file), "rb") as stream:
            return args.file, formats.parse(args.file, stream.read(formats.MAX_BYTES + 1))
    except OSError as error:
        raise BadInput(f"cannot read {word(args.file)} ({error.strerror}); pass a JSON file, or -") from None


def _print_verdicts(report: Report, names: list[str]) -> None:
    rows = []
    for name in () if report.problem else names:
        field = report.fields[name]
        details = [field.reason] if field.reason else []
        if field.origin and field.origin["commit"]:
            details.append(f"origin at {field.origin['commit'][:12]}")
            details += ["the local files differ from it"] if field.origin["local_differs"] else []
        rows.append((name, field.verdict, "; ".join(details)))
    if rows:
        output.table(("field", "verdict", "why"), rows)
    output.text(f"{report.directive} ({report.verdict})" if report.problem else report.directive)
    output.text(*map(output.untrusted, report.untrusted[:5]))
