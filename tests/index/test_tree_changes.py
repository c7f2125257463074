"""Every way in which a tree changes, with no hook installed.

Each case is a shell script that prepares, and one that changes. A version must change if an input did, and
only then; the held value must be current only if it is still right; and an updated snapshot must equal one built from
nothing.
"""

import mmap
import os
import shutil
import sys

import pytest
from support import Project

from coherency_hooks.git.repo import locate
from coherency_hooks.index.commit import CommitIndex
from coherency_hooks.store.store import Store
from coherency_hooks.verifier.look import Worktree

EDIT = 'echo \'{"name": "new"}\' > package.json'
SAME_SIZE = (
    "cp -p package.json ../was; sed s/jest/mocha/ ../was | sed s/shop/sho/ > package.json; touch -r ../was package.json"
)
COMMIT = "git add -A; git commit -qm next"
BRANCH = f"git switch -qc topic; {EDIT}; {COMMIT}; git switch -q main"
CONFLICT = f"{BRANCH}; echo '{{}}' > package.json; {COMMIT}"
LIBRARY = "git init -q ../lib; (cd ../lib; echo 1 > go.mod; echo 1 > a.go; git add -A; git commit -qm one)"
SUBMODULE = f"{LIBRARY}; git submodule -q add ../lib lib; {COMMIT}"
HIDDEN = "mkdir hidden; echo 1 > hidden/go.mod"

