"""doctor."""

from argparse import Namespace

from coherency_hooks.cli import output
from coherency_hooks.doctor import examine
from coherency_hooks.git.repo import locate


def doctor(args: Namespace) -> int:
    findings = list(examine(locate(args.directory, bare=True)))
    problems = sum(finding.status == "problem" for finding in findings)
    if args.json:
        output.data({"healthy": not problems, "findings": [finding._asdict() for finding in findings]})
        return bool(problems)
    output.table(("check", "status", "finding"), [(f.check, f.status, f.detail) for f in findings])
    # Outside the table, so that a line to copy is never wrapped.
    remedies: dict[tuple[str, str], dict[str, None]] = {}
    for finding in findings:
        if finding.remedy:
            remedies.setdefault((finding.remedy, finding.line), {})[finding.check] = None
    output.line()
    for (remedy, line), checks in remedies.items():
        output.line(f"{', '.join(checks)}: {remedy}" + (":" if line else ""))
        if line:
            output.line(f"    {line}")
    output.line(f"Problems: {problems}." if problems else "No problems.")
    return bool(problems)
