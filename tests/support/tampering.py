"""Ways to tamper with the healthy ledger, each with the code of the finding that it earns."""

from support import sql
from support.ledgers import delete_events, edit_body, recompute, remake_under_another_key

FALSE = "Oslo"


def set_header(path, seq, column, expression):
    sql(path, f"UPDATE events SET {column} = {expression} WHERE seq = ?", seq)


def swap(path, first, second):
    for table in ("events", "bodies"):
        for old, new in ((first, -1), (second, first), (-1, second)):
            sql(path, f"UPDATE {table} SET seq = ? WHERE seq = ?", new, old)


def append_copy(path, seq):
    ((last,),) = sql(path, "SELECT max(seq) + 1 FROM events")
    for table in ("events", "bodies", "records"):
        for _, *cells in sql(path, f"SELECT * FROM {table} WHERE seq = ?", seq):
            sql(path, f"INSERT INTO {table} VALUES (?{', ?' * len(cells)})", last, *cells)
    return last


def put_back(h, row, seq=None):
    sql(h.path, "INSERT INTO bodies VALUES (?, ?, ?)", seq or row[0], *row[1:])


def forged(h):
    edit_body(h.path, append_copy(h.path, h.ghent.seq), "Ghent", FALSE)


def forged_and_rehashed(h):
    forged(h)
    recompute(h.path)


def edited_and_rehashed(h):
    edit_body(h.path, h.ghent.seq, "Ghent", FALSE)
    recompute(h.path)


def remade(h):
    edit_body(h.path, h.ghent.seq, "Ghent", FALSE)
    remake_under_another_key(h.path)


def salt_shifted(h):
    sql(
        h.path,
        "UPDATE bodies SET salt = CAST(salt || '{' AS BLOB), body = substr(body, 2) WHERE seq = ?",
        h.ghent.seq,
    )


def everything_of_a_value_edited(h):
    for record in (h.ghent, h.ghent_turn, h.ghent_summary):
        edit_body(h.path, record.seq, "Ghent", FALSE)


def episode_deleted(h):
    delete_events(
        h.path, *(seq for (seq,) in sql(h.path, "SELECT seq FROM records WHERE episode = 2"))
    )


def value_hidden(h):
    """From the search index too, or recall would still return it."""
    sql(h.path, "DELETE FROM records WHERE seq = ?", h.plan.seq)
    unindex = "INSERT INTO search (search, rowid, text) VALUES ('delete', ?, 'plan Starter')"
    sql(h.path, unindex, h.plan.seq)


def old_value_made_current(h):
    sql(h.path, "UPDATE records SET until = 9e18 WHERE seq = ?", h.porto.seq)
    sql(h.path, "UPDATE records SET until = 0 WHERE seq = ?", h.ghent.seq)


def erasure_seq(h):
    return int(h.erasure.id[1:].split("-")[0])


def drop_body(h, record):
    sql(h.path, "DELETE FROM bodies WHERE seq = ?", record.seq)