CHANGES = {
    "edit": ("", EDIT),
    "second edit": (EDIT, "echo '{}' > package.json"),
    "delete": ("", "rm package.json"),
    "git mv": ("", "git mv package.json src/package.json"),
    "git rm": ("", "git rm -q package.json"),
    "untracked, deep": ("", "mkdir -p a/b/c; echo 1 > a/b/c/go.mod"),
    "in a folder that was empty": ("mkdir -p a/b", "echo 1 > a/b/go.mod"),
    "unknown kind": ("", "echo 1 > src/build.zzz"),
    "folder renamed": (HIDDEN, "mv hidden other"),
    "folder swapped": (
        f"{HIDDEN}; mkdir ../new; echo 2 > ../new/go.mod",
        "mv hidden ../old; mv ../new hidden",
    ),
    "file becomes folder": ("", "rm package.json; mkdir package.json"),
    "switch": (BRANCH, "git switch -q topic"),
    "restore": (EDIT, "git restore package.json"),
    "checkout a file": (BRANCH, "git checkout -q topic -- package.json"),
    "merge": (BRANCH, "git merge -q topic"),
    "merge --squash": (BRANCH, "git merge -q --squash topic"),
    "merge --no-commit": (BRANCH, "git merge -q --no-ff --no-commit topic"),
    "conflict": (CONFLICT, "! git merge -q topic"),
    "merge --abort": (f"{CONFLICT}; ! git merge -q topic", "git merge --abort"),
    "rebase": (f"{BRANCH}; touch src/b.js; {COMMIT}", "git rebase -q topic"),
    "rebase --abort": (f"{CONFLICT}; ! git rebase topic", "git rebase --abort"),
    "cherry-pick -n": (BRANCH, "git cherry-pick -n topic"),
    "revert": (f"{EDIT}; {COMMIT}", "git revert --no-edit HEAD"),
    "am": (BRANCH, "git format-patch -1 --stdout topic | git am -q"),
    "apply": (BRANCH, "git diff main topic | git apply"),
    "pull --rebase": (BRANCH, "git pull -q --rebase . topic"),
    "bisect": (f"touch src/b.js; {COMMIT}; {EDIT}; {COMMIT}", "git bisect start HEAD HEAD~2"),
    "reset --hard": (f"{EDIT}; {COMMIT}", "git reset -q --hard HEAD~"),
    "stash": (EDIT, "git stash -q"),
    "stash pop": (f"{EDIT}; git stash -q", "git stash pop -q"),
    "clean": (HIDDEN, "git clean -qfd"),
    "assume-unchanged": ("git update-index --assume-unchanged package.json", EDIT),
    "skip-worktree": ("git update-index --skip-worktree package.json", EDIT),
    "ignoreStat": (f"git config core.ignoreStat true; {HIDDEN}; {COMMIT}", "echo 2 > hidden/go.mod"),
    "same size and mtime": ("git config core.trustctime false; git config core.checkStat minimal", SAME_SIZE),
    "ignored lock file made": ("echo '*.lock' >> .gitignore", "echo 1 > yarn.lock"),
    "ignored instructions edited": (
        "echo CLAUDE.local.md > .git/info/exclude; echo 1 > CLAUDE.local.md",
        "echo 2 > CLAUDE.local.md",
    ),
    "ignored folder that is named": (
        "echo .claude/ >> .gitignore",
        "mkdir -p .claude/rules; echo 1 > .claude/rules/a.md",
    ),
    "folder of ignored files only": (
        "echo '*.lock' >> .gitignore; mkdir a; touch a/x.log",
        "echo 1 > a/uv.lock",
    ),
    "negated in a subfolder": (
        "echo '*.zzz' >> .gitignore; echo '!y.zzz' > src/.gitignore",
        "echo 1 > src/y.zzz",
    ),
    "info/exclude": (f"{HIDDEN}; echo hidden > .git/info/exclude", ": > .git/info/exclude"),
    "self-ignoring folder": (f"{HIDDEN}; echo '*' > hidden/.gitignore", ": > hidden/.gitignore"),
    "self-ignoring folder, rule deleted": (f"{HIDDEN}; echo '*' > hidden/.gitignore", "rm hidden/.gitignore"),
    "default global ignore": (
        f"{HIDDEN}; mkdir -p ~/.config/git; echo hidden > ~/.config/git/ignore",
        "rm -r ~/.config/git",
    ),
    "excludesFile edited": (
        f"{HIDDEN}; echo hidden > ~/x; git config --global core.excludesFile '~/x'",
        ": > ~/x",
    ),
    "excludesFile unset": (
        f"{HIDDEN}; echo hidden > ~/x; git config core.excludesFile ~/x",
        "git config --unset core.excludesFile",
    ),
    "excludesFile through a symlink": (
        f"{HIDDEN}; echo hidden > ~/y; ln -s y ~/x; git config core.excludesFile ~/x",
        ": > ~/y",
    ),
    "include that was absent": (
        f"{HIDDEN}; echo hidden > ~/x; git config core.excludesFile ~/x; git config include.path ~/more",
        "git config -f ~/more core.excludesFile ~/none",
    ),
    "forced into the index": ("mkdir dist; echo 1 > dist/a.zzz", "git add -f dist/a.zzz"),
    "tracked in an ignored folder": (
        "mkdir dist; echo 1 > dist/a.zzz; git add -f dist",
        "echo 2 > dist/a.zzz",
    ),
    "link to an inert file": ("echo 1 > docs/a.md; ln -s docs/a.md AGENTS.md", "echo 2 > docs/a.md"),
    "link to outside": ("echo 1 > ../a; ln -s ../a go.mod", "echo 2 > ../a"),
    "middle hop turned": (
        "echo 1 > ../a; echo 2 > ../b; ln -s a ../hop; ln -s ../hop go.mod",
        "ln -sfn b ../hop",
    ),
    "folder hop turned": (
        "mkdir ../a ../b; echo 1 > ../a/f; echo 2 > ../b/f; ln -s a ../hop; ln -s ../hop/f go.mod",
        "ln -sfn b ../hop",
    ),
    "dangling link comes alive": ("ln -s ../a/f go.mod", "mkdir ../a; echo 1 > ../a/f"),
    "link into build output": ("mkdir dist; echo 1 > dist/f; ln -s dist/f go.mod", "echo 2 > dist/f"),
    "new file under a linked folder": ("mkdir -p ../a/b; ln -s ../a shared", "echo 1 > ../a/b/go.mod"),
    "edit under a linked folder": (
        "mkdir ../a; echo 1 > ../a/go.mod; ln -s ../a shared",
        "echo 2 > ../a/go.mod",
    ),
    "folder linked into a named place": (
        "mkdir .claude; ln -s ../docs .claude/rules",
        "echo 2 > docs/more.md",
    ),
    "ignored link that is named": (
        "mkdir -p ../a/rules; ln -s ../a .claude; echo .claude >> .gitignore",
        "echo 1 > ../a/rules/a.md",
    ),
    "link loops": ("ln -s . src/self; ln -s .. src/up; ln -s b a; ln -s a b; ln -s / top", EDIT),
    "hard link": ("ln package.json ../other", "echo '{}' > ../other"),
    "pipe": ("", "rm package.json; mkfifo package.json"),
    "link to a device": ("ln -s /dev/zero go.mod", EDIT),
    "nested clone": (f"{LIBRARY}; git clone -q ../lib lib", "echo 2 > lib/go.mod"),
    "nested clone, new file": (f"{LIBRARY}; git clone -q ../lib lib", "echo 2 > lib/Gemfile"),
    "tracked, and ignored by a clone made around it": (
        f"{HIDDEN}; echo 1 > hidden/a.zzz; {COMMIT}; git init -q hidden; echo '*' > hidden/.git/info/exclude",
        "echo 2 > hidden/a.zzz",
    ),
    "dirty submodule": (f"{SUBMODULE}; git config submodule.lib.ignore all", "echo 2 > lib/go.mod"),
    "submodule commit": (SUBMODULE, "git -C lib commit -q --allow-empty -m two"),
    "submodule update": (f"{SUBMODULE}; git submodule -q deinit lib", "git submodule -q update --init"),
    "submodule deinit": (SUBMODULE, "git submodule -q deinit lib"),
    "absent submodule moves": (
        f"{SUBMODULE}; git submodule -q deinit lib",
        "git update-index --cacheinfo 160000,$(git rev-parse HEAD),lib",
    ),
    "sparse": (f"{HIDDEN}; {COMMIT}", "git sparse-checkout set src docs"),
    "made again outside the cone": (
        f"{HIDDEN}; {COMMIT}; git sparse-checkout set --sparse-index src",
        HIDDEN,
    ),
    "split index": ("git update-index --split-index", f"{HIDDEN}; git add -A"),
    "index version 4": ("git update-index --index-version 4", f"{HIDDEN}; git add -A"),
    "autocrlf": ("git config core.autocrlf true", f"{EDIT}; {COMMIT}; rm package.json; git checkout -q ."),
    "filtered away": (
        "git config filter.f.clean 'tr a-z A-Z'; echo 'go.mod filter=f' > .gitattributes; echo a > go.mod; git add -A",
        "echo A > go.mod",
    ),
    "not UTF-8": (
        'mkdir "$(printf \'caf\\351\')"; echo 1 > "$(echo caf*)"/go.mod',
        'echo 2 > "$(echo caf*)"/go.mod',
    ),
    "newline and magic in a name": ("mkdir ':(a\n*'", "echo 1 > ':(a\n*/go.mod'"),
    "differs only by case": ("echo 1 > Makefile; echo 1 > makefile", "echo 2 > makefile"),
    "other letter case": ("", "echo 1 > REQUIREMENTS.TXT"),
    "first file of a language": ("", "touch src/a.go"),
    "last file of a language": ("touch src/a.go", "rm src/a.go"),
    "new source folder": ("", "mkdir src/new; touch src/new/a.js"),
    "reference": ("echo '@docs/guide.md' > CLAUDE.md", "echo 2 > docs/guide.md"),
    "reference through a cycle": (
        "echo '@docs/a.md' > CLAUDE.md; echo '@../CLAUDE.md @guide.md' > docs/a.md",
        "echo 2 > docs/guide.md",
    ),
    "reference that was absent": (
        "echo '@docs/new/a.md' > CLAUDE.md",
        "mkdir docs/new; echo 1 > docs/new/a.md",
    ),
    "reference to the home folder": (
        "echo '@~/mine.md' > CLAUDE.md; echo 1 > ~/mine.md",
        "echo 2 > ~/mine.md",
    ),
    "reference into an ignored folder": (
        "echo private >> .gitignore; mkdir private; echo '@private/a.md' > CLAUDE.md",
        "echo 1 > private/a.md",
    ),
}

