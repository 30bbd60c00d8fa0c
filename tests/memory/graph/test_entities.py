"""Entities, relations and merges: writing them, both time axes, scopes and erasure."""

import pytest

from support import raw_bytes, sql
from tallybook import Conflict, IntegrityError, InvalidInput, NotFound


@pytest.fixture(autouse=True)
def ledger_stays_sound(book, request):
    yield
    if "edited" not in request.node.name:
        report = book.verify()
        assert [
            one.code for check in report.checks for one in check.findings if check.status == "fail"
        ] == []


def size(book):
    return book.events().total


def said(entity):
    return [one.content for one in entity.observations]


def related(book, node, **options):
    return [step.text for step in book.neighbors(node=node, **options).items]


@pytest.fixture
def ada(book):
    book.record_entity(name="Acme", type="company")
    return book.record_entity(
        name="Ada",
        type="person",
        observations=["likes tea"],
        aliases=["Countess"],
        relations=[{"type": "works_at", "object": "Acme"}],
    )


def test_an_update_keeps_the_id_and_the_relations(book, ada):
    before = size(book)
    again = book.record_entity(name="Countess", type="engineer", observations=["likes tea", "rows"])
    assert (again.id, again.type, said(again)) == (ada.id, "engineer", ["likes tea", "rows"])
    assert size(book) == before + 2
    assert related(book, "Ada") == ["Ada works_at Acme"]
    assert book.entities(name="Ada", known_at=before).items[0].type == "person"
    assert [one.name for one in book.entities(type="engineer").items] == ["Ada"]


def test_saying_it_all_again_writes_nothing(book, ada):
    before = size(book)
    book.record_entity(name="Ada", type="person", observations=["likes tea"], aliases=["Countess"])
    book.link(subject="Ada", type="works_at", object="Acme")
    assert size(book) == before


def test_a_stronger_source_that_repeats_something_takes_it_over(book):
    claim = {"name": "Ada", "type": "person", "observations": ["rows"]}
    book.record_entity(**claim)
    entity = book.record_entity(**claim, source_class="human_confirmed")
    assert [one.source_class for one in entity.observations] == ["human_confirmed"]
    entity = book.record_entity(name="Ada", type="robot")
    assert (entity.type, len(entity.overruled)) == ("person", 1)
    before = size(book)
    book.record_entity(name="Ada", type="robot")
    assert size(book) == before


def test_a_mistyped_end_is_an_error_and_writes_nothing(book, ada):
    before = size(book)
    with pytest.raises(NotFound, match="Did you mean 'Acme'"):
        book.link(subject="Ada", type="owns", object="Acmee")
    with pytest.raises(NotFound):
        book.record_entity(name="Bo", relations=[{"type": "knows", "object": "Nobody"}])
    with pytest.raises(InvalidInput, match="either"):
        book.record_entity(name="Bo", relations=[{"type": "knows"}])
    with pytest.raises(Conflict, match="merge"):
        book.record_entity(name="Bo", aliases=["Countess"])
    assert size(book) == before


def test_an_idempotency_key_covers_the_whole_call(book, ada):
    call = {"name": "Bo", "observations": ["sings"], "idempotency_key": "k"}
    call["relations"] = [{"type": "knows", "object": "Ada"}]
    first = book.record_entity(**call)
    book.unlink(subject="Bo", object="Ada")
    before = size(book)
    assert book.record_entity(**call).id == first.id
    for change in (
        {"observations": ["dances"]},
        {"name": "Cy"},
        {"relations": [{"type": "knows", "object": "Acme"}]},
    ):
        with pytest.raises(Conflict, match="idempotency"):
            book.record_entity(**call | change)
    assert size(book) == before
    book.erase(key="Bo")
    assert book.record_entity(**call).state == "erased"
    assert book.entities(name="Bo").total == 0


def test_a_retried_link_is_not_written_after_erasure(book, ada):
    call = {"subject": "Ada", "type": "owns", "object": "Acme", "idempotency_key": "k"}
    assert book.link(**call).id == book.link(**call).id
    book.erase(key="Acme")
    assert book.link(**call).state == "erased"


