"""A state machine over real Git, real hooks, three worktrees, six holders with tickets and twelve without.

The oracle shares no code with the product: it reads the bytes again. For a long run, set MODEL_STEPS and
MODEL_SEED.
"""

import errno
import hashlib
import os
import re
import shutil
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test
from support import FakeClock, Project, schema

from coherency_hooks import Verifier
from coherency_hooks.library import CommandVerifier

TOLERANCE = 30
STEPS_EACH = 80
BASE = {
    ".coherency/api.schema.json": schema(routes={"x-inputs": ["api/**/*.py"]}, rules={"x-inputs": ["/CLAUDE.md"]}),
    ".coherency/config.toml": f'[tolerance]\n"api.routes" = {TOLERANCE}\n',
    ".gitignore": "local.py\n",
    "api/a.py": "0",
    "CLAUDE.md": "@docs/a.md\n",
    "docs/a.md": "0",
    "requirements.txt": "pkg0\n",
}
SCHEMAS = {"routes": "api", "rules": "api", "dependencies": "profile"}
PATHS = [
    "api/a.py",
    "api/b.py",
    "api/v2/c.py",
    "api/local.py",
    "CLAUDE.md",
    "docs/a.md",
    "docs/b.md",
    "requirements.txt",
]
GIT = [
    "add -A",
    "stash -u",
    "stash pop",
    "reset --hard",
    "reset --hard HEAD~",
    "clean -fdx",
    "update-index --assume-unchanged api/a.py",
    "update-index --no-assume-unchanged api/a.py",
]
AGENT = ["verify", "get", "put"] * 3 + ["revoke"]
BRANCH_GIT = ["switch --ignore-other-worktrees", "merge --no-edit", "rebase", "reset --hard"]

CALLERS = ["shell a", "shell b", "agent", "library"]
"""Each is a holder in each worktree. The last keeps its `Verifier`, and the others run commands."""
LOSSES = ["one record", "a cut record", "records", "temporary records", "caches", "worktree"]
SEEN = Counter()

trees, holders = st.integers(0, 2), st.integers(0, 5)
fields = st.sampled_from(["routes", "routes", "rules", "dependencies"])


def truth(root, field):
    """The digest of what a field depends on, from the disk."""
    found = {}
    if field == "dependencies":  # it is judged by its value, so a comment is no change
        file = root / "requirements.txt"
        text = file.read_text() if file.exists() else "absent"
        return "conflict" if "<<<<<<<" in text else re.sub(r"^#.*\n", "", text, flags=re.MULTILINE)
    if field == "routes":
        found = {str(path.relative_to(root)): path.read_text() for path in root.glob("api/**/*.py")}
    pending = {"routes": [], "rules": ["CLAUDE.md"]}[field]
    while pending:
        if (name := pending.pop()) not in found and (root / name).exists():
            found[name] = (root / name).read_text()
            imports = re.findall(r"^@(\S+)", found[name], re.MULTILINE)
            pending += [os.path.normpath(os.path.join(os.path.dirname(name), each)) for each in imports]
    return hashlib.sha256(repr(sorted(found.items())).encode()).hexdigest()


def content(path, number):
    if path.endswith(".md"):
        return ["0\n", "1\n", "@docs/a.md\n" if path == "CLAUDE.md" else "@b.md\n"][number % 3]
    return ["pkg0\n", "pkg1\n", "pkg2\n", "# why\npkg1\n"][number] if path.endswith(".txt") else str(number % 3)


def refusing_records(real_open):
    def refusing(path, flags, *args, **options):
        if flags & os.O_WRONLY and "/.git/" in str(path) and "/holders/" in str(path):
            raise OSError(errno.EROFS, "Read-only file system")
        return real_open(path, flags, *args, **options)

    return refusing


@dataclass
class Held:
    tree: int
    field: str
    ticket: str
    truth: str
    value: object
    revocations: int
    matched: float
    maybe_lost: bool = False
    """Its record may be gone, so a miss is right too."""


