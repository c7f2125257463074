"""Stop coding agents from acting on stale or contradictory knowledge of a repository."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from coherency_hooks.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # The Git hook imports this package on every commit, and needs none of the API.
        from importlib import import_module

        api = import_module("coherency_hooks.api")
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module 'coherency_hooks' has no attribute {name!r}")
        return getattr(api, name)
