"""The errors that Tallybook raises. Each says what was wrong and what to do next."""


class Error(Exception):
    """The base of every Tallybook error. Raised itself when the disk or the system fails."""


class InvalidInput(Error):
    """An argument or an input file is not acceptable. Nothing was written."""


class NotFound(Error):
    """The ledger, record, episode, project or user does not exist."""


class Conflict(Error):
    """The request is well formed, but the ledger's state does not allow it."""


class OutOfScope(Conflict):
    """A scoped book, or a server for one user, was asked to reach beyond its scope."""


class IntegrityError(Error):
    """The ledger is not what its signed head or its witness says that it is."""

    _cause: str | None = None


def tampered(
    cause: str, advice: str = "Run `tallybook verify` to see the damage"
) -> IntegrityError:
    error = IntegrityError(f"{cause}. {advice}.")
    error._cause = cause
    return error


def misplaced(record_id: str) -> IntegrityError:
    return tampered(
        f"The projections list record {record_id} where it does not belong",
        "Run `tallybook verify` to see the damage, and `tallybook rebuild` to remake them",
    )


def cause_of(error: BaseException) -> str:
    """What went wrong, without the advice. A finding gives advice of its own."""
    return (error._cause if isinstance(error, IntegrityError) else None) or str(error)
