"""The decision that the tests of decisions start from."""

RULE = {"key": "deployment", "operator": "equals", "value": "multi-user"}
POSTGRES = {"label": "PostgreSQL", "reason_rejected": "needs a server", "reopen_when": [RULE]}


def decide(book, *rules, **more):
    """SQLite over PostgreSQL and flat files. The rules reopen PostgreSQL."""
    alternatives = [POSTGRES | {"reopen_when": rules or [RULE]}, "flat files"]
    return book.record_decision(title="Storage", chosen="SQLite", alternatives=alternatives, **more)


def state(book, key, value, **more):
    return book.record_fact(key=key, value=value, sources=["ops.md"], **more)


def due(book, **options):
    return [(item.decision_id, item.alternatives) for item in book.review(**options).items]
