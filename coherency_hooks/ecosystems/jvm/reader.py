"""The JVM: Maven's pom.xml, and Gradle's scripts, version catalogs and wrapper."""

import re

from coherency_hooks.ecosystems.document import Document
lazy from coherency_hooks.ecosystems.jvm import catalogs
lazy from coherency_hooks.ecosystems.jvm import gradle as scripts
lazy from coherency_hooks.ecosystems.jvm.maven import project
lazy from coherency_hooks.ecosystems.jvm.sbt import build as sbt_build


def maven(file: Document) -> None:
    project(file)
    if not file.folder and file.has_above("mvnw"):
        file.command("test", "./mvnw test")
        file.command("build", "./mvnw package")


def gradle(file: Document) -> None:
    scripts.build(file)
    _wrapper_commands(file)


def gradle_settings(file: Document) -> None:
    scripts.settings(file)
    _wrapper_commands(file)


def gradle_wrapper(file: Document) -> None:
    if version := re.search(r"gradle-(\d[\w.-]{0,30})-(?:bin|all)\.zip", file.text()):
        file.add("package_managers", "Gradle", version=version[1])


def sbt(file: Document) -> None:
    sbt_build(file)


def catalog(file: Document) -> None:
    catalogs.catalog(file)


def _wrapper_commands(file: Document) -> None:
    """They are reported for the settings script, or for the build script if there is none."""
    settings = file.input_at("settings.gradle") or file.input_at("settings.gradle.kts")
    if (file.name.startswith("settings") or not settings) and not file.folder and file.has_above("gradlew"):
        file.command("test", "./gradlew test")
        file.command("build", "./gradlew build")
