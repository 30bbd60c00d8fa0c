"""The general English that claims and turns are read with. No list here names a topic."""

import re
from functools import cache

import Stemmer

from ...text.folding import words as folded_words
from ...text.terms import STOP_WORDS
from ...text.word_forms import GROUPS


def listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


FIRST_PERSON = listed("i me my mine myself we us our ours ourselves im ive")
OTHER_PERSON = listed("you your yours yourself yourselves ya u he him his she her hers")

# Words that hold a sentence together and say nothing alone. "s" and "ll" end contractions.
GRAMMAR = (
    STOP_WORDS
    | FIRST_PERSON
    | OTHER_PERSON
    | listed(
        """
        s t d m ll re ve y em may across along already although always among another anything
        around away back despite else especially even ever every everything however including like
        lot lots many much never often one ones per quite rather really several since something
        still though together toward towards upon via well whether within without yet gonna gotta
        wanna kinda cause cuz etc
        """
    )
)

# What a writer of records adds to what was said: who said it, and how they stand towards it.
FRAMING = listed(
    """
    user assistant agent person people acknowledge admire advise agree aim appreciate ask believe
    call choose consider confirm currently decide describe discuss emphasize emphasise encourage
    enjoy explain express favorite favourite feel find get give go highlight hope important
    importance indicate intend interest involve keep know love make mention name need note offer
    plan prefer preference previously provide recently recommend remember report request say see
    seem share show state suggest take talk tell thing think try use value various view want way
    assure essential grateful gratitude thankful others stay adjust change update conversation chat
    session topic question answer detail begin end greet polite politely earlier later
    understand willingness sense individual reminisce situation
    """
)

# Greetings, thanks, praise and emphasis.
SMALL_TALK = listed(
    """
    absolutely actually agree amazing appreciate awesome aw aww best bye check cheers congrats
    congratulations cool definitely exactly excellent fantastic fine glad good great guess haha
    hello hey hi hmm hear hope incredible kind know let lol look luck mean nice oh ok okay perfect
    please pretty right say see sorry sound sure super talk tell thank thing think totally true
    truly wait welcome wonderful wow yay yeah yep yes yup get go make keep stuff
    """
)

IRREGULAR = {form: plain for plain, *others in GROUPS for form in others}
# Stemming leaves "allergic" and "allergy" apart, but their beginnings agree.
_ROOT_CHARS = 5
# With no cache of words it can be shared by threads, and keeps nothing that was erased.
_STEMMER = Stemmer.Stemmer("english", 0)
_ASCII_BREAKS = bytes(n if chr(n).isalnum() else 32 for n in range(256))
CONTRACTED_NOT = re.compile(
    r"\b(?:(ca)n['’]?t|(ca)nnot|(wo)n['’]t|(do|does|did|is|are|was|were|has|have|had|could|would"
    r"|should|must|need|ai)n['’]?t)\b"
)

# Common in English and rare in its neighbours, unlike "is", "in", "was" or "to".
_ENGLISH = listed(
    """
    the and you your that this with have it its are from what not be been they she his our my
    were would should could can please thanks but about there when how why which who just at
    never always does did if make use now
    """
)
_SHARED = listed("i a an is am in on to of for we me was has had do no so he her will by as all")
# The commonest words of other languages in the Latin script, where English lacks them.
FOREIGN = listed(
    """
    el la los las es y que de del en un una por para con mi soy estoy tengo pero muy le les des
    et est je suis une pas pour avec dans mon ma nous vous il au du ich und der das ist nicht ein
    eine mein meine mit bin habe wir auf zu von nach eu nao uma meu minha em sou tenho voce che di
    sono mio mia della ho ik het een mijn niet van voor naar heb jag och att ar inte jeg og ikke er
    nie sie jest jestem na ze moj moja jsem se bir bu benim icin yang saya tidak ini ja olen ei
    """
)


def split(text: str) -> list[str]:
    """Folded words, as `text.folding.words` gives them but sooner."""
    if text.isascii():
        return text.encode().lower().translate(_ASCII_BREAKS).decode().split()
    return folded_words(text)


def spell_out_not(lowered: str) -> str:
    def spelt(match: re.Match[str]) -> str:
        verb = match[match.lastindex or 0]
        return {"ca": "can", "wo": "will", "ai": "is"}.get(verb, verb) + " not"

    return CONTRACTED_NOT.sub(spelt, lowered)


def stem(word: str) -> str:
    return str(_STEMMER.stemWord(IRREGULAR.get(word, word)))


def root(word: str) -> str:
    """What the forms of a word have in common. A number or an identifier stays whole."""
    return stem(word)[:_ROOT_CHARS] if word.isalpha() else word


@cache
def stems_of(words: frozenset[str]) -> frozenset[str]:
    """For the lists above only, since the cache would keep users' words."""
    return frozenset(map(stem, words))


def is_foreign(words: list[str]) -> bool:
    """Whether the words show another language. A few names or numbers show none."""
    if FOREIGN.isdisjoint(words) and "".join(words).isascii():
        return False
    distinct = set(words)
    english = len(distinct & _ENGLISH)
    if len(distinct & FOREIGN) > max(english + len(distinct & _SHARED) / 2, 1):
        return True
    return sum(not word.isascii() for word in distinct) > max(2 * english, len(distinct) / 4)


def is_english(words: list[str]) -> bool:
    """Whether the words show English. "OK" and "Hotel Lisboa" show no language."""
    distinct = set(words)
    signs = 2 * len(distinct & _ENGLISH) + len(distinct & _SHARED)
    return signs >= max(2, min(len(distinct), 40) / 6) and not is_foreign(words)
