"""Records that a new one may be repeating under another name, and keys that a caller may mean."""

from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.decisions import DecisionBody
from ...ledger.kinds.records import MemoryBody
from ...text import similar_keys, terms
from ...text.folding import squash
from ...text.small_talk import EMPTY_WORDS
from ..tables import search
from . import glances, outdated
from .view import View

MOST = 3
_NEIGHBOURS, _NEIGHBOURS_IF_MISSING = 12, 200
_FOUND_BY_WORD = 20
_MOST_WORDS = 12
_LEAST_OVERLAP = 0.5
_MOST_CHARS = 2_000


def with_similar_keys(view: View, kind: str, key: str, *, loosely: bool = False) -> list[Event]:
    """Only keys that sort near this one or share a word with it are compared."""
    seqs = _neighbours(view, kind, key, loosely=loosely)
    if words := similar_keys.words_of(key)[:_MOST_WORDS]:
        numbers = [[word] for word in words if word.isdecimal() and not loosely]
        held = view.holding(kind)
        seqs |= search.keys_having(view.snapshot.db, numbers or [words], held, _FOUND_BY_WORD)
    found = []
    for other in similar_keys.closest(key, seqs, loosely=loosely)[:MOST]:
        event, body = view.load_live(seqs[other], Scoped)
        # A server that masks has changed the key, and must not hint at what it was.
        if body.slot_key() == other:
            found.append(event)
    return found


def _neighbours(view: View, kind: str, key: str, *, loosely: bool) -> dict[str, int]:
    moment, found = view.moment, dict[str, int]()
    most = _NEIGHBOURS_IF_MISSING if loosely else _NEIGHBOURS
    # A key with other numbers is a sibling, and SQLite rules those out much faster.
    number = "" if loosely else max(similar_keys.numbers_in(key), key=len, default="")
    side = f"""SELECT * FROM (SELECT r.key, r.seq FROM records AS r INDEXED BY records_by_key
        WHERE r.scope = :scope AND r.kind = :kind AND r.key {{}} :key AND {moment.holds_sql()}
        ORDER BY r.key {{}} LIMIT {most}) WHERE instr(key, :number)"""
    query = f"{side.format('<', 'DESC')} UNION ALL {side.format('>', '')}"
    for scope in view.scopes:
        bindings = {"scope": scope, "kind": kind, "key": key, "number": number} | moment.bindings()
        found.update(view.snapshot.db.execute(query, bindings))
    return found


def similar_memories(view: View, memory: Event, body: MemoryBody) -> list[Event]:
    """Those that share at least half of their telling words with it, the most alike first."""
    db, own = view.snapshot.db, _telling_words(body.text)
    # The longest words are the likeliest to be rare.
    words = sorted(own.values(), key=lambda word: (-len(word), word))[:_MOST_WORDS]
    if not words:
        return []
    # Asking for a word from each half keeps out most of what shares only one.
    halves = [half for half in (words[::2], words[1::2]) if half]
    seqs = search.having_any(db, halves, view.holding(MemoryBody.KIND), _FOUND_BY_WORD)

    def overlap(text: str) -> float:
        theirs = _telling_words(text).keys()
        return len(own.keys() & theirs) / len(own.keys() | theirs)

    scored = []
    # Proving a record costs more than comparing it, so only those that look alike are proved.
    for seq, text in glances.texts(db, set(seqs) - {memory.seq}).items():
        if overlap(text) >= _LEAST_OVERLAP:
            event, other = view.load_live(seq, MemoryBody)
            if (share := overlap(other.text)) >= _LEAST_OVERLAP:
                scored.append((share, seq, event))
    return [event for *_, event in sorted(scored, key=lambda one: one[:2], reverse=True)[:MOST]]


def _telling_words(text: str) -> dict[str, str]:
    """By stem."""
    words = [word for word in terms.terms(text[:_MOST_CHARS]) if word not in EMPTY_WORDS]
    return dict(zip(similar_keys.stems_of(words), words, strict=True))


def with_same_title(view: View, decision: Event, title: str) -> list[Event]:
    """The other decisions with this title that are not closed, newest first."""
    held = view.holding(DecisionBody.KIND)
    seqs = search.having_all(view.snapshot.db, title, held, _FOUND_BY_WORD)
    same = {
        event.seq: event
        for event, body in (view.load_live(seq, DecisionBody) for seq in seqs)
        if event.seq != decision.seq and squash(body.title) == squash(title)
    }
    closed = set(outdated.closed_decisions(view, [*same]))
    return [event for seq, event in same.items() if seq not in closed][:MOST]
