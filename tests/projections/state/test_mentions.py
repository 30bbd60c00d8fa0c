from random import Random

import pytest

from tallybook.projections.state.mentions import mentioning
from tallybook.text.folding import Phrases, words

PIECES = [
    *("ana", "An", "a", "n", "u", "t", "44", "17", "Zoë", "zoe", "ＡＮＡ", "Straße", "ss", "ﬁ"),
    *("东", "京", "ガ", "ｶﾞ", "한", "\u1112", "\u1161", "Ж", "\u0301", "\u200b", "\u00ad", "\u00a0"),
    *(" ", " ", "\n", "\t", "\r", "\b", "\f", "\x01", "\x7f", "\\", '"', "/", "-", "—", "x" * 30),
]


@pytest.mark.parametrize("count", [1, 5, 40])
def test_the_scan_finds_what_reading_every_record_finds(book, count):
    random = Random(count)
    texts = ["note " + "".join(random.choices(PIECES, k=random.randint(1, 9))) for _ in range(300)]
    with book.batch():
        for number, text in enumerate(texts):
            book.record_fact(key=f"k{number}", value=[{text[5:]: 1.5}, text][number % 2])
    found_in_all = 0
    with book._store.read() as snapshot:
        events = [event for event in snapshot.events() if event.body is not None]
        for _ in range(25):
            phrases = Phrases(
                " ".join(words(text)[random.randint(1, 2) :][: random.randint(1, 4)])
                for text in random.sample(texts, count)
            )
            expected = [one.seq for one in events if phrases.found_in_any(one.body.user_text())]
            assert [one.seq for one in mentioning(snapshot, phrases)] == expected
            found_in_all += len(expected)
    assert found_in_all > 25
