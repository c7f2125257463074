"""Installs by the real npm, pnpm and Yarn, from a registry on loopback."""

import json
import os
import shutil
from pathlib import Path

import pytest
import registry
from installing import Installed, isolate, tool
from support import Project

LOCKS = {"npm": "package-lock.json", "pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock", "berry": "yarn.lock"}
SETTINGS = {
    "pnpm-13": ("pnpm-workspace.yaml", "lockfile: {format: v13}\n"),
    "pnpm-hoisted": ("pnpm-workspace.yaml", "nodeLinker: hoisted\nvirtualStoreDir: .store\n"),
    "berry": (".yarnrc.yml", "nodeLinker: node-modules\n"),
}


@pytest.fixture(scope="module")
def address():
    with registry.serving() as address:
        yield address


@pytest.fixture
def workspace(address, tmp_path, home, monkeypatch):
    """Makes a workspace for a manager, which is then on PATH."""
    modules = Path(tool("TEST_MANAGER_MODULES"))
    isolate(monkeypatch)
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "pnpm").symlink_to(next(modules.glob("@pnpm/exe.*/pnpm")))
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PNPM_CONFIG_UPDATE_NOTIFIER", "false")
    (home / ".npmrc").write_text(f"registry={address}/\naudit=false\nfund=false\nupdate-notifier=false\n")
    (home / ".yarnrc").write_text(f'registry "{address}/"\ndisable-self-update-check true\n')
    (home / ".yarnrc.yml").write_text(
        f"npmRegistryServer: {address}\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\n"
        "approvedGitRepositories: ['**']\n"
    )

    def make(kind):
        manager = kind.partition("-")[0]
        (programs / "yarn").symlink_to(modules / ("berry" if manager == "berry" else "yarn") / "bin/yarn.js")
        project = Installed(tmp_path / "project")
        project.lock, project.program = LOCKS[manager], manager.replace("berry", "yarn")
        needs = {"plain": "1.0.0", "native": "1.0.0", "alias": "npm:twig@2.0.0", "plugin": "1.0.0"}
        project.write(
            {
                "package.json": {
                    "name": "root",
                    "private": True,
                    "workspaces": ["packages/*"],
                    "dependencies": needs | {"local": "file:./local"},
                    "devDependencies": {"@scope/tool": "1.0.0"},
                    "optionalDependencies": {"native-aix": "2.0.0"},
                },
                "local/package.json": {"name": "local", "version": "1.0.0"},
                "packages/a/package.json": member("a", parent="1.0.0", b="workspace:*" if manager == "pnpm" else "*"),
                "packages/b/package.json": member("b", plain="2.0.0", plugin="1.0.0"),
            }
        )
        files = {"pnpm-workspace.yaml": "packages: [packages/*]\n"} if manager == "pnpm" else {}
        if kind in SETTINGS:
            files[SETTINGS[kind][0]] = files.get(SETTINGS[kind][0], "") + SETTINGS[kind][1]
        project.write(files)
        return project

    return make


def member(name, **needs):
    return {"name": name, "version": "1.0.0", "dependencies": needs}


def require(project, folder, **needs):
    """None removes a dependency."""
    manifest = json.loads((project / folder / "package.json").read_text())
    manifest["dependencies"] = {name: each for name, each in (manifest["dependencies"] | needs).items() if each}
    project.write({f"{folder}/package.json": manifest})


def pull(project):
    """Brings in the lock file that another clone made from the same manifests."""
    other = project.root.with_name("other")
    shutil.rmtree(other, ignore_errors=True)
    shutil.copytree(project.root, other, ignore=shutil.ignore_patterns("node_modules", ".pnp.*", ".yarn", ".store"))
    Installed(other).sh(f"{project.program} install")
    shutil.copyfile(other / project.lock, project / project.lock)


@pytest.mark.parametrize("kind", ["npm", "pnpm", "pnpm-13", "pnpm-hoisted", "yarn", "berry", "berry-pnp"])
def test_an_install_is_absent_then_good_then_behind_then_mended(workspace, kind):
    project = workspace(kind)
    require(project, "packages/b", leaf="1.0.0")
    pull(project)
    assert [(each.lock, each.lags, each.is_absent) for each in project.installs()] == [(project.lock, [], True)]
    project.mend()
    assert project.installs("packages/a") == []
    project.survives_rewriting(project.lock)

    project.replace("package.json", '"@scope/tool": "1.0.0"', '"@scope/tool": "2.0.0"')
    require(project, "packages/b", extra="1.0.0")
    project.write({"packages/c/package.json": member("c", **{"aix-helper": "2.0.0"})})
    pull(project)
    lags = project.lags()
    assert {("@scope/tool", "2.0.0", "1.0.0"), ("extra", "1.0.0", "")} <= set(lags)
    assert {lag[0] for lag in lags} - {"c"} == {"@scope/tool", "extra", "aix-helper"}
    project.mend()

    require(project, "packages/b", extra=None)
    pull(project)
    assert project.installs() == [], "a package that is no longer locked is no lag"


