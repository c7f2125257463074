"""Looks for whatever would make the hooks or the store fail in silence. It mends nothing itself."""

from collections.abc import Iterator

from coherency_hooks.agents import check_agents
from coherency_hooks.base.diagnosis import Diagnosis, problem
from coherency_hooks.base.errors import CoherencyError
from coherency_hooks.doctor import declarations, storage
from coherency_hooks.git.repo import Repo
from coherency_hooks.githooks import check_failures, check_routes


def examine(repo: Repo) -> Iterator[Diagnosis]:
    """A check that cannot be made is a problem, and does not hold up the others."""
    checks = {
        "hooks": check_routes,
        "failures": check_failures,
        "key": storage.check_key,
        "log": storage.check_log,
        "notes": storage.check_notes,
    }
    if not repo.bare:
        checks |= {
            "schemas": declarations.check_schemas,
            "HEAD": declarations.check_head,
            "agents": check_agents,
        }
    for name, check in checks.items():
        try:
            yield from check(repo)
        except (CoherencyError, OSError) as error:
            yield problem(name, f"cannot be checked: {error}", "mend that, and run `coherency doctor` again")
