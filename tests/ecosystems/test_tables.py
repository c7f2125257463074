"""The built-in sets. `paths.tsv` is model-labelled, from the names that other tools look for."""

import csv
from importlib import import_module

import pytest
from support import CHECKOUT

from coherency_hooks.manifest import rules

ORDINARY = """
src/index.ts src/components/Button.tsx lib/config.js app/models/user.rb src/build/plan.rs cmd/server/main.go
internal/license/check.go pkg/workspace/open.go src/license.py src/readme.py tests/test_setup.py tests/unit/conftest.py
src/main/java/com/example/App.java Sources/App/Routes.swift lib/app/version.ex include/api.h src/Program.cs
styles/main.scss templates/index.html docs/guide.md docs/adr/0001-use-rust.md CHANGELOG.md notes.txt assets/logo.svg
public/font.woff2 locales/de.json tests/fixtures/big.json src/__snapshots__/a.snap .claude/plans/today.md
""".split()  # noqa: SIM905


def test_every_labelled_path_feeds_its_field():
    with open(CHECKOUT / "tests/ecosystems/paths.tsv") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    assert len(rows) > 400
    for case in (str, str.upper):
        assert [row for row in rows if row["field"] not in rules.builtin_rules().kind(case(row["path"])).feeds] == []


def test_ordinary_files_feed_nothing():
    assert [path for path in ORDINARY if rules.builtin_rules().kind(path).feeds] == []


@pytest.mark.parametrize(
    ("path", "feeds"),
    [
        ("a/never-seen.zzz", {"stack", "dependencies", "topology", "conventions"}),
        ("web/yarn.lock", {"dependencies"}),
        ("README.md", {"conventions"}),
        ("CONCEPTS.md", {"vocabulary"}),
        (".coherency/package.json", set()),
    ],
)
def test_a_file_feeds_only_the_fields_that_it_can_affect(path, feeds):
    assert rules.builtin_rules().kind(path).feeds == feeds


def test_every_function_that_a_table_names_exists():
    for rule in rules.builtin_rules().rules:
        for module, named in (("reader", rule.reader), ("references", rule.references)):
            if named:
                ecosystem, function = named.split(".")
                package = f"coherency_hooks.ecosystems.{ecosystem}"
                assert import_module(package).__file__, "without an __init__.py, the import linter skips the folder"
                assert callable(getattr(import_module(f"{package}.{module}"), function))
