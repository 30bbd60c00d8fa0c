"""A small, healthy ledger, and ways to damage one."""

import shutil
from contextlib import closing, contextmanager
from types import SimpleNamespace

import apsw

import tallybook
from support import sql
from tallybook.ledger.crypto import chain, checkpoint
from tallybook.ledger.crypto.keys import Signer
from tallybook.ledger.crypto.tree import Frontier
from tallybook.ledger.event import HEADER_COLUMNS, encode_json


def write_healthy(path):
    """Written the ordinary way, with its facts cited, so it earns no warning."""
    with tallybook.open(path) as book:

        def say(text, **facts):
            turn = book.record_turn(episode="e1", text=text, user="ana")
            cited = {"evidence": [turn.id], "user": "ana"}
            return turn, *(book.record_fact(key=k, value=v, **cited) for k, v in facts.items())

        def sum_up(text, turn, *facts):
            carries = [fact.id for fact in facts]
            return book.record_summary(text=text, covers=[turn.id], carries=carries, user="ana")

        porto_turn, porto = say("My city is Porto.", city="Porto")
        porto_summary = sum_up("She lives in Porto.", porto_turn, porto)
        (small_talk,) = say("Thanks, that helps a lot!")
        plain_summary = sum_up("She was pleased.", small_talk)
        phone_turn, phone = say("My phone is 555-0142.", phone="555-0142")
        _, plan = say("My plan is Starter.", plan="Starter")
        ghent_turn, ghent = say("I moved to Ghent.", city="Ghent")
        ghent_summary = sum_up("She moved to Ghent.", ghent_turn, ghent)
        memory = book.remember(text="Prefers tea", tags=["drinks"], user="ana")
        book.record_turn(episode="e2", text="Hello there.", user="bo", project="other")
        erased_rows = sql(
            path, "SELECT * FROM bodies WHERE seq IN (?, ?)", phone_turn.seq, phone.seq
        )
        erasure = book.erase(ids=[phone.id], reason="case-17")
        _, seat = say("My seat is aisle.", seat="aisle")
    names = dict(locals())
    return SimpleNamespace(
        **{name: names[name] for name in names.keys() - {"book", "say", "sum_up"}}
    )


def copy_file(source, destination):
    """Both must be closed."""
    for suffix in ("-wal", "-shm"):
        destination.with_name(destination.name + suffix).unlink(missing_ok=True)
    shutil.copyfile(source, destination)
    return destination


def edit_body(path, seq, old, new):
    sql(path, "UPDATE bodies SET body = replace(body, ?, ?) WHERE seq = ?", old, new, seq)


def delete_events(path, *seqs):
    """From every table, as someone covering their tracks would."""
    for seq in seqs:
        for table in ("events", "bodies", "records", "versions", "links"):
            sql(path, f"DELETE FROM {table} WHERE seq = ?", seq)


def recompute(path, signer=None):
    """Make commitments, chain and tree agree again. With a signer, sign the result too."""
    with closing(apsw.Connection(str(path))) as db, db:
        db.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
        previous, hashes = chain.FIRST_PREVIOUS, []
        query = f"""SELECT {HEADER_COLUMNS}, commitment, salt, CAST(body AS BLOB)
            FROM events LEFT JOIN bodies USING (seq) ORDER BY seq"""
        for *header, commitment, salt, body in db.execute(query).fetchall():
            commitment = commitment if body is None else chain.commit_to(salt, body)
            previous = chain.link(previous, commitment, encode_json(header))
            hashes.append(previous)
            update = "UPDATE events SET commitment = ?, hash = ? WHERE seq = ?"
            db.execute(update, (commitment, previous, header[0]))
        frontier = Frontier()
        db.execute("DELETE FROM tree")
        db.executemany("INSERT INTO tree VALUES (?, ?)", frontier.extend(hashes))
        if signer:
            note = checkpoint.sign(signer, frontier.size, frontier.root()).note
            db.execute("UPDATE head SET checkpoint = ?", (note,))


def remake_under_another_key(path):
    ((origin, old_key),) = sql(
        path,
        "SELECT 'tallybook/' || (body ->> 'ledger_id'), body ->> 'key' FROM bodies WHERE seq = 1",
    )
    signer = Signer(origin)
    edit_body(path, 1, old_key, signer.key_text)
    recompute(path, signer)


@contextmanager
def faulty_writer(path):
    """A transaction under the real key, for events that no operation would write."""
    with tallybook.open(path) as book, book._store.write() as transaction:
        yield transaction
