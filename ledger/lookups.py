"""Searches of the events themselves, for answers that no projection may be able to hide.

Nothing here is proved. Each seq must still be read through `Snapshot.event`.
"""

from collections.abc import Collection

import apsw

from .event import encode_json, seq_of

# A damaged body is for the audit to report, not for SQLite to stop at.
_BODY = "iif(json_valid(body), body, '{}')"


def listing(
    db: apsw.Connection, kind: str, ids: Collection[str], last: int, scopes: Collection[int] | None
) -> dict[str, tuple[int, int, int]]:
    """For each id: how many events of a kind have it in their `ids`, the first and the last."""
    if not ids:
        return {}
    # Parsing is the cost, and a search for one id can skip most of it.
    sieve = "AND instr(body, :only)" if len(ids) == 1 else ""
    if scopes is not None:
        sieve += " AND scope IN (SELECT value FROM json_each(:scopes))"
    query = f"""SELECT value, count(*), min(seq), max(seq)
        FROM events JOIN bodies USING (seq), json_each({_BODY}, '$.ids')
        WHERE seq BETWEEN :first AND :last AND kind = :kind {sieve}
            AND value IN (SELECT value FROM json_each(:ids))
        GROUP BY value"""
    bindings = {"first": min(map(seq_of, ids)), "last": last, "kind": kind, "only": min(ids)}
    lists = {"ids": [*ids], "scopes": [*(scopes or ())]}
    rows = db.execute(query, bindings | {k: encode_json(v).decode() for k, v in lists.items()})
    return {one: (count, first, latest) for one, count, first, latest in rows}


def episode_openings(db: apsw.Connection, name: str | None = None) -> list[int]:
    """The first surviving event of each kind and scope in each episode, or in those of one name."""
    # An episode is numbered by its first event, which has its name unless it was erased.
    # Stepping from number to number in the index costs the episodes, and not the events.
    named = f"""IN (WITH RECURSIVE numbers (seq) AS (
            SELECT 0 UNION ALL SELECT (SELECT min(episode) FROM events WHERE episode > numbers.seq)
            FROM numbers WHERE seq IS NOT NULL
        ) SELECT seq FROM numbers LEFT JOIN bodies USING (seq)
        WHERE coalesce({_BODY} ->> '$.episode', :name) = :name)"""
    query = f"""SELECT min(seq) FROM events JOIN bodies USING (seq)
        WHERE episode {"IS NOT NULL" if name is None else named}
        GROUP BY episode, scope, kind ORDER BY 1"""
    return [seq for (seq,) in db.execute(query, {"name": name})]
