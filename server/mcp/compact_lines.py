"""Results as the compact tools word them: a line for each record, with its id in brackets.

Stored text is always quoted as JSON, so that it cannot pass for a line of the reply.
"""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from ...ledger.base.limits import MAX_NAME_CHARS

PREVIEW_CHARS = 300
MOST_REPLY_BYTES = 12_000
_MOST_PARTS = 5
_CUT = "[+{} characters]"
_HOW_TO_READ_ON = "For the rest of a text that was cut, call content with its id."
_LINE_BREAKS = {0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"}


class Lines:
    """Words one reply. `most_chars` is the length of a preview."""

    def __init__(self, most_chars: int | None = PREVIEW_CHARS) -> None:
        self._most_chars = most_chars
        self._has_cut = False

    def joined(self, *lines: str) -> str:
        return "\n".join(filter(None, [*lines, _HOW_TO_READ_ON * self._has_cut]))

    def quoted(self, value: Any) -> str:
        encoded = as_json(value)
        text = value if isinstance(value, str) else encoded
        if self._most_chars is None or len(text) <= self._most_chars:
            return encoded
        self._has_cut = True
        return as_json(text[: self._most_chars]) + _CUT.format(len(text) - self._most_chars)

    def page(self, page: Any, line: Callable[[Any], str], offset: int) -> tuple[list[str], str]:
        """The lines that fit, and what to say after them."""
        lines: list[str] = []
        size = 0
        for item in page.items:
            size += len((text := line(item)).encode()) + 1
            if lines and size > MOST_REPLY_BYTES:
                break
            lines.append(text)
        following = offset + len(lines)
        if lines:
            more = page.total - following
            return lines, f"{more} more: offset={following}" if more > 0 else ""
        meant = getattr(page, "did_you_mean", ())
        return lines, f"None. Similar keys: {as_json(meant)}" if meant else "None."

    def record(self, one: Any) -> str:
        wordings: dict[str, Callable[[Any], Iterator[str]]] = {
            "fact": self._fact,
            "memory": self._memory,
            "decision": self._decision,
            "attempt": self._attempt,
            "todo": self._todo,
            "reminder": self._reminder,
        }
        if one.state == "erased":
            return f"[{one.id} erased]"
        parts = wordings[one.kind](one) if one.kind in wordings else [self.quoted(one.text)]
        return f"{'; '.join(parts)} {_label(one)}"

    def hit(self, one: Any) -> str:
        said = f"{as_json(one.role[:40])} on {one.valid_from:%Y-%m-%d}: " if one.role else ""
        status = f"; {one.status}" if one.status else ""
        outdated = "; a value in it has changed since" if one.superseded_facts else ""
        return f"{said}{self.quoted(one.text)}{status}{outdated} {_label(one)}"

    def due(self, one: Any) -> str:
        return (
            f"Reconsider {self.quoted(one.title)}, where {self.quoted(one.chosen)} was chosen: "
            f"{self.quoted(one.reason)} [{one.decision_id}]"
        )

    def hints(self, written: Any) -> Iterator[str]:
        """What a write's result points out."""
        for due in getattr(written, "reopened", ())[:_MOST_PARTS]:
            yield f"Tell the user: {self.due(due)}"
        if (more := len(getattr(written, "reopened", ())) - _MOST_PARTS) > 0:
            yield f"{more} more decisions were reopened: show review."
        if conflict := getattr(written, "conflict", None):
            yield self._conflict(conflict)
        for like in getattr(written, "similar", ())[:_MOST_PARTS]:
            yield f"Similar, so retract one if they mean the same: {as_json(like.text)} [{like.id}]"
        if same := getattr(written, "same_title", ())[:_MOST_PARTS]:
            yield f"Same title, so it may supersede: {', '.join(same)}"
        if successor := getattr(written, "successor", None):
            yield f"It recurs as {successor}."

    def report(self, report: Any) -> str:
        by_status: dict[str, list[str]] = {}
        for check in report.checks:
            by_status.setdefault(check.status, []).append(check.id)
        lines = [
            f"Verdict: {report.verdict}. {report.events} events. {report.covers}",
            report.caveat or "",
            "; ".join(f"{status}: {', '.join(ids)}" for status, ids in by_status.items()),
        ]
        for check in report.checks:
            lines += [
                f"{one.severity} {one.code}: expected {as_json(one.expected[:PREVIEW_CHARS])}, "
                f"found {as_json(one.found[:PREVIEW_CHARS])}. {one.action} "
                f"[{' '.join(one.ids[:_MOST_PARTS])}]"
                for one in check.findings
            ]
            if more := check.findings_total - len(check.findings):
                lines.append(f"{more} more in {check.id}. `tallybook verify` lists them.")
        return self.joined(*lines)

    def _fields(self, one: Any, *names: str) -> Iterator[str]:
        for name in names:
            if value := getattr(one, name):
                yield f"{name} {self.quoted(value)}"

    def _conflict(self, stronger: Any) -> str:
        return (
            f"a {stronger.source_class} source says {self.quoted(stronger.value)} [{stronger.id}]"
        )

    def _fact(self, one: Any) -> Iterator[str]:
        is_plain = len(one.key) < MAX_NAME_CHARS and one.key.replace(".", "_").isidentifier()
        yield f"{one.key if is_plain else self.quoted(one.key)} = {self.quoted(one.value)}"
        if one.conflict:
            yield self._conflict(one.conflict)

    def _memory(self, one: Any) -> Iterator[str]:
        yield self.quoted(one.text)
        yield from self._fields(one, "key", *("type",) * (one.type != "note"), "tags", "pinned")

    def _decision(self, one: Any) -> Iterator[str]:
        yield f"{self.quoted(one.title)}: chose {self.quoted(one.chosen)}"
        yield f"{one.status}, due for review" if one.stale else one.status
        if one.outcome:
            yield f"outcome {one.outcome.result}"
            yield from self._fields(one.outcome, "lessons")
        if self._most_chars is None:
            yield from self._fields(one, "goal", "assumptions", "alternatives", "review_after")
        elif one.alternatives:
            yield f"rejected {self.quoted([other.label for other in one.alternatives])}"
        if one.superseded_by:
            yield f"superseded by {one.superseded_by}"

    def _attempt(self, one: Any) -> Iterator[str]:
        yield f"{self.quoted(one.approach)} {one.result}"
        yield from self._fields(one, "observed", "lesson")
        if self._most_chars is None:
            yield from self._fields(one, "environment", "reusable_when", "decision")
        if getattr(one, "reusable", False) and one.reusable_when:
            yield "worth trying again now"

    def _todo(self, one: Any) -> Iterator[str]:
        yield f"{self.quoted(one.text)} {one.status}"
        yield from self._fields(one, "due", "overdue", *("priority",) * (one.priority != "medium"))
        yield from self._fields(one, "list", "recurrence", "parent", "open_blockers", "blocked_on")
        if self._most_chars is None:
            yield from self._fields(one, "notes", "subtasks")
            yield from (f"comment {self.quoted(comment.text)}" for comment in one.comments)

    def _reminder(self, one: Any) -> Iterator[str]:
        yield self.quoted(one.text)
        yield from self._fields(one, "at", "keywords", "status")


def as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode().translate(_LINE_BREAKS)


def _label(one: Any) -> str:
    """What nearly every record has in common is left unsaid."""
    words = [one.key if one.kind == "todo" and one.key else one.id]
    if one.state != "live":
        words.append(one.state)
        if ended := getattr(one, "ended_at", None):
            words.append(f"{ended:%Y-%m-%d}")
    if one.source_class != "agent_claimed" and one.kind != "turn":
        words.append(one.source_class)
    return f"[{' '.join(filter(None, words))}]"
