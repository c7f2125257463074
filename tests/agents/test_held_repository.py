"""What an agent holds beside files: its branch, its instructions, its packages, the install and the migrations."""

import json
import os
import shutil

import pytest
from acting import Agent
from support import FILES, Project

from coherency_hooks.agents import notices, visits
from coherency_hooks.derive import migrations_among

SWITCHED = "[coherency] This worktree was switched from the branch main to the branch topic."


def manifest(name, test="jest", **dependencies):
    return {"name": name, "scripts": {"test": test}, "dependencies": dependencies}


@pytest.fixture
def monorepo(tmp_path):
    files = {"package.json": {"name": "root", "private": True, "workspaces": ["packages/*"]}}
    for name in "ab":
        files |= {f"packages/{name}/package.json": manifest(name, koa="^2.1.0"), f"packages/{name}/src/index.js": "1\n"}
        files |= {f"packages/{name}/AGENTS.md": "Use spaces.\n"}
    return Project.create(tmp_path / "monorepo", files)


@pytest.mark.parametrize("options", [(), ("--ref-format=reftable",)])
def test_a_switch_by_another_is_told_once_and_a_commit_is_not(tmp_path, new_git, options):
    agent = Agent(project := Project.create(tmp_path / "project", options=options))
    project.commit()
    assert agent.idle() == ""
    project.git("switch", "-qc", "topic")
    assert [agent.idle(), agent.idle()] == [SWITCHED, ""]
    project.git("switch", "-q", "--detach")
    assert f"topic to a detached HEAD at {project.git('rev-parse', 'HEAD')[:10]}." in agent.idle()


@pytest.mark.parametrize(
    "command",
    [
        "git switch topic",
        "git checkout -q topic && git status",
        "git checkout -b new topic",
        "cd src && git switch -c new",
        "git -C src checkout --detach",
        "git checkout -",
        "git branch -m trunk",
        "git rebase main topic",
    ],
)
def test_its_own_switch_is_silent(project, command):
    project.git("switch", "-qc", "topic")
    project.git("switch", "-q", "main")
    agent = Agent(project)
    assert [agent.run(command), agent.idle()] == ["", ""]
    assert project.git("branch", "--show-current") != "main"


def test_its_own_switch_does_not_hide_that_of_another(project):
    agent = Agent(project)
    project.git("switch", "-qc", "topic")
    assert agent.run("git switch -c mine") == SWITCHED
    assert "mine to the branch topic" in agent.run(
        "git log topic", meanwhile=lambda: project.git("switch", "-q", "topic")
    )


@pytest.mark.parametrize(
    ("command", "named"),
    [("merge", "A merge"), ("rebase", "A rebase"), ("cherry-pick", "A cherry-pick or a revert")],
)
def test_a_stop_on_conflicts_is_told_once(project, command, named):
    project.git("switch", "-qc", "topic")
    project.commit({"a.txt": "theirs\n", "b.txt": "theirs\n"})
    project.git("switch", "-q", "main")
    project.commit({"a.txt": "ours\n", "b.txt": "ours\n"})
    agent = Agent(project)
    for _ in range(2):
        project.git(command, "topic", status=1)
        assert agent.idle() == f"[coherency] {named} has stopped on conflicts in a.txt, b.txt."
        assert agent.run("git add a.txt") == ""
        project.git(command, "--abort")
        assert "switched" not in agent.idle()


def test_a_move_tells_once_how_the_worktrees_differ(project, tmp_path):
    topic = project.worktree(tmp_path / "topic")
    topic.commit(
        {"package.json": manifest("shop", "vitest", express="^4.0.0"), "src/index.js": "2\n", "AGENTS.md": "Hi\n"}
    )
    agent = Agent(project)
    for name in ("src/index.js", "docs/guide.md"):
        agent.read(name)
    agent.cwd = topic.root
    said = agent.idle()
    assert said.startswith(
        f"[coherency] This worktree differs from {project.root}, where you were. It is on the branch topic"
    )
    assert (
        all(part in said for part in ("| -console.log(1)\n| +2", '"jest" -> "vitest"', "| +Hi")) and "guide" not in said
    )
    assert "denied once" in agent.write("src/index.js", "console.log(1) // from the first worktree\n")
    topic.write({"docs/guide.md": "there\n"})
    project.write({"docs/guide.md": "left behind\n"})
    assert "+there" in (said := agent.idle()) and "left behind" not in said
    agent.cwd = project.root
    assert "+left behind" in (said := agent.idle()) and "vitest" not in said
    for place in (topic, project, topic):
        agent.cwd = place.root
        assert agent.idle() == ""


