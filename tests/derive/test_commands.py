"""The answers in `conventions.commands`, through the verifier on real repositories."""

import json

import pytest
from support import Project, conforms

from coherency_hooks.ecosystems import read_knowledge, task_reader

ANSWERS = ("install", "test", "test one", "lint", "format", "build")
PYPROJECT = '[project]\nname = "shop"\nversion = "1"\n'
GO = {"go.mod": "module shop\n"}
CRATE = {"Cargo.toml": '[package]\nname = "shop"\n'}


def ci(*steps, name="ci", job="test", on="push"):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {f".github/workflows/{name}.yml": f"on: {on}\njobs:\n  {job}:\n    steps: {json.dumps(steps)}\n"}


def scripts(**each):
    return {"package.json": {"name": "shop", "scripts": {name.replace("_", ":"): each[name] for name in each}}}


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path / "project", None)


def conventions(project, files, **options):
    project.write(files)
    return conforms(project.verifier().get("conventions", **options).values, "profile")["conventions"]


def typed(value):
    lines = {name: [] for name in ANSWERS}
    for item in value["commands"]:
        lines.get(item["name"], []).append(item.get("invoke", item["run"]))
    return {name.replace(" ", "_"): " | ".join(each) for name, each in lines.items()}


# Some files, and some of their answers. "" means that there is none.
CASES = {
    "pnpm": (
        scripts(test="vitest", lint="eslint .", format="prettier --check src") | {"pnpm-lock.yaml": ""},
        {
            "install": "pnpm install",
            "test": "pnpm test",
            "test_one": "pnpm vitest run <file>",
            "lint": "pnpm lint",
            "format": "pnpm prettier --write src",
        },
    ),
    "a test that does not watch": (scripts(test="jest --watch", test_ci="jest"), {"test": "npm run test:ci"}),
    "vitest watches by default": (scripts(test="vitest", test_run="vitest run"), {"test": "npm run test:run"}),
    "npm's stub and life cycle": (
        scripts(test='echo "Error: no test specified" && exit 1', install="node-gyp rebuild"),
        {"install": "npm install", "test": ""},
    ),
    "options that one test needs": (
        scripts(test="npm run unit", unit="nyc mocha -r setup.js --reporter dot test/"),
        {"test_one": "npx mocha -r setup.js <file>"},
    ),
    "bun's own test command": (scripts(test="vitest run") | {"bun.lock": ""}, {"test": "bun run test"}),
    "npm ci": (
        scripts(test="jest") | {"package-lock.json": "{}"} | ci("npm ci --legacy-peer-deps", "npm test"),
        {"install": "npm ci --legacy-peer-deps"},
    ),
    "a declared manager beats another's lock file": (
        {"package.json": {"packageManager": "nub@1", "scripts": {"test": "nub exec vitest run"}}, "pnpm-lock.yaml": ""},
        {"install": "nub install", "test": "nub run test", "test_one": "nub exec vitest run <file>"},
    ),
    "one star does not reach a watcher": (
        scripts(test="run-s test:*", test_unit="mocha --ui tdd", test_unit_watch="mocha --watch"),
        {"test": "npm test"},
    ),
    "a formatter that is configured and not installed": (
        {"composer.json": {"require-dev": {"phpunit/phpunit": "11"}}, ".php-cs-fixer.php": "<?php"},
        {"test": "vendor/bin/phpunit", "format": "php-cs-fixer fix"},
    ),
    "Mix's formatter without inputs": (
        {"mix.exs": "defmodule A do\nend\n", ".formatter.exs": "[]"},
        {"format": "mix format <file>"},
    ),
    "a linter that CI has replaced": (
        GO | {"Makefile": "lint:\n\tgolint ./...\n"} | ci({"uses": "golangci/golangci-lint-action@v8"}),
        {"lint": "golangci-lint run"},
    ),
    "a script named fmt that only checks": (
        {"Gemfile": 'gem "rubocop"\ngem "rspec"\ngem "minitest"\n', "Rakefile": "task :a\n", "script/fmt": "rubocop\n"},
        {"format": "bundle exec rubocop -a", "test": "bundle exec rake test"},
    ),
    "uv's settings in a project that pip installs": (
        {
            "pyproject.toml": PYPROJECT + "[tool.uv.dependency-groups]\n",
            "tox.ini": "[testenv]\ncommands = pytest\n[testenv:old]\ncommands = pytest -x\n"
            "[testenv:style]\ncommands = black --check {toxinidir}\n",
        }
        | ci("python -m pip install tox", "tox -e ci-py$VERSION", "tox -e old", "tox -e style"),
        {"test": "tox -e py", "format": "black ."},
    ),
    "Ruff that only lints": (
        {"pyproject.toml": PYPROJECT + "[tool.ruff]\n"} | ci("python -m ruff check"),
        {"lint": "ruff check", "format": ""},
    ),
    "Kotlin Multiplatform": (
        {
            "gradlew": "",
            "settings.gradle.kts": 'include(":a")',
            "a/build.gradle.kts": 'plugins { kotlin("multiplatform") }',
        },
        {"test": "./gradlew check", "test_one": "./gradlew :<project>:jvmTest --tests <Class>"},
    ),
    "a task that installs, in a workspace that CI builds first": (
        {
            "package.json": {"workspaces": ["a"], "scripts": {"setup": "npm ci", "build": "tsc", "test": "jest"}},
            "a/package.json": {"name": "a"},
        }
        | ci("npm run setup", "npm run build", "npm test"),
        {"install": "npm run setup && npm run build"},
    ),
    "the value of an unknown option is no package": (
        {"pyproject.toml": PYPROJECT} | ci("uv pip install --system --resolution lowest -U pytest -e .", "pytest"),
        {"install": "pip install -e . pytest"},
    ),
    "tox in the root": (
        {"setup.py": "setup()", "tox.ini": "[testenv:lint]\nchangedir = {toxinidir}\ncommands = black --check src\n"},
        {"format": "black src"},
    ),
    "a lock file beats another manager's settings": (
        scripts(test="jest") | {"package-lock.json": "{}", "pnpm-workspace.yaml": "allowBuilds: {}"},
        {"test": "npm test"},
    ),
    "settings for a formatter that is gone": (
        {"package.json": {"prettier": {"semi": False}}, "pnpm-lock.yaml": ""},
        {"format": ""},
    ),
    "a setup for users": (scripts(setup="npm ci --omit dev"), {"install": "npm install"}),
    "a setup that leaves the branch": (scripts(setup="git checkout 2.5 && npm ci"), {"install": "npm install"}),
    "settings that only nightly rustfmt knows": (
        CRATE | {"rustfmt.toml": "wrap_comments = true\n"} | ci("cargo +nightly fmt --check"),
        {"format": "cargo +nightly fmt"},
    ),
    "only the members have scripts": (
        {
            "package.json": {"workspaces": ["a"], "devDependencies": {"mocha": "11"}},
            "a/package.json": {"name": "a", "scripts": {"test": "mocha test/index.js"}},
        },
        {"test": "npm run test --workspaces --if-present", "test_one": "cd <package> && npx mocha <file>"},
    ),
    "a job that needs its own compiler flags": (
        CRATE | ci({"run": "cargo test --features h3", "env": {"RUSTFLAGS": "--cfg h3"}}),
        {"test": "cargo test"},
    ),
    "a task for a tox that is gone": (
        {"pyproject.toml": PYPROJECT + "[tool.pytest]\n", "Makefile": "test:\n\ttox -e py310\n"},
        {"test": "pytest"},
    ),
    "the root only starts the members' tests": (
        {
            "package.json": {"workspaces": ["a"], "scripts": {"test": "turbo test"}, "devDependencies": {"jest": "30"}},
            "a/package.json": {"name": "a", "scripts": {"test": "jest"}},
        },
        {"test": "npm test", "test_one": "cd <package> && npx jest <file>"},
    ),
    "Maven with integration tests": (
        {"pom.xml": "<project><!-- maven-failsafe-plugin --></project>"},
        {"install": "mvn install -DskipTests -DskipITs"},
    ),
    "the tests' settings import the build": (
        scripts(build="tsc", test="vitest run")
        | {"vitest.config.ts": "import a from './lib/a.js'"}
        | ci("npm install", "npm run build", "npm test"),
        {"install": "npm install && npm run build"},
    ),
    "uv group": (
        {"pyproject.toml": PYPROJECT + '[dependency-groups]\ndocs = ["sphinx"]\ntest = ["pytest"]\n', "uv.lock": ""},
        {"install": "uv sync --group test", "test": "uv run pytest", "test_one": "uv run pytest <file>::<test>"},
    ),
    "extras that CI installs": (
        {"pyproject.toml": PYPROJECT + '[project.optional-dependencies]\ndev = ["pytest"]\nweb = ["flask"]\n'}
        | ci("pip install -U pip .[dev,web,gone]", "python -m pytest -v --cov shop --junitxml=out.xml tests"),
        {"install": "pip install -e '.[dev,web]'", "test": "pytest tests"},
    ),
    "requirements files": (
        {"requirements.txt": "flask\n", "requirements-dev.txt": "-r requirements.txt\npytest\n"},
        {"install": "pip install -r requirements.txt -r requirements-dev.txt", "test": "pytest"},
    ),
    "an optional group of Poetry's": (
        {
            "pyproject.toml": '[tool.poetry]\nname = "a"\n[tool.poetry.group.test]\noptional = true\n'
            '[tool.poetry.group.test.dependencies]\npytest = "*"\n',
            "Makefile": "test:\n\tpytest -x\ninstall:\n\tpoetry install\n",
        },
        {"install": "poetry install --with test", "test": "poetry run make test"},
    ),
    "tox": (
        {
            "pyproject.toml": PYPROJECT,
            "tox.ini": "[testenv]\ndeps = pytest\ncommands = pytest {posargs}\n[testenv:lint]\ncommands = flake8\n",
        },
        {"install": "pip install -e . pytest tox", "test": "tox -e py", "lint": "tox -e lint"},
    ),
    "nox": (
        {"pyproject.toml": PYPROJECT, "noxfile.py": "@nox.session\ndef tests(s):\n    s.run('pytest')\n"}
        | ci("nox -s tests-${{ matrix.python }}"),
        {"test": "nox -s tests"},
    ),
    "poe": (
        {
            "pyproject.toml": PYPROJECT + '[dependency-groups]\ndev = ["poethepoet", "pytest"]\n'
            '[tool.poe.tasks]\ntest = "pytest"\n',
            "uv.lock": "",
        },
        {"install": "uv sync", "test": "uv run poe test"},
    ),
    "pre-commit": (
        {
            "pyproject.toml": PYPROJECT,
            ".pre-commit-config.yaml": "repos:\n- hooks:\n  - id: ruff-check\n  - id: ruff-format\n",
        },
        {"lint": "pre-commit run --all-files", "format": "pre-commit run ruff-format --all-files"},
    ),
    "Django": (
        {"manage.py": "", "requirements.txt": "Django\n"} | ci("python manage.py test"),
        {"install": "pip install -r requirements.txt", "test": "python manage.py test"},
    ),
    "scripts by what they do": (
        {
            "pyproject.toml": PYPROJECT,
            "scripts/check": "#!/bin/sh\nruff check .\n",
            "scripts/lint": "#!/bin/sh\nruff format .\n",
            "scripts/test.sh": "#!/bin/bash\npytest\n",
        },
        {"test": "bash scripts/test.sh", "lint": "scripts/check", "format": "scripts/lint"},
    ),
    "a Makefile that installs the program": (
        GO | {"Makefile": "install:\n\tcp shop /usr/local/bin\nfmt:\n\ttest -z $$(gofmt -l .) || gofmt -d .\n"},
        {"install": "go mod download", "test": "go test ./...", "format": "gofmt -w ."},
    ),
    "Task": (
        GO | {"Taskfile.yml": "tasks:\n  test:\n    deps: [unit]\n  unit:\n    cmds: [go test ./...]\n"},
        {"test": "task test", "test_one": "go test ./<package> -run <TestName>"},
    ),
    "a recipe that watches": (CRATE | {"justfile": "test:\n  cargo watch -x test\n"}, {"test": "cargo test"}),
    "checks and expressions in CI": (
        CRATE
        | ci("cargo fmt --all -- --check", "cargo test -p other", "cargo test --all-features ${{ matrix.flags }}"),
        {"format": "cargo fmt --all", "test": "cargo test --all-features"},
    ),
    "options in a matrix": (
        CRATE
        | {
            ".github/workflows/ci.yml": "on: push\njobs:\n  a:\n    strategy: {matrix: {with: [--features full]}}\n"
            "    steps:\n    - run: cargo test ${{ matrix.with }}\n"
        },
        {"test": "cargo test --features full", "test_one": "cargo test --features full <name>"},
    ),
    "CI under its full name": (
        CRATE | ci("cargo test --all", name="continuous-integration"),
        {"test": "cargo test --all"},
    ),
    "a release workflow": (CRATE | ci("cargo test --release", name="release"), {"test": "cargo test"}),
    "a scheduled workflow": (CRATE | ci("cargo test --release", on="schedule"), {"test": "cargo test"}),
    "another folder in CI": (CRATE | ci("cd other && cargo test --all"), {"test": "cargo test"}),
    "a local action": (
        CRATE
        | ci({"uses": "./.github/actions/check"})
        | {".github/actions/check/action.yml": "runs:\n  steps:\n  - run: cargo clippy --all-targets\n"},
        {"lint": "cargo clippy --all-targets"},
    ),
    "GitLab": (
        CRATE | {".gitlab-ci.yml": "deploy:\n  script: cargo test\nunit:\n  script:\n  - cargo test --all\n"},
        {"test": "cargo test --all"},
    ),
    "CircleCI": (
        GO | {".circleci/config.yml": "jobs:\n  unit:\n    steps:\n    - run:\n        command: go test -race ./...\n"},
        {"test": "go test -race ./..."},
    ),
    "Gradle": (
        {"gradlew": "#!/bin/sh\n", "build.gradle.kts": 'plugins { id("com.diffplug.spotless") }\n'}
        | ci("./gradlew check --scan"),
        {"test": "./gradlew check", "test_one": "./gradlew test --tests <Class>", "format": "./gradlew spotlessApply"},
    ),
    "Maven": (
        {"pom.xml": "<project/>", "mvnw": "#!/bin/sh\n"} | ci("./mvnw -B clean verify"),
        {"test": "./mvnw verify"},
    ),
    "Rake": (
        {"Gemfile": 'gem "rspec"\n', "Rakefile": "RSpec::Core::RakeTask.new(:spec)\ntask default: :spec\n"},
        {"install": "bundle install", "test": "bundle exec rake spec", "test_one": "bundle exec rspec <file>:<line>"},
    ),
    "Composer": (
        {"composer.json": {"scripts": {"test": ["@unit"], "unit": "phpunit"}}},
        {"test": "composer test", "test_one": "vendor/bin/phpunit --filter <test> <file>"},
    ),
    "Mix": (
        {"mix.exs": 'defp aliases do\n  [setup: ["deps.get", "ecto.setup"], test: ["ecto.create", "test"]]\nend\n'},
        {"install": "mix setup", "test": "mix test", "test_one": "mix test <file>:<line>"},
    ),
    "two files for dotnet": (
        {"Shop.sln": "Global\nEndGlobal\n", "Build.csproj": "<Project/>"},
        {"test": "dotnet test Shop.sln"},
    ),
    "Flutter": (
        {"pubspec.yaml": "dependencies:\n  flutter:\n    sdk: flutter\ndev_dependencies:\n  test: any\n"},
        {"install": "flutter pub get", "test": "flutter test"},
    ),
    "two parts": (
        {"my api/go.mod": "module a\n", "web/package.json": {"scripts": {"test": "jest"}}},
        {"test": "cd 'my api' && go test ./... | cd web && npm test"},
    ),
    "side folders": (
        GO | {"docs/package.json": {"scripts": {"test": "jest"}}, ".x/Makefile": "test:\n\ttrue\n"},
        {"install": "go mod download", "test": "go test ./..."},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_answers(project, case):
    files, expected = CASES[case]
    value = conventions(project, files)
    assert {name: typed(value)[name] for name in expected} == expected
    assert "problems" not in value


def test_an_unknown_manager_is_a_problem_and_is_not_replaced_by_another(project):
    value = conventions(project, {"package.json": {"packageManager": "other@1"}, "pnpm-lock.yaml": ""})
    assert (typed(value)["install"], value["problems"][0]["source"]) == ("", "package.json")


def test_answers_come_first_and_no_other_task_has_their_names(project):
    makefile = "docs:\n\tmkdocs build\ninstall:\n\tcp shop /usr/bin\ntest:\n\tgo test ./...\n"
    commands = conventions(project, GO | {"Makefile": makefile})["commands"]
    assert [each["name"] for each in commands] == [*ANSWERS, "docs", "make install"]
    assert commands[:2] == [
        {"name": "install", "run": "go mod download", "implied": True, "source": "go.mod"},
        {"name": "test", "run": "go test ./...", "invoke": "make test", "source": "Makefile"},
    ]


MAKEFILE = "FLAGS = -race\nOTHER = 1\n# Tests\ntest: unit\n\techo done\nunit:\n\tgo test $(FLAGS) ./...\n"
NOXFILE = "ARGS = ['-x']\nOTHER = 1\n@nox.session\ndef test(s):\n    # Tests\n    s.run('pytest', *ARGS)\n"
# A file, a part of its test recipe, and a part of the rest.
RECIPES = [
    ("Makefile", MAKEFILE, "-race", "OTHER = 1"),
    ("Makefile", MAKEFILE, "./...", "# Tests"),
    ("justfile", "flags := '-x'\nother := 'a'\ntest: unit\nunit:\n  pytest {{flags}}\n", "-x", "other"),
    ("Taskfile.yml", "vars: {A: -x, B: other}\ntasks:\n  test:\n    cmds: ['pytest {{.A}}']\n", "-x", "other"),
    ("tox.ini", "[testenv]\n# Tests\ncommands = pytest -x\n", "-x", "# Tests"),
    ("noxfile.py", NOXFILE, "-x", "OTHER"),
    ("scripts/test.sh", "# Tests\n" + "export A_DIR=a\n" * 9 + "pytest\n", "A_DIR=a", "# Tests"),
    ("package.json", '{"version": "v1", "scripts": {"test": "run-s t:*", "t:a": "jest -x"}}', "-x", "v1"),
]


@pytest.mark.parametrize(("name", "text", "recipe", "other"), RECIPES)
def test_only_a_changed_recipe_changes_the_answer(project, name, text, recipe, other):
    def answer(text):
        return [each for each in conventions(project, {name: text})["commands"] if each["name"] == "test"]

    before = answer(text)
    assert answer(text.replace(other, other + "0")) == before != answer(text.replace(recipe, recipe + "0"))
    assert answer("\ufeff" + text.replace("\n", "\r\n")) == before


def test_no_secret_of_a_recipe_or_an_ignored_file_shows_in_the_value(project):
    def derive(secret):
        makefile = f"include local.mk\nTOKEN = {secret}\ntest: more\n\tpytest -c $(CONFIG) --key $(TOKEN)\n"
        local = f"CONFIG = {secret}\nmore:\n\tpytest -c {secret}\n"
        files = {"Makefile": makefile, "local.mk": local, ".gitignore": "local.mk\n", "pyproject.toml": PYPROJECT}
        return conventions(project, files)

    assert derive("hunter2a") == derive("hunter2b")


WORKSPACE = {
    "package.json": {"scripts": {"test": "vitest run", "lint": "eslint ."}, "devDependencies": {"vitest": "3"}},
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
    "packages/a/package.json": {"name": "@shop/a", "scripts": {"test": "jest", "dev": "vite"}},
    "packages/b/package.json": {"name": "b"},
    "Cargo.toml": '[workspace]\nmembers = ["crates/c"]\n',
    "crates/c/Cargo.toml": '[package]\nname = "c"\n',
    "settings.gradle": 'include ":libs:d"\n',
    "gradlew": "#!/bin/sh\n",
    "libs/d/build.gradle": "plugins { id 'java' }\n",
}


@pytest.mark.parametrize(
    ("package", "expected"),
    [
        ("packages/a", {"install": "pnpm install", "test": "pnpm --filter @shop/a test", "lint": "pnpm lint"}),
        ("packages/b", {"test": "pnpm vitest run packages/b"}),
        ("crates/c", {"test": "cargo test -p c", "test_one": "cargo test -p c <name>"}),
        ("libs/d", {"test": "./gradlew :libs:d:test"}),
    ],
)
def test_a_package_has_its_own_commands_and_inherits_the_rest(project, package, expected):
    found = typed(conventions(project, WORKSPACE, package=package))
    assert {name: found[name] for name in expected} == expected


def test_the_tasks_of_members_are_listed_only_for_their_package(project):
    assert "vite" not in [each["run"] for each in conventions(project, WORKSPACE)["commands"]]
    assert "vite" in [each["run"] for each in conventions(project, {}, package="packages/a")["commands"]]


HOSTILE = {
    "variables that double": {
        "Makefile": "".join(f"V{n} = $(V{n + 1}) $(V{n + 1})\n" for n in range(60)) + "test:\n\t$(V0)"
    },
    "a cycle": {"Makefile": "A = $(A) x\ntest: lint\n\tmake test $(A)\nlint: test\n"},
    "quotes and brackets": scripts(test='"\\"' * 20_000 + "$(" * 20_000 + "${{" * 20_000),
    "shells in shells": scripts(test="sh -c " * 5000),
    "wrong shapes": {".github/workflows/ci.yml": "on: push\njobs: {a: [steps], b: {steps: [1, [], {run: []}]}}\n"},
}


@pytest.mark.parametrize("case", HOSTILE)
def test_hostile_tasks_give_a_value_no_larger_than_their_files(project, case):
    assert len(json.dumps(conventions(project, HOSTILE[case]))) < 2 * len(json.dumps(HOSTILE[case])) + 2000


def test_a_chain_that_is_too_deep_is_a_problem_and_its_changes_still_count(project):
    chain = "test: .t0\n" + "".join(f".t{n}: .t{n + 1}\n" for n in range(50)) + ".t50:\n\t"
    before = conventions(project, {"Makefile": chain + "pytest"})
    assert [each["source"] for each in before["problems"]] == ["Makefile"]
    assert conventions(project, {"Makefile": chain + "pytest -x"}) != before


@pytest.mark.parametrize(
    ("name", "text"), [("tox.ini", "hunter2\n"), ("noxfile.py", "def hunter2("), (".gitlab-ci.yml", "a: [hunter2")]
)
def test_a_broken_file_of_tasks_is_a_problem_that_does_not_quote_it(project, name, text):
    value = conventions(project, GO | {name: text})
    assert [(each["source"], each["broken"]) for each in value["problems"]] == [(name, True)]
    assert "hunter2" not in json.dumps(value)
    assert typed(value)["test"] == "go test ./..."


def test_every_function_that_a_table_of_commands_names_exists():
    for knowledge in read_knowledge():
        assert all(callable(task_reader(knowledge.ecosystem, name)) for name in knowledge.tasks.values())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_answers_however_the_files_were_saved(tmp_path, encoding):
    for number, (files, expected) in enumerate(list(CASES.values())[::3]):
        texts = {name: each if isinstance(each, str) else json.dumps(each) for name, each in files.items()}
        saved = {name: text.replace("\n", "\r\n").encode(encoding) for name, text in texts.items()}
        assert typed(conventions(Project.create(tmp_path / str(number), None), saved)).items() >= expected.items()
