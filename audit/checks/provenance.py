"""I3: does every record rest on what it says that it rests on?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...ledger.event import Event, Header, is_record_id, seq_of
from ...ledger.kinds.attestations import AttestationBody
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.records import FactBody, TurnBody
from ...projections.state import attestations
from ...projections.tables import records
from ..evidence.examination import Examination
from ..language.value_match import value_occurs
from .check import Check, Problem

_LARGE_BATCH = 10
_MANY_FACTS = 10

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
    "a fact's text or number to occur in the turns that it cites",
    "that it does not",
    "Read them with `evidence`. Retract the fact if they do not support it, or dismiss this.",
    dismissible=True,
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


def _scalars(value: object) -> Iterator[str | int | float]:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _scalars(child)
    elif isinstance(value, str | int | float) and not isinstance(value, bool) and value != "":
        yield value


class Provenance(Check):
    ID = "provenance"
    PROBLEMS = (
        EVIDENCE_UNRESOLVED,
        ATTESTATION_INVALID,
        VERIFIER_NOT_TRUSTED,
        VALUE_NOT_IN_EVIDENCE,
        UNSUPPORTED_CLAIM,
        BLANKET_CITATION,
    )

    def __init__(self, exam: Examination) -> None:
        super().__init__(exam)
        self._doubts: list[tuple[Problem, int, str, Sequence[str]]] = []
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
                if isinstance(body, FactBody) and cited is not None:
                    self._weigh(event, body, cited)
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

    def _resolve(self, event: Event, body: Scoped) -> list[Scoped] | None:
        """The bodies that it cites, or None if any of them cannot be read."""
        cited: list[Scoped] = []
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
                    if link_type == "cites" and isinstance(target.body, Scoped):
                        cited.append(target.body)
                else:
                    self.found(EVIDENCE_UNRESOLVED, [event.id, record_id], record_id)
                    is_whole = False
        return cited if is_whole else None

    def _weigh(self, event: Event, fact: FactBody, cited: list[Scoped]) -> None:
        if not cited:
            if fact.source_class == "agent_claimed" and not fact.sources:
                self._doubts.append((UNSUPPORTED_CLAIM, event.seq, event.id, ()))
            return
        if len(cited) >= _LARGE_BATCH:
            self._large_batches[frozenset(fact.evidence)].append(event.header)
        if isinstance(fact.value, str) and value_occurs(fact.value, cited[0].display_text()):
            return
        # Of a list or an object one part is enough: the rest may be the extractor's own labels.
        parts = list(_scalars(fact.value))
        if parts and any(isinstance(one, TurnBody) for one in cited):
            texts = [one.display_text() for one in cited]
            texts += [one.author for one in cited if isinstance(one, TurnBody) and one.author]
            if not any(value_occurs(part, text) for text in texts for part in parts[:64]):
                self._doubts.append((VALUE_NOT_IN_EVIDENCE, event.seq, event.id, fact.evidence))

    def finish(self) -> None:
        # Retracting a doubtful fact is the remedy, so it ends the warning.
        retracted = (
            records.retracted(self.exam.trusted_db, self.exam.now)
            if self._doubts or self._large_batches
            else set()
        )
        for problem, seq, record_id, cited in self._doubts:
            if seq not in retracted:
                self.found(problem, [record_id, *cited])
        for batch, headers in self._large_batches.items():
            facts = [header.id for header in headers if header.seq not in retracted]
            if len(facts) >= _MANY_FACTS:
                self.found(BLANKET_CITATION, facts, len(facts), len(batch))
