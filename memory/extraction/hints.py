"""Telling an agent, which is itself a model, of recent turns that seem to hold something unkept."""

import json
import re

from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.base.values import value_text
from ...ledger.event import Event
from ...ledger.kinds.base import Scope, Scoped
from ...ledger.kinds.records import AboutBody, FactBody, SummaryBody, TurnBody
from ...ledger.snapshot import Snapshot
from ...projections.tables import links, names, records
from ...text.folding import words
from . import requests

_RECENT_TURNS = 20
_MOST_HINTS = 3
_QUOTED_CHARS = 120
_PATIENCE = 600 * clock.SECOND
# Far looser than the rules, since the agent judges what it is shown.
_CUES = re.compile(
    r"(?i)\b(?:never(?! ?mind)|always|from now on|going forward|remember (?:that|to)|keep in mind"
    r"|instead of|no longer|any ?more|(?:switch|mov|migrat|chang|renam|upgrad)(?:ed|ing)\b.* to"
    r"|remind me (?!how|what|where|which|why|who)[\w ]{0,40}\bto"
    r"|switch to|(?:decided|agreed|settled) (?:on|to|that)|go(?:ing)? with|let'?s use"
    r"|we(?:'ll)? use|we're using|i prefer|deadline|is now|(?:my|our) (?:\w+ ){1,3}(?:is|are))\b"
)


def note(snapshot: Snapshot, scope: Scope, episode: str | None, *, has_model: bool) -> str:
    """Within an `episode`, only its last message is looked at, so that each is named once."""
    turns = _recent(snapshot, scope, episode)[: 1 if episode else None]
    unread = [turn for turn in turns if not links.sources(snapshot.db, turn.seq, "read")]
    if has_model:
        if not any(turn.header.recorded_at + _PATIENCE < snapshot.now for turn in unread):
            return ""
        return "Tallybook: the extractor has fallen behind. `tallybook extract` will say why."
    found = [(turn.id, sentence) for turn in unread if (sentence := _unkept(snapshot, turn))]
    if not found:
        return ""
    listed = "; ".join(
        f"{id} {json.dumps(sentence[:_QUOTED_CHARS], ensure_ascii=False)}"
        for id, sentence in found[:_MOST_HINTS]
    )
    return (
        "Tallybook: if these turns (newest first) state a lasting fact or rule, keep it with "
        f"record_fact or remember, citing the turn as evidence: {listed}"
    )


def _recent(snapshot: Snapshot, scope: Scope, episode: str | None) -> list[Event]:
    view = requests.view_in(snapshot, scope)
    selection = view.holding(TurnBody.KIND)
    if episode is not None:
        if (number := names.episode_number(snapshot.db, scope.project, episode)) is None:
            return []
        selection = replace(selection, episodes=[number])
    private = requests.holding_erased_values(snapshot)
    seqs = records.find(snapshot.db, selection, records.NEWEST_FIRST, _RECENT_TURNS)
    turns = [view.load_live(seq, TurnBody)[0] for seq in seqs if seq not in private]
    return [turn for turn in turns if requests.said(turn).is_by_person]


def _unkept(snapshot: Snapshot, turn: Event) -> str | None:
    """A sentence with a cue, which no record that cites the turn seems to come from."""
    text = requests.said(turn).text
    if not _CUES.search(text):
        return None
    # Imported here, since most hooks never get this far.
    from .sentences import sentences_of

    if not (cued := [one for one in sentences_of(text) if _CUES.search(one)]):
        return None
    kept = []
    for event in map(snapshot.event, links.sources(snapshot.db, turn.seq, "cites")):
        body = event.body
        if isinstance(body, Scoped) and not isinstance(body, SummaryBody | AboutBody):
            shown = value_text(body.value) if isinstance(body, FactBody) else body.display_text()
            kept.append(set(words(shown)))
    for sentence in cued:
        said = set(words(sentence))
        if not any(2 * len(one & said) >= len(one) for one in kept):
            return sentence
    return None
