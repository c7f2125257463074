"""A file that is otherwise no input becomes one once an input refers to it, even before it exists."""

import pytest

CASES = [
    (
        "dependencies",
        "docs/pins.txt",
        {"requirements.txt": "-r docs/a.txt\n", "docs/a.txt": "\ufeff-c pins.txt\r\n-r a.txt"},
    ),
    ("dependencies", "docs/my pins.txt", {"requirements.txt": '--requirement "docs/my pins.txt"  # why'}),
    ("dependencies", "docs/a.txt", {"tox.ini": "[testenv]\ndeps =\n  -r{toxinidir}/docs/a.txt"}),
    ("dependencies", "docs/intro.md", {"pyproject.toml": '[project]\nreadme = "docs/intro.md"'}),
    ("dependencies", "docs/intro.md", {"pyproject.toml": '[project]\nreadme = {file = "docs/intro.md"}'}),
    ("dependencies", "src/a/v.py", {"pyproject.toml": '[tool.hatch.version]\npath = "src/a/v.py"'}),
    ("dependencies", "src/a/__init__.py", {"pyproject.toml": '[tool.setuptools.dynamic]\nversion = {attr = "a.V"}'}),
    (
        "dependencies",
        "docs/a.txt",
        {"pyproject.toml": '[tool.setuptools.dynamic]\ndependencies = {file = ["docs/a.txt"]}'},
    ),
    ("dependencies", "a/v.py", {"setup.cfg": "[metadata]\nversion = attr: a.v.V"}),
    ("dependencies", "lib/more.rb", {"Gemfile": 'eval_gemfile "lib/a.rb"', "lib/a.rb": "eval_gemfile('more.rb')"}),
    ("dependencies", "lib/a.rb", {"Gemfile": 'eval_gemfile File.join(__dir__, "lib", "a.rb")'}),
    ("dependencies", "lib/a/version.rb", {"a.gemspec": 'require_relative "lib/a/version"'}),
    ("dependencies", "lib/a.groovy", {"app/build.gradle": 'apply from: "$rootDir/lib/a.groovy"'}),
    ("dependencies", "lib/a.groovy", {"build.gradle.kts": 'apply(from = "lib/a.groovy")'}),
    ("dependencies", "logic/src/A.kt", {"settings.gradle.kts": 'pluginManagement { includeBuild("logic") }'}),
    ("dependencies", "docs/a.txt", {"setup.py": 'open(os.path.join("docs", "a.txt"))'}),
    ("dependencies", "src/gen.rs", {"Cargo.toml": '[package]\nbuild = "src/gen.rs"'}),
    ("stack", "docs/rules.txt", {"Makefile": "-include docs/rules.txt"}),
    ("stack", "docs/rules/b.txt", {"Makefile": "include docs/rules/*.txt"}),
    ("stack", "docs/a.txt", {"CMakeLists.txt": "include(${CMAKE_SOURCE_DIR}/docs/a.txt)"}),
    ("stack", "tests/fixtures/a.json", {"tsconfig.json": '{ // why\n"extends": ["./tests/fixtures/a"],}'}),
    ("conventions", "lib/rules.js", {".eslintrc.json": {"extends": ["airbnb", "./lib/rules.js"]}}),
    ("conventions", "lib/rules.js", {".eslintrc.yml": "extends:\n  - ./lib/rules"}),
    ("conventions", "lib/rules.js", {"eslint.config.js": "import rules from './lib/rules.js'"}),
    ("topology", "tests/fixtures/a.yml", {".gitlab-ci.yml": "include:\n  - local: /tests/fixtures/a.yml"}),
    ("topology", "tests/fixtures/a.yml", {"compose.yaml": "include:\n  - tests/fixtures/a.yml"}),
    ("conventions", "docs/b.md", {"AGENTS.md": "See @docs/a.md.", "docs/a.md": "(@b.md) @../AGENTS.md"}),
    ("conventions", "docs/b.md", {"opencode.json": {"instructions": ["docs/*.md"]}}),
]


def versions(verifier, *fields):
    """A version follows the inputs, even where the value stays the same."""
    return [field.version for field in verifier.get(*fields).fields.values()]


@pytest.mark.parametrize(("field", "target", "files"), CASES, ids=[next(iter(case[2])) for case in CASES])
def test_a_target_counts(project, field, target, files):
    verifier = project.verifier()
    project.write(files)
    for content in ("one", "two", None):
        before = versions(verifier, field)
        project.write({target: content})
        assert versions(verifier, field) != before


@pytest.mark.parametrize(
    ("target", "files"),
    [
        ("src/index.js", {"tsconfig.json": {"include": ["src/**/*", "src/index.js"]}}),
        ("dist/tsconfig.json", {"tsconfig.json": {"extends": "./dist/tsconfig.json"}}),
        ("node_modules/a/b.json", {"tsconfig.json": {"extends": "./node_modules/a/b.json"}}),
        ("dist/a.mk", {"Makefile": "include $(OUT)/a.mk\n-include dist/a.mk"}),
        ("docs/guide.md", {"CLAUDE.md": "Not `@docs/guide.md`, a@docs/guide.md or\n```\n@docs/guide.md\n```\n"}),
    ],
)
def test_other_named_files_do_not_count(project, target, files):
    project.write(files)
    verifier = project.verifier()
    before = versions(verifier)
    project.write({target: "built"})
    assert versions(verifier) == before
