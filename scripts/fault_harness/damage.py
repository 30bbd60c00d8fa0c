"""Changed cells, deleted rows and flipped bytes, in a ledger that holds every kind of event."""

import random
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

import apsw

import tallybook
from tallybook.ledger.sqlite import file

from . import every_kind
from .trial import Scenario, Site, cap, findings, require

_PAGE_BYTES = 4096


class _Damage(Scenario):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        every_kind.write(site)
        with tallybook.open(site.path, read_only=True) as book:
            asked = list(every_kind.questions(book))
        given = zip(asked, every_kind.answers(site, asked), strict=True)
        answered = [pair for pair in given if not isinstance(pair[1], type)]
        self._asked, self._right = map(list, zip(*answered, strict=True))

    def judge(self, what: str, dice: random.Random, *, rebuild_mends: bool = False) -> str:
        cap(more_bytes=1 << 30, cpu_seconds=30)
        try:
            has_failed = "fail" in findings(self.site.path).values()
        except tallybook.Error:
            return "refused on opening"
        # A failing ledger may answer anything but a traceback, so a sample of questions does.
        asked = dice.sample(self._asked, 60) if has_failed else self._asked
        given = every_kind.answers(self.site, asked)
        if not has_failed:
            wrong = [q for q, a, b in zip(asked, given, self._right, strict=True) if a != b]
            require(not wrong, f"verify passed after {what}, but these changed: {wrong[:2]}")
            return "verify passed, and no answer changed"
        with suppress(tallybook.Error), tallybook.open(self.site.path) as book:
            book.record_fact(key="city", value="Oslo", user="ana", sources=["a form"])
            book.erase(text="Starter")
        if rebuild_mends:
            with tallybook.open(self.site.path) as book:
                if finding := book.rebuild().finding:
                    book.dismiss(finding=finding, reason="A drill")
            # A record that was filed through a damaged projection stays misfiled, and is reported.
            left = findings(self.site.path)
            require(not left or "ambiguous_name" in left, f"rebuild left {left} after {what}")
        return "verify failed"


@dataclass(frozen=True)
class _Edit:
    """With no column, the row is deleted."""

    table: str
    row: dict[str, Any]
    column: str | None
    # The values that the column has in any row.
    others: list[Any]


def _connect(site: Site) -> apsw.Connection:
    db = apsw.Connection(str(site.path))
    db.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
    db.pragma("writable_schema", "ON")
    db.pragma("ignore_check_constraints", "ON")
    return db


def _edits(db: apsw.Connection) -> Iterator[_Edit]:
    stored = "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage ORDER BY name"
    for table in [*(name for (name,) in db.execute(stored)), "sqlite_schema"]:
        columns = [column[1] for column in db.execute(f"PRAGMA table_info({table})")]
        found = db.execute(f"SELECT * FROM {table}")
        rows = [dict(zip(columns, row, strict=True)) for row in found]
        require(rows, f"the ledger has no row in {table}")
        for column in (*columns, None):
            others = list(dict.fromkeys(row[column] for row in rows)) if column else []
            yield from (_Edit(table, row, column, others) for row in rows)


def _changed(value: Any, others: list[Any], dice: random.Random) -> list[Any]:
    """Near misses, another row's value, and nonsense, in a seeded order."""
    candidates = [dice.choice(others), None, dice.choice(("x", -1, 2**62, b""))]
    if isinstance(value, int | float):
        candidates += [value + 1, value - 1, value + 1000]
    elif value:
        data = bytearray(value.encode() if isinstance(value, str) else value)
        data[dice.randrange(len(data))] ^= 1
        flipped = data.decode(errors="replace") if isinstance(value, str) else bytes(data)
        candidates += [flipped, flipped, value[:-1], value + value[-1:]]
    else:
        candidates += [1, "1", b"1"]
    dice.shuffle(candidates)
    return [one for one in candidates if one != value]


class EveryCell(_Damage):
    """Each seed is one cell or one row. Seeds past the last go round again with other values."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        with closing(_connect(site)) as db:
            self.edits = list(_edits(db))
        self.runs = len(self.edits)

    def edit_for(self, seed: int) -> _Edit:
        return self.edits[seed % len(self.edits)]

    def trial(self, seed: int) -> str:
        edit, dice = self.edit_for(seed), random.Random(seed)
        what = self._make(edit, dice)
        is_derived = edit.table not in (*file.TABLES, "sqlite_schema")
        try:
            return self.judge(what, dice, rebuild_mends=is_derived)
        except Exception as cause:
            cause.add_note(f"After {what}")
            raise

    def _make(self, edit: _Edit, dice: random.Random) -> str:
        table, column, row = edit.table, edit.column, tuple(edit.row.values())
        where = " AND ".join(f'"{name}" IS ?' for name in edit.row)
        with closing(_connect(self.site)) as db:
            if column is None:
                db.execute(f"DELETE FROM {table} WHERE {where}", row)
                require(db.changes() == 1, "the row was not deleted")
                return f"deleting {row!r:.80} from {table}"
            for value in _changed(edit.row[column], edit.others, dice):
                with suppress(apsw.ConstraintError, apsw.MismatchError, OverflowError):
                    db.execute(f'UPDATE {table} SET "{column}" = ? WHERE {where}', (value, *row))
                    require(db.changes() == 1, "the cell was not changed")
                    return f"setting {table}.{column} to {value!r:.60} in {row!r:.80}"
        raise ValueError(f"SQLite refused every value for {table}.{column}")


class EveryColumn(EveryCell):
    """Each seed is one column, or one table's rows, at a seeded row."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        columns: dict[object, list[_Edit]] = {}
        for edit in self.edits:
            columns.setdefault((edit.table, edit.column), []).append(edit)
        self._columns = list(columns.values())
        self.runs = len(columns)

    def edit_for(self, seed: int) -> _Edit:
        return random.Random(seed).choice(self._columns[seed % len(self._columns)])


class FlippedBytes(_Damage):
    runs = 1000

    def trial(self, seed: int) -> str:
        dice, data = random.Random(seed), bytearray(self.site.path.read_bytes())
        places = [self._place(data, dice) for _ in range(dice.choice((1, 1, 1, 4)))]
        for place in places:
            data[place] ^= dice.choice((1 << dice.randrange(8), dice.randrange(1, 256)))
        self.site.path.write_bytes(data)
        return self.judge(f"flipping the bytes at {places}", dice)

    @staticmethod
    def _place(data: bytearray, dice: random.Random) -> int:
        """Most of a small file is empty, so aim at headers and at bytes that are not zero."""
        aim = dice.random()
        if aim < 0.05:
            return dice.randrange(100)
        if aim < 0.25:
            return dice.randrange(0, len(data), _PAGE_BYTES) + dice.randrange(16)
        while not data[place := dice.randrange(len(data))] and aim < 0.95:
            pass
        return place
