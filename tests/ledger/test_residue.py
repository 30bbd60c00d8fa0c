"""Left-over bytes are told from what SQLite itself leaves when it rewrites a file."""

from contextlib import closing

import apsw

from tallybook.ledger.sqlite import file, residue


def test_a_rewritten_file_is_clean_whatever_the_size_of_its_schema(tmp_path):
    with closing(apsw.Connection(str(tmp_path / "x.db"))) as db:
        db.pragma("synchronous", "OFF")
        for number in range(90):
            columns = ", ".join(f"column_{one} TEXT" for one in range(1 + number * 7 % 13))
            db.execute(f"CREATE TABLE table_{number} ({columns})")
            db.execute(f"CREATE VIEW view_{number} AS SELECT 1")
            file.rewrite(db)
            assert not residue.unused_space_holds_text(db), number


def test_text_from_a_dropped_definition_is_found(tmp_path):
    with closing(apsw.Connection(str(tmp_path / "x.db"))) as db:
        db.pragma("secure_delete", "OFF")
        db.execute("CREATE TABLE kept (a); CREATE VIEW gone AS SELECT 'Her locker is 4417'")
        assert not residue.unused_space_holds_text(db)
        db.execute("DROP VIEW gone")
        assert residue.unused_space_holds_text(db)
