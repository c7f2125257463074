"""The Git hooks: what they do when they fire, and how they are installed beside other hooks."""

lazy from coherency_hooks.githooks.checks import check_routes
lazy from coherency_hooks.githooks.entry import run_hook
lazy from coherency_hooks.githooks.failures import check_failures, clear_failures
lazy from coherency_hooks.githooks.installing import install_hooks, uninstall_hooks
lazy from coherency_hooks.githooks.routes import Route

__all__ = ["Route", "check_failures", "check_routes", "clear_failures", "install_hooks", "run_hook", "uninstall_hooks"]
