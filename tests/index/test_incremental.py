"""After any random changes, a manifest that was updated step by step equals one built from nothing."""

import contextlib
import os
import random
import shutil

import pytest
from support import Project, schema

from coherency_hooks.git.repo import locate
from coherency_hooks.index.commit import CommitIndex
from coherency_hooks.index.worktree import Updater
from coherency_hooks.store.store import Store
from coherency_hooks.verifier.look import Worktree

FOLDERS = ["a", "b", "dist", ".claude", "rules", "requirements"]
NAMES = ["x.md", "x.py", "x.zzz", "go.mod", "CLAUDE.md", "CLAUDE.md", ".gitignore", *FOLDERS]
RULES = [
    "a/",
    "b",
    "*",
    "*\n!.gitignore",
    "*.zzz",
    "!*.zzz",
    "dist/\n.claude/",
    "*\n!*/\n!*.py",
    "CLAUDE.md",
    "a/*",
    "",
]
OWN = schema(all={"x-listing": ["*"]}, some={"x-inputs": ["a/**/*.py", "dist/*.md"]}, file={"x-file": "a/b/x.json"})
SEEDS = range(int(os.environ.get("INCREMENTAL_SEEDS", 4)))


def change(project, generator, *, ignoring):
    def path():
        return "/".join([*generator.choices(FOLDERS, k=generator.choice([0, 0, 1, 1, 2])), generator.choice(NAMES)])

    def target():
        return generator.choice(["", "", "../", "../../", "../../../outside/"]) + path()

    base = project.root if generator.random() < 0.9 or not ignoring else project.root.parents[1] / "outside"
    file, action = base / path(), generator.choice(["write"] * 5 + ["remove"] * 2 + ["link", "link", "move", "git"])
    if file.name == ".gitignore" and (action != "write" or not ignoring):
        action = "remove"
    with contextlib.suppress(OSError, RuntimeError):
        if not file.parent.resolve().is_relative_to(project.root.parents[1]):
            return
        if action == "write" and file.resolve().is_relative_to(project.root.parents[1]):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(generator.choice(RULES) if file.name == ".gitignore" else f"@{target()}\n")
        elif action == "remove":
            shutil.rmtree(file) if file.is_dir() and not file.is_symlink() else file.unlink()
        elif action == "link":
            file.parent.mkdir(parents=True, exist_ok=True)
            folder = os.path.relpath(
                generator.choice([base, project.root]) / generator.choice(FOLDERS), file.parent.resolve()
            )
            file.symlink_to(generator.choice([folder, target() if ignoring else path()]))
        elif action == "move":
            file.rename(project / path().replace(".gitignore", "b"))
        elif ignoring and base == project.root:
            commands = [
                ["add", "-f", file],
                ["rm", "-rq", "--cached", file],
                ["add", "-A"],
                ["init", "-q", file.parent],
            ]
            project.run("git", *generator.choice(commands), status=None)


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path / "1/2/3/4/5/project", {".coherency/own.schema.json": OWN})


def table(manifest):
    return {path: row for path, row in manifest.table.items() if path[0] != "\0"}, manifest.versions


@pytest.mark.parametrize("seed", SEEDS)
def test_the_working_tree(project, settle, seed):
    generator, repo = random.Random(seed), locate(str(project.root))
    worktree = Worktree(repo)
    for step in range(80):
        for _ in range(generator.randint(1, 4)):
            change(project, generator, ignoring=True)
        worktree = worktree if step % 3 else Worktree(repo)
        look = worktree.look()
        worktree.save()
        fresh = Updater(worktree.store, None, {})
        fresh.update(look.now, None, {}, reread=True)
        assert table(worktree.index.updater.manifest) == table(fresh.manifest), step
        # Every file that Git lists must be in the manifest.
        listed = project.git("ls-files", "-co", "--exclude-standard").splitlines()
        files = {
            name
            for name in listed
            if (project / name).is_file() and (project / name).parent.resolve() == (project / name).parent
        }
        assert files <= fresh.manifest.table.keys(), step


@pytest.mark.parametrize("seed", SEEDS)
def test_commits(project, seed):
    generator, store = random.Random(seed), Store(locate(str(project.root)))
    updated, live = CommitIndex(store, store.local, "test"), Worktree(store.repo)
    for step in range(25):
        for _ in range(generator.randint(1, 8)):
            change(project, generator, ignoring=False)
        stepwise = updated.versions(project.commit())
        project.git("clean", "-qffd")  # empty folders, which no commit holds
        fresh = CommitIndex(store, store.local, "test").versions(stepwise.commit)
        first, *others = (table(each.open()[1]) for each in (stepwise, fresh, live.look().versions))
        assert others == [first, first], step
