"""Dart and Flutter: pubspec.yaml."""

from coherency_hooks.ecosystems.document import Document


def pubspec(file: Document) -> None:
    data = file.data()
    file.package(data["name"].text())
    file.runtime("Dart", data["environment"]["sdk"].text())
    file.runtime("Flutter", data["environment"]["flutter"].text())
    file.workspaces(data["workspace"].texts())
    for key, scope in (("dependencies", ""), ("dev_dependencies", "dev")):
        for name, need in data[key].items():
            git = need["git"].text_or("url") if need.is_table else ""
            file.depends(name, git or need.text_or("version", "path", "sdk"), scope)