NO_CHANGES = {
    "source edit": ("", "echo 2 > src/index.js"),
    "one more of a kind": ("", "echo 2 > src/more.js; echo 2 > docs/more.md"),
    "saved by rename": ("", "echo 2 > src/tmp; mv src/tmp src/index.js"),
    "touched": ("", "touch package.json; chmod +x package.json"),
    "edited and restored": ("", f"{EDIT}; git checkout -q ."),
    "committed": (EDIT, COMMIT),
    "amended": ("", "git commit -q --amend -m other"),
    "there and back": (BRANCH, "git switch -q topic; git switch -q main"),
    "empty folder": ("", "mkdir -p a/b"),
    "installed": ("", "mkdir -p node_modules/a; echo 1 > node_modules/a/package.json; echo 1 > x.log"),
    "tool caches": (
        "",
        "mkdir .some_cache; echo '*' > .some_cache/.gitignore; echo 1 > .some_cache/README.md",
    ),
    "ignored and unknown": ("echo '*.zzz' >> .gitignore", "echo 1 > a.zzz"),
    "nested worktree": ("", "git worktree add -q nested; echo 1 > nested/go.mod"),
    "nested worktree in a named folder": (
        "",
        "git worktree add -q .claude/rules/w; echo 1 > .claude/rules/w/go.mod",
    ),
    "source in a submodule": (SUBMODULE, "echo 2 > lib/a.go"),
    "dependencies linked in": (
        "mkdir ../node_modules; ln -s ../node_modules .",
        "echo 1 > ../node_modules/go.mod",
    ),
    "reference into build output": ("echo '@dist/a.md' > CLAUDE.md", "mkdir dist; echo 1 > dist/a.md"),
    "reference dropped": (
        "echo '@docs/guide.md' > CLAUDE.md; coherency get; : > CLAUDE.md",
        "echo 2 > docs/guide.md",
    ),
    "tolerance": ("", "mkdir .coherency; printf '[tolerance]\\nprofile = 1' > .coherency/config.toml"),
    "packed": ("", "git gc -q"),
}


