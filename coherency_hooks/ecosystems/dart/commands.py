"""The commands of Dart, and those that Flutter has in their place."""

from coherency_hooks.ecosystems.project import Project


class Commands(Project):
    def prepare(self) -> None:
        data = self.files.data(self.place.manifest)
        uses = [data[key][name] for key in ("dependencies", "dev_dependencies") for name in ("flutter", "flutter_test")]
        program = "flutter" if any(uses) else "dart"
        self.offer("install", f"{program} pub get")
        if any(uses) or data["dev_dependencies"]["test"] or "test" in self.place.uses:
            self.offer("test", f"{program} test")
            self.offer("test one", f"{program} test <file>")
        self.offer("lint", f"{program} analyze")
        self.offer("format", "dart format .")
