"""A memory3l database: turns, summaries, index entries, the fact ledger and its tombstones."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import apsw
from msgspec.structs import replace

from ...ledger.base.errors import InvalidInput
from ...ledger.base.limits import MAX_NAME_CHARS
from ...ledger.kinds.records import FactBody, RetractionBody, SummaryBody, TurnBody
from ...text.folding import Phrases
from ...text.times import from_seconds
from ..reading import databases
from ..reading.databases import Row
from ..reading.importer import Entries, Importer, Item, Links, Place, Skip, guarded
from ..reading.source import Source

# Each table with the column of its id.
_TABLES = {
    "raw_records": "reference_id",
    "active_summaries": "summary_id",
    "archived_summaries": "summary_id",
    "index_entries": "index_id",
    "fact_ledger": "fact_id",
    "sliding_window": "reference_id",
}
_NEEDED = {"raw_records", "active_summaries"}
_MESSAGES = (("user", "user_msg"), ("assistant", "agent_msg"))
_IDENTIFIER = re.compile(r"\S+@\S+|\+?\d[\d -]{5,}\d")
_ERASED = "left out: it holds a value that the source erased"


def _text(row: Row, column: str) -> str:
    value = row.get(column)
    return "" if value is None else str(value)


def _list(row: Row, column: str) -> list[str]:
    return [part for part in _text(row, column).split("|") if part]


def _by_time(rows: Iterable[Row]) -> dict[str, Row]:
    def order(row: Row) -> list[float]:
        values = (row.get(name) for name in ("timestamp", "seq", "turn_index"))
        return [value if isinstance(value, int | float) else 0 for value in values]

    return {row["id"]: row for row in sorted(rows, key=order)}


def _place(row: Row, part: str = "") -> Place:
    # An id ends in a hash of its text, which must not outlive erasure. The time stands in for it.
    return f"{row['id'].rpartition('@')[0] or row['id']} {row.get('timestamp')} {part}", 0


class _Episode:
    def __init__(self, source: Source, name: str, tables: dict[str, list[Row]]) -> None:
        self.source = source
        self.scope: dict[str, Any] = source.scope | {"run": name, "episode": name}
        self.raws = _by_time(tables["raw_records"])
        self.window = tables["sliding_window"]
        self.archived = {row["id"] for row in tables["archived_summaries"]}
        self.summaries = _by_time(tables["active_summaries"] + tables["archived_summaries"])
        self.indexes = _by_time(tables["index_entries"])
        self.tombstones = [row for row in tables["fact_ledger"] if row.get("erased")]
        self.facts = [
            row for row in _by_time(tables["fact_ledger"]).values() if not row.get("erased")
        ]
        self.carried: dict[str, list[Place]] = {}
        for fact in self.facts:
            self.carried.setdefault(_text(fact, "summary_id"), []).append(self._fact_place(fact))
        self.recovered = sorted(set(self._erased_values()))
        self.erased_values = Phrases(self.recovered, shortest=3)
        self.tainted = self._tainted()

    def entries(self) -> Entries:
        for row in self.raws.values():
            yield from guarded(f"turn {row['id']}", self._turns(row))
        for row in self.window:
            if row["id"] not in self.raws:
                yield Skip(f"window row {row['id']}", "left out: the source deleted its turn")
        for row in self.facts:
            yield from guarded(f"fact {row['id']}", self._fact(row))
        for row in self.summaries.values():
            yield from guarded(f"summary {row['id']}", self._summary(row))
        for row in self.indexes.values():
            yield from guarded(f"index entry {row['id']}", self._index(row))
        for summary_id, at in self._overridden().items():
            if summary_id not in self.tainted:
                where = f"override of {summary_id}"
                yield from guarded(where, self._override(where, self.summaries[summary_id], at))
        # Last, so that each takes the slot of the surviving versions of its key.
        for row in self.tombstones:
            yield from guarded(f"fact {row['id']}", self._fact(row))

    def _erased_values(self) -> Iterator[str]:
        """memory3l blanks the ledger's value, and leaves it in summaries and index entries."""
        kept = [_text(fact, "value") for fact in self.facts]
        for tombstone in self.tombstones:
            found = [_text(tombstone, "value")]
            prefix = f"{_text(tombstone, 'slot').lower()}="
            for row in (*self.summaries.values(), *self.indexes.values()):
                pairs = _list(row, "fact_keys")
                found += [pair[len(prefix) :] for pair in pairs if pair.lower().startswith(prefix)]
            own = self.summaries.get(_text(tombstone, "summary_id"), {})
            found += _IDENTIFIER.findall(_text(own, "text"))
            # What a fact of the source still says is not erased.
            yield from (one for one in found if not Phrases([one]).found_in_any(kept))

    def _tainted(self) -> set[str]:
        """The rows that an erased fact came from or went into."""
        tainted = {_text(row, "summary_id") for row in self.tombstones}
        tainted.update(one for row in self.tombstones for one in _list(row, "evidence"))
        for row in (*self.summaries.values(), *self.indexes.values()):
            parts = _list(row, "merged_from") + _list(row, "members")
            texts = (_text(row, name) for name in ("text", "title", "theme"))
            if not tainted.isdisjoint(parts) or self.erased_values.found_in_any(texts):
                tainted.add(row["id"])
        return tainted

    def _is_erased(self, row: Row, column: str) -> bool:
        return row["id"] in self.tainted or self.erased_values.found_in(_text(row, column))

    def _turns(self, row: Row) -> Entries:
        for role, column in _MESSAGES:
            where = f"{role} turn {row['id']}"
            if self._is_erased(row, column):
                yield Skip(where, _ERASED, erases=_place(row, role))
            elif text := _text(row, column):
                body = TurnBody(role=role, text=text, **self.scope)
                yield Item(where, _place(row, role), body, from_seconds(row.get("timestamp")))

    def _messages(self, raw_ids: list[str]) -> dict[Place, str]:
        rows = [self.raws[one] for one in raw_ids if one in self.raws]
        return {_place(row, role): _text(row, name) for row in rows for role, name in _MESSAGES}

    def _fact_place(self, row: Row) -> Place:
        summary_id = _text(row, "summary_id")
        summary = self.summaries.get(summary_id, {"id": summary_id})
        return _place(summary, f"#{_text(row, 'slot')}")

    def _fact(self, row: Row) -> Entries:
        where, value = f"fact {row['id']}", _text(row, "value")
        timed = [self.summaries.get(_text(row, "summary_id"))]
        timed += map(self.raws.get, reversed(_list(row, "evidence")))
        start = from_seconds(next(filter(None, timed), {}).get("timestamp"))
        body = FactBody(key=_text(row, "slot"), value=value, **self.scope)
        if row.get("erased"):
            reason = _text(row, "reason")[:MAX_NAME_CHARS]
            reason = "" if self.erased_values.found_in(reason) else reason
            # This body is never stored. Its value is what other episodes are searched for.
            body = replace(body, value=self.recovered)
            yield Item(where, self._fact_place(row), body, start, erased_for=reason)
        else:
            messages, stated = self._messages(_list(row, "evidence")), Phrases([value])
            stating = [place for place, text in messages.items() if stated.found_in(text)]
            # Of an exchange that states it twice, the user's message is the evidence.
            cited = [place for place in stating if place[0].endswith(" user")] or stating
            yield Item(
                where, self._fact_place(row), body, start, links={"evidence": cited or [*messages]}
            )

    def _summary(self, row: Row) -> Entries:
        where = f"summary {row['id']}"
        if row["id"] in self.tainted:
            yield Skip(where, _ERASED, erases=_place(row))
            return
        covers = self._summary_places(_list(row, "merged_from")) or [
            *self._messages(_list(row, "raw_ref_ids") or _list(row, "raw_ref_id"))
        ]
        body = SummaryBody(text=_text(row, "text"), **self.scope)
        start = from_seconds(row.get("timestamp"))
        carries = self.carried.get(row["id"], [])
        yield Item(where, _place(row), body, start, links={"covers": covers, "carries": carries})

    def _summary_places(self, ids: list[str]) -> list[Place]:
        return [_place(self.summaries[one]) for one in ids if one in self.summaries]

    def _index(self, row: Row) -> Entries:
        where = f"index entry {row['id']}"
        if row["id"] in self.tainted:
            reason = "left out: its title or members hold a value that the source erased"
            yield Skip(where, reason, erases=_place(row))
            return
        title = _text(row, "title") or _text(row, "theme")
        members = [one for one in _list(row, "members") if one not in self.archived]
        links: Links = {
            "covers": self._summary_places(members),
            "carries": [place for one in members for place in self.carried.get(one, [])],
        }
        body = SummaryBody(text=title, title=title[:MAX_NAME_CHARS], **self.scope)
        yield Item(where, _place(row), body, from_seconds(row.get("timestamp")), links=links)

    def _overridden(self) -> dict[str, Any]:
        """When each was overridden. What a summary merged goes with it, or it would resurface."""
        ended: dict[str, Any] = {}
        for row in reversed(self.summaries.values()):
            if row.get("is_overridden") or row.get("archive_reason") == "overridden":
                successor = self.summaries.get(_text(row, "superseded_by"), row)
                ended[row["id"]] = successor.get("timestamp")
            if row["id"] in ended:
                merged = (one for one in _list(row, "merged_from") if one in self.summaries)
                ended |= dict.fromkeys(merged, ended[row["id"]])
        return ended

    def _override(self, where: str, row: Row, at: Any) -> Entries:
        body = RetractionBody(about="", reason="overridden", **self.scope)
        yield Item(
            where, _place(row, "override"), body, from_seconds(at), links={"about": _place(row)}
        )


def _episode_rows(db: apsw.Connection, table: str, episode: Any) -> list[Row]:
    query = f"SELECT *, CAST({_TABLES[table]} AS TEXT) AS id FROM {table} WHERE episode_id IS ?"
    return [row | {"id": _text(row, "id")} for row in databases.rows(db, query, episode)]


def _recognises(source: Source) -> bool:
    return source.tables >= _NEEDED


def _read(source: Source) -> Entries:
    if not _recognises(source):
        raise InvalidInput(f"{source.path.name} is not a memory3l database: it lacks its tables.")
    held = [table for table in _TABLES if table in source.tables]
    with databases.opened(source.path) as db:
        query = " UNION ".join(f"SELECT episode_id FROM {table}" for table in held)
        for (name,) in db.execute(query).fetchall():
            tables = {one: _episode_rows(db, one, name) if one in held else [] for one in _TABLES}
            episode = _Episode(source, "" if name is None else str(name), tables)
            if episode.tombstones and not episode.erased_values:
                source.note(
                    f"The source no longer shows what it erased from {name}, so other mentions "
                    "could not be looked for. Check with `verify --probe`."
                )
            yield from episode.entries()


IMPORTER = Importer("memory3l", _recognises, _read, has_ids=True)
