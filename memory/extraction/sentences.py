"""The sentences of a turn that the rules and the hook's hint look at."""

import re
from collections.abc import Iterator
from itertools import islice

from ...audit.language.statement_prose import own_sentences
from ...text.masking import mask_secrets

_MOST_SENTENCES = 200


def sentences_of(text: str) -> Iterator[str]:
    """The person's own, as typed, without those that hold a secret."""
    # The audit's reader takes "Do not" for a question, and blanks out longer quotations.
    plain = re.sub(r"(?i)\b(d)o not\b", r"\1on't", text)
    plain = re.sub(r"(?i)\b(?:can|could) you (?:please )?(remind me [^?\n]*)\?", r"\1.", plain)
    for sentence, _ in islice(own_sentences(plain), _MOST_SENTENCES):
        if "…" in sentence or "on't" in sentence:
            pattern = re.escape(sentence).replace("on't", "(?:on't|(?i:o not))")
            if sentence.count("…") <= 3:
                pattern = pattern.replace("…", "(?:…|[\"“`'][^\n]{1,200}?[\"”`'])")
            sentence = found[0] if (found := re.search(pattern, text)) else sentence
        if sentence and mask_secrets(sentence) == sentence:
            yield sentence
