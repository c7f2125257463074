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
            if need.is_table and (git := need["git"]):
                specifier = f"{git['url'].text()} {git['ref'].text()}" if git.is_table else git.text()
            else:
                specifier = need.text_or("version", "path", "sdk")
            file.depends(name, "" if specifier in ("null", "~") else specifier, scope)


def melos(file: Document) -> None:
    data = file.data()
    file.workspaces([*data["packages"].texts(), *("!" + folder for folder in data["ignore"].texts())])
