"""Who dismissed which warnings, and whether that counts as a review."""

from collections.abc import Container, Sequence

from msgspec.structs import replace

from ...ledger.base import caller, clock
from ...ledger.event import Event
from ...ledger.kinds.records import DismissalBody
from ...text.folding import Phrases
from ..reports.report import CheckResult, Dismissal
from .examination import Examination


class Dismissals:
    def __init__(self, exam: Examination) -> None:
        self._exam = exam
        self._seen: list[tuple[Event, DismissalBody]] = []
        # The warnings that a person dismissed. One that only an agent dismissed still stands.
        self.reviewed: set[str] = set()

    def see(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(body := event.body, DismissalBody) and event.seq not in self._exam.erased:
                self._seen.append((event, body))
                if not caller.is_agents_word(body.via):
                    self.reviewed.add(body.finding)

    def listed_in(self, result: CheckResult, findings: Container[str]) -> CheckResult:
        """With the dismissals of those findings, whether or not they count."""
        options = self._exam.options
        its, probes = (
            [one for one in self._seen if one[1].finding in findings],
            Phrases(options.probes),
        )
        listed = [self._entry(*one, probes) for one in its[options.offset :][: options.limit]]
        return replace(result, dismissals=listed, dismissals_total=len(its))

    def _entry(self, event: Event, body: DismissalBody, probes: Phrases) -> Dismissal:
        is_withheld = event.seq in self._exam.mentioned or probes.found_in_any(body.user_text())
        return Dismissal(
            id=event.id,
            finding=body.finding,
            dismissed_at=clock.to_datetime(event.header.recorded_at),
            actor=None if is_withheld else body.actor,
            reason=None if is_withheld else body.reason,
            via=body.via,
            is_request=caller.is_agents_word(body.via),
            note_withheld=is_withheld,
            token_id=body.token_id,
        )
