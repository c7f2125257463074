"""Expected failures. Each message names the cause and says what to do next."""


class CoherencyError(Exception):
    """Base of every failure that is not a bug of ours."""

    exit_status = 2


class BadInput(CoherencyError):
    """An argument, schema, setting, value or ticket is wrong. Nothing stored was changed."""


class Refused(CoherencyError):
    """The request would lose or leak something. Nothing stored was changed."""

    exit_status = 1


class Unverifiable(CoherencyError):
    """What is needed to verify is unavailable, so no value may be trusted."""

    exit_status = 1


class NewerFormat(Unverifiable):
    def __init__(self, what: str = "the store") -> None:
        super().__init__(f"{what} was written by a newer coherency-hooks; upgrade this one")


class UndeclaredInput(BadInput):
    """A deriver asked for a path that is not in its field's manifest."""
