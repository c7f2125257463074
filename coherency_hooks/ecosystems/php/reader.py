"""PHP: composer.json."""

from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.node import Node


def composer(file: Document) -> None:
    data = file.data()
    file.package(data["name"].text())
    file.licence(" OR ".join(data["license"].texts()))
    for key, scope in (("require", ""), ("require-dev", "dev")):
        for name, specifier in _table(data[key]):
            if name in ("php", "php-64bit"):
                file.runtime("PHP", specifier.text())
            else:
                file.depends(name, specifier.text(), scope)


def _table(node: Node) -> list[tuple[str, Node]]:
    return [] if node.value == [] else node.items()  # PHP writes an empty table as []
