import inspect
from datetime import UTC, date, datetime

import pytest

import tallybook


def values(page):
    return [fact.value for fact in page.items]


def day(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    "value", [None, True, 0, 1.5, 10**30, "", "007", "a\0b\u2028", [1, [{}]], {"é": None}]
)
def test_any_json_value_comes_back_as_it_went_in(book, value):
    book.record_fact(key="k", value=value, sources=["x"])
    (stored,) = values(book.current())
    assert (stored, type(stored)) == (value, type(value))
    assert book.verify().verdict == "pass"


def test_changing_a_value_after_the_call_changes_nothing(book):
    value = ["first"]
    with book.batch():
        book.record_fact(key="k", value=value, sources=["x"])
        value.append("second")
    assert book.verify().verdict == "pass"


def test_scopes(book):
    scopes = {"project": {}, "agent": {"agent": "a"}, "user": {"user": "u"}, "run": {"run": "r"}}
    for name, scope in scopes.items():
        book.record_fact(key="k", value=name, **scope)
    book.record_fact(key="k", value="other", project="other")
    for key in (None, "k"):
        assert values(book.current(key=key)) == ["project"]
        assert values(book.current(key=key, user="sibling")) == ["project"]
        assert values(book.current(key=key, agent="a")) == ["agent"]
        assert values(book.current(key=key, agent="a", user="u")) == ["user"]
        assert values(book.current(key=key, agent="a", user="u", run="r")) == ["run"]
    assert book.current(all_scopes=True).total == 4
    assert values(book.current(all_projects=True)) == ["project", "other"]
    assert book.current(project="unknown").total == 0


def test_both_time_axes_with_a_late_fact(book):
    march = book.record_fact(key="k", value="march", valid_from="2026-03-01")
    january = book.record_fact(key="k", value="january", valid_from=date(2026, 1, 1))
    assert january.state == "superseded"
    assert values(book.current()) == ["march"]
    assert values(book.current(as_of="2026-02-28T23:59")) == ["january"]
    assert values(book.current(as_of="2026-03-01T01:00+01:00")) == ["march"]
    for known_at in (march.seq, str(march.seq), march.recorded_at):
        assert values(book.current(as_of="2026-02-01", known_at=known_at)) == []
        assert values(book.current(known_at=known_at)) == ["march"]
    assert values(book.current(known_at=0)) == values(book.current(known_at="2001-01-01")) == []
    assert values(book.history(key="k")) == ["january", "march"]


def test_known_at_rounds_down_to_a_whole_commit(book):
    with book.batch():
        first, last = (book.record_fact(key=key, value=1) for key in "ab")
    assert book.current(known_at=first.seq).total == 0
    assert book.current(known_at=last.seq).total == 2


def test_retraction_keeps_history_and_revives_nothing(book):
    book.record_fact(key="k", value="old", valid_from="2020-01-01")
    new = book.record_fact(key="k", value="new", valid_from="2021-01-01")
    assert book.retract(id=new.id, reason="moved away").state == "retracted"
    book.retract(id=new.id)
    assert book.events(kind="retraction").total == 1
    assert values(book.current()) == []
    assert (
        values(book.current(as_of="2022-01-01"))
        == values(book.current(known_at=new.seq))
        == ["new"]
    )
    assert [fact.state for fact in book.history(key="k").items] == ["superseded", "retracted"]
    explanation = book.explain(id=new.id)
    assert (explanation.replaced.value, explanation.caused_by.details["reason"]) == (
        "old",
        "moved away",
    )


def test_temporal_shows_gaps_overlaps_and_late_corrections(book):
    book.record_fact(key="k", value="a", valid_from="2020-01-01", valid_to="2020-06-01")
    c = book.record_fact(key="k", value="c", valid_from="2022-01-01")
    book.record_fact(key="k", value="b", valid_from="2021-01-01", valid_to="2023-01-01")
    book.record_fact(key="k", value="future", valid_from="2999-01-01")
    book.erase(ids=[c.id])
    found = [
        (i.value, i.state, i.ends_at, i.gap_until, i.overlaps, i.is_late)
        for i in book.temporal(key="k").items
    ]
    assert found == [
        ("a", "superseded", day("2020-06-01"), day("2021-01-01"), None, False),
        ("b", "superseded", day("2022-01-01"), None, c.id, True),
        (None, "erased", day("2999-01-01"), None, None, False),
        ("future", "scheduled", None, None, None, False),
    ]
    assert values(book.temporal(limit=2, offset=1)) == ["b", None]


def test_an_exchange_and_its_facts_in_one_call(book):
    call = {
        "episode": "e",
        "text": "My city is Porto. Which desk is mine?",
        "reply": "Desk 12.",
        "at": "2026-03-01T09:00Z",
        "facts": [{"key": "city", "value": "Porto"}, {"key": "desk", "value": 12}],
        "idempotency_key": "t1",
    }
    turn = book.record_turn(**call)
    city, desk = book.current().items
    assert (city.evidence, desk.evidence) == ([turn.id], [turn.reply_id])
    assert (city.episode, city.valid_from) == ("e", day("2026-03-01T09:00"))
    assert book.evidence(id=desk.id).items[0].text == "Desk 12."
    assert book.record_turn(**call) == turn
    for change in ({"facts": call["facts"][:1]}, {"facts": call["facts"] * 2}, {"reply": None}):
        with pytest.raises(tallybook.Conflict):
            book.record_turn(**call | change)
    assert book.list_episodes().items[0].records == {"turn": 2, "fact": 2}
    assert book.verify().verdict == "pass"


