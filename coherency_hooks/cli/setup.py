"""init and uninstall."""

from argparse import Namespace

from coherency_hooks.agents import adapter_named
from coherency_hooks.agents.install import project_settings, user_settings
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.files import must_write
from coherency_hooks.base.text import some, word
from coherency_hooks.cli import output
from coherency_hooks.git import history
from coherency_hooks.git.repo import Repo, locate
from coherency_hooks.githooks import Route, advice, entry, failures, installing
from coherency_hooks.manifest import definitions_on_disk
from coherency_hooks.store import Store
from coherency_hooks.verifier import Outcome, Worktree, record


def init(args: Namespace) -> None:
    repo = locate(args.directory, bare=True)
    agents = {name: adapter_named(name) for name in args.agent or ()}
    _refuse_bad_input(repo, list(agents), args.project)
    store = Store(repo)
    with must_write():
        set_aside, key = store.repair(), store.need_key().id
        edited, about_agents = _install_agents(repo, list(agents), args.project)
        plan, remarks = ([], []) if args.no_hooks else installing.install(repo)
        if repo.bare:
            recorded = Outcome(history.commit(repo), entry.publish(repo))
        else:
            Worktree(repo).reread()
            recorded = record(store, "init")
        failures.clear(repo)
    remarks += filter(None, [*about_agents, *(adapter.next_step for adapter in agents.values())])
    remarks += [f"In the last commit, though not on disk: {error}" for error in recorded.errors]
    if args.json:
        result = {"set_aside": set_aside, "key": key, "agents": edited, "commit": recorded.commit or None}
        output.data({**result, "receipts": recorded.receipts, "remarks": remarks, "hooks": list(map(_as_json, plan))})
        return
    if set_aside:
        output.line(f"The log was damaged. It is now {word(set_aside, 500)}; the notes were kept.")
    _print_routes(repo, plan)
    for line in [*remarks, *(f"Agent hooks: {word(path, 500)}" for path in edited)]:
        output.line(line)
    if not recorded.commit:
        output.line(f"There is no commit yet; the first {'push' if repo.bare else 'one'} gets the receipts.")
    elif not repo.bare:
        signed = f"receipts signed: {recorded.receipts}" if recorded.receipts else "nothing has moved"
        output.line(f"Recorded {recorded.commit[:12]}; {signed}. Next: coherency get")
    if repo.bare:
        output.line(f"To accept this repository's receipts, run in each clone: coherency trust add {key}")


def uninstall(args: Namespace) -> None:
    repo = locate(args.directory, bare=True)
    removed, remarks = installing.uninstall(repo)
    try:
        agents = [] if repo.bare else project_settings.uninstall(repo)
    finally:  # a project file that cannot be edited must not keep the user's hooks acting here
        edited, about_agents = user_settings.uninstall(repo)
    agents, remarks = agents + edited, remarks + about_agents
    if args.json:
        output.data({"removed": removed, "agents": agents, "remarks": remarks})
        return
    names = [path.removeprefix(repo.root + "/") for path in removed]
    output.line(f"Removed {some(names, 20)}." if removed else "No Git hooks were installed.")
    if agents:
        output.line(f"Removed the agent hooks from {some(agents, 20)}.")
    for line in remarks:
        output.line(line)
    output.line(f"Notes and receipts stay in {advice.shown(repo, Store(repo).folder)}.")


def _refuse_bad_input(repo: Repo, agents: list[str], project: bool) -> None:
    if project and not agents:
        raise BadInput("--project says where an agent's hooks go; add --agent NAME")
    if repo.bare:
        if agents:
            raise BadInput("no agent works in a bare repository; use --agent in a clone")
    elif errors := definitions_on_disk(repo).errors:
        raise BadInput("\n".join(errors.values()))
    for name in agents:
        (project_settings.file(repo, name) if project else user_settings.file(name)).check()


def _install_agents(repo: Repo, names: list[str], project: bool) -> tuple[list[str], list[str]]:
    """Returns the settings files, and what the user should be told. Any `init` lets the user's hooks act here."""
    if repo.bare and not repo.linked_names():
        return [], []
    edited, remarks = user_settings.install(repo, [] if project else names)
    return [project_settings.install(repo, name) for name in names] if project else edited, remarks


def _as_json(route: Route) -> dict[str, str | None]:
    said = {"manager": route.manager, "reason": route.reason, "line": route.line}
    return {"event": route.event, "route": route.kind, "path": route.path} | {
        name: value or None for name, value in said.items()
    }


def _print_routes(repo: Repo, plan: list[Route]) -> None:
    for route in plan:
        output.line(f"{route.event}: {advice.summary(repo, route)}")
        if route.kind in ("manual", "config"):
            lead = "To have it run" if route.kind == "manual" else "Git before 2.54 skips it. For such a Git"
            output.line(f"  {lead}, {advice.addition(repo, route)}:")
            output.line(f"    {route.line}")
