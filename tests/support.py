"""What the tests share: a real repository to act on, and a clock to step."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema

from coherency_hooks import Instant, Verifier

CHECKOUT = Path(__file__).resolve().parent.parent
COHERENCY = str(Path(sys.executable).parent / "coherency")

FILES = {
    "package.json": {"name": "shop", "scripts": {"test": "jest"}, "dependencies": {"express": "^4.0.0"}},
    "src/index.js": "console.log(1)\n",
    "docs/guide.md": "# Guide\n",
    ".gitignore": "node_modules/\ndist/\n*.log\n",
}


def schema(**fields):
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object", "properties": fields}


class Project:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, files=FILES, options=()):
        root.mkdir(parents=True)
        project = cls(root)
        project.git("init", "-q", *options)
        if files:
            project.commit(files)
        return project

    def __truediv__(self, path):
        return self.root / path

    def write(self, files):
        """Text, bytes, or anything else as JSON. None deletes."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                text = content if isinstance(content, str | bytes) else json.dumps(content)
                path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def commit(self, files=None, message="change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def run(self, *command, status=0, **options):
        """`status` is the exit status expected; None accepts any."""
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True, errors="replace", **options)
        assert status is None or done.returncode == status, (
            command,
            done.returncode,
            done.stdout,
            done.stderr,
        )
        return done

    def git(self, *args, **options):
        return self.run("git", *map(str, args), **options).stdout.strip()

    def cli(self, *args, **options):
        done = self.run(COHERENCY, *map(str, args), **options)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self.cli(*args, "--json", **options).stdout)

    def verifier(self, schema="profile", **options):
        return Verifier(self.root, schema, **options)

    def worktree(self, path, *args):
        self.git("worktree", "add", "-q", path, *args)
        return Project(path)

    def clone(self, path, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), path)
        return Project(path)


class FakeClock:
    """Moves when told to, and by a microsecond at each reading."""

    def __init__(self, wall=1_000_000.0):
        self.wall, self.steady, self.boot = wall, 500.0, "boot"

    def __call__(self):
        self.advance(1e-6)
        return Instant(self.wall, self.steady, self.boot)

    def advance(self, seconds):
        self.wall += seconds
        self.steady += seconds


SUMMARY = {
    ".coherency/api.schema.json": schema(
        routes={"type": "array", "x-inputs": ["api/**/*.py", "!api/**/test_*.py"]},
        owner={"type": "string", "x-inputs": ["/OWNERS"]},
    ),
    "api/app.py": "v1\n",
    "OWNERS": "core\n",
}
"""A schema whose values only a caller can give, with its inputs."""


def store_value(verifier, **values):
    """The whole round of `get` and `put`. Returns the new ticket."""
    result = verifier.put(values, ticket=verifier.get(*values).ticket)
    assert result.stored, result
    return result.ticket


def verdicts(report):
    return {name: str(field.verdict) for name, field in report.fields.items()}


def conforms(value, name):
    jsonschema.validate(value, json.loads((CHECKOUT / "schemas" / f"{name}.schema.json").read_text()))
    return value


def stored_files(project):
    return {path: path.read_bytes() for path in (project / ".git/coherency").rglob("*") if path.is_file()}
