"""Are the projections exactly what the events make?"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import zip_longest

import apsw

from ...ledger.base import clock
from ...ledger.event import Event, encode_json
from ...ledger.kinds.rebuilds import RebuildBody
from ...ledger.sqlite import file
from ...projections.tables import catalog, search, versions
from ...projections.tables.projection import Difference, Table, json_list
from ...projections.tables.versions import UNICODE_VERSION, Versions
from .check import Check, Problem

_REBUILD = "Run `tallybook rebuild`, and find out what changed the file."
MISSING_ROW = Problem(
    "projection_missing",
    "fail",
    "the row of `{0}` that the events make",
    "no such row, so a record may be hidden",
    _REBUILD,
)
FALSE_ROW = Problem(
    "projection_differs",
    "fail",
    "only the rows of `{0}` that the events make",
    "a row that they do not make",
    _REBUILD,
)
SCHEMA_DIFFERS = Problem(
    "schema_differs", "fail", "`{0}` as Tallybook made it", "it changed or missing", _REBUILD
)
OTHER_VERSION = Problem(
    "projection_version",
    "warn",
    "projections of {0}",
    "projections of {1}",
    "The next write remakes them, or run `tallybook rebuild`.",
)
FOREIGN_TABLE = Problem(
    "foreign_table",
    "warn",
    "only Tallybook's tables",
    "the table {0!r}, which no check reads and no erasure reaches",
    "Drop it, or move it to another file.",
)
REBUILT = Problem(
    "rebuilt_after_damage",
    "warn",
    "a rebuild to find nothing wrong",
    "the rebuild at {0} ({1}) put right: {2}",
    "Reads before it may have been wrong. Find out what changed the file, review the decisions "
    "and repeat the erasures of that time, and then dismiss this warning.",
    dismissible=True,
)
# How a rebuild records each finding. Their one detail is a name from Tallybook's own schema.
DIFFERENCES = {
    MISSING_ROW.code: "missing from {0}",
    FALSE_ROW.code: "false in {0}",
    SCHEMA_DIFFERS.code: "definition of {0}",
}


def _definitions(db: apsw.Connection) -> dict[str, str]:
    return dict(db.execute("SELECT name, sql FROM main.sqlite_schema WHERE type != 'trigger'"))


def _differences(
    held: apsw.Connection, made: apsw.Connection, table: Table
) -> Iterator[Difference]:
    query = f"SELECT {table.seq_column}, * FROM main.{table.name} ORDER BY {table.primary_key}"
    if all(a == b for a, b in zip_longest(held.execute(query), made.execute(query))):
        return
    for one, other in ((held, made), (made, held)):
        others = set(map(hash, other.execute(query)))
        for row in one.execute(query):
            if hash(row) not in others:
                yield Difference(table.name, row[0] if type(row[0]) is int else None, one is held)
    # Hashes only locate the rows. That the tables differ is already certain.
    yield Difference(table.name, None, in_file=True)


def _differences_among(
    held: apsw.Connection, made: apsw.Connection, table: Table, seqs: set[int], size: int
) -> Iterator[Difference]:
    """In the rows of these events, and in any that name no event at all."""
    seq = table.seq_column
    if table.has_common_rows:
        seqs = seqs | {one for (one,) in made.execute(f"SELECT {seq} FROM {table.name}")}
    query = f"""SELECT {seq}, * FROM main.{table.name}
        WHERE {seq} IN (SELECT value FROM json_each(?)) OR {seq} < 1 OR {seq} > ?"""
    in_file, in_replay = ({*db.execute(query, (json_list(seqs), size))} for db in (held, made))
    for row in sorted(in_file ^ in_replay, key=lambda row: (row not in in_file, str(row))):
        yield Difference(table.name, row[0] if type(row[0]) is int else None, row in in_file)


class Replay(Check):
    ID = "replay"
    PROBLEMS = (MISSING_ROW, FALSE_ROW, SCHEMA_DIFFERS, OTHER_VERSION, FOREIGN_TABLE, REBUILT)

    def see(self, events: Sequence[Event]) -> None:
        self.examined += len(events)
        if self.exam.mode == "episode":
            for event in events:
                if event.seq not in self.exam.erased and not search.finds(self.exam.file_db, event):
                    self.found(MISSING_ROW, [event.id], "search")

    def finish(self) -> None:
        exam = self.exam
        if exam.snapshot and exam.mode != "episode":
            for event, body in exam.snapshot.controls.of_kind(RebuildBody):
                self._report_rebuild(event, body)
        if exam.versions is None:
            self.found(SCHEMA_DIFFERS, (), "projection_versions")
            return
        # One that the file never had, such as a new kind's, is not outdated.
        outdated = [
            one.name
            for one in catalog.PROJECTIONS
            if one not in exam.current_projections and exam.file_db.table_exists("main", one.name)
        ]
        if outdated:
            other = f"another version of {', '.join(outdated)}"
            self.found(OTHER_VERSION, (), "this version", other)
            self.notes.append("Outdated projections were not compared. Reads do not use them.")
        elif exam.versions.unicode != UNICODE_VERSION:
            today, held = (f"Unicode {one}" for one in (UNICODE_VERSION, exam.versions.unicode))
            self.found(OTHER_VERSION, (), today, held)
        if exam.mode != "confirmed" and self._schema_is_sound(exam.versions):
            if exam.part:
                self._compare_part(exam.part.compared)
            elif exam.mode == "episode":
                self._compare_episode()
            else:
                self._compare_all()

    def _report_rebuild(self, event: Event, body: RebuildBody) -> None:
        ids = [event.id, *self.exam.ids_of(*event.header.linked("differed"))]
        what = ", ".join(f"{name} ({count})" for name, count in body.differences.items())
        self.found(REBUILT, ids, clock.to_text(event.header.recorded_at), f"via {body.via}", what)

    def _schema_is_sound(self, made_by: Versions) -> bool:
        with closing(apsw.Connection(":memory:")) as blank:
            file.lay_out(blank)
            catalog.create(blank, projections=self.exam.current_projections)
            for name in {*versions.TABLES} - {*made_by.tables}:
                blank.execute(f"DROP TABLE {name}")
            expected = _definitions(blank)
        held = _definitions(self.exam.file_db)
        changed = [name for name, definition in expected.items() if held.get(name) != definition]
        for name in changed:
            self.found(SCHEMA_DIFFERS, (), name)
        for name in catalog.foreign_tables(self.exam.file_db):
            self.found(FOREIGN_TABLE, (), name)
        return not changed

    def _compare_all(self) -> None:
        exam = self.exam
        for projection in exam.current_projections:
            for table in projection.tables:
                self._report(list(_differences(exam.file_db, exam.replayed_db, table)))
            if projection.compare:
                self._report_opaque(projection.compare(exam.file_db, exam.replayed_db))

    def _report_opaque(self, differences: Iterable[Difference]) -> None:
        if self.exam.versions and self.exam.versions.unicode != UNICODE_VERSION:
            differences = [one for one in differences if self._is_ascii(one.seq)]
        self._report(list(differences))

    def _is_ascii(self, seq: int | None) -> bool:
        """Only text outside ASCII can be indexed differently by another Unicode version."""
        event = None if seq is None else self.exam.event(seq)
        return seq is not None and (event is None or encode_json(event.body).isascii())

    def _report(self, differences: list[Difference]) -> None:
        located = {one.seq: one for one in reversed(differences) if one.seq is not None}
        for one in list(reversed(located.values())) or differences[:1]:
            self.found(
                FALSE_ROW if one.in_file else MISSING_ROW, self.exam.ids_of(one.seq), one.table
            )

    def _compare_part(self, seqs: set[int]) -> None:
        exam = self.exam
        held, made = exam.file_db, exam.replayed_db
        events = list(filter(None, map(exam.event, sorted(seqs))))
        self.examined = len(events)
        for projection in exam.current_projections:
            for table in projection.tables:
                self._report(list(_differences_among(held, made, table, seqs, exam.size)))
            if projection.compare_part:
                self._report_opaque(projection.compare_part(held, made, events))

    def _compare_episode(self) -> None:
        exam = self.exam
        self.notes.append("Only that these events' rows are present and right was checked.")
        for table in (table for projection in catalog.PROJECTIONS for table in projection.tables):
            names = [
                column[1] for column in exam.replayed_db.execute(f"PRAGMA table_info({table.name})")
            ]
            columns = [name for name in names if name not in table.shared_columns]
            test = " AND ".join(f'"{name}" IS ?' for name in columns)
            listed = ", ".join(f'"{name}"' for name in columns)
            rows = exam.replayed_db.execute(
                f"SELECT {table.seq_column}, {listed} FROM {table.name}"
            )
            for seq, *row in rows:
                if not exam.file_db.execute(
                    f"SELECT 1 FROM main.{table.name} WHERE {test}", row
                ).get:
                    self.found(MISSING_ROW, exam.ids_of(seq), table.name)
