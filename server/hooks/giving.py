"""What a hook tells the agent."""

from collections.abc import Callable

from msgspec import Struct, field

from ...book import Book
from ...opening import is_missing
from ...text.own_words import INTRODUCTION
from ...text.small_talk import is_small_talk
from . import extracting
from .call import Call

_QUERY_CHARS = 2_000
_MIN_SCORE = 0.25
_NEW_CONVERSATION = "(a conversation that has had nothing)"

# Each gives a short note to follow the context, or "". The book is read-only.
NOTES: tuple[Callable[[Book, Call], str], ...] = (extracting.hint,)


class Given(Struct, frozen=True):
    text: str = ""
    ids: list[str] = field(default_factory=list)


def context_for(call: Call) -> Given:
    is_prompt = call.moment == "prompt"
    if is_missing(call.path):
        return Given()
    with Book(call.path, read_only=True) as book:
        if is_prompt and is_small_talk(call.text) and not _has_due_reminders(book, call):
            return Given()
        block = book.context(
            project=call.project,
            user=call.user,
            budget=call.budget,
            query=call.text[:_QUERY_CHARS],
            min_score=_MIN_SCORE if is_prompt else None,
            # The ledger does not know of the fresh start yet, so ask as a new conversation would.
            new_to=_NEW_CONVERSATION if call.afresh else call.episode,
        )
        parts = [block.text if block.ids else "", *(note(book, call) for note in NOTES)]
    text = "\n".join(filter(None, parts))
    return Given(text and f"{INTRODUCTION}\n{text}", block.ids)


def _has_due_reminders(book: Book, call: Call) -> bool:
    due = book.reminders(query=call.text, status="triggered", project=call.project, user=call.user)
    return due.total > 0