def versions(report):
    assert report.verdict != "UNVERIFIABLE", report.directive
    return {name: field.version for name, field in report.fields.items()}


def check(project, settle, prepare, change, *, stale, hidden=False):
    project.run("sh", "-ec", prepare)
    settle()
    verifier = project.verifier()
    held = verifier.get()
    assert held.proceed, held.directive
    project.run("sh", "-ec", change)
    after = project.verifier().verify(ticket=held.ticket)  # from the stored snapshot
    assert (versions(after) != versions(held)) == stale
    assert versions(verifier.verify()) == versions(after)  # from the one in memory
    shutil.rmtree(project / ".git/coherency/cache")
    fresh = project.verifier().get()
    assert versions(fresh) == versions(after)
    is_same = fresh.values == held.values and not hidden
    assert after.verdict == ("CACHE_CURRENT" if is_same else "CACHE_STALE_INVALIDATE"), after


@pytest.mark.parametrize("case", CHANGES)
def test_a_change_moves_a_version(project, settle, case):
    hidden = case in ("ignored instructions edited", "reference to the home folder")  # no value shows these
    check(project, settle, *CHANGES[case], stale=True, hidden=hidden)


@pytest.mark.parametrize("case", NO_CHANGES)
def test_the_value_stays_current(project, settle, case):
    check(project, settle, *NO_CHANGES[case], stale=False)


