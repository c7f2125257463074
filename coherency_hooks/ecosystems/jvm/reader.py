"""The JVM: Maven's pom.xml, build.sbt, and Gradle's scripts, version catalogs and wrapper."""

import re

from coherency_hooks.ecosystems.document import Document
lazy from coherency_hooks.ecosystems.jvm.catalogs import catalog
lazy from coherency_hooks.ecosystems.jvm.gradle import build as gradle
lazy from coherency_hooks.ecosystems.jvm.gradle import settings as gradle_settings
lazy from coherency_hooks.ecosystems.jvm.maven import project as maven
lazy from coherency_hooks.ecosystems.jvm.sbt import build as sbt

__all__ = ["catalog", "gradle", "gradle_settings", "gradle_wrapper", "maven", "sbt"]


def gradle_wrapper(file: Document) -> None:
    if version := re.search(r"gradle-(\d[\w.-]{0,30})-(?:bin|all)\.zip", file.text()):
        file.add("package_managers", "Gradle", version=version[1])
