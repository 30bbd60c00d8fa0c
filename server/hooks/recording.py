"""What a hook writes."""

from collections.abc import Callable
from itertools import count

from ...book import Book
from ...ledger.kinds.records import TurnBody
from ...memory.core.writing import idempotency_origin
from ...projections.tables import names, origins, records
from ...projections.tables.records import Selection
from ...text.turn_text import session_mark, storable
from . import extracting
from .call import Call
from .clients import CURSOR
from .giving import Given

_MOST_ANSWERS = 20

# Each runs once the call's turns are committed, if it had any.
AFTER_TURNS: tuple[Callable[[Book, Call], None], ...] = (extracting.extract,)


def record(call: Call, given: Given) -> None:
    if call.text.strip() or call.asides:
        with Book(call.path) as book:
            with book.batch():
                _record_shown(book, call, given)
                _record_turns(book, call)
            for job in AFTER_TURNS:
                job(book, call)
    elif given.ids or call.afresh:
        from ..core.shown_recorder import record_without_waiting

        record_without_waiting(
            call.path,
            ids=given.ids,
            project=call.project,
            user=call.user,
            episode=call.episode,
            afresh=call.afresh,
        )


def _record_shown(book: Book, call: Call, given: Given) -> None:
    """In the prompt's own commit, which has to wait for the ledger anyway."""
    if given.ids:
        book.record_shown(ids=given.ids, project=call.project, user=call.user, episode=call.episode)


def _record_turns(book: Book, call: Call) -> None:
    """A client may stop twice for one prompt, and Cursor runs a hook once for each set-up."""
    latest = _since_last_prompt(book, call)
    answered = [turn.text for turn in latest if turn.role == "assistant"]
    asides = [text for text in call.asides if not any(text in one for one in answered)]
    # A long task has dozens of these. As one turn they do not crowd out the dialogue.
    turns = [("assistant", storable("\n\n".join(asides)))]
    if call.moment == "answer":
        turns += [("assistant", call.text)] if call.text not in answered else []
    elif call.actor != CURSOR.name or [turn.text for turn in latest] != [call.text]:
        turns += [("user", call.text)]
    mark = None if latest else _new_mark(book, call)
    for role, text in turns:
        if text.strip():
            book.record_turn(
                episode=call.episode,
                role=role,
                text=text,
                project=call.project,
                user=call.user,
                actor=call.actor,
                source_class="tool_observed",
                idempotency_key=mark,
            )
            mark = None


def _since_last_prompt(book: Book, call: Call) -> list[TurnBody]:
    """The conversation's turns, latest first, as far back as the user's last."""
    found = []
    with book._store.read() as snapshot:
        episodes = [*names.episodes(snapshot.db, call.project, call.episode)]
        turns = Selection(episodes=episodes, kinds=[TurnBody.KIND])
        for seq in records.find(snapshot.db, turns, records.NEWEST_FIRST, _MOST_ANSWERS):
            if isinstance(turn := snapshot.event(seq).body, TurnBody) and turn.user == call.user:
                found.append(turn)
                if turn.role == "user":
                    break
    return found


def _new_mark(book: Book, call: Call) -> str:
    with book._store.read() as snapshot:
        marks = (session_mark(call.episode, number) for number in count())
        return next(
            mark
            for mark in marks
            if origins.latest(snapshot.db, idempotency_origin(snapshot, mark) or "") is None
        )
