"""The commands of Maven and Gradle, with their wrappers and plugins."""

import posixpath

from coherency_hooks.ecosystems.project import Project
from coherency_hooks.ecosystems.tasks import quoted

# By a text that shows the plugin in a build file: its goals to lint and to format.
_MAVEN_PLUGINS = {
    "spotless-maven-plugin": ("spotless:check", "spotless:apply"),
    "spring-javaformat-maven-plugin": ("spring-javaformat:validate", "spring-javaformat:apply"),
    "fmt-maven-plugin": ("fmt:check", "fmt:format"),
    "maven-checkstyle-plugin": ("checkstyle:check", ""),
    "formatter-maven-plugin": ("formatter:validate", "formatter:format"),
}
_GRADLE_PLUGINS = {
    "spotless": ("spotlessCheck", "spotlessApply"),
    "jlleitschuh": ("ktlintCheck", "ktlintFormat"),
    "kotlinter": ("lintKotlin", "formatKotlin"),
    "ncorti.ktfmt": ("ktfmtCheck", "ktfmtFormat"),
    "io.spring.javaformat": ("checkFormat", "format"),
    "detekt": ("detekt", ""),
    "checkstyle": ("checkstyleMain", ""),
}


class Commands(Project):
    def prepare(self) -> None:
        self._is_member = self.place.workspace == ""
        gradle = self.file("build.gradle.kts build.gradle settings.gradle.kts settings.gradle")
        pom = self.file("pom.xml")
        if pom and (not gradle or self._beside("mvnw") or not self._beside("gradlew")):
            self._maven(pom)
        elif gradle:
            self._gradle(gradle)
        elif source := self.file("build.sbt") and self.file(".scalafmt.conf"):
            self.offer("lint", "sbt scalafmtCheckAll", source)
            self.offer("format", "sbt scalafmtAll", source)

    def _beside(self, name: str) -> str:
        """A file in the folder in which the build is started."""
        return next(iter(self.files.named("" if self._is_member else self.folder, name)), "")

    def _maven(self, pom: str) -> None:
        mvn = "./mvnw" if self._beside("mvnw") else "mvn"
        mvn += f" -pl {quoted(self.folder)} -am" if self._is_member else ""
        # Without this option, Maven fails in each module that does not have the class.
        others = " -Dsurefire.failIfNoSpecifiedTests=false" * (self._is_member or self.place.has_members)
        install = "install -DskipTests" + " -DskipITs" * ("maven-failsafe-plugin" in self.files.text(pom))
        goals = {"install": install, "test": "test", "test one": f"test -Dtest=<Class>{others}"}
        for name, goal in (goals | {"build": "package"}).items():
            self.offer(name, f"{mvn} {goal}", pom, at_root=self._is_member)
        self._plugins(_MAVEN_PLUGINS, f"{mvn} ", [pom])

    def _gradle(self, build: str) -> None:
        gradle = "./gradlew " if self._beside("gradlew") else "gradle "
        path = self.place.name or self.folder.replace("/", ":")
        start = f"{gradle}{quoted(f':{path}:')}" if self._is_member else gradle
        text = self.files.text(build)
        test = "test"
        is_multiplatform = "kotlin multiplatform" in {**self.place.uses, **self.place.members_use}
        if is_multiplatform and not self._is_member:  # such a project has no task `test`
            self.offer("test", f"{start}check", build)
            test = "jvmTest"
        elif self._is_member and "multiplatform" in text.lower():
            test = "jvmTest"
        elif "com.android." in text or "plugins.android" in text:
            test = "testDebugUnitTest" if self._is_member else test
        one = f"{gradle}:<project>:" if self.place.has_members and not self._is_member else start
        self.offer("install", f"{start}assemble", build, at_root=self._is_member)
        self.offer("test", f"{start}{test}", build, at_root=self._is_member)
        self.offer("test one", f"{one}{test} --tests <Class>", build, at_root=self._is_member)
        self.offer("build", f"{start}build", build, at_root=self._is_member)
        catalog = posixpath.join(self.folder, "gradle/libs.versions.toml")
        self._plugins(_GRADLE_PLUGINS, start, [build, catalog])

    def _plugins(self, plugins: dict[str, tuple[str, str]], start: str, sources: list[str]) -> None:
        for source in sources:
            text = self.files.text(source)
            for marker, goals in plugins.items():
                for name, goal in zip(("lint", "format"), goals, strict=True):
                    if goal and marker in text:
                        self.offer(name, start + goal, source, at_root=self._is_member)
