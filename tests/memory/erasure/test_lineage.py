"""What goes with an erased turn, and what is reported as still mentioning it."""

import pytest

import tallybook

NAME = "Zenobia Krazniak"


def extractor(request):
    cited = {"evidence": [request["turns"][0]["id"]]}
    return {
        "entities": [{"name": NAME, "observations": ["has sarcoidosis"], **cited}],
        "relations": [{"subject": NAME, "type": "sees", "object": "Dr Quill", **cited}],
    }


@pytest.fixture
def extracted(path):
    with tallybook.open(path, extractor=extractor) as book:
        turn = book.record_turn(episode="e", text=f"{NAME} has sarcoidosis and sees Dr Quill")
        book.extract()
        yield book, turn


def test_the_graph_that_was_extracted_from_a_turn_goes_with_it(extracted):
    book, turn = extracted
    erasure = book.erase(ids=[turn.id])
    assert erasure.counts == {"turn": 1, "entity": 2, "observation": 1, "relation": 1}
    assert erasure.still_citing == []
    assert book.verify(probe=[NAME, "sarcoidosis", "Quill"]).verdict == "pass"


@pytest.mark.parametrize("user", [None, "bob"])
def test_an_entity_stays_while_something_else_is_said_of_it(extracted, user):
    book, turn = extracted
    book.record_entity(name="Dr Quill", observations=["retires in May"], user=user)
    erasure = book.erase(ids=[turn.id])
    [doctor] = book.entities(user=user).items
    assert (doctor.name, erasure.still_citing) == ("Dr Quill", [doctor.id])
    assert book.recall(query="retires", user=user).items[0].text == "Dr Quill: retires in May"
    assert book.verify(only=["deletion"], probe=[NAME, "sarcoidosis"]).verdict == "pass"


def test_erasing_an_entity_leaves_its_turn(extracted):
    book, _ = extracted
    doctor = next(one for one in book.entities().items if one.name == "Dr Quill")
    assert book.erase(ids=[doctor.id]).counts == {"entity": 1, "relation": 1}


@pytest.mark.parametrize(
    ("piece", "is_telling"),
    [
        ("r1234-0a1b2c3d", False),
        ("[r1234-0a1b2c3d],", False),
        ("10:30", False),
        ("09:15:00pm", False),
        ("4417-0a1b2c3d", True),
        ("r1234-0a1b2c3d@example.org", True),
        ("41:17", True),
    ],
)
def test_ids_and_times_of_day_identify_nobody(book, piece, is_telling):
    turn = book.record_turn(episode="e1", user="ana", text=f"Please see {piece} for that")
    other = book.record_turn(episode="e2", user="bob", text=f"Noted: {piece}")
    assert book.erase(ids=[turn.id]).mentions == [other.id] * is_telling


def test_a_value_that_is_an_id_is_not_sought(book):
    memory = book.remember(text="Likes tea")
    book.record_fact(key="latest", value=memory.id)
    book.record_turn(episode="e", text=f"Stored as {memory.id}")
    assert book.erase(key="latest").mentions == []