def test_in_a_sibling_that_it_only_reads_it_hears_only_of_those_files(project, tmp_path):
    topic, agent = project.worktree(tmp_path / "topic"), Agent(project)
    assert agent.read(topic / "src/index.js") == ""
    topic.git("switch", "-qc", "other")
    topic.write({"package.json": manifest("shop", "vitest"), "src/index.js": "2\n"})
    said = agent.idle()
    assert said.startswith(f"[coherency] In {topic.root}:\n") and "+2" in said and "vitest" not in said
    assert "vitest" in agent.run(f"cd {topic.root} && ls")
    project.git("worktree", "remove", "--force", topic.root)
    assert [agent.idle(), agent.idle()] == [notices.gone(str(topic.root)), ""]


def test_an_agent_above_the_repository_hears_of_its_branch_and_is_denied(project):
    agent = Agent(project.root.parent)
    assert agent.greeting == "" and notices.INTRODUCTION in agent.read("project/src/index.js")
    project.git("switch", "-qc", "topic")
    assert SWITCHED in agent.idle()
    project.write({"src/index.js": "2\n"})
    assert "denied once" in agent.run("cd project/src && echo 1 > index.js")


def test_a_repository_that_nobody_chose_is_left_alone(project, tmp_path):
    other, agent = Project.create(tmp_path / "other"), Agent(project)
    agent.read(other / "src/index.js")
    other.write({"src/index.js": "2\n"})
    assert agent.idle() == "" and not (other / ".git/coherency").exists()


def test_past_the_limit_a_worktree_is_no_longer_followed(tmp_path, monkeypatch):
    monkeypatch.setattr(visits, "MOST_WORKTREES", 2)
    agent = Agent(tmp_path)
    said = [agent.read(Project.create(tmp_path / name) / "src/index.js") for name in "abc"]
    assert notices.dropped(str(tmp_path / "a"), 20) in said[2] and agent.idle() == ""


def test_a_subagent_is_told_the_lines_that_its_parent_rewrote(project):
    project.commit({"AGENTS.md": "Use spaces.\n"})
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    agent = Agent(project)
    assert [agent.read("CLAUDE.md"), agent.edit("CLAUDE.md", "spaces", "tabs")] == ["", ""]
    assert Agent(project, agent_id="helper").greeting.count("| -Use spaces.\n| +Use tabs.") == 1
    project.write({"AGENTS.md": "Use both.\n"})
    assert agent.idle() == "[coherency] Changed: instruction file AGENTS.md:\n| @@ line 1\n| -Use tabs.\n| +Use both."


def test_old_copies_and_sessions_are_pruned_but_not_those_of_the_instructions(project, home):
    project.commit({"AGENTS.md": "Use spaces.\n"})
    Agent(project, "old").read("src/index.js")
    kept = [*project.root.glob(".git/coherency/cache/*/copies/*/*"), *home.glob(".local/share/coherency/sessions*/*")]
    for path in kept:
        os.utime(path, (0, 0))
    agent = Agent(project)
    assert len(kept) == 3 and sum(path.exists() for path in kept) == 1
    project.write({"AGENTS.md": "Use tabs.\n"})
    assert "| -Use spaces." in agent.idle()


def test_long_instructions_are_quoted_in_part_and_ignored_ones_not_at_all(project):
    project.write({".gitignore": "*.local.md", "CLAUDE.local.md": "pin 1", "CLAUDE.md": "Hi\n"})
    agent = Agent(project)
    project.write(
        {"CLAUDE.local.md": "pin 2", "CLAUDE.md": "".join(f"Rule {number} of many.\n" for number in range(500))}
    )
    said = agent.idle()
    assert "CLAUDE.md, lines 1-500:" in said and "| +Rule 9 " in said and len(said) < 2000
    assert "CLAUDE.local.md (ignored by Git)" in said and "pin" not in said


