"""Bringing a map in line with the code: what is new, changed or gone is written, in one commit."""

from collections import Counter
from collections.abc import Callable
from typing import Any, Protocol

from msgspec.structs import replace

from ...ledger.base import progress
from ...ledger.base.errors import InvalidInput
from ...ledger.crypto import chain
from ...ledger.event import Event, seq_of
from ...ledger.kinds.base import Scope, Scoped
from ...ledger.kinds.graph import ConfirmationBody, EntityBody, RelationBody, RevisionBody
from ...ledger.kinds.imports import ImportBody
from ...ledger.kinds.records import RetractionBody
from ...ledger.transaction import Transaction
from ...projections.state.standing import moment_of
from ...projections.tables import names, records
from ...text.decoding import without_surrogates
from ..reading.importer import Skip, present
from ..reading.source import Source
from . import earlier
from .drawing import ROOT, Part, Sentence, draw, is_under
from .earlier import FORMAT, Held
from .tree import LANGUAGES, folders_above, git

_ERASED = "it was erased here. `--if-shifted import-all` records it again"


class Writer(Protocol):
    """Writes an import's note, records and event, as for any other source."""

    counts: Counter[str]

    def append(self, body: Scoped, start: None, end: None, origin: str | None) -> Event: ...

    def conclude(self, body: ImportBody, origin: str, found: list[int]) -> Event: ...


def _path_of(name: str) -> str:
    return "" if name == ROOT else name.partition("::")[0]


