"""Compose files, Dockerfiles, Procfiles and Prisma's data source."""

import re

from coherency_hooks.base.text import HIDDEN
from coherency_hooks.ecosystems.document import Document

_RUNTIMES = {"python": "Python", "node": "Node.js", "golang": "Go", "ruby": "Ruby", "rust": "Rust", "php": "PHP"}


def compose(file: Document) -> None:
    for name, service in file.data()["services"].items():
        image = service["image"].text()
        build = service["build"].text_or("context", "dockerfile")
        if file.view.is_private(file.path):  # such as an override, which often sets only ports and variables
            file.add("services", name, detail=HIDDEN, unshown=[service.value])
        else:
            file.add("services", name, detail=image or (build and f"built from {build}"))
        file.uses(_image_name(image), scope="")


def dockerfile(file: Document) -> None:
    for image in re.findall(r"^FROM +(?:--\S+ +)?(\S+)", file.text(), re.M | re.I):
        if runtime := _RUNTIMES.get(_image_name(image)):
            if tag := re.search(r":(\d[\d.]*)", image.rpartition("/")[2].partition("@")[0]):
                file.runtime(runtime, tag[1])
            elif "$" in image:
                file.computed("the version of a runtime's image")


def procfile(file: Document) -> None:
    for line in map(str.strip, file.text().splitlines()):
        if process := re.match(r"([\w-]+):\s*(.+)", line):
            file.add("services", process[1], detail=process[2])
        elif line and not line.startswith("#"):
            file.problem("a line is not NAME: COMMAND")


def prisma(file: Document) -> None:
    for provider in re.findall(r'provider *= *"(\w+)"', file.code("//")):
        file.uses(provider, scope="")


def _image_name(image: str) -> str:
    return re.split("[:@]", image.rpartition("/")[2])[0]
