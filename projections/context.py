"""The block for a prompt: what fits a token budget, in a fixed order."""

from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec
from msgspec.structs import replace

from ..ledger.event import Event, encode_json
from ..ledger.kinds.base import Scoped
from ..ledger.kinds.records import FactBody, SummaryBody, TurnBody
from . import names, records
from .view import View

Section = Literal["recent_turns", "current_values", "older_summaries", "active_summaries"]

_HEADINGS: dict[Section, str] = {
    "recent_turns": "## Recent turns",
    "current_values": "## Current values",
    "older_summaries": "## Older summaries (titles)",
    "active_summaries": "## Active summaries",
}
_LEFT_OUT: dict[Section, str] = {
    "recent_turns": "{} earlier turns (recall)",
    "current_values": "{} values (current)",
    "active_summaries": "{} summaries (recall)",
}
_MAX_TURNS = 12
_TITLE_CHARS = 80
_LINE_BREAKS = {0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"}


class Block(msgspec.Struct, frozen=True):
    text: str
    tokens: int
    shown: dict[Section, list[Event]]
    left_out: dict[Section, int]


def estimate_tokens(text: str) -> int:
    """High for common tokenizers: three ASCII characters, or two other bytes, to a token."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-(2 * plain + 3 * (len(text.encode()) - plain)) // 6)


def _quoted(value: object) -> str:
    """One line of JSON, so that stored text cannot pose as a heading."""
    return encode_json(value).decode().translate(_LINE_BREAKS)


def _cut(text: str, most_chars: int) -> str:
    if len(text) <= most_chars:
        return _quoted(text)
    return f"{_quoted(text[:most_chars])} (cut; explain gives all of it)"


def _line(event: Event, body: Scoped, most_chars: int) -> str:
    if isinstance(body, FactBody):
        value = _quoted(body.value)
        value = value if len(value) <= most_chars else _cut(value, most_chars)
        return f"- {_quoted(body.key)} = {value} [{event.id}]"
    speaker = f"{_quoted(body.author or body.role)}: " if isinstance(body, TurnBody) else ""
    return f"- {speaker}{_cut(body.display_text(), most_chars)} [{event.id}]"


def _left_out_line(counts: dict[Section, int]) -> str:
    parts = [wording.format(counts[name]) for name, wording in _LEFT_OUT.items() if counts[name]]
    return f"Left out: {', '.join(parts)}." if parts else ""


class _Filler:
    """Takes a section's lines in order for as long as they fit."""

    def __init__(self, section: Section, lines: Iterable[tuple[Event, str]]) -> None:
        self.heading = _HEADINGS[section]
        self.taken: list[tuple[Event, str]] = []
        self._lines = iter(lines)
        self._waiting: tuple[Event, str] | None = None

    def take(self, allowance: int) -> int:
        spent = 0
        while item := self._waiting or next(self._lines, None):
            heading = "" if self.taken else f"{self.heading}\n"
            cost = estimate_tokens(f"{heading}{item[1]}\n")
            if spent + cost > allowance:
                self._waiting = item
                break
            self.taken.append(item)
            self._waiting = None
            spent += cost
        return spent


def build(view: View, budget: int, episode: str | None = None) -> Block:
    db = view.snapshot.db
    episodes = None if episode is None else [*names.episodes(db, None, episode)]
    turns = replace(view.holding(TurnBody.KIND), episodes=episodes)
    summaries = replace(view.holding(SummaryBody.KIND), episodes=episodes)
    facts = view.current(FactBody.KIND)
    most_lines, most_chars = budget // 6 + 1, max(budget // 2, 40)

    def live_lines(seqs: list[int], within: str | None) -> Iterator[tuple[Event, str]]:
        for seq in seqs:
            event, body = view.load_live(seq, Scoped, episode=within)
            yield event, _line(event, body, most_chars)

    def summary_lines(*, titles: bool) -> Iterator[tuple[Event, str]]:
        in_full = {event.seq for event, _ in fillers["active_summaries"].taken} if titles else ()
        for seq in records.find(db, summaries, records.NEWEST_FIRST, 4 * most_lines):
            event, body, standing = view.load(seq, SummaryBody, episode=episode)
            if not titles and standing.state == "live":
                yield event, _line(event, body, most_chars)
            elif titles and seq not in in_full and (body.title or standing.state == "live"):
                yield event, f"- {_cut(body.title or body.text, _TITLE_CHARS)} [{event.id}]"

    recent = records.find(db, turns, records.NEWEST_FIRST, _MAX_TURNS)
    values = records.find(db, facts, records.NEWEST_FIRST, most_lines)
    sources: dict[Section, Iterator[tuple[Event, str]]] = {
        "recent_turns": live_lines(recent, episode),
        "current_values": live_lines(values, None),
        "older_summaries": summary_lines(titles=True),
        "active_summaries": summary_lines(titles=False),
    }
    fillers = {section: _Filler(section, lines) for section, lines in sources.items()}
    totals: dict[Section, int] = {
        "recent_turns": records.count(db, turns),
        "current_values": records.count(db, facts),
        "active_summaries": records.count(db, summaries),
    }
    room = remaining = budget - estimate_tokens(_left_out_line(totals))
    # Each section first gets its share, then whatever the others did not use.
    shares: list[tuple[Section, float]] = [
        ("current_values", 0.4),
        ("recent_turns", 0.3),
        ("active_summaries", 0.2),
        ("older_summaries", 0.0),
    ]
    for section, share in shares[:3]:
        remaining -= fillers[section].take(int(room * share))
    for section, _ in shares:
        kept_for_titles = (
            0 if section == "older_summaries" else min(room // 10, 20 * totals["active_summaries"])
        )
        remaining -= fillers[section].take(remaining - kept_for_titles)

    shown = {
        section: [event for event, _ in reversed(one.taken)] for section, one in fillers.items()
    }
    left_out = {section: total - len(shown[section]) for section, total in totals.items()}
    left_out["active_summaries"] -= len(shown["older_summaries"])
    lines = []
    for filler in fillers.values():
        if filler.taken:
            lines += [filler.heading, *(line for _, line in reversed(filler.taken))]
    text = "\n".join(filter(None, [*lines, _left_out_line(left_out)]))
    if estimate_tokens(text) > budget:
        text = ""
    return Block(text, estimate_tokens(text), shown, left_out)
