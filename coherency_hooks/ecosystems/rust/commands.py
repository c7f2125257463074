"""Cargo's commands, for a crate, a workspace or one of its members."""

import re

from coherency_hooks.ecosystems.project import Project
from coherency_hooks.ecosystems.tasks import quoted

# The settings that stable rustfmt ignores.
_UNSTABLE = (
    r"(?m)^(?:unstable_features|imports_\w+|group_imports|wrap_comments|comment_width|normalize_\w+|format_\w+"
    r"|reorder_impl_items|overflow_delimited_expr) *="
)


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
        self.offer("format", self.launch(f"cargo fmt{scope.replace('--workspace', '--all')}"), at_root=is_member)
        self.offer("build", f"cargo build{scope}", at_root=is_member)

    def launch(self, line: str) -> str:
        def text(names: str) -> str:
            paths = (*self.files.named(folder, names) for folder in (self.folder, self.place.workspace or ""))
            return "".join(map(self.files.text, paths))

        if line.startswith("cargo fmt") and re.search(_UNSTABLE, text("rustfmt.toml .rustfmt.toml")):
            return line if "nightly" in text("rust-toolchain*") else line.replace("fmt", "+nightly fmt", 1)
        return line