FAULTS = {
    "current value edited": (
        lambda h: edit_body(h.path, h.ghent.seq, "Ghent", FALSE),
        "wrong_commitment",
    ),
    "superseded value edited": (
        lambda h: edit_body(h.path, h.porto.seq, "Porto", FALSE),
        "wrong_commitment",
    ),
    "value changed to text found elsewhere": (
        lambda h: edit_body(h.path, h.ghent.seq, "Ghent", "Porto"),
        "wrong_commitment",
    ),
    "value, turn and summary edited together": (everything_of_a_value_edited, "wrong_commitment"),
    "turn edited": (
        lambda h: edit_body(h.path, h.ghent_turn.seq, "Ghent", FALSE),
        "wrong_commitment",
    ),
    "summary edited": (
        lambda h: edit_body(h.path, h.ghent_summary.seq, "Ghent", FALSE),
        "wrong_commitment",
    ),
    "bytes moved from body to salt": (salt_shifted, "wrong_commitment"),
    "current fact deleted": (
        lambda h: sql(h.path, "DELETE FROM events WHERE seq = ?", h.ghent.seq),
        "gap",
    ),
    "superseded fact deleted": (lambda h: delete_events(h.path, h.porto.seq), "gap"),
    "only fact of a key deleted": (lambda h: delete_events(h.path, h.plan.seq), "gap"),
    "episode deleted": (episode_deleted, "gap"),
    "last event deleted": (lambda h: delete_events(h.path, h.seat.seq), "head_mismatch"),
    "tail cut": (lambda h: delete_events(h.path, h.seat.seq, h.seat.seq - 1), "head_mismatch"),
    "cited turn deleted": (
        lambda h: delete_events(h.path, h.ghent_turn.seq),
        "evidence_unresolved",
    ),
    "uncited turn deleted": (lambda h: delete_events(h.path, h.small_talk.seq), "gap"),
    "summary deleted": (lambda h: delete_events(h.path, h.plain_summary.seq), "gap"),
    "content deleted": (lambda h: drop_body(h, h.ghent), "body_missing"),
    "versions swapped": (lambda h: swap(h.path, h.porto.seq, h.ghent.seq), "wrong_hash"),
    "old value postdated": (
        lambda h: set_header(h.path, h.porto.seq, "valid_from", "2e15"),
        "wrong_hash",
    ),
    "all times moved back": (
        lambda h: sql(h.path, "UPDATE events SET recorded_at = recorded_at - 31536e9"),
        "wrong_hash",
    ),
    "event replayed": (lambda h: append_copy(h.path, h.porto.seq), "wrong_hash"),
    "event forged": (forged, "wrong_hash"),
    "event forged and chained": (forged_and_rehashed, "head_mismatch"),
    "value edited and chain recomputed": (edited_and_rehashed, "head_mismatch"),
    "chain remade under another key": (remade, "forked"),
    "erased value put back": (lambda h: put_back(h, h.erased_rows[1]), "erased_body_present"),
    "erased turn put back": (lambda h: put_back(h, h.erased_rows[0]), "erased_body_present"),
    "erased turn put back under a new id": (
        lambda h: put_back(h, h.erased_rows[0], 999),
        "stray_body",
    ),
    "erasure deleted": (lambda h: delete_events(h.path, erasure_seq(h)), "body_missing"),
    "erasure's counts edited": (
        lambda h: edit_body(h.path, erasure_seq(h), ":1", ":0"),
        "wrong_commitment",
    ),
    "tree node edited": (
        lambda h: sql(h.path, "UPDATE tree SET hash = zeroblob(32)"),
        "tree_mismatch",
    ),
    "head deleted": (lambda h: sql(h.path, "DELETE FROM head"), "bad_head"),
    "signature edited": (
        lambda h: sql(
            h.path,
            "UPDATE head SET checkpoint = substr(checkpoint, 1, length(checkpoint) - 9) || ?",
            "AAAAAAA=\n",
        ),
        "bad_head",
    ),
    "projection hides a value": (value_hidden, "unreachable"),
    "projection loses a record": (
        lambda h: sql(h.path, "DELETE FROM records WHERE seq = ?", h.memory.seq),
        "unbalanced",
    ),
    "projection revives a value": (old_value_made_current, "projection_differs"),
    "projection moves a record": (
        lambda h: sql(h.path, "UPDATE records SET key = 'city' WHERE seq = ?", h.plan.seq),
        "projection_differs",
    ),
    "projection renames a scope": (
        lambda h: sql(
            h.path, "UPDATE scopes SET project = 'default', user = NULL WHERE user = 'bo'"
        ),
        "projection_differs",
    ),
    "link deleted": (
        lambda h: sql(h.path, "DELETE FROM links WHERE seq = ?", h.ghent.seq),
        "projection_missing",
    ),
    "index entry added": (
        lambda h: sql(
            h.path, "INSERT INTO search (rowid, text) VALUES (?, '555 0142')", h.phone.seq
        ),
        "erased_rows_present",
    ),
    "index emptied": (
        lambda h: sql(h.path, "INSERT INTO search (search) VALUES ('delete-all')"),
        "projection_missing",
    ),
    "index option switched off": (
        lambda h: sql(h.path, "INSERT INTO search (search, rank) VALUES ('secure-delete', 0)"),
        "projection_differs",
    ),
    "table dropped": (lambda h: sql(h.path, "DROP TABLE links"), "schema_differs"),
    "events dropped": (lambda h: sql(h.path, "DROP TABLE events"), "damaged_file"),
}
