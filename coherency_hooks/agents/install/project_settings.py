"""An agent's settings in the worktree, which can be committed: `init --agent NAME --project`."""

from coherency_hooks.agents.adapters import ADAPTERS, adapter_named
from coherency_hooks.agents.install.settings_file import SettingsFile
from coherency_hooks.git.repo import Repo


def command(name: str) -> str:
    """Never change this: Codex ties a user's trust to it, and `uninstall` finds our hooks by it.

    Cursor appends a here-document, which would otherwise reach only the last command of the list.
    """
    return f"({_list(name)})" if name == "cursor" else _list(name)


def _list(name: str) -> str:
    """From / no relative entry of PATH leads into the repository; the payload names the directory.

    Where the tool is missing or fails, cat takes the payload, or the agent would see a broken pipe.
    """
    return f"cd / && coherency agent-hook {name} 2>/dev/null || cat >/dev/null 2>&1 || true"


def file(repo: Repo, name: str) -> SettingsFile:
    relative = adapter_named(name).settings
    return SettingsFile(
        name,
        f"{repo.root}/{relative}",
        relative,
        command(name),
        original=f"{repo.git_dir}/coherency/settings-before-{name}",
        former_command=_list(name),
        own_call=f"coherency agent-hook {name}",
        within=repo.root,
    )


def install(repo: Repo, name: str) -> str:
    """Returns the settings file, from the root. Raises BadInput, with what to add, if it cannot be edited."""
    file(repo, name).install()
    return ADAPTERS[name].settings


def uninstall(repo: Repo) -> list[str]:
    """Returns the files that it changed or removed, from the root. Raises BadInput if ours stay in one."""
    return [adapter.settings for name, adapter in ADAPTERS.items() if file(repo, name).uninstall()]


def installed(repo: Repo) -> list[str]:
    """The names of the agents whose settings call us."""
    return [name for name in ADAPTERS if file(repo, name).commands()]