def test_idempotency(book):
    with book.batch():
        first, again = (book.record_fact(key="k", value=1, idempotency_key="x") for _ in "12")
    assert first.id == again.id == book.record_fact(key="k", value=1, idempotency_key="x").id
    for change in ({"value": True}, {"user": "u"}, {"valid_from": "2020-01-01"}):
        with pytest.raises(tallybook.Conflict, match="idempotency key"):
            book.record_fact(**{"key": "k", "value": 1, "idempotency_key": "x"} | change)
    book.erase(ids=[first.id])
    size = book.store_info().events
    retry = book.record_fact(key="k", value=1, idempotency_key="x")
    assert (retry.id, retry.state, retry.value, book.store_info().events) == (
        first.id,
        "erased",
        None,
        size,
    )


def test_an_identical_memory_is_the_existing_one(book):
    with book.batch():
        first, again = (book.remember(text="tea", tags=tags) for tags in (["a", "b"], ["b", "a"]))
    assert first.id == again.id
    assert book.remember(text="tea", tags=["a", "b"], user="u").id != first.id
    book.retract(id=first.id)
    assert book.remember(text="tea", tags=["a", "b"]).id != first.id


def test_a_keyed_memory_can_go_back_to_an_earlier_text(book):
    for text in ("tea", "coffee", "tea"):
        book.remember(key="drink", text=text)
    assert [one.text for one in book.memories().items] == ["tea"]
    assert book.memories(key="drink", include_past=True).total == 3


def test_pages(book):
    for number in range(5):
        book.record_fact(key=f"k{number}", value=number)
    pages = [book.current(limit=2, offset=offset) for offset in (0, 4, 9)]
    assert [(values(p), p.total, p.next_offset) for p in pages] == [
        ([0, 1], 5, 2),
        ([4], 5, None),
        ([], 5, None),
    ]


def test_long_text_is_read_in_parts(book):
    memory = book.remember(text="abcdefg")
    part = book.content(id=memory.id, limit=3, offset=3)
    assert (part.text, part.total_chars, part.next_offset) == ("def", 7, 6)


def nested(depth):
    return [nested(depth - 1)] if depth else 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"value": "x" * 2**20}, "1 MiB"),
        ({"value": nested(65)}, "deeper than 64"),
        ({"value": [float("inf")]}, "infinity"),
        ({"value": {1: 2}}, "not a string"),
        ({"value": {1, 2}}, "not a JSON value"),
        ({"value": 10**5000}, "value"),
        ({"value": "\ud800"}, "surrogate"),
        ({"key": "\ud800"}, "surrogate"),
        ({"key": "k" * 1001}, "`key`"),
        ({"key": ""}, "`key`"),
        ({"user": ""}, "`user`"),
        ({"confidence": 1.1}, "`confidence`"),
        ({"confidence": float("nan")}, "`confidence`"),
        ({"source_class": "verified"}, "agent_claimed"),
        ({"evidence": "r1-00000000"}, "`evidence`"),
        ({"evidence": ["nonsense"]}, "not a record id"),
        ({"valid_from": "yesterday"}, "ISO 8601"),
        ({"valid_from": "0001-01-01T00:00+05:00"}, "ISO 8601"),
        ({"valid_from": "2021-01-01", "valid_to": "2020-01-01"}, "later than"),
        ({"usr": "ana"}, "Did you mean `user`"),
    ],
    ids=lambda one: one if isinstance(one, str) else "",
)
def test_bad_input_names_its_cause_and_writes_nothing(book, arguments, cause):
    with pytest.raises(tallybook.InvalidInput, match=cause):
        book.record_fact(**{"key": "k", "value": nested(64)} | arguments)
    assert book.store_info().events == 1


def test_references_must_exist_and_fit(book):
    memory = book.remember(text="tea")
    with pytest.raises(tallybook.NotFound):
        book.record_fact(key="k", value=1, evidence=[f"r{memory.seq}-00000000"])
    with pytest.raises(tallybook.InvalidInput, match="where a fact is needed"):
        book.record_summary(text="s", carries=[memory.id])
    with pytest.raises(tallybook.InvalidInput, match="no field `valeu`"):
        book.record_turn(episode="e", text="t", facts=[{"key": "k", "value": 1, "valeu": 2}])
    book.erase(ids=[memory.id])
    with pytest.raises(tallybook.Conflict, match="was erased"):
        book.record_fact(key="k", value=1, evidence=[memory.id])


def test_methods_show_their_arguments(book):
    assert {"key", "user", "as_of"} <= inspect.signature(book.current).parameters.keys()
    with pytest.raises(tallybook.InvalidInput, match="keyword"):
        book.current("city")
