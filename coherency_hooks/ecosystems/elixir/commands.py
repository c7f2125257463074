"""Mix's commands that depend on a project's dependencies."""

import re

from coherency_hooks.ecosystems.project import Project


class Commands(Project):
    def prepare(self) -> None:
        self.offer_tools({"credo": {"lint": "mix credo"}})
        if not re.search(r"\b(?:inputs|subdirectories):", self.files.text(self.file(".formatter.exs"))):
            self.offer("format", "mix format <file>")  # without either setting, it must be given the files
