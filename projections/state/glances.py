"""Quick looks at stored events, with no proof. They may sway an order, and must never be shown."""

from collections.abc import Iterable

import apsw

from ..tables.projection import json_list


def cited_by(db: apsw.Connection, seqs: Iterable[int]) -> list[tuple[int, int]]:
    """Each (one of these events, an event that it cites), in the order given."""
    query = """SELECT e.seq, cited.value FROM json_each(?) AS given
        CROSS JOIN events AS e ON e.seq = given.value
        CROSS JOIN json_each(iif(json_valid(e.links), e.links, NULL), '$.cites') AS cited
        WHERE cited.type = 'integer'"""
    return [(seq, cited) for seq, cited in db.execute(query, (json_list(seqs),))]


def questions(db: apsw.Connection, turns: Iterable[int]) -> set[int]:
    """Those of the turns that end in a question mark."""
    query = """SELECT seq FROM bodies WHERE seq IN (SELECT value FROM json_each(?))
        AND json_valid(body) AND substr(rtrim(body ->> '$.text'), -1) IN ('?', '？', '؟')"""
    return {seq for (seq,) in db.execute(query, (json_list(turns),))}


def texts(db: apsw.Connection, seqs: Iterable[int]) -> dict[int, str]:
    query = """SELECT seq, CAST(body ->> '$.text' AS BLOB) FROM bodies
        WHERE seq IN (SELECT value FROM json_each(?))
        AND iif(json_valid(body), json_type(body, '$.text') = 'text', 0)"""
    rows = db.execute(query, (json_list(seqs),))
    return {seq: text.decode(errors="replace") for seq, text in rows}