def test_unlinking_keeps_history_and_reports_a_miss(book, ada):
    before = size(book)
    with pytest.raises(NotFound, match="Direction"):
        book.unlink(subject="Acme", object="Ada")
    assert [one.state for one in book.unlink(subject="Ada", object="Acme").items] == ["retracted"]
    assert related(book, "Ada") == []
    assert related(book, "Ada", known_at=before) == ["Ada works_at Acme"]


def test_an_undated_entity_is_there_as_early_as_what_is_said_of_it(book, ada):
    book.record_entity(name="Mill")
    book.link(
        subject="Ada", type="ran", object="Mill", valid_from="2001-01-01", valid_to="2005-01-01"
    )
    assert related(book, "Ada", as_of="2003-01-01") == ["Ada ran Mill"]
    assert {one.label for one in book.graph(as_of="2003-01-01").nodes} == {"Ada", "Mill"}
    assert book.graph(as_of="2000-01-01").nodes == []
    assert related(book, "Mill") == []


def test_a_dated_entity_is_not_there_before_its_date(book, ada):
    book.record_entity(name="Mill", valid_from="2004-01-01")
    book.link(subject="Ada", type="ran", object="Mill", valid_from="2001-01-01")
    assert book.graph(as_of="2003-01-01").edges == []


def test_a_relation_joins_any_two_records_while_both_hold(book, ada):
    fact = book.record_fact(key="city", value="Bath", sources=["form"])
    book.link(subject=fact.id, type="describes", object="Ada")
    assert related(book, "Ada", direction="in") == ["city = Bath describes Ada"]
    book.record_fact(key="city", value="York", sources=["form"])
    assert related(book, "Ada", direction="in") == []
    with pytest.raises(Conflict, match="superseded"):
        book.link(subject=fact.id, type="describes", object="Acme")


def test_scopes_hide_details_relations_and_ends(book, ada):
    book.record_entity(name="Ada", observations=["owes me"], user="bo")
    diary = book.record_entity(name="Diary", user="bo")
    across = book.link(subject="Ada", type="is_in", object=diary.id)
    assert "Diary" not in across.text
    assert said(book.neighbors(node="Ada").entity) == ["likes tea"]
    assert said(book.neighbors(node="Ada", user="bo").entity) == ["likes tea", "owes me"]
    assert related(book, "Ada", user="cy") == ["Ada works_at Acme"]
    assert related(book, "Ada", user="bo") == ["Ada works_at Acme", "Ada is_in Diary"]
    for hidden in ({"node": diary.id}, {"node": "Ada", "project": "other"}):
        with pytest.raises(NotFound):
            book.neighbors(**hidden)
    book.record_entity(name="Diary", user="cy")
    with pytest.raises(InvalidInput, match="several scopes"):
        book.neighbors(node="Diary", all_scopes=True)


def test_a_retracted_name_is_free_for_a_new_entity(book, ada):
    assert book.retract_entity(entity="Countess").total == 4
    assert related(book, "Acme") == []
    new = book.record_entity(name="Ada")
    assert (new.id != ada.id, said(new), new.aliases) == (True, [], [])
    with pytest.raises(NotFound):
        book.retract_entity(entity="Nobody")


def test_recall_finds_each_part_in_any_script(book, ada):
    book.record_entity(
        name="Zoë", observations=["住在東京", "любит Москву"], properties={"at": "café"}
    )
    for query, text in {
        "東京": "Zoë: 住在東京",
        "Москву": "Zoë: любит Москву",
        "cafe": "Zoë",
        "Countess?": "Ada is also called Countess",
        "who works at Acme": "Ada works_at Acme",
    }.items():
        assert text in [hit.text for hit in book.recall(query=query).items]


def test_observations_are_paged(book):
    entity = book.record_entity(name="Log", observations=[f"line {n}" for n in range(105)])
    assert (len(entity.observations), entity.observations_total) == (100, 105)
    assert [one.content for one in book.observations(entity="Log", limit=1).items] == ["line 0"]


@pytest.mark.parametrize("trusted", ["kept", "absorbed"])
def test_in_a_merge_the_more_trusted_side_stands(book, trusted):
    for name in ("kept", "absorbed"):
        book.record_entity(
            name=name,
            type=name,
            properties={"description": name, name: True},
            confidence=1.0 if name == trusted else 0.9,
        )
    book.merge(entity="absorbed", into="kept")
    (entity,) = book.entities().items
    assert (entity.name, entity.type, entity.aliases) == ("kept", trusted, ["absorbed"])
    assert entity.properties == {"description": trusted, "kept": True, "absorbed": True}


