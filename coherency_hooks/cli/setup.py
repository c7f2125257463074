"""init, doctor, gc and uninstall."""

from argparse import Namespace
from collections.abc import Collection

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.files import must_write
from coherency_hooks.base.text import some, word
from coherency_hooks.cli import output
from coherency_hooks.git import history
from coherency_hooks.git.repo import Repo, locate
from coherency_hooks.githooks import Route, clear_failures, install_hooks, uninstall_hooks
from coherency_hooks.manifest import definitions_on_disk
from coherency_hooks.schema import seconds
from coherency_hooks.store import Store
from coherency_hooks.verifier import Outcome, Worktree, record
lazy from coherency_hooks.agents import adapter_named, check_settings, install_agents, uninstall_agents
lazy from coherency_hooks.doctor import examine
lazy from coherency_hooks.sync import publish_origin
lazy from coherency_hooks.verifier import KEEP_SECONDS, prune


def init(args: Namespace) -> None:
    repo = locate(args.directory, bare=True)
    agents = {name: adapter_named(name) for name in args.agent or ()}
    _refuse_bad_input(repo, agents, args.project)
    store, remarks, about_agents = Store(repo), list[str](), list[str]()
    with must_write():
        set_aside, key = store.repair(), store.need_key().id
        edited = install_agents(repo, agents, about_agents, project=args.project)
        plan = [] if args.no_hooks else install_hooks(repo, remarks)
        if repo.bare:
            recorded = Outcome(history.commit(repo), publish_origin(repo, remote=".", branch=None))
        else:
            Worktree(repo).reread()
            recorded = record(store, "init")
        clear_failures(repo)
    remarks += about_agents + [adapter.next_step for adapter in agents.values() if adapter.next_step]
    remarks += [f"Fixed in the working tree, but still wrong in the last commit: {each}" for each in recorded.errors]
    if args.json:
        result = {"set_aside": set_aside, "key": key, "agents": edited, "commit": recorded.commit or None}
        output.data({**result, "receipts": recorded.receipts, "remarks": remarks, "hooks": list(map(_as_json, plan))})
        return
    if set_aside:
        output.text(f"The log was damaged. It is now {word(set_aside, 500)}; the notes were kept.")
    for route in plan:
        output.text(f"{route.event}: {route.summary(repo)}")
        if route.kind in ("manual", "config"):
            lead = "To have it run" if route.kind == "manual" else "Git before 2.54 skips it. For such a Git"
            output.text(f"  {lead}, {route.how_to_add_line(repo)}:", f"    {route.line}")
    output.text(*remarks, *(f"Agent hooks: {word(path, 500)}" for path in edited))
    if not recorded.commit:
        output.text(f"There is no commit yet; the first {'push' if repo.bare else 'one'} gets the receipts.")
    elif not repo.bare:
        signed = f"receipts signed: {recorded.receipts}" if recorded.receipts else "no new receipts were needed"
        output.text(f"Recorded {recorded.commit[:12]}; {signed}. Next: coherency get")
    if repo.bare:
        output.text(f"To accept this repository's receipts, run in each clone: coherency trust add {key}")


def doctor(args: Namespace) -> int:
    findings = list(examine(locate(args.directory, bare=True)))
    problems = sum(finding.status == "problem" for finding in findings)
    if args.json:
        output.data({"healthy": not problems, "findings": [finding._asdict() for finding in findings]})
        return bool(problems)
    output.table(("check", "status", "finding"), [(f.check, f.status, f.detail) for f in findings])
    output.text("")
    # The remedies are outside the table, so that a line to copy is never wrapped.
    for remedy, line in dict.fromkeys((f.remedy, f.line) for f in findings if f.remedy):
        checks = ", ".join(dict.fromkeys(f.check for f in findings if (f.remedy, f.line) == (remedy, line)))
        output.text(f"{checks}: {remedy}" + (":" if line else ""))
        if line:
            output.text(f"    {line}")
    output.text(f"Problems: {problems}." if problems else "No problems.")
    return bool(problems)


def gc(args: Namespace) -> None:
    keep = KEEP_SECONDS if args.keep is None else seconds(args.keep)
    with must_write():
        removed = prune(Store(locate(args.directory)), keep)
    output.result(args, {"removed": removed}, f"Entries removed: {removed}.")


def uninstall(args: Namespace) -> None:
    repo, remarks = locate(args.directory, bare=True), list[str]()
    removed = uninstall_hooks(repo, remarks)
    agents = uninstall_agents(repo, remarks)
    if args.json:
        output.data({"removed": removed, "agents": agents, "remarks": remarks})
        return
    root = repo.root + "/"
    names = [path.removeprefix(root) for path in removed]
    output.text(f"Removed {some(names, 20)}." if removed else "No Git hooks were installed.")
    if agents:
        output.text(f"Removed the agent hooks from {some(agents, 20)}.")
    output.text(*remarks, f"Notes and receipts stay in {word(Store(repo).folder.removeprefix(root), 500)}.")


def _refuse_bad_input(repo: Repo, agents: Collection[str], project: bool) -> None:
    if project and not agents:
        raise BadInput("--project says where an agent's hooks go; add --agent NAME")
    if repo.bare and agents:
        raise BadInput("no agent works in a bare repository; use --agent in a clone")
    if not repo.bare and (errors := definitions_on_disk(repo).errors):
        raise BadInput("\n".join(errors.values()))
    check_settings(repo, agents, project=project)


def _as_json(route: Route) -> dict[str, str | None]:
    optional = {"manager": route.manager or None, "reason": route.reason or None, "line": route.line or None}
    return {"event": route.event, "route": route.kind, "path": route.path, **optional}
