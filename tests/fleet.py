"""A real bare remote, and clones that each have a key, a trust list and a clock of their own."""

import contextlib
import os

from support import FILES, SUMMARY, FakeClock, Project, schema

from coherency_hooks.git.repo import locate
from coherency_hooks.store import keys
from coherency_hooks.sync import syncing
from coherency_hooks.verifier.look import Worktree

TOLERANCE = 30
SETTINGS = f'[origin]\nremote = "origin"\nbranch = "main"\ntimeout = "20s"\n[tolerance]\nshared = {TOLERANCE}\n'
SHARED = {
    ".coherency/shared.schema.json": schema(flags={"type": "object", "x-file": "flags.json", "x-scope": "origin"}),
    ".coherency/config.toml": SETTINGS,
    "flags.json": {"n": 0},
}


class Machine(Project):
    def __init__(self, root, config, wall=1e6):
        super().__init__(root)
        self.config, self.clock, self.verifiers = config, FakeClock(wall), {}
        with self.acting():
            self.key = keys.make_key().id

    @contextlib.contextmanager
    def acting(self):
        """For calls in this process."""
        before = os.environ.get("XDG_CONFIG_HOME", "")
        os.environ["XDG_CONFIG_HOME"] = str(self.config)
        try:
            yield
        finally:
            os.environ["XDG_CONFIG_HOME"] = before

    def run(self, *command, **options):
        return super().run(*command, env=os.environ | {"XDG_CONFIG_HOME": str(self.config)}, **options)

    def call(self, schema, method, *args, **options):
        with self.acting():
            verifier = self.verifiers.setdefault(schema, self.verifier(schema, clock=self.clock))
            return getattr(verifier, method)(*args, **options)

    def put(self, **values):
        result = self.call("api", "put", values, ticket=self.call("api", "get", *values).ticket)
        assert result.stored, result
        return result.ticket

    def trust(self, *others):
        with self.acting():
            for other in others:
                keys.set_trust(other.key, other.root.name)

    def sync(self, **options):
        with self.acting():
            return syncing.sync_with_remote(Worktree(locate(str(self.root)), self.clock), **options)

    def cut_off(self, how="false"):
        """A partition: the transport runs this instead of Git's own server."""
        self.git("config", "remote.origin.uploadpack", how)

    def reconnect(self):
        self.git("config", "--unset", "remote.origin.uploadpack", status=None)


class Fleet:
    def __init__(self, folder, files=None):
        self.folder = folder
        self.remote = Project.create(folder / "remote.git", None, ["--bare"])
        self.author = Project.create(folder / "author", FILES | SUMMARY | SHARED | (files or {}))
        self.author.git("remote", "add", "origin", self.remote.root)
        self.push({})

    def push(self, files):
        commit = self.author.commit(files)
        self.author.git("push", "-qf", "origin", "HEAD:main")
        return commit

    def machine(self, name, *options, wall=1e6):
        self.remote.clone(self.folder / name, *options)
        return Machine(self.folder / name, self.folder / f"{name}-config", wall)

    def machines(self, count):
        """They trust each other, and their clocks are hours apart."""
        machines = [self.machine(f"m{n}", wall=1e6 + (-1) ** n * n * 7200) for n in range(count)]
        for machine in machines:
            machine.trust(*(other for other in machines if other is not machine))
        return machines

    def ref(self, machine):
        (ref,) = self.remote.git(
            "for-each-ref", "--format=%(refname)", f"refs/coherency/writers/{machine.key}*"
        ).split()
        return ref
