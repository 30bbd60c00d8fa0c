import json

import pytest

from support import raw_bytes, sql
from tallybook import InvalidInput
from tallybook.memory.proofs.verifiers import create_verifier_key

ANA = {"user": "u17", "identifiers": ["Ana Silva", "ana@example.org"]}


@pytest.fixture
def made(book):
    def turn(text, **more):
        return book.record_turn(episode="e1", role="user", text=text, **more)

    made = {"turn": turn("I live in Porto", author="Ana", user="u17")}
    made["old"] = book.record_fact(
        key="city", value="Porto", evidence=[made["turn"].id], user="u17"
    )
    made["new"] = book.record_fact(key="city", value="Faro", user="u17", sources=["form-3"])
    made["nested"] = book.remember(
        text="A lead", metadata={"to": [{"mail": "ANA@example.org"}]}, project="crm"
    )
    made["source"] = turn("She is my manager", author="Bob", user="bob")
    made["bobs"] = book.record_fact(
        key="manager", value="Ána  SILVA", evidence=[made["source"].id], user="bob"
    )
    made["summary"] = book.record_summary(
        episode="e1", text="Two spoke.", covers=[made["turn"].id, made["source"].id]
    )
    made["shared"] = book.remember(text="Lunch with eve@example.org", user="u17")
    book.remember(text="Banana Silvan", user="bob")
    return {record.id: name for name, record in made.items()}


def test_every_field_of_every_project_is_searched(book, made):
    found = book.subject(**ANA)
    assert {made[one.record.id]: (one.connection, one.concerns_others) for one in found.items} == {
        "turn": ("own", False),
        "old": ("own", False),
        "new": ("own", False),
        "nested": ("mentions", False),
        "source": ("evidence", True),
        "bobs": ("mentions", True),
        "summary": ("derived", True),
        "shared": ("own", True),
    }
    assert (found.projects, found.concerning_others) == ({"default": 7, "crm": 1}, 4)
    assert [one.record.state for one in found.items[1:3]] == ["superseded", "live"]


def test_the_result_feeds_erase_from_any_page(book, path, made):
    found = book.subject(**ANA, limit=2)
    assert (len(found.items), found.total, found.next_offset) == (2, 8, 2)
    assert "incomplete" in found.render()
    assert [made[one] for one in found.to_review] == ["source", "bobs"]
    erased = book.erase(ids=found.ids, cascade=False).items
    assert {one.id for one in erased} == set(made) - set(found.to_review)
    book.erase(ids=found.to_review)
    assert book.subject(**ANA).total == 0
    assert book.verify(probe=["u17", *ANA["identifiers"]]).verdict == "pass"
    assert b"example.org" not in raw_bytes(path)


def test_editing_the_projections_hides_nothing(book, path, made):
    sql(path, "UPDATE scopes SET user = 'eve' WHERE user = 'u17'")
    assert book.subject(**ANA).own == 4


def test_a_user_name_without_letters_is_found(book):
    book.remember(text="Prefers tea", user="🙂")
    assert book.subject(user="🙂").own == 1


def test_held_records_are_marked(book, made):
    hold = book.hold(project="crm", reason="case-9")
    found = book.subject(**ANA)
    assert [(made[one.record.id], one.hold) for one in found.items if one.hold] == [
        ("nested", hold.id)
    ]


def test_the_page_shows_every_field_as_text(book, made):
    book.remember(text="<script>alert(1)</script>", tags=['"><img src=x>'], user="u17")
    book.record_decision(title="Plan", chosen="Basic", goal="save money", user="u17")
    page = book.subject(**ANA).render()
    assert all(part in page for part in (*made, "ANA@example.org", "form-3", "save money"))
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "<img" not in page
    assert "incomplete" not in page


@pytest.mark.parametrize("arguments", [{}, {"identifiers": ["@"]}, {"identifiers": "Ana"}], ids=str)
def test_a_person_must_be_named(book, arguments):
    with pytest.raises(InvalidInput):
        book.subject(**arguments)


def test_a_verified_fact_is_verified_wherever_a_reviewer_meets_it(book, tmp_path):
    made = create_verifier_key(key_file=tmp_path / "ci.pem")
    book.trust_verifier(name="nightly-build", key=made.key)
    fact = book.record_fact(key="plan", value="Team", user="zed", sources=["billing"])
    book.attest(id=fact.id, key_file=made.key_file)
    seen = [book.subject(user="zed").items[0].record]

    def collects(inspection):
        seen.extend([*inspection.records("fact"), inspection.record(fact.id)])

    book.verify(checks=[collects])
    seen.append(book.retract(id=fact.id))
    assert [one.verified for one in seen] == [True] * 4


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Marisol", json.dumps({"to": "Hi,\nMarisol\tcalled"})),
        ("José Peña", json.dumps({"to": "José Peña"})),
        ("José Peña", json.dumps(json.dumps({"to": "José Peña"}))),
        ("𠮷田", json.dumps("𠮷田")),
        ("nadia", r"C:\Users\nadia\notes"),
    ],
)
def test_a_name_is_found_and_redacted_behind_json_escapes(book, name, text):
    turn = book.record_turn(episode="e", role="tool", text=text)
    assert [one.record.id for one in book.subject(identifiers=[name]).items] == [turn.id]
    assert book.verify(probe=[name]).verdict == "fail"
    book.redact(id=turn.id, text=name, reason="case-1")
    assert book.subject(identifiers=[name]).items == []
    assert book.verify(probe=[name]).verdict == "pass"
