"""The derivers' revision follows their code and tables, and nothing else."""

import ast
import io
import shutil
import sys
import tokenize
import tomllib

import grimp
import pytest
from support import CHECKOUT, Project

from coherency_hooks.schema.loading import DERIVER_FOLDERS, without_comments

PACKAGE = CHECKOUT / "coherency_hooks"


def covered(pattern):
    return [path for folder in DERIVER_FOLDERS for path in (PACKAGE / folder).rglob(pattern)]


def code_tokens(source):
    """Without comments, blank lines, docstrings and the release's number."""
    dropped = set()
    for node in ast.walk(ast.parse(source)):
        is_docstring = (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and node.value.value is not ...
        )
        if is_docstring or (isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__version__"):
            dropped.update(range(node.lineno, node.end_lineno + 1))
    return [token.string for token in tokens(source) if token.start[0] not in dropped]


def tokens(source):
    return [
        t for t in tokenize.tokenize(io.BytesIO(source).readline) if t.string.strip() and t.type != tokenize.COMMENT
    ]


def test_no_code_is_taken_for_a_comment():
    assert len(covered("*.py")) > 50
    for path in covered("*.py"):
        source = path.read_bytes()
        assert [token.string for token in tokens(without_comments(source))] == code_tokens(source), path
    for path in covered("*.toml"):
        assert tomllib.loads(without_comments(path.read_bytes()).decode()) == tomllib.loads(path.read_text()), path


def test_it_covers_every_folder_that_the_derivers_import():
    graph = grimp.build_graph("coherency_hooks", cache_dir=None)
    own = [name for name in graph.modules if name.startswith(("coherency_hooks.derive", "coherency_hooks.ecosystems"))]
    imported = {other.split(".")[1] for name in own for other in graph.find_modules_directly_imported_by(name)}
    assert imported - set(DERIVER_FOLDERS) == {"schema"}  # for `Field`, and to validate an `x-file`


@pytest.mark.parametrize(
    ("file", "old", "new", "changes"),
    [
        ("ecosystems/go/reader.py", "def module(", "# A comment.\ndef module(", False),
        ("ecosystems/go/reader.py", '"""Go', '"""Of Go', False),
        ("base/package.py", '__version__ = "', '__version__ = "1', False),
        ("cli/output.py", "0.3", "0.4", False),
        ("ecosystems/go/reader.py", "Go toolchain", "toolchain", True),
        ("ecosystems/go/commands.toml", "go test ./...", "go test", True),
        ("base/text.py", '"***"', '"****"', True),
    ],
)
def test_what_changes_it(tmp_path, file, old, new, changes):
    shutil.copytree(PACKAGE, tmp_path / "coherency_hooks")
    code = "from coherency_hooks.schema.loading import deriver_revision; print(deriver_revision())"
    before, path = Project(tmp_path).run(sys.executable, "-c", code).stdout, tmp_path / "coherency_hooks" / file
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    assert (Project(tmp_path).run(sys.executable, "-c", code).stdout != before) is changes
