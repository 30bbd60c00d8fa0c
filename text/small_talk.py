"""English words that say nothing of a message's subject."""

from . import terms

_ASSENT = frozenset(
    """ahead alright approved awesome carry continue cool correct done exactly fine go going good
    got great hello hey hi hmm k keep lgtm looks n next nice nope ok okay perfect please pls proceed
    resume retry right sounds stop sure thank thanks thx try ty wait y yeah yep yes yup""".split()  # noqa: SIM905
)
# What any request to an assistant, and any answer, may have.
_GENERIC = frozenset(
    """actually add already always anything back check code create currently even everything explain
    file find fix get give help instead know let lets like look make many may much need never new
    noted one really remember run said say see set show something start still take tell thing things
    think today us use used uses using want way well work works write""".split()  # noqa: SIM905
)
EMPTY_WORDS = terms.STOP_WORDS | _ASSENT | _GENERIC
_LONGEST = 80


def is_small_talk(text: str) -> bool:
    """Such as "yes", "continue" or "ok, go ahead"."""
    if len(text) > _LONGEST:
        return False
    return all(word in _ASSENT or word in terms.STOP_WORDS for word in terms.of_query(text))


def telling_words(query: str) -> set[str]:
    return {word for word in terms.of_query(query) if word not in EMPTY_WORDS}
