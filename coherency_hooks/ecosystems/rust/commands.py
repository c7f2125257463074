"""Cargo's commands, for a crate, a workspace or one of its members."""

from coherency_hooks.ecosystems.project import Project
from coherency_hooks.ecosystems.tasks import quoted


class Commands(Project):
    def prepare(self) -> None:
        place = self.place
        is_member = place.workspace == "" and bool(place.name)
        scope = f" -p {quoted(place.name)}" if is_member else " --workspace" * place.has_members
        self.offer("install", "cargo fetch", at_root=is_member)
        self.offer("test", f"cargo test{scope}", at_root=is_member)
        one = " -p <crate>" if not place.name else scope * is_member
        self.offer("test one", f"cargo test{one} <name>", at_root=is_member)
        self.offer("lint", f"cargo clippy{scope}", at_root=is_member)
        self.offer("format", f"cargo fmt{scope.replace('--workspace', '--all')}", at_root=is_member)
        self.offer("build", f"cargo build{scope}", at_root=is_member)
