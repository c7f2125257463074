"""What the tests of installs share: a project whose answer is cached as the hooks cache it."""

import os

import pytest
from support import Project

from coherency_hooks.ecosystems import installs_behind

SETTINGS = ("NPM_", "PNPM_", "YARN_", "UV_", "PIP_", "POETRY_", "COMPOSER", "CONDA_", "VIRTUAL_ENV", "NODE_ENV")


def isolate(monkeypatch):
    """Keeps the machine's settings from the package managers, which also act differently in CI."""
    for name in list(os.environ):
        if name.upper().startswith(SETTINGS) or name in ("CI", "GITHUB_ACTIONS"):
            monkeypatch.delenv(name)


def tool(variable):
    if not os.environ.get(variable):
        assert not os.environ.get("CI"), f"set {variable}"
        pytest.skip(f"set {variable} as .ci/run does")
    return os.environ[variable]


def stamp(path):
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


class Installed(Project):
    last = None

    def installs(self, folder=""):
        """Also checks that the answer changes only if a watched path does."""
        watched = {}
        found = installs_behind(str(self.root), folder, lambda path: watched.setdefault(path, stamp(path)))
        assert len(watched) <= 32 and str(self.root / folder) not in watched
        if self.last and self.last[0] == folder and self.last[1] != found:
            assert any(stamp(path) != before for path, before in self.last[2].items())
        self.last = folder, found, watched
        return found

    def lags(self):
        return [tuple(lag) for install in self.installs() for lag in install.lags]

    def sh(self, command):
        return self.run("sh", "-c", command, input="", timeout=120)

    def mend(self):
        """Types the command that is named, which must end the alarm and leave the lock file as it is."""
        (install,) = self.installs()
        lock = self / install.lock
        before = lock.read_bytes()
        Installed(lock.parents[lock.parent.name == "requirements"]).sh(install.command)
        assert (self.installs(), lock.read_bytes()) == ([], before)
        return install.command

    def replace(self, name, old, new):
        text = (self / name).read_text()
        assert old in text
        self.write({name: text.replace(old, new)})

    def survives_rewriting(self, name):
        """No way of saving the lock file, or of failing to, raises an alarm."""
        text = (self / name).read_text()
        conflict = f"<<<<<<< ours\n{text.replace('1.0.0', '3.0.0')}\n=======\n>>>>>>> theirs\n"
        lines = text.splitlines(keepends=True)
        cuts = ["".join(lines[:count]) for count in range(0, len(lines), 1 + len(lines) // 40)]
        for content in ("\ufeff" + text.replace("\n", "\r\n"), text.encode("utf-16"), conflict, *cuts, text):
            self.write({name: content})
            assert self.installs() == [], content