def test_a_write_that_changes_no_timestamp_is_seen_while_the_file_is_fresh(project, monkeypatch):
    monkeypatch.setattr("coherency_hooks.tree.stats.RACY_NANOSECONDS", 10**12)  # however slow this machine is
    with open(project / "package.json", "r+b") as stream, mmap.mmap(stream.fileno(), 0) as memory:
        memory[10:11] = b"S"
        ticket = project.verifier().get().ticket
        memory[10:11] = b"T"
        assert not project.verifier().verify(ticket=ticket).proceed


def test_the_environment_can_change_the_ignore_rules(project, settle, home, monkeypatch):
    project.run("sh", "-ec", f"{HIDDEN}; echo hidden > ~/x; git config -f ~/other core.excludesFile ~/x")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "other"))
    settle()
    ticket = project.verifier().get().ticket
    monkeypatch.delenv("GIT_CONFIG_GLOBAL")
    assert not project.verifier().verify(ticket=ticket).proceed


def test_a_hooks_variables_do_not_redirect_the_verifier(project, tmp_path, monkeypatch):
    other = Project.create(tmp_path / "other", {"go.mod": "module a\n"})
    expected = versions(project.verifier().get())
    shutil.rmtree(project / ".git/coherency")
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other / ".git/index"))
    assert versions(project.verifier().get()) == expected
    assert not (other / ".git/coherency").exists()


def test_a_repository_that_lies_apart_from_its_tree(project, tmp_path, monkeypatch):
    (project / ".git").rename(tmp_path / "apart")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "apart"))
    monkeypatch.setenv("GIT_WORK_TREE", str(project.root))
    assert project.verifier().get().proceed


def test_a_huge_file_counts_without_being_read(project, settle):
    with open(project / "data.zzz", "wb") as stream:
        stream.truncate(100 << 30)
    check(project, settle, "", "echo >> data.zzz", stale=True)


def test_an_unborn_head(tmp_path, settle):
    check(Project.create(tmp_path / "new", None), settle, "", EDIT, stale=True)


HISTORY = [
    "echo '@docs/a.md' > CLAUDE.md; ln -s docs/guide.md AGENTS.md; ln -s nowhere go.mod",
    "echo '@guide.md' > docs/a.md; mkdir .claude; ln -s ../docs .claude/rules",
    "echo 2 > docs/guide.md; echo 1 > docs/b.md; echo 1 > nowhere",
    f"{LIBRARY}; git submodule -q add ../lib lib",
    "cd lib; echo 2 > go.mod; touch Gemfile; git add -A; git commit -qm two",
    "mkdir .coherency; cd .coherency; "
    """echo '{"properties": {"a": {"x-listing": ["docs/"], "x-file": "package.json"}}}' > a.schema.json""",
    "git mv docs manual; mkdir src/deep; touch src/deep/a.rs \"$(printf 'caf\\351')\"",
    "rm .claude/rules; mkdir .claude/rules; echo 1 > .claude/rules/a.md; git rm -q lib",
]


def follow_history(project):
    """A commit and its clean checkout agree, whether the manifest is updated or built from nothing."""
    verifier, store = project.verifier(), Store(locate(str(project.root)))
    moved = CommitIndex(store, store.local, "test")
    for step in HISTORY:
        project.run("sh", "-ec", step)
        head = project.commit()
        fresh = CommitIndex(store, store.local, "test").versions(head).fields
        assert moved.versions(head).fields == fresh, step
        assert {f"profile.{name}": v for name, v in versions(verifier.get()).items()}.items() <= fresh.items(), step


def test_a_commit_and_its_checkout_have_one_version(project):
    follow_history(project)


