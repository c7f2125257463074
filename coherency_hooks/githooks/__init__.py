"""The Git hooks: what they do when they fire, and how they are installed beside other hooks."""

lazy from .checks import check_routes
lazy from .entry import run_hook
lazy from .failures import check_failures, clear_failures
lazy from .installing import install_hooks, uninstall_hooks
lazy from .routes import Route