@pytest.mark.parametrize("touch", ["read", "start"])
def test_it_hears_only_of_the_packages_that_it_has_touched(monorepo, touch):
    agent = Agent(monorepo / "packages/a/src" if touch == "start" else monorepo)
    assert touch == "start" or agent.read("packages/a/src/index.js") == ""

    def change(name):
        folder = f"packages/{name}"
        monorepo.write(
            {f"{folder}/package.json": manifest(name, "vitest", koa="^3.0.0"), f"{folder}/AGENTS.md": "Use tabs.\n"}
        )
        monorepo.write({f"{folder}/migrations/0001_start.sql": ""})
        return agent.idle()

    assert change("b") == ""
    said = change("a")
    assert '"jest" -> "vitest" (packages/a/package.json)' in said and 'koa: "^2.1.0" -> "^3.0.0"' in said
    assert "+Use tabs." in said and "packages/a/migrations/0001_start.sql" in said and "packages/b" not in said
    assert agent.read(monorepo / "packages/b/src/index.js") == agent.idle() == ""


@pytest.mark.parametrize(
    ("files", "told"),
    [
        ({"package.json": manifest("shop", express="^4.9.1")}, ""),
        ({"package.json": manifest("shop", express="<6 >=4.2")}, ""),
        ({"compose.yaml": "services:\n  web:\n    build: ."}, ""),
        ({"package.json": manifest("shop", express="^5.0.0")}, 'dependency express: "^4.0.0" -> "^5.0.0"'),
        ({"package.json": manifest("shop", express="^4.0.0", zod="3")}, 'dependency zod: added, "3"'),
        ({"package.json": manifest("shop")}, "dependency express: removed"),
        ({".nvmrc": "22"}, "runtime Node.js: added"),
        ({"LICENSE": "MIT License", "scripts/new.py": "", ".github/workflows/a.yml": "on: push"}, ""),
    ],
)
def test_of_the_profile_it_hears_what_changes_its_next_step(project, files, told):
    project.commit({f"src/{number}.js": "" for number in range(5)})
    agent = Agent(project)
    project.write(files)
    assert told in (said := agent.idle()) and bool(said) == bool(told)


def test_a_dependency_that_moves_to_another_package_is_gone_from_its_own(monorepo):
    monorepo.commit({"packages/b/package.json": manifest("b")})
    agent = Agent(monorepo / "packages/a")
    monorepo.write({"packages/a/package.json": manifest("a"), "packages/b/package.json": manifest("b", koa="^2.1.0")})
    assert 'dependency koa: removed, was "^2.1.0" (packages/a/package.json)' in agent.idle()


def test_a_package_that_is_deleted_or_only_on_main_is_not_the_roots(monorepo, tmp_path):
    topic = monorepo.worktree(tmp_path / "topic")
    agents = [Agent(topic), Agent(topic / "packages/b/src", "inside")]
    monorepo.commit({"packages/c/package.json": manifest("c", zod="3")})
    topic.write({"packages/b/package.json": None})
    assert [("koa: removed" in (said := each.idle()), "zod" in said) for each in agents] == [
        (False, False),
        (True, False),
    ]


def test_a_skills_text_is_told_only_once_it_has_used_the_skill(project):
    def skill(description, text):
        project.write({".claude/skills/ship/SKILL.md": f"---\ndescription: {description}\n---\n{text}\n"})

    agent = Agent(project)
    skill("Ships", "one")
    assert "skill ship: added" in agent.idle()
    skill("Deploys", "two")
    assert agent.idle() == ""
    assert agent.call("Skill", {"skill": "ship"}, dict) == ""
    skill("Deploys", "three")
    assert agent.idle().endswith("| -two\n| +three")


def test_a_new_tag_of_an_image_and_a_new_commit_of_a_dependency_are_silent(project):
    def files(tag, commit):
        return {
            "compose.yaml": f"services:\n  db:\n    image: postgres:{tag}",
            "Gemfile": f'gem "a", github: "o/a", ref: "{commit}"',
        }

    project.commit(files("17.1", "96ac630"))
    agent = Agent(project)
    project.write(files("17.2", "981fb58"))
    assert agent.idle() == ""
    project.write(files("18.0", "981fb58"))
    assert "postgres:18.0" in agent.idle()


def test_its_own_change_to_a_value_is_silent_unless_it_breaks_the_file(project):
    agent = Agent(project)
    assert agent.run("sed -i s/jest/vitest/ package.json") == agent.write(".nvmrc", "22") == ""
    project.write({"package.json": manifest("shop", "ava", express="^4.0.0")})
    assert '"vitest" -> "ava"' in agent.run("sed -i s/shop/store/ package.json")
    assert "package.json: is broken" in agent.edit("package.json", "{", "")