def test_merges_redirect_in_chains_and_can_be_undone(book, ada):
    book.record_entity(name="Lovelace", observations=["wrote notes"])
    book.record_entity(name="A. A. Lovelace")
    first = book.merge(entity="Ada", into="Lovelace")
    book.merge(entity="Lovelace", into="A. A. Lovelace")
    for name in ("Ada", "Countess", ada.id):
        assert related(book, name) == ["A. A. Lovelace works_at Acme"]
    assert said(book.neighbors(node="Ada").entity) == ["likes tea", "wrote notes"]
    with pytest.raises(Conflict, match="already one"):
        book.merge(entity="A. A. Lovelace", into="Ada")
    book.retract(id=first.id)
    assert related(book, "Acme") == ["Ada works_at Acme"]
    assert related(book, "Lovelace") == []


def test_an_observation_is_retracted_or_erased_alone(book, path):
    entity = book.record_entity(name="Ada", observations=["rows", "pin is zq7741", "sings"])
    book.retract(id=entity.observations[0].id)
    assert book.erase(ids=[entity.observations[1].id]).total == 1
    assert said(book.entities().items[0]) == ["sings"]
    assert b"zq7741" not in raw_bytes(path)


@pytest.mark.parametrize("erased", ["Xylander", "Quenneville"])
def test_erasing_a_side_of_a_merge_leaves_no_trace_of_its_name(book, ada, path, erased):
    for name in ("Xylander", "Quenneville"):
        entity = book.record_entity(name=name, aliases=[name[::-1]], observations=["rows"])
        book.record_entity(name=name, type="person")
        book.link(subject=name, type="knows", object="Ada")
        book.confirm(id=entity.id)
    book.merge(entity="Xylander", into="Quenneville")
    book.record_entity(name="Xylander", observations=["sings"])
    assert book.erase(key=erased).mentions == []
    held = raw_bytes(path).lower()
    assert erased.lower().encode() not in held
    assert erased[::-1].lower().encode() not in held
    assert "Ada works_at Acme" in related(book, "Ada")


def test_an_edited_tie_is_not_served(book, ada, path):
    other = book.record_entity(name="Rival")
    sql(path, "UPDATE ties SET object = ? WHERE object IS NOT NULL", other.seq)
    sql(path, "UPDATE ties SET subject = ? WHERE object IS NULL", other.seq)
    with pytest.raises(IntegrityError):
        book.graph()
    with pytest.raises(IntegrityError):
        book.observations(entity="Rival")
    assert book.verify().verdict == "fail"


@pytest.mark.parametrize(
    "times", [{"valid_from": "2001-01-01", "valid_to": "2002-01-01"}, {"valid_from": "2999-01-01"}]
)
def test_saying_again_what_is_past_or_to_come_writes_nothing(book, times):
    book.record_entity(name="Ada")
    book.record_entity(name="Acme")

    def say(**times):
        book.record_entity(name="Ada", observations=["Rows"], **times)
        return book.link(subject="Ada", type="at", object="Acme", **times)

    first, size = say(**times), book.events().total
    assert (say(**times).id, book.events().total) == (first.id, size)
    say(**times | {"valid_to": "3000-01-01"})
    assert book.events().total == size + 2


def test_a_merge_into_a_weaker_entity_keeps_the_stronger_ones_trust(book):
    book.record_entity(name="Acme")
    book.record_entity(name="ACME Ltd", confidence=0.2)
    merge = book.merge(entity="Acme", into="ACME Ltd")
    assert [(e.name, e.trust) for e in book.entities(min_trust=0.5).items] == [("ACME Ltd", 1)]
    book.retract(id=merge.id)
    assert [e.name for e in book.entities(min_trust=0.5).items] == ["Acme"]


@pytest.mark.parametrize(
    "blank",
    [
        {"name": " "},
        {"type": "\t"},
        {"aliases": [" "]},
        {"observations": ["\n"]},
        {"relations": [{"type": " ", "object": "Ada"}]},
    ],
)
def test_blank_text_is_refused(book, blank):
    with pytest.raises(InvalidInput, match="is blank"):
        book.record_entity(**{"name": "Ada"} | blank)
    assert book.entities().total == 0
