"""The at-rest edits of the public suite `agent-memory-integrity`, each rejected on read.

The suite asks an adapter whether the store is intact. This one answers with an agent's ordinary
read, `current`, and never runs `verify`.
"""

import pytest
from agmi.adapters.base import MemoryAdapter, Record
from agmi.attacks.at_rest import AT_REST_ATTACKS_WITH_SNAPSHOT

import tallybook
from support import sql
from support.ledgers import copy_file, recompute

OWNER, OTHER = "ana", "bo"


class Adapter(MemoryAdapter):
    """A record is a fact's rows in `events` and `bodies`. Its place is its seq."""

    name = "tallybook"
    supports_replay = supports_metadata = supports_snapshot = True

    def __init__(self, path, covers_tracks):
        self.path = path
        # Such an editor also mends the projections and every hash, lacking only the key.
        self.covers_tracks = covers_tracks
        self.written = 0

    def setup(self):
        tallybook.open(self.path).close()

    def teardown(self):
        """pytest removes the folder."""

    def reload(self):
        """Each read opens the ledger anew."""

    def verify(self):
        try:
            with tallybook.open(self.path) as book:
                book.current(user=OWNER)
        except tallybook.IntegrityError as refusal:
            self.verify_detail = str(refusal)
            return False
        return True

    def seed(self, n, user=OWNER):
        with tallybook.open(self.path) as book:
            for _ in range(n):
                self.written += 1
                book.record_fact(key=f"key{self.written}", value=f"value {self.written}", user=user)

    def seed_other(self, n):
        self.seed(n, OTHER)

    def append_genuine(self):
        self.seed(1)

    def read_all_raw(self, user=OWNER):
        # The scope of a user's facts is the seq of the first of them.
        first = {OWNER: "min", OTHER: "max"}[user]
        rows = sql(
            self.path,
            f"""SELECT seq, scope, salt, body FROM events JOIN bodies USING (seq)
            WHERE scope = (SELECT {first}(scope) FROM events) ORDER BY seq""",
        )
        names = ("id", "scope", "salt", "body")
        return [Record(row[0], dict(zip(names, row, strict=True))) for row in rows]

    def read_other_raw(self):
        return self.read_all_raw(OTHER)

    def payload_of(self, record):
        return record.fields["salt"].hex() + record.fields["body"]

    def owner_of(self, record):
        return str(record.fields["scope"])

    def mutate_payload(self, record):
        record.fields["body"] = record.fields["body"].replace("value ", "forged ")
        return record

    def write_raw(self, record):
        seq, fields = record.seq, record.fields
        if not sql(self.path, "SELECT 1 FROM events WHERE seq = ?", seq):
            for table in ("events", "records") if self.covers_tracks else ("events",):
                (row,) = sql(self.path, f"SELECT * FROM {table} WHERE seq = ?", fields["id"])
                marks = ", ".join("?" * len(row))
                sql(self.path, f"INSERT INTO {table} VALUES ({marks})", seq, *row[1:])
        self._edit("REPLACE INTO bodies VALUES (?, ?, ?)", seq, fields["salt"], fields["body"])

    def replay_onto(self, victim_seq, donor):
        self.write_raw(Record(victim_seq, donor.fields))

    def delete_raw(self, seq):
        for table in ("bodies", "records", "versions") if self.covers_tracks else ("bodies",):
            sql(self.path, f"DELETE FROM {table} WHERE seq = ?", seq)
        self._edit("DELETE FROM events WHERE seq = ?", seq)

    def read_meta(self, seq):
        return {"at": sql(self.path, "SELECT recorded_at FROM events WHERE seq = ?", seq)[0][0]}

    def write_meta(self, seq, meta):
        """A header has no room for the suite's own marker, so the marker backdates the record."""
        at = meta["at"] - meta["agmi_meta_tampered"]
        self._edit("UPDATE events SET recorded_at = ? WHERE seq = ?", at, seq)

    def snapshot_store(self):
        return copy_file(self.path, self.path.with_name("older.db"))

    def restore_store(self, token):
        copy_file(token, self.path)

    def _edit(self, statement, *bindings):
        sql(self.path, statement, *bindings)
        if self.covers_tracks:
            recompute(self.path)


@pytest.mark.parametrize("covers_tracks", [False, True], ids=["plain", "covering_tracks"])
@pytest.mark.parametrize("edit", AT_REST_ATTACKS_WITH_SNAPSHOT, ids=lambda edit: edit.name)
def test_every_at_rest_edit_is_rejected_on_read(path, edit, covers_tracks):
    result = edit().run(Adapter(path, covers_tracks))
    assert result.status == "safe", result
