"""The errors that Tallybook raises. Each says what was wrong and what to do next."""


class Error(Exception):
    """The base of every Tallybook error. Raised itself when the disk or the system fails."""


class InvalidInput(Error):
    """An argument or an input file is not acceptable. Nothing was written."""


class NotFound(Error):
    """The ledger, record, episode, project or user does not exist."""


class Conflict(Error):
    """The request is well formed, but the ledger's state does not allow it."""


class IntegrityError(Error):
    """The ledger is not what its signed head or its witness says that it is."""


def tampered(what: str) -> IntegrityError:
    return IntegrityError(f"{what}. Run `tallybook verify` to see the damage.")


def misplaced(record_id: str) -> IntegrityError:
    return IntegrityError(
        f"The projections list record {record_id} where it does not belong. "
        "Run `tallybook verify` to see the damage, and `tallybook rebuild` to remake them."
    )
