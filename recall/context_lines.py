"""One record as one line of the block for a prompt.

Stored text is always a JSON string on a line that begins with a dash and ends with its source, so
it cannot pose as a heading or as another record.
"""

import re

from ..ledger.base import clock
from ..ledger.event import Event, encode_json
from ..ledger.kinds.base import Scoped
from ..ledger.kinds.decisions import DecisionBody
from ..ledger.kinds.records import FactBody, SummaryBody, TurnBody
from ..ledger.kinds.todos import ReminderBody, TodoBody
from ..projections.state import decisions, outdated, todos
from ..projections.state.conflicts import contradicted_by
from ..projections.state.review import Assessment, Breach, JudgedAttempt
from ..projections.state.revisions import Revisions
from ..projections.state.sentences import text_of
from ..projections.state.view import View

_TITLE_CHARS = 80
_NAME_CHARS = 120
_LINE_BREAKS = {0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"}


def estimate_tokens(text: str) -> int:
    """High for common tokenizers: three ASCII characters, or two other bytes, to a token."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-(2 * plain + 3 * (len(text.encode()) - plain)) // 6)


def _quoted(value: object, most_chars: int) -> str:
    encoded = encode_json(value).decode()
    text = value if isinstance(value, str) else encoded
    if len(text) > most_chars:
        encoded = f"{encode_json(text[:most_chars]).decode()} (cut; `content` gives all of it)"
    return encoded.translate(_LINE_BREAKS)


def _line(text: str, event: Event, body: Scoped) -> str:
    source: str = body.source_class
    if isinstance(body, TurnBody):
        source = clock.to_text(event.header.start)[:10]
    return f"- {text} [{event.id} {source}]"


def _to_the_minute(iso: str) -> str:
    return re.sub(r"(T\d\d:\d\d):[\d.]+", r"\1", iso)


def _cause(breach: Breach) -> str:
    if breach.record and isinstance(fact := breach.record.body, FactBody):
        return f"{_quoted(fact.key, _NAME_CHARS)} is {_quoted(fact.value, _NAME_CHARS)}"
    return "its outcome failed" if breach.cause == "outcome" else "its review date has passed"


class Lines:
    def __init__(self, view: View, most_chars: int) -> None:
        self._view = view
        self._most_chars = most_chars
        self.revisions = Revisions(view)

    def record(self, event: Event, body: Scoped, *, with_kind: bool = False) -> str:
        if isinstance(body, FactBody):
            text = (
                f"{_quoted(body.key, _NAME_CHARS)} = {self._cut(body.value)}{self._conflict(event)}"
            )
        elif isinstance(body, TurnBody):
            speaker = body.role if body.author is None else f"{body.author} ({body.role})"
            text = f"{_quoted(speaker, _NAME_CHARS)}: {self._cut(body.text)}"
        elif isinstance(body, DecisionBody):
            status = decisions.state_of(self._view.snapshot, event, body, self._view.moment).status
            text = f"decision ({status}) {self._cut(body.display_text())}"
        else:
            said = text_of(self._view.snapshot, body)
            text = (f"{body.KIND} " if with_kind else "") + self._cut(said)
        return _line(text + self._outdated(event), event, body)

    def title(self, event: Event, body: SummaryBody) -> str:
        return _line(_quoted(body.title or body.text, _TITLE_CHARS), event, body)

    def due_decision(self, assessment: Assessment) -> str:
        event, body = assessment.state.event, assessment.state.body
        breaches = assessment.open_breaches
        causes = " and ".join(dict.fromkeys(map(_cause, breaches)))
        text = f"{self._cut(body.title)} chose {self._cut(body.chosen)}, but {causes}"
        if labels := assessment.labels(breaches):
            text += f"; reconsider {self._cut(labels)}"
        return _line(text, event, body)

    def failed_attempt(self, attempt: JudgedAttempt) -> str:
        again = " (its conditions for trying again are now met)" if attempt.is_reusable else ""
        return _line(self._cut(attempt.body.display_text()) + again, attempt.event, attempt.body)

    def todo(self, event: Event, body: TodoBody) -> str:
        """For an open one. Only what is out of the ordinary is said."""
        view = self._view
        waits_for = todos.open_blockers(view.snapshot, body, view.moment)
        waits_for += [_quoted(body.blocked_on, _NAME_CHARS)] if body.blocked_on else []
        due = "OVERDUE, was due" if todos.is_overdue(body, view.moment.at) else "due"
        notes = [
            body.due and f"{due} {_to_the_minute(body.due)}",
            body.status != "todo" and not waits_for and body.status.replace("_", " "),
            waits_for and f"blocked by {', '.join(waits_for)}",
            body.priority not in ("medium", "none") and f"{body.priority} priority",
            body.recurrence,
            body.parent and f"part of {body.parent}",
        ]
        said = "; ".join(note for note in notes if isinstance(note, str))
        return _line(f"{body.key} {self._cut(body.text)}{said and f' ({said})'}", event, body)

    def reminder(self, event: Event, body: ReminderBody) -> str:
        keywords = _quoted(body.keywords, _NAME_CHARS)
        why = f"set for {_to_the_minute(body.at)}" if body.at else f"on the mention of {keywords}"
        return _line(f"{self._cut(body.text)} ({why})", event, body)

    def _cut(self, value: object) -> str:
        return _quoted(value, self._most_chars)

    def _conflict(self, event: Event) -> str:
        stronger = contradicted_by(self._view, event)
        if stronger is None or not isinstance(held := stronger.body, FactBody):
            return ""
        value = _quoted(held.value, _NAME_CHARS)
        return f" (conflict: a stronger source, {held.source_class} {stronger.id}, says {value})"

    def _outdated(self, event: Event) -> str:
        later = self.revisions.of(event)
        see = f": see {later.id}" if later else ""
        if isinstance(event.body, TurnBody) and any(outdated.changed_since(self._view, event)):
            return f" (a fact drawn from this has since changed{see})"
        return f" (may be replaced{see})" if later else ""
