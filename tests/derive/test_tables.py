"""The built-in sets. `paths.tsv` is model-labelled, from the names that other tools look for."""

import csv

import pytest
from support import CHECKOUT

from coherency_hooks.manifest import rules
from coherency_hooks.manifest.references.finders import FINDERS

ORDINARY = """
src/index.ts src/components/Button.tsx lib/config.js app/models/user.rb src/build/plan.rs cmd/server/main.go
internal/license/check.go pkg/workspace/open.go src/license.py src/readme.py tests/test_setup.py tests/unit/conftest.py
src/main/java/com/example/App.java Sources/App/Routes.swift lib/app/version.ex include/api.h src/Program.cs
styles/main.scss templates/index.html docs/guide.md docs/adr/0001-use-rust.md CHANGELOG.md notes.txt assets/logo.svg
public/font.woff2 locales/de.json tests/fixtures/big.json src/__snapshots__/a.snap .claude/plans/today.md
""".split()  # noqa: SIM905


def test_every_labelled_path_feeds_its_field():
    with open(CHECKOUT / "tests/derive/paths.tsv") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    assert len(rows) > 400
    for case in (str, str.upper):
        assert [row for row in rows if row["field"] not in rules.builtin().kind(case(row["path"])).feeds] == []


def test_ordinary_files_feed_nothing():
    assert [path for path in ORDINARY if rules.builtin().kind(path).feeds] == []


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
def test_a_file_feeds_no_more_than_it_bears_on(path, feeds):
    assert rules.builtin().kind(path).feeds == feeds


def test_every_reader_that_a_table_names_exists():
    for entry in rules.builtin().entries:
        assert entry.get("references", "pip") in FINDERS
        if module := entry.get("reader", "").partition(".")[0]:
            source = (CHECKOUT / f"coherency_hooks/derive/readers/{module}.py").read_text()
            assert f"def {entry['reader'].partition('.')[2]}(" in source