class Agents(RuleBasedStateMachine):
    template = None
    names = count()
    seen = SEEN

    def __init__(self):
        super().__init__()
        self.folder = self.template.parent / f"run-{next(self.names)}"
        main = Project(shutil.copytree(self.template, self.folder / "w0"))
        self.trees = [main, *(main.worktree(self.folder / f"w{n}", "-b", f"w{n}") for n in (1, 2))]
        self.clock, self.elapsed = FakeClock(), 0.0
        self.held, self.stored, self.revocations, self.kept = {}, {}, Counter(), {}
        self.ticketless, self.libraries, self.temporary = {}, {}, self.folder / "tmp"
        self.temporary.mkdir()
        for holder, field in enumerate(["routes"] * 3 + ["rules", "rules", "dependencies"]):
            self.get_always_recovers(holder, holder % 3, field, fresh=True)

    def teardown(self):
        shutil.rmtree(self.folder)

    def check_invariants(self, *args, **kwargs):
        self.seen["steps"] += 1
        return super().check_invariants(*args, **kwargs)

    def verifier(self, tree, field, fresh):
        """A long-lived verifier works from memory, and a fresh one from the stored snapshot."""
        key = (tree, SCHEMAS[field])
        if fresh or key not in self.kept:
            self.kept[key] = self.trees[tree].verifier(key[1], clock=self.clock)
        return self.kept[key]

    def hold(self, holder, tree, field, ticket, value):
        now = truth(self.trees[tree].root, field)
        self.held[holder] = Held(tree, field, ticket, now, value, self.revocations[field], self.elapsed)

    @rule(
        tree=trees,
        path=st.sampled_from(PATHS),
        number=st.integers(0, 3),
        how=st.sampled_from(["write", "rename", "disguise", "delete"]),
    )
    def edit(self, tree, path, number, how):
        file = self.trees[tree] / path
        file.parent.mkdir(parents=True, exist_ok=True)
        self.seen["edit"] += 1
        before = file.stat() if file.exists() else None
        if how == "delete":
            file.unlink(missing_ok=True)
        elif how == "rename":
            (temporary := self.folder / "temporary").write_text(content(path, number))
            temporary.rename(file)
        else:
            file.write_text(content(path, number))
            if how == "disguise" and before:
                os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.verify_all(tree)

    @rule(
        tree=trees,
        command=st.sampled_from(["commit"] * 4 + GIT + BRANCH_GIT),
        branch=st.sampled_from(["main", "w1", "w2"]),
    )
    def git(self, tree, command, branch):
        project = self.trees[tree]
        self.seen["git " + command.split()[0]] += 1
        if command == "commit":
            project.commit()
        else:
            done = project.run("git", *command.split(), *([branch] if command in BRANCH_GIT else []), status=None)
            if done.returncode and command == "rebase":
                self.verify_all(tree)
                project.run("git", "rebase", "--abort", status=None)
        self.verify_all(tree)

    @rule(seconds=st.sampled_from([1, 10, 29, 31]), wall=st.sampled_from([0, 0, 0, -25, -3600, 3600]))
    def step_clock(self, seconds, wall):
        self.clock.advance(seconds)
        self.clock.wall += wall
        self.elapsed += seconds

    @rule(action=st.sampled_from(AGENT), holder=holders, tree=trees, field=fields, coin=st.booleans())
    def agent(self, action, holder, tree, field, coin):
        if action == "get":
            self.get_always_recovers(holder, tree, field, coin)
        elif action == "revoke":
            self.revoke(tree, field)
        else:
            getattr(self, action)(holder, coin)

    @rule(caller=st.sampled_from(CALLERS), tree=trees, field=fields, sandboxed=st.booleans(), everyone=st.booleans())
    def get_without_a_ticket(self, caller, tree, field, sandboxed, everyone):
        for each in CALLERS[::2] if everyone else [caller]:
            with self.as_caller(each, tree, field, sandboxed) as verifier:
                value = self.checked_get(verifier, tree, field).values[field]
            now = truth(self.trees[tree].root, field)
            self.ticketless[each, tree, field] = Held(
                tree, field, "", now, value, self.revocations[field], self.elapsed
            )
        for each in CALLERS:
            self.verify_without_a_ticket(each, tree, field, not sandboxed)

    @rule(tree=trees, second=st.sampled_from(CALLERS), sandboxed=st.booleans(), loss=st.sampled_from(["", *LOSSES]))
    def edit_get_and_undo(self, tree, second, sandboxed, loss):
        """An older record matches the disk again, so this is where one that counts by mistake says "proceed"."""
        self.edit(tree, "requirements.txt", 1, "write")
        self.get_without_a_ticket("agent", tree, "dependencies", sandboxed=False, everyone=True)
        self.edit(tree, "requirements.txt", 2, "write")
        self.get_without_a_ticket(second, tree, "dependencies", sandboxed, everyone=False)
        if loss:
            self.lose(tree, loss, 1)
        self.edit(tree, "requirements.txt", 3, "write")
        self.edit(tree, "requirements.txt", 1, "write")

    def make_worktree_again(self, tree, branch):
        self.seen["worktree made again"] += 1
        self.trees[0].git("worktree", "remove", "--force", self.trees[tree].root)
        self.trees[0].worktree(self.trees[tree].root, "--force", branch)
        for (caller, where, _), held in self.ticketless.items():
            held.maybe_lost |= where == tree and caller != "library"
        self.verify_all(tree)

    @rule(tree=trees, how=st.sampled_from(LOSSES), which=st.integers(0, 99))
    def lose(self, tree, how, which):
        if how == "worktree":
            return self.make_worktree_again(tree or 1, ["main", "w1", "w2"][which % 3])
        self.seen["lost " + how] += 1
        folder = Path(self.trees[tree].git("rev-parse", "--absolute-git-dir"), "coherency")
        if how in ("records", "caches"):
            name = "holders" if how == "records" else "cache"
            for each in [folder / name, *self.temporary.glob(f"*/*/{name}")]:
                shutil.rmtree(each, ignore_errors=True)
        elif how == "temporary records":
            for each in list(self.temporary.glob("*/*/holders")):
                shutil.rmtree(each)
        elif how == "one record" and (records := sorted(folder.glob("holders/*/*"))):
            records[which % len(records)].unlink()
        elif records := sorted([*folder.glob("holders/*/*"), *self.temporary.glob("*/*/holders/*/*")]):
            os.truncate(records[which % len(records)], which)
        for (caller, _, _), held in self.ticketless.items():
            held.maybe_lost |= how != "caches" and caller != "library"
        return self.verify_all(tree)

    @contextmanager
    def as_caller(self, caller, tree, field, sandboxed):
        """In a sandbox, the Git folder takes no record of a holder."""
        root, schema = self.trees[tree].root, SCHEMAS[field]
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CODEX_THREAD_ID" if caller == "agent" else "COHERENCY_HOLDER", caller)
            patch.setenv("TMPDIR", str(self.temporary))
            if sandboxed and caller == "agent":
                patch.setattr(os, "open", refusing_records(os.open))
            if caller == "library":
                yield self.libraries.setdefault((tree, schema), Verifier(root, schema, clock=self.clock))
            else:
                yield CommandVerifier(root, schema, clock=self.clock)

    def verify_without_a_ticket(self, caller, tree, field, sandboxed):
        with self.as_caller(caller, tree, field, sandboxed) as verifier:
            report = verifier.verify(field)
        self.seen[f"without a ticket {report.verdict}"] += 1
        if not (held := self.ticketless.get((caller, tree, field))):
            assert report.verdict == "CACHE_MISS", report
        elif not (held.maybe_lost and report.verdict == "CACHE_MISS"):
            self.check(held, report)

    def get_always_recovers(self, holder, tree, field, fresh):
        report = self.checked_get(self.verifier(tree, field, fresh), tree, field)
        self.hold(holder, tree, field, report.ticket, report.values[field])

    def checked_get(self, verifier, tree, field):
        root = self.trees[tree].root
        now = truth(root, field)
        report = verifier.get(field, derive=None if field == "dependencies" else lambda *_: [now])
        assert report.verdict == "CACHE_CURRENT", report
        value = report.values[field]
        if field == "dependencies":
            text = (root / "requirements.txt").read_text() if (root / "requirements.txt").exists() else ""
            assert set(re.findall(r"pkg\d", str(value))) == set(re.findall(r"^pkg\d", text, re.MULTILINE))
        else:
            assert value == self.stored.setdefault((field, now), [now])
        return report

    def put(self, holder, salt):
        held = self.held[holder]
        if held.field != "dependencies":
            value = [held.truth, salt]
            result = self.verifier(held.tree, held.field, False).put({held.field: value}, ticket=held.ticket)
            self.seen[f"put {result.reason}"] += 1
            if result.stored:
                assert truth(self.trees[held.tree].root, held.field) == held.truth
                assert held.revocations == self.revocations[held.field]
                assert self.stored.get((held.field, held.truth)) in (None, held.value, value)
                self.stored[held.field, held.truth] = value
                self.hold(holder, held.tree, held.field, result.ticket, value)

    def revoke(self, tree, field):
        self.verifier(tree, field, False).invalidate(field)
        self.revocations[field] += 1
        self.stored = {key: value for key, value in self.stored.items() if key[0] != field}

    def verify(self, holder, fresh):
        held = self.held[holder]
        report = self.verifier(held.tree, held.field, fresh).verify(held.field, ticket=held.ticket)
        self.seen[str(report.verdict)] += 1
        self.check(held, report)
        held.ticket = report.ticket
        if not report.proceed and self.seen[str(report.verdict)] % 3 == 0:  # some carry on, and some ask again
            self.get_always_recovers(holder, held.tree, held.field, fresh)

    def check(self, held, report):
        same = truth(self.trees[held.tree].root, held.field) == held.truth
        withdrawn = held.revocations != self.revocations[held.field]
        withdrawn |= self.stored.get((held.field, held.truth), held.value) != held.value
        assert not (report.proceed and withdrawn), report
        if report.verdict == "CACHE_WITHIN_TOLERANCE":
            assert held.field == "routes"
            assert self.elapsed - held.matched <= TOLERANCE
        assert (report.verdict == "CACHE_CURRENT") == (same and not withdrawn), report
        held.matched = self.elapsed if same else held.matched

    def verify_all(self, tree):
        for holder in [holder for holder, held in self.held.items() if held.tree == tree]:
            self.verify(holder, fresh=False)
        for caller, where, field in self.ticketless:
            if where == tree:
                self.verify_without_a_ticket(caller, tree, field, sandboxed=False)


def test_no_holder_proceeds_on_a_stale_value(tmp_path, settle):
    template = Project.create(tmp_path / "template", BASE)
    for _ in range(STEPS_EACH):  # so that no reset reaches the commit before the schemas
        template.git("commit", "-q", "--allow-empty", "-m", "base")
    template.cli("init")
    Agents.template, wanted = template.root, int(os.environ.get("MODEL_STEPS", 800))
    options = settings(
        max_examples=min(100, wanted // STEPS_EACH),
        stateful_step_count=STEPS_EACH,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    for number in count(int(os.environ.get("MODEL_SEED", 0)) * 100_000):
        run_state_machine_as_test(seed(number)(Agents), settings=options)
        if Agents.seen["steps"] >= wanted:
            break
    print(dict(Agents.seen))
    assert {"CACHE_WITHIN_TOLERANCE", "CACHE_STALE_INVALIDATE", "INVALIDATION_BROADCASTED"} <= set(Agents.seen)
    assert {f"without a ticket CACHE_{verdict}" for verdict in ("CURRENT", "MISS", "STALE_INVALIDATE")} <= set(
        Agents.seen
    )
