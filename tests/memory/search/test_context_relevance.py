import pytest

import tallybook

DAYS = {
    "2026-03-01": [
        "Let's use SQLite for the database.",
        "Run the server on port 8080.",
        "We'll deploy to Fly.io.",
    ],
    "2026-03-02": [
        "Switch to Postgres",
        "8080 clashes with the proxy, make it 9000",
        "We're leaving Fly, move to Render",
    ],
}


def line_of(text, word):
    return next((n, line) for n, line in enumerate(text.splitlines()) if word in line)


@pytest.fixture
def story(book):
    with book.batch():
        for day, texts in DAYS.items():
            for text in texts:
                book.record_turn(episode=day, text=text, at=day)
    return book


def test_a_confirmed_pin_comes_first_among_any_number_of_notes_and_rules(book):
    book.remember(text="Peanut allergy", pinned=True, source_class="human_confirmed")
    with book.batch():
        for number in range(80):
            book.remember(text=f"Trivial note {number}")
            assert book.remember(text=f"Always do thing {number}", type="instruction").pinned
    for query in (None, "trivial note"):
        context = book.context(query=query, budget=300)
        assert context.text.startswith('## Pinned\n- "Peanut allergy"')
        assert len(context.ids) + sum(context.left_out.values()) == 161


@pytest.mark.parametrize("key", [None, "drink"])
def test_remembering_it_again_pins_and_unpins(book, key):
    for pinned, expected in [(None, False), (True, True), (None, True), (False, False)]:
        book.remember(text="Prefers tea", key=key, pinned=pinned)
        assert [one.pinned for one in book.memories().items] == [expected]
        assert ("## Pinned" in book.context().text) == expected
    assert book.verify().verdict == "pass"


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_a_pin_survives_export_and_import(book, tmp_path, suffix):
    book.remember(text="Peanut allergy", pinned=True)
    book.remember(text="Prefers tea")
    book.export(file=str(tmp_path / f"out.{suffix}"), format=suffix)
    with tallybook.open(tmp_path / "other.db") as other:
        other.import_file(path=str(tmp_path / f"out.{suffix}"))
        held = {one.text: (one.pinned, one.metadata) for one in other.memories().items}
    assert held == {"Peanut allergy": (True, {}), "Prefers tea": (False, {})}


def test_standing_decisions_are_shown_and_counted(book):
    book.record_decision(title="Queue", chosen="Kafka")
    book.update_decision(id=book.record_decision(title="Mail", chosen="SES").id, status="abandoned")
    text = book.context().text
    assert text.startswith("## Standing decisions") and "Kafka" in text and "SES" not in text
    assert book.context(budget=20).left_out["decisions"] == 1


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"query": "database, port, deploy", "recent_turns": 0},
        {"query": "database, port, deploy", "min_score": 0.25},
    ],
)
def test_a_later_change_comes_before_what_it_revises(story, arguments):
    text = story.context(**arguments).text
    for new, old in [("Postgres", "SQLite"), ("9000", "port 8080"), ("Render", "Fly.io")]:
        assert line_of(text, new) < line_of(text, old)
        assert "may be replaced" not in line_of(text, new)[1]
    assert "may be replaced" in line_of(text, "port 8080")[1]


def test_a_change_is_found_behind_many_others_and_only_in_view(story):
    with story.batch():
        for number in range(40):
            story.record_turn(episode="later", text=f"Rename module{number} to Part{number}")
    assert "9000" in story.context(query="server port", min_score=0.25).text
    before = story.context(query="server port", as_of="2026-03-01T12:00").text
    assert "8080" in before and "9000" not in before and "may be" not in before


def test_an_assistant_that_repeats_a_change_does_not_revise_it(book):
    book.record_turn(episode="e", text="Use Caddy and not Nginx.", reply="Replaced Nginx with X2.")
    assert "may be" not in book.context().text


def test_a_turn_whose_fact_changed_brings_the_new_value(book):
    book.record_turn(episode="e", text="I live in Porto", facts=[{"key": "city", "value": "Porto"}])
    book.record_fact(key="city", value="Oslo")
    text = book.context(query="live", min_score=0.25).text
    assert text.index("Oslo") < text.index("Porto")


def test_a_matching_fact_lifts_the_turn_that_it_cites(book):
    turn = book.record_turn(
        episode="e", text="Peanuts put me in hospital.", facts=[{"key": "allergy", "value": "nuts"}]
    )
    fact, lifted = book.recall(query="allergy").items
    assert (fact.kind, lifted.id) == ("fact", turn.id)
    assert lifted.reasons == ["is cited by a fact or memory that matches"]
    assert book.recall(query="allergy", min_score=lifted.score + 0.01).total == 1


def test_with_a_floor_nothing_relevant_means_nothing(story):
    story.record_turn(episode="e", text="yes")
    story.record_fact(key="editor", value="Helix")
    for query in ("Use a haiku to explain monads", "yes", ""):
        assert story.context(query=query, min_score=0.25).text == ""
    assert len(story.context(query="Which editor?", min_score=0.25).ids) == 1
    with pytest.raises(tallybook.InvalidInput, match="Give a `query`"):
        story.context(min_score=0.25)


def test_with_a_floor_only_matches_count_as_left_out(book):
    with book.batch():
        for number in range(20):
            book.record_fact(key=f"{'heron' if number % 2 else 'stork'} {number}", value=number)
    context = book.context(query="heron", min_score=0, budget=120)
    assert 0 < context.left_out["current_values"] == 10 - len(context.ids) < 10


def test_new_to_leaves_out_what_a_conversation_has_until_it_starts_afresh(book):
    memory = book.remember(text="The heron nests in March")
    turn = book.record_turn(episode="e", text="I saw a heron")
    assert book.context(query="heron", new_to="e").ids == [memory.id]
    book.record_shown(ids=[memory.id], episode="e")
    assert book.context(query="heron", new_to="e").ids == []
    assert len(book.context(query="heron", new_to="other").ids) == 2
    book.record_shown(ids=[], episode="e", afresh=True)
    assert {*book.context(query="heron", new_to="e").ids} == {memory.id, turn.id}


def test_a_change_to_one_key_casts_no_doubt_on_its_neighbour(book):
    def extracted(text):
        book.record_turn(episode="e", text=text)
        book.extract()
        return line_of(book.context().text, '"admin_ui_port"')[1]

    extracted("The API listens on port 5000. The admin UI runs on port 3000.")
    assert "may be" not in extracted("Port 5000 is taken by AirPlay on macOS, use 5050 instead.")
    assert "may be" in extracted("Change that 3000 thing to 3100 or 3200.")
