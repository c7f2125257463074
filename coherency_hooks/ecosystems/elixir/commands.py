"""Mix's commands that depend on a project's dependencies."""

from coherency_hooks.ecosystems.project import Project


class Commands(Project):
    def prepare(self) -> None:
        self.offer_tools({"credo": {"lint": "mix credo"}})
