"""The Git hooks: what they do when they fire, and how they get installed beside everyone else's."""

lazy from coherency_hooks.githooks.checks import check_failures, check_routes
lazy from coherency_hooks.githooks.routes import Route

__all__ = ["Route", "check_failures", "check_routes"]
