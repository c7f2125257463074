"""The commands of the .NET SDK."""

import posixpath

from coherency_hooks.ecosystems.project import Project
from coherency_hooks.ecosystems.tasks import quoted


class Commands(Project):
    def prepare(self) -> None:
        solutions = self.files.named(self.folder, "*.slnx *.sln")
        targets = solutions + self.files.named(self.folder, "*.csproj *.fsproj *.vbproj *.proj")
        source = min(solutions or targets[:1], key=len)
        # The SDK finds the file by itself only in its folder, and only if there is no other.
        target = f" {quoted(posixpath.join('.', source) if source[0] == '-' else source)}"
        target *= bool(self.folder) or len(targets) > 1
        self.offer("install", f"dotnet restore{target}", source, at_root=True)
        if solutions or not self.folder or "test" in source.lower():
            self.offer("test", f"dotnet test{target}", source, at_root=True)
            one = " <project>" if solutions else target  # a project in which no test matches may count as failed
            self.offer("test one", f"dotnet test{one} --filter <Name>", source, at_root=True)
        if settings := self.file(".csharpierrc*"):
            self.offer("lint", "dotnet csharpier check .", settings)
            self.offer("format", "dotnet csharpier format .", settings)
        self.offer("format", f"dotnet format{target}", source, at_root=True)
        self.offer("build", f"dotnet build{target}", source, at_root=True)
