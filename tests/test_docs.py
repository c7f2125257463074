"""Runs each page's examples in order, in a project with hooks and a remote, and checks its links."""

import re
import shlex
import sys

import pytest
from support import CHECKOUT, Project

from coherency_hooks.cli.commands import COMMANDS

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (.*?) -->\n)?^```(\w+)\n((?s:.*?))^```", re.MULTILINE)


def script(page):
    """A block is run if it is sh or python, written if a comment names its file, and left if one says why."""
    lines = []
    for comment, language, body in BLOCK.findall(page.read_text()):
        if comment.startswith("file: "):
            path = comment.removeprefix("file: ")
            lines.append(f"mkdir -p $(dirname {path}); printf %s {shlex.quote(body)} > {path}")
        elif not comment and language in ("sh", "python"):
            lines.append(body if language == "sh" else shlex.join([sys.executable, "-c", body]))
    return "\n".join(lines)


@pytest.mark.parametrize("page", list(filter(script, PAGES)), ids=lambda page: page.name)
def test_examples(project, tmp_path, page):
    project.git("remote", "add", "origin", Project.create(tmp_path / "remote.git", None, ["--bare"]).root)
    project.cli("init")
    prelude = 'peer_key=$(COHERENCY_KEY_FILE="$HOME/peer.pem" coherency key)\n'
    project.run("sh", "-exc", prelude + script(page))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_command_and_page_is_listed():
    commands, readme = (CHECKOUT / "docs/commands.md").read_text(), PAGES[0].read_text()
    assert [name for name in COMMANDS if f"`{name}" not in commands] == []
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_demo(tmp_path):
    done = Project(tmp_path).run("sh", CHECKOUT / "examples/demo.sh")
    assert re.search(r"dependencies +INVALIDATION_BROADCASTED +package.json changed", done.stdout)