class CodeImport:
    """`already_present` counts the entities and relations that needed no event."""

    def __init__(
        self,
        transaction: Transaction,
        source: Source,
        writer: Callable[[Transaction, str, dict[str, str]], Writer],
        overrides_erasures: bool,
    ) -> None:
        self._transaction, self._source = transaction, source
        self._overrides_erasures = overrides_erasures
        self._map, self._tree = earlier.map_for(transaction, source)
        self._part = earlier.part_of(self._tree, source.path)
        self._commit = git(self._tree.root, "rev-parse", "--verify", "HEAD")
        # A first import is numbered by its note, which is the next event.
        self._number = self._map.imports[0][1].source if self._map.imports else transaction.size + 1
        # The root and not the part, whose name must go when it is erased.
        details = present(path=without_surrogates(str(self._tree.root)), prefix=self._map.prefix)
        self.writer = writer(transaction, FORMAT, details)
        self.already_present = 0
        self.skips: list[Skip] = []

    def run(self) -> Event | None:
        drawing = draw(self._tree, self._part)
        self._unread = {p: why for p, why in self._tree.problems.items() if is_under(p, self._part)}
        self.skips += [Skip(path or ROOT, why) for path, why in sorted(self._unread.items())]
        gone = [n for n in self._map.entities if n not in drawing.parts and self._was_read(n)]
        if not (drawing.parts or gone or self.skips):
            raise InvalidInput(
                f"{self._source.path.name} has no source code, or `.gitignore` leaves it all out. "
                f"These files are read: {' '.join(LANGUAGES)}."
            )
        had = set(self._map.entities)
        self._others = self._named_by_others()
        for name, part in drawing.parts.items():
            self._record(name, part)
        self._retract(set(gone), drawing.sentences)
        for done, sentence in enumerate(drawing.sentences, 1):
            self._relate(sentence)
            progress.report("Recording relations", done, len(drawing.sentences))
        self._confirm([name for name in drawing.parts if name in had], had)
        if self._map.prefix:
            self._source.note(
                f"The project maps another tree too, so these names begin with {self._map.prefix}"
            )
        return self._conclude() if self.writer.counts else None

    def _was_read(self, name: str) -> bool:
        """What is in a file that does not parse stays as it was, and so do the folders above."""
        path = _path_of(name)
        return is_under(path, self._part) and not any(
            is_under(path, one) or is_under(one, path) for one in self._unread
        )

    def _named_by_others(self) -> dict[str, str]:
        """Entities that someone recorded under a name that the map may need."""
        db, source = self._transaction.db, self._source
        if (scope := names.scope_number(db, Scope(source.project, source.user))) is None:
            return {}
        held = records.Selection(
            scopes=[scope], kinds=[EntityBody.KIND], holding_at=moment_of(self._transaction)
        )
        own = {seq_of(one.id) for one in self._map.entities.values()}
        events = (self._transaction.event(seq) for seq in records.find(db, held) if seq not in own)
        return {one.body.name: one.id for one in events if isinstance(one.body, EntityBody)}

    def _origin(self, *place: str) -> str:
        ledger_id = self._transaction.controls.ledger_id
        return chain.origin(ledger_id, FORMAT, "\n".join((str(self._number), *place)))

    def _is_erased(self, origin: str) -> bool:
        return origin in self._map.erased and not self._overrides_erasures

    def _within(self, name: str) -> list[str] | None:
        """The ids of the file and the folders around it. None if one of those was erased."""
        path = _path_of(name)
        around = [path] * ("::" in name) + [folder or ROOT for folder in folders_above(path)]
        held = [self._map.entities.get(one) for one in around]
        return [one.id for one in held if one] if all(held) else None

    def _write(self, body: Scoped, name: str, origin: str | None = None) -> Event:
        sources = [
            f"file:{_path_of(name) or ROOT}",
            *[f"commit:{self._commit}"] * bool(self._commit),
        ]
        known: dict[str, Any] = {"source_class": "tool_observed", "sources": sources}
        return self.writer.append(replace(body, **known, **self._source.scope), None, None, origin)

    def _record(self, name: str, part: Part) -> None:
        entities, full_name = self._map.entities, self._map.prefix + name
        if (within := self._within(name)) is None:
            return
        held = entities.get(name)
        if held is None and full_name in self._others:
            # A second entity of that name would supersede it, so the map adds to it instead.
            held = Held(self._others[full_name], "", {})
        if held is None:
            if self._is_erased(origin := self._origin(name)):
                self.skips.append(Skip(name, _ERASED))
                return
            said = present(**part.properties)
            entity = EntityBody(name=full_name, type=part.type, properties=said, within=within)
            entities[name] = Held(self._write(entity, name, origin).id, part.type, said)
            return
        entities[name] = held
        changed = {k: v for k, v in part.properties.items() if held.properties.get(k, "") != v}
        # Only a revision with words in it has an origin, which keeps those out once erased.
        words = {"signature", "doc"} & changed.keys()
        if words and self._is_erased(self._origin(name, "revised")):
            changed, words = {k: v for k, v in changed.items() if k not in words}, set()
        type = None if part.type == held.type else part.type
        if changed or type:
            revision = RevisionBody(
                about=held.id, name=full_name, type=type, properties=changed, within=within
            )
            self._write(revision, name, self._origin(name, "revised") if words else None)
        else:
            self.already_present += 1

    def _retract(self, gone: set[str], wanted: dict[Sentence, None]) -> None:
        for sentence, relation in self._map.relations.items():
            is_unsaid = sentence not in wanted and self._was_read(sentence.subject)
            # Whether a file that does not parse still has the symbol cannot be told.
            is_unsaid = is_unsaid and _path_of(sentence.object) not in self._tree.problems
            if is_unsaid or sentence.subject in gone or sentence.object in gone:
                self._write(RetractionBody(about=relation), sentence.subject)
        for name in sorted(gone):
            ended = RetractionBody(about=self._map.entities.pop(name).id, reason="Not in the code.")
            self._write(ended, name)

    def _relate(self, sentence: Sentence) -> None:
        entities, prefix = self._map.entities, self._map.prefix
        subject, object = entities.get(sentence.subject), entities.get(sentence.object)
        if sentence in self._map.relations:
            self.already_present += 1
        elif subject and object and not self._is_erased(origin := self._origin(*sentence)):
            own = [] if "::" in sentence.subject else [subject.id]
            relation = RelationBody(
                subject=subject.id,
                object=object.id,
                subject_name=prefix + sentence.subject,
                object_name=prefix + sentence.object,
                type=sentence.type,
                within=[*own, *(self._within(sentence.subject) or ())],
            )
            self._write(relation, sentence.subject, origin)

    def _confirm(self, seen: list[str], had: set[str]) -> None:
        """One confirmation covers all that is within a folder, if all of that was read."""
        doubted = [one for one in self._unread if one in had or not one]
        done: set[str] = set()
        for name in seen:
            path = _path_of(name)
            is_whole = is_under(path, self._part) and not any(is_under(p, path) for p in doubted)
            if is_whole and "::" not in name and done.isdisjoint(folders_above(path)):
                done.add(path)
                self._write(ConfirmationBody(about=self._map.entities[name].id), name)

    def _conclude(self) -> Event:
        imported = self.writer.counts.total()
        body = ImportBody(
            format=FORMAT,
            source=self._number,
            read=imported + self.already_present + len(self.skips),
            imported=imported,
            already_present=self.already_present,
            skipped=len(self.skips),
            counts=dict(sorted(self.writer.counts.items())),
            overrides_erasures=self._overrides_erasures,
        )
        return self.writer.conclude(body, self._origin(), [])
