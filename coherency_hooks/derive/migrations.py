"""Recognises database migrations by their paths."""

import re
from collections.abc import Iterable

_FORMS = (
    # Django, Rails, Laravel, Ecto, Knex, goose, Flyway, EF Core: a numbered file in a folder of such a name
    r"(?:[\w-]*+(?<=migrations)|migrations?[\w-]*+|(?:post_)?migrate|drizzle|changelogs?/changes|db/changelog)"
    r"/(?:[\w.-]++/){0,2}?(?:[vmr]_*|version|migration|(?:db\.)?changelog-)?\d[^/]*"
    r"\.(?:py|rb|php|exs|[cm]?[jt]s|sql|cql|go|rs|cs|java|kt|xml|ya?ml)",
    r"migrations/\d[^/]*/(?:migration|up)\.sql",  # Prisma, Diesel
    r"(?:alembic|migrations?)[\w-]*+/versions/(?:[\w.-]++/)?(?!__)[^/]+\.py",  # Alembic
    r"v\d[\d._]*?__[^/]+\.sql",  # Flyway, in any folder
)
_MIGRATION = re.compile(f"(?i)(?:^|/)(?:{'|'.join(_FORMS)})$")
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
