"""I3: does every record rest on what it says that it rests on?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from ...ledger.event import Event, Header, is_record_id, seq_of
from ...ledger.kinds.attestations import AttestationBody
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.graph import ObservationBody
from ...ledger.kinds.records import FactBody, MemoryBody, SummaryBody, TurnBody
from ...ledger.kinds.todos import ReminderBody, TodoBody
from ...projections.state import attestations
from ...projections.tables import records
from ...text.folding import Phrases
from ..evidence.examination import Examination
from ..evidence.sources import Sources
from ..language.endings import ending_of, is_first_given_up
from ..language.passages import may_deny
from ..language.support import Comparison, Gap, Setting, denial_of
from ..language.support_details import Source
from ..language.value_match import occurs_verbatim, value_occurs
from ..reports.wording import cut_short
from .check import Check, Problem

LARGE_BATCH = 10
_MANY_FACTS = 10
_MOST_PARTS = 64
_SENTENCE_WORDS = 4
_SHORT_TURN_CHARS = 1_000
_SUPPORTING_LINKS = ("cites", "covers", "carries")
_PROSE = (MemoryBody, ObservationBody, SummaryBody)
_READ_THEM = (
    "Read them with `evidence`. Retract the record if they do not support it, or dismiss this."
)

EVIDENCE_UNRESOLVED = Problem(
    "evidence_unresolved",
    "fail",
    "what a record refers to, to be an earlier, intact event",
    "that {0} is missing, changed or later",
    "See what `chain` found, and restore a backup that verifies.",
)
ATTESTATION_INVALID = Problem(
    "attestation_invalid",
    "fail",
    "an attestation to hold its verifier's signature of the fact",
    "a signature that does not match",
    "It verifies nothing. Find out who wrote it with `explain`, then erase it.",
)
VERIFIER_NOT_TRUSTED = Problem(
    "verifier_not_trusted",
    "fail",
    "an attestation's verifier to have been trusted when it was recorded",
    "a key that was not",
    "It verifies nothing. Find out who wrote it with `explain`, then erase it.",
)
VALUE_NOT_IN_EVIDENCE = Problem(
    "value_not_in_evidence",
    "warn",
    "a fact's value to be in the turns that it cites",
    "no support for {0}",
    _READ_THEM,
    dismissible=True,
    withheld="it",
)
WORDS_NOT_IN_EVIDENCE = Problem(
    "words_not_in_evidence",
    "warn",
    "a record's names, numbers, dates and main words to be in what it cites",
    "no support for {0}",
    _READ_THEM,
    dismissible=True,
    withheld="some of them",
)
NEGATION_DIFFERS = Problem(
    "negation_differs",
    "warn",
    "a record and what it cites to agree on what is not so",
    "that only one of them says {0}",
    _READ_THEM,
    dismissible=True,
    withheld='"not"',
)
WRONG_SPEAKER = Problem(
    "wrong_speaker",
    "warn",
    "a record to be about the person whom the turns that it cites are about",
    "another speaker's words given to {0}",
    _READ_THEM,
    dismissible=True,
    withheld="this person",
)
UNSUPPORTED_CLAIM = Problem(
    "unsupported_claim",
    "warn",
    "a fact that an agent claims to have evidence or sources",
    "neither",
    "Record facts with `evidence` or `sources`. Retract this one, or dismiss the warning.",
    dismissible=True,
)
BLANKET_CITATION = Problem(
    "blanket_citation",
    "warn",
    "each fact to cite the turns that state it",
    "{0} facts that all cite the same {1} records",
    "Have the extractor cite single turns, or dismiss this warning.",
    dismissible=True,
)


_PROBLEM_OF = {
    "words": WORDS_NOT_IN_EVIDENCE,
    "negation": NEGATION_DIFFERS,
    "speaker": WRONG_SPEAKER,
}


def _scalars(value: object) -> Iterator[str | int | float]:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _scalars(child)
    elif isinstance(value, str | int | float) and not isinstance(value, bool) and value != "":
        yield value


def _is_plainly_stated(fact: FactBody, cited: Event) -> bool:
    """The usual case, which needs no closer reading."""
    turn = cited.body
    if not isinstance(turn, TurnBody) or len(turn.text) > _SHORT_TURN_CHARS:
        return False
    value, text = fact.value, turn.text
    if not isinstance(value, str) or not occurs_verbatim(value, text):
        return False
    return not (may_deny(text) or is_first_given_up(value, text))


def _is_extracted_task(body: Scoped) -> bool:
    """Any other, and any later version, may cite the turn that prompted or finished it."""
    is_first = isinstance(body, ReminderBody) or (
        isinstance(body, TodoBody) and not body.created_at
    )
    return is_first and (body.actor or "").startswith("extractor:")


def _is_edit(body: Scoped, cited: Sequence[Event]) -> bool:
    """A memory edited in a file cites the version that it replaces. Its support is the file."""
    return "markdown-sync" in body.sources and [one.header.kind for one in cited] == [body.KIND]


def _prose_of(body: Scoped) -> str | None:
    """What a record says in sentences. A short value has to be found whole instead."""
    if isinstance(body, FactBody):
        value = body.value
        return value if isinstance(value, str) and value.count(" ") >= _SENTENCE_WORDS - 1 else None
    if isinstance(body, TodoBody | ReminderBody):
        return body.text
    return body.content if isinstance(body, ObservationBody) else body.display_text()


def _labels(body: Scoped) -> list[str]:
    """The names that a record is filed under, which it may use with no evidence."""
    about = body.name if isinstance(body, ObservationBody) else None
    return list(filter(None, (body.project, body.user, body.agent, body.episode, about)))


class Provenance(Check):
    ID = "provenance"
    PROBLEMS = (
        EVIDENCE_UNRESOLVED,
        ATTESTATION_INVALID,
        VERIFIER_NOT_TRUSTED,
        VALUE_NOT_IN_EVIDENCE,
        WORDS_NOT_IN_EVIDENCE,
        NEGATION_DIFFERS,
        WRONG_SPEAKER,
        UNSUPPORTED_CLAIM,
        BLANKET_CITATION,
    )

    def __init__(self, exam: Examination) -> None:
        super().__init__(exam)
        self._sources = Sources(exam)
        self._probes = Phrases(exam.options.probes)
        self._unsupported: list[Header] = []
        # Each record that its evidence alone does not support, and the seqs of that evidence.
        self._doubts: list[tuple[int, list[int]]] = []
        self._large_batches: dict[frozenset[str], list[Header]] = defaultdict(list)

    def see(self, events: Sequence[Event]) -> None:
        admits = self.exam.subset.admits if self.exam.subset else None
        for event in events:
            body = event.body
            if not isinstance(body, Scoped) or (admits and not admits(body)):
                continue
            is_fact = isinstance(body, FactBody)
            if is_fact or event.header.links:
                self.examined += 1
                cited = self._resolve(event, body)
                if cited is not None and (
                    is_fact
                    or (isinstance(body, _PROSE) and not _is_edit(body, cited))
                    or _is_extracted_task(body)
                ):
                    self._weigh(event, body, cited)
            if isinstance(body, MemoryBody) and not body.evidence and not body.sources:
                self.counts["memories_without_evidence"] += 1
            if isinstance(body, AttestationBody):
                self._check_attestation(event, body)

    def _check_attestation(self, event: Event, body: AttestationBody) -> None:
        fact = self.exam.event(seq_of(body.about)) if is_record_id(body.about) else None
        if fact is None or not attestations.is_signed(body, fact):
            self.found(ATTESTATION_INVALID, [event.id, body.about])
            return
        controls = self.exam.head().controls
        trusted_by = attestations.trusted_keys(controls, event.seq).get(body.verifier)
        if trusted_by is None:
            self.found(VERIFIER_NOT_TRUSTED, [event.id, body.about])
        elif trusted_by == attestations.trusted_keys(controls, self.exam.size).get(body.verifier):
            self.counts["attestations_valid"] += 1
        else:
            self.counts["attestations_revoked"] += 1

    def _resolve(self, event: Event, body: Scoped) -> list[Event] | None:
        """The records that it rests on, or None if any of them cannot be read."""
        cited: list[Event] = []
        is_whole = True
        for link_type, ids in body.references().items():
            for record_id in ids:
                seq = int(record_id[1:].partition("-")[0])
                target = self.exam.event(seq) if seq < event.header.seq else None
                if target and target.id == record_id and seq in self.exam.erased:
                    self.counts["evidence_erased"] += 1
                    is_whole = False
                elif target and target.id == record_id and target.body is not None:
                    self.counts["evidence_intact"] += 1
                    if link_type in _SUPPORTING_LINKS and isinstance(target.body, Scoped):
                        cited.append(target)
                else:
                    self.found(EVIDENCE_UNRESOLVED, [event.id, record_id], record_id)
                    is_whole = False
        return cited if is_whole else None

    def _weigh(self, event: Event, body: Scoped, cited: list[Event]) -> None:
        if isinstance(body, FactBody):
            if not cited and body.source_class == "agent_claimed" and not body.sources:
                self._unsupported.append(event.header)
            if len(cited) >= LARGE_BATCH:
                self._large_batches[frozenset(body.evidence)].append(event.header)
            if cited and _is_plainly_stated(body, cited[0]):
                return
        if cited and self._gap(body, cited, None):
            self._doubts.append((event.seq, [one.seq for one in cited]))

    def _gap(self, body: Scoped, cited: list[Event], setting: Setting | None) -> Gap | None:
        """With no `setting` it doubts more. `finish` looks again at those few records."""
        sources = [self._sources.of(one) for one in cited]
        prose, roots = _prose_of(body), self._sources.roots
        if prose is None:
            # A value may be worked out from other records, as a total is.
            if isinstance(body, FactBody) and any(one.role for one in sources):
                return self._gap_in_value(body, sources)
            return None
        labels = _labels(body)
        is_summary = isinstance(body, SummaryBody)
        known = setting or Setting(labels)
        comparison = Comparison(prose, sources, known, roots, is_summary=is_summary)
        gap = comparison.gap()
        if gap and gap.kind != "words" and isinstance(body, TodoBody | ReminderBody):
            return None  # "We have not written tests" does support "Write tests".
        if comparison.is_translated and gap is None:
            self.counts["in_another_language"] += 1
        return gap

    def _gap_in_value(self, fact: FactBody, sources: list[Source]) -> Gap | None:
        texts: list[Source | str] = [*sources, *(one.speaker for one in sources if one.speaker)]
        # Of a list or an object one part is enough: the rest may be the extractor's own labels.
        parts = list(islice(_scalars(fact.value), _MOST_PARTS))
        if parts and not any(value_occurs(part, text) for text in texts for part in parts):
            return Gap("words", list(map(str, parts)))
        stated = [str(part) for part in parts if any(value_occurs(part, one) for one in sources)]
        denials = [denial_of(fact.key, part, sources, self._sources.roots) for part in stated]
        if denials and denials[0] and all(denials):
            return Gap("negation", [denials[0].clause])
        endings = [ending_of(fact.key, part, (one.text for one in sources)) for part in stated]
        if endings and endings[0] and all(endings):
            return Gap("negation", [endings[0]])
        return None

    def _report(self, event: Event, body: Scoped, cited: list[Event]) -> None:
        gap = self._gap(body, cited, self._sources.setting(_labels(body), cited))
        if gap is None:
            return
        is_value = gap.kind == "words" and isinstance(body, FactBody)
        problem = VALUE_NOT_IN_EVIDENCE if is_value else _PROBLEM_OF[gap.kind]
        # A forged record's words are not to be repeated to an agent as if they were the ledger's.
        is_forged = self.exam.faults or self.exam.head_failure or self.exam.mismatch
        is_private = is_forged or any(
            one.seq in self.exam.mentioned
            or (self._probes and one.body and self._probes.found_in_any(one.body.user_text()))
            for one in (event, *cited)
        )
        words = problem.withheld if is_private else cut_short('"' + '", "'.join(gap.words) + '"')
        self.found(problem, [event.id, *(one.id for one in cited)], words)

    def _is_put_right(self, event: Event, retracted: set[int]) -> bool:
        """A to-do is deleted or reworded in its newest version."""
        body, exam = event.body, self.exam
        if event.seq in retracted or not isinstance(body, TodoBody):
            return event.seq in retracted
        seqs = records.versions_of(exam.trusted_db, [event.header.slot or event.seq], exam.size)
        newest = exam.event(seqs[-1]) if seqs else None
        if newest is None or not isinstance(newest.body, TodoBody):
            return False
        return newest.seq in retracted or newest.body.text != body.text

    def finish(self) -> None:
        exam = self.exam
        # Retracting a doubtful record is the remedy, so it ends the warning.
        has_doubts = self._doubts or self._unsupported or self._large_batches
        retracted = records.retracted(exam.trusted_db, exam.now) if has_doubts else set()
        for seq, seqs in self._doubts:
            event = exam.event(seq)
            if (
                event
                and isinstance(event.body, Scoped)
                and not self._is_put_right(event, retracted)
            ):
                self._report(event, event.body, list(filter(None, map(exam.event, seqs))))
        if "in_another_language" in self.counts:
            self.notes.append(
                "Of a record in another language than its evidence, only numbers are compared."
            )
        for header in self._unsupported:
            if header.seq not in retracted:
                self.found(UNSUPPORTED_CLAIM, [header.id])
        for batch, headers in self._large_batches.items():
            facts = [header.id for header in headers if header.seq not in retracted]
            if len(facts) >= _MANY_FACTS:
                self.found(BLANKET_CITATION, facts, len(facts), len(batch))