@pytest.mark.parametrize("variable", ["GIT_DEFAULT_HASH=sha256", "GIT_DEFAULT_REF_FORMAT=reftable"])
def test_formats_that_libgit2_cannot_open(new_git, tmp_path, monkeypatch, variable):
    monkeypatch.setenv(*variable.split("="))
    project = Project.create(tmp_path / "project")
    follow_history(project)
    project.cli("init")
    project.cli("get")
    project.commit({"CLAUDE.md": "@manual/b.md"})
    assert project.json("verify", status=1)["fields"]["conventions"]["verdict"] == "INVALIDATION_BROADCASTED"


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_shallow_and_partial_clones(project, tmp_path, option):
    project.git("config", "uploadpack.allowFilter", "true")
    project.run("sh", "-ec", f"echo '@docs/guide.md' > CLAUDE.md; {COMMIT}; {BRANCH}")
    clone = project.clone(tmp_path / "clone", option, "--no-single-branch")
    clone.cli("init")
    assert versions(clone.verifier().get()) == versions(project.verifier().get())
    clone.cli("get")
    clone.git("switch", "-q", "topic")
    assert clone.json("verify", "dependencies", status=1)["verdict"] == "INVALIDATION_BROADCASTED"


SPY = """
import sys
sys.addaudithook(lambda event, args: event == "subprocess.Popen" and print("started", args[1]))
from coherency_hooks.cli import main
assert main(["verify"]) == main(["get"]) == 0
heavy = {"pygit2", "jsonschema", "cryptography", "subprocess", "filelock", "rich", "msgspec"}
print(*heavy & set(sys.modules), sep="\\n")
"""


def test_a_warm_call_starts_and_loads_nothing_heavy(api):
    api.cli("init")
    api.cli("get")
    assert api.run(sys.executable, "-c", SPY).stdout.split("ticket:")[1].splitlines()[1:] == [""]
    assert "started" not in api.run(sys.executable, "-c", SPY).stdout


def test_only_what_changed_is_read_again(project, settle, monkeypatch):
    project.write({"go.mod": "module a\n"})
    settle()
    worktree, opened, real = Worktree(locate(str(project.root))), [], os.open
    before = dict(worktree.look().versions.fields)
    project.write({"go.mod": "module b\n"})
    monkeypatch.setattr(os, "open", lambda path, *a, **k: opened.append(str(path)) or real(path, *a, **k))
    assert worktree.look().versions.fields != before
    assert {path for path in opened if os.path.isfile(path) and "/.git/coherency/" not in path} == {
        str(project / "go.mod")
    }


SHARED = """
import os, signal, sys
from coherency_hooks.base.process import run_and_exit
from coherency_hooks.tree import stats
stats.PARALLEL_ABOVE, stats.RACY_NANOSECONDS = 1, 15_000_000
signal.signal(signal.SIGCHLD, getattr(signal, sys.argv.pop()))
os.register_at_fork(after_in_parent=lambda: print("forked"))
run_and_exit("coherency_hooks.cli")
"""


@pytest.mark.parametrize("children", ["SIG_DFL", "SIG_IGN"])
def test_a_change_is_seen_whichever_process_checks_it(project, settle, children):
    project.write({f"z/{n}.zzz": "" for n in range(10)})
    for name in ["package.json", "z/0.zzz", "z/9.zzz", "src/new.go"]:
        settle()
        before = [field["version"] for field in project.json("get")["fields"].values()]
        assert "forked" in project.run(sys.executable, "-c", SHARED, "verify", children).stdout
        project.write({name: "new"})
        shown = project.run(sys.executable, "-c", SHARED, "verify", "--json", children, status=None).stdout
        assert 0 < sum(version in shown for version in before) < len(before), name


def test_a_ticket_holds_in_another_locale(project):
    project.write({"é/go.mod": "module a\n"})
    ticket = project.json("get")["ticket"]
    ascii_only = os.environ | {"LC_ALL": "POSIX", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    project.cli("verify", "--ticket", ticket, env=ascii_only)
    project.write({"é/go.mod": "module b\n"})
    project.cli("verify", "--ticket", ticket, env=ascii_only, status=1)
