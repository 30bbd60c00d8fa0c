"""The same turns and facts in `memory3l`, bulk-loaded into the tables that it lays out."""

import sqlite3
from contextlib import closing
from pathlib import Path

from memory3l.audit import audit_all
from memory3l.store.sqlite_store import SQLiteColdStore

from .audit_ledgers import Shape
from .timing import require
from .workload import PER_EPISODE


def load(path: Path, facts: int, shape: Shape) -> None:
    """A raw record, a summary and a ledger row for each fact, as its manager writes them."""
    SQLiteColdStore(str(path)).close()
    with closing(sqlite3.connect(path)) as db, db:
        for number in range(facts):
            said, turn = shape.statement(number), number % PER_EPISODE
            raw, summary = f"{said.episode}/raw{turn:03}", f"{said.episode}/s{turn + 1:03}"
            later = turn + shape.keys_per_episode
            is_overridden = later < PER_EPISODE and number + shape.keys_per_episode < facts
            successor = f"{said.episode}/s{later + 1:03}" if is_overridden else ""
            pair = f"{said.key}={said.value}"
            db.execute(
                "INSERT INTO raw_records VALUES (?, ?, ?, ?, '', ?, '{}')",
                (raw, said.episode, turn, said.text, number),
            )
            db.execute(
                f"INSERT INTO {'archived' if is_overridden else 'active'}_summaries (summary_id, "
                "episode_id, seq, text, timestamp, raw_ref_id, raw_ref_ids, fact_keys) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (summary, said.episode, turn + 1, pair, number, raw, raw, pair),
            )
            place = (f"{summary}#{said.key}", said.episode, summary)
            fate = ("overridden" if is_overridden else "", successor)
            db.execute(
                "INSERT INTO fact_ledger VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0)",
                (*place, said.key, said.value, turn + 1, turn, raw, *fate),
            )


def audit(path: Path, facts: int) -> None:
    with closing(SQLiteColdStore(str(path))) as store:
        report = audit_all(store)
    require(report["totals"]["ledger_facts"] == facts, "memory3l to audit every fact")
    require(not report["episodes_with_violations"], "memory3l's audit to pass")
