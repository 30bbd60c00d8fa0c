"""What no longer stands must not be served as if it did."""

import pytest


def texts(book, query, **arguments):
    return [hit.text for hit in book.recall(query=query, **arguments).items]


@pytest.mark.parametrize("status", ["abandoned", "archived", "superseded"])
def test_a_closed_decision_is_found_only_when_asked_for(book, status):
    old = book.record_decision(title="Queue", chosen="Kafka")
    new = book.record_decision(title="Broker", chosen="NATS")
    change = {"superseded_by": new.id} if status == "superseded" else {"status": status}
    book.update_decision(id=old.id, **change)
    assert texts(book, "kafka") == []
    assert "Kafka" not in book.context(query="kafka").text
    assert [one.status for one in book.decisions(query="kafka").items] == [status]
    assert book.recall(query="kafka", include_past=True).items[0].status == status
    assert book.recall(query="kafka", known_at=new.seq).items[0].status == "proposed"
    probed = book.coverage(probe="decision")
    assert (probed.questions, probed.misses.total) == (1, 0)


def test_only_the_standing_outcome_of_a_standing_decision_is_recalled(book):
    decision = book.record_decision(title="Queue", chosen="Kafka")
    first = book.update_decision(id=decision.id, outcome="failed", lessons=["brokers fell"]).outcome
    last = book.update_decision(id=decision.id, outcome="successful", lessons=["brokers held"])
    assert texts(book, "brokers") == [last.outcome.text]
    assert texts(book, "brokers", known_at=first.seq) == [first.text]
    assert len(texts(book, "brokers", include_past=True)) == 2
    book.retract(id=decision.id)
    assert texts(book, "brokers") == []


def test_a_replaced_or_overruled_property_is_not_recalled(book):
    book.record_entity(name="Acme", properties={"hq": "Bath"}, source_class="human_confirmed")
    book.record_entity(name="Acme", properties={"hq": "Mars"})
    book.record_entity(name="Acme", properties={"ceo": "Ada"})
    book.record_entity(name="Acme", properties={"ceo": "Bo", "staff": 9})
    book.record_entity(name="Acme", properties={"staff": 10})
    found = book.recall(query="acme", kinds=["revision"])
    partly = "has been partly replaced or overruled"
    assert {hit.text: partly in hit.reasons for hit in found.items} == {
        "Acme: ceo = Bo, staff = 9": True,
        "Acme: staff = 10": False,
    }
    assert found.total == 2
    assert "Mars" not in book.context(query="Acme on Mars").text
    past = book.recall(query="mars", include_past=True).items[0]
    assert "has been replaced or overruled" in past.reasons
    assert book.coverage(probe="revision").questions == 2


def test_outdated_revisions_do_not_fill_a_page(book):
    with book.batch():
        book.record_entity(name="Acme")
        book.record_entity(name="Acme", properties={"motto": "a long one about anvils and more"})
        for number in range(70):
            book.record_entity(name="Acme", properties={"sells": f"anvils {number}"})
        book.record_entity(name="Acme", properties={"sells": "rockets"})
    assert "motto" in texts(book, "anvils", limit=1, kinds=["revision"])[0]


def test_a_turn_is_marked_only_while_its_fact_has_another_value(book):
    turn = book.record_turn(episode="e", text="The port is 80")
    fact = book.record_fact(key="port", value=80, evidence=[turn.id])

    def marked():
        return book.recall(query="port", kinds=["turn"]).items[0].superseded_facts

    with book.batch():
        for _ in range(25):
            book.record_fact(key="port", value=80)
    assert marked() == []
    book.record_fact(key="port", value="80")
    assert marked() == [fact.id]
    book.record_fact(key="port", value=80)
    assert marked() == []


def test_a_hit_says_that_a_stronger_source_disagrees(book):
    strong = book.record_fact(key="port", value=80, source_class="human_confirmed")
    book.record_fact(key="port", value=90)
    (hit,) = book.recall(query="port").items
    assert f"contradicts {strong.id}, from a stronger source" in hit.reasons
