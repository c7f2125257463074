"""Recognises database migrations by their paths."""

import re
from collections.abc import Iterable

_MIGRATION = re.compile(
    r"""(?ix)(?:^|/)(?:
        (?:[\w-]*+(?<=migrations)|migrations?[\w-]*+|(?:post_)?migrate|drizzle|changelogs?/changes|db/changelog)
        /(?:[\w.-]++/){0,2}?                             # Django, Rails, Laravel, Ecto, Knex, goose, Flyway, EF Core
        (?:[vmr]_*|version|migration|(?:db\.)?changelog-)?\d[^/]*\.(?:py|rb|php|exs|[cm]?[jt]s|sql|cql|go|rs|cs|java|kt|xml|ya?ml)
      | migrations/\d[^/]*/(?:migration|up)\.sql         # Prisma, Diesel
      | (?:alembic|migrations?)[\w-]*+/versions/(?:[\w.-]++/)?(?!__)[^/]+\.py  # Alembic
      | v\d[\d._]*?__[^/]+\.sql                          # Flyway, in any folder
    )$"""
)
_COMPANION = re.compile(r"(?i)[._](?:designer\.cs|down\.sql|(?:test|spec)\.\w+)$")
_IN_TESTS = re.compile(r"(?i)(?:^|/)(?:tests?|spec|fixtures?|testdata|__\w+__|examples?|node_modules|site-packages)/")


def migrations_among(paths: Iterable[str]) -> set[str]:
    """Without the files that only undo or describe one, and without those of tests and examples."""
    likely = (
        path for path in paths if "igrat" in path or "lembic" in path or "changelog" in path or path[-4:] == ".sql"
    )
    return {
        path for path in likely if _MIGRATION.search(path) and not (_COMPANION.search(path) or _IN_TESTS.search(path))
    }
