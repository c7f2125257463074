"""C and C++: whether a CMake project has tests."""

import re

from coherency_hooks.ecosystems.project import Project


class Commands(Project):
    def prepare(self) -> None:
        source = self.file("cmakelists.txt")
        if re.search(r"(?i)\benable_testing\b|\binclude ?\( ?CTest\b", self.files.text(source)):
            self.offer("test", "cmake -B build && cmake --build build && ctest --test-dir build", source)
            self.offer("test one", "ctest --test-dir build -R <name>", source)
            self.offer("build", "cmake -B build && cmake --build build", source)