def test_a_value_is_not_told_beside_the_diff_that_shows_it(project):
    project.commit({"package.json": json.dumps(FILES["package.json"], indent=2)})
    (agent := Agent(project)).read("package.json")
    project.write({"package.json": json.dumps(FILES["package.json"], indent=2).replace("jest", "vitest")})
    assert agent.idle().count("vitest") == 1


def npm(folder, locked, installed):
    def record(version):
        return {"lockfileVersion": 3, "packages": {"node_modules/express": {"version": version}}}

    lock = record(locked)
    lock["packages"][""] = {"dependencies": {"express": "^4.0.0"}}
    files = {f"{folder}package-lock.json": lock}
    if installed:
        files[f"{folder}node_modules/.package-lock.json"] = record(installed)
        files[f"{folder}node_modules/express/package.json"] = {"name": "express", "version": installed}
    return files


def test_an_install_that_falls_behind_is_told_with_its_command(project):
    project.commit(npm("", "4.0.0", "4.0.0"))
    project.git("switch", "-qc", "topic")
    project.commit(npm("", "4.1.0", ""))
    project.git("switch", "-q", "main")
    agent = Agent(project)
    assert agent.greeting == notices.INTRODUCTION
    said = agent.run("git merge -q topic")
    assert "The install is behind package-lock.json (after a merge): express 4.0.0 (locked: 4.1.0). `npm " in said
    assert agent.idle() == ""
    assert all(
        "is behind" in each for each in (Agent(project, "two").greeting, agent.send("SessionStart", source="compact"))
    )
    project.write(npm("", "4.1.0", "4.1.0"))
    assert agent.idle() == ""
    assert "express 4.1.0 (locked: 4.0.0)" in agent.run("git checkout -q HEAD~")


def test_a_missing_install_is_told_when_it_first_touches_that_package(project):
    project.commit({"web/package.json": manifest("web", express="^4.0.0"), "web/a.js": "", **npm("web/", "4.0.0", "")})
    agent = Agent(project)
    assert agent.greeting == notices.INTRODUCTION
    assert "Nothing is installed for web/package-lock.json. `npm ci` in web installs it." in agent.read("web/a.js")
    project.write(npm("web/", "4.0.0", "4.0.0"))
    assert agent.idle() == ""
    shutil.rmtree(project / "web/node_modules")
    assert "Nothing is installed" in agent.idle()


def test_migrations_that_arrive_are_told_and_its_own_are_not(project):
    project.commit({"app/migrations/0001_initial.py": ""})
    agent = Agent(project)
    assert agent.write("app/migrations/0002_mine.py", "") == ""
    made = "app/migrations/0003_made.py"
    assert agent.run(f"python -c \"print(open('{made}', 'w').name)\" makemigrations") == ""
    project.write({"shop/migrations/0001_initial.py": "", "shop/migrations/__init__.py": ""})
    assert [agent.idle(), agent.idle()] == ["[coherency] New migration: shop/migrations/0001_initial.py.", ""]


MIGRATIONS = """
    db/migrate/20240101_add.rb db/post_migrate/20240101_add.rb alembic/versions/ab12_add.py migrations/versions/c.py
    prisma/migrations/20240101_add/migration.sql src/main/resources/db/migration/V1_2__add.sql sql/V3__add.sql
    database/migrations/2024_01_01_add.php priv/repo/migrations/2024_add.exs drizzle/0001_add.sql
    Data/Migrations/20240101_Add.cs migrations/000001_add.up.sql migrations/Version20240101.php
    supabase/migrations/2024_add.sql models/migrations/v1_22/v290.go app/south_migrations/0001_add.py
"""
NO_MIGRATIONS = """
    django/db/migrations/graph.py app/migrations/__init__.py docs/migrations/2.0.md tests/app/migrations/0001_a.py
    Data/Migrations/20240101_Add.Designer.cs migrations/000001_add.down.sql alembic/env.py schema.sql
"""


def test_the_usual_folders_of_migrations_are_known():
    assert migrations_among((MIGRATIONS + NO_MIGRATIONS).split()) == set(MIGRATIONS.split())