@pytest.mark.parametrize("kind", ["npm", "pnpm", "pnpm-13", "yarn", "berry"])
def test_an_indirect_package_and_a_commit_can_be_behind(workspace, kind, tmp_path):
    library = Project.create(tmp_path / "library.git", {"package.json": {"name": "library", "version": "1.0.0"}})
    first, project = library.git("rev-parse", "HEAD"), workspace(kind)
    # Yarn 4 would download another Yarn to pack a repository.
    needs = {"parent": "1.0.0"} | ({} if kind == "berry" else {"library": f"git+{library.root.as_uri()}#{first}"})
    project.write({"package.json": member("root", leaf="1.0.0", **needs), "packages/a/package.json": member("a")})
    project.sh(f"{project.program} install")
    if kind != "berry":
        second = library.commit()
        project.replace("package.json", first, second)
        (project / project.lock).unlink()
        pull(project)
        assert project.lags() == [("library", second[:7], first[:7])]
        project.mend()
    require(project, ".", leaf=None)
    if kind in ("yarn", "berry"):  # these give `parent` the latest leaf, unless told otherwise
        project.replace("package.json", '"name"', '"resolutions": {"leaf": "1.0.0"}, "name"')
        project.sh("yarn install")
        assert project.installs() == []
        project.replace("package.json", '"leaf": "1.0.0"', '"leaf": "2.0.0"')
    (project / project.lock).unlink()
    pull(project)
    assert project.lags() == [("leaf", "2.0.0", "1.0.0")]


@pytest.mark.parametrize(
    ("kind", "command"),
    [
        ("npm", "npm ci --omit=dev --omit=optional --omit=peer"),
        ("npm", "npm ci --workspace b"),
        ("npm", "npm ci --workspace b --include-workspace-root"),
        ("pnpm", "pnpm install --prod --no-optional"),
        ("pnpm-13", "pnpm install --filter b"),
        ("yarn", "yarn install --production --ignore-optional"),
        ("berry", "yarn workspaces focus b"),
        ("berry-pnp", "yarn workspaces focus b root --production"),
    ],
)
def test_a_partial_install_is_judged_by_its_part(workspace, kind, command):
    project = workspace(kind)
    pull(project)
    project.sh(command)
    os.utime(project / project.lock)
    assert project.installs() == []
    require(project, "packages/b", extra="1.0.0")
    pull(project)
    assert project.lags() == [("extra", "1.0.0", "")]
    project.mend()


@pytest.mark.parametrize("kind", ["pnpm", "pnpm-13"])
def test_a_peer_that_pnpm_installs_by_itself_can_be_behind(workspace, kind):
    project = workspace(kind)
    project.write(
        {"package.json": member("root", plugin="1.0.0", plain="1.0.0"), "packages/b/package.json": member("b")}
    )
    project.sh("pnpm install")
    require(project, ".", plain=None)
    (project / project.lock).unlink()
    pull(project)
    assert project.lags() == [("plain", "2.0.0", "1.0.0")]
    project.mend()


def test_only_the_manager_that_installed_or_that_is_named_is_judged(workspace):
    project = workspace("npm")
    project.write({"package.json": member("root", plain="2.0.0")})
    project.sh("pnpm install --lockfile-only")
    project.write({"package.json": member("root", plain="1.0.0")})
    pull(project)
    assert project.installs() == [], "either could be meant"
    project.write({"package.json": member("root", plain="1.0.0") | {"packageManager": "npm@11.0.0"}})
    assert project.mend() == "npm ci"
    project.write({"package.json": member("root", plain="1.0.0")})
    assert project.installs() == []
    lock = json.loads((project / project.lock).read_text())
    project.write({project.lock: json.dumps(lock, sort_keys=True).replace("1.0.0", "2.0.0")})
    assert project.lags() == [("plain", "2.0.0", "1.0.0")]
    project.write({"bun.lock": "{}"})
    assert project.installs() == []


def test_a_linked_package_and_a_linked_layout_are_no_lag(workspace):
    project = workspace("npm")
    project.write({"../mine/package.json": {"name": "parent", "version": "9.0.0"}})
    project.sh("npm install && npm install --no-save ../mine")
    assert project.installs() == []
    project.sh("npm ci --install-strategy=linked")
    assert project.installs() == []
