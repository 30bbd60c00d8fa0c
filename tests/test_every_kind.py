"""Every kind of record, through all that can happen to one. A new kind needs a line in WRITERS."""

import json
import re
from functools import partial

import pytest

import tallybook
from support import ROOT, raw_bytes, verify
from tallybook.ledger.kinds import BODIES, NAME_FIELDS, TRAITS, kinds_with
from tallybook.memory.core.results import OtherRecord, record_type_of

WORD = "quillfeather"
ANA = {"user": "ana"}


def fact(book, value="one"):
    return book.record_fact(key="users", value=value, sources=["ops.md"], **ANA)


def decision(book, title="Storage"):
    rule = {"key": "users", "operator": "equals", "value": "many"}
    alternative = {"label": "Server", "reopen_when": [rule]}
    made = book.record_decision(
        title=title, chosen="SQLite", alternatives=[alternative], evidence=[fact(book).id], **ANA
    )
    fact(book, "many")
    return made


def change(book, **how):
    book.update_decision(id=decision(book).id, reason=WORD, **how)


def entity(book, name="Ada", **more):
    return book.record_entity(name=name, **more, **ANA)


def revision(book):
    entity(book)
    entity(book, properties={"pen": WORD})


def relation(book):
    book.link(subject=entity(book).id, type=WORD, object=entity(book, "Acme").id, **ANA)


def merge(book):
    book.merge(entity=entity(book, WORD).id, into=entity(book).id, **ANA)


def dismissal(book):
    book.record_fact(key="uncited", value=1, **ANA)
    (warning,) = (one for check in book.verify().checks for one in check.findings)
    book.dismiss(finding=warning.id, reason=WORD)


def attestation(book):
    key_file = book.file.with_name("verifier.pem")
    book.trust_verifier(name="build", key=tallybook.create_verifier_key(key_file=key_file).key)
    book.attest(id=fact(book).id, key_file=key_file, reference=WORD)


# Each leaves, as the last event of its kind, a record of Ana's that holds WORD.
WRITERS = {
    "turn": lambda book: book.record_turn(episode="e1", text=f"Hello {WORD}", **ANA),
    "summary": lambda book: book.record_summary(episode="e1", text=WORD, **ANA),
    "fact": lambda book: fact(book, WORD),
    "memory": lambda book: book.remember(text=WORD, **ANA),
    "retraction": lambda book: book.retract(id=fact(book).id, reason=WORD),
    "dismissal": dismissal,
    "decision": lambda book: decision(book, WORD),
    "attempt": lambda book: book.record_attempt(approach=WORD, result="failed", **ANA),
    "decision_status": partial(change, status="in_progress"),
    "outcome": partial(change, outcome="mixed"),
    "decision_evidence": partial(change, new_evidence="supports"),
    "review_date": partial(change, review_after="2126-01-01"),
    "acknowledgement": partial(change, acknowledge=True),
    "entity": lambda book: entity(book, WORD),
    "observation": lambda book: entity(book, observations=[WORD]),
    "alias": lambda book: entity(book, aliases=[WORD]),
    "revision": revision,
    "relation": relation,
    "merge": merge,
    "confirmation": lambda book: book.confirm(id=fact(book).id, note=WORD),
    "attestation": attestation,
    "todo": lambda book: book.record_todo(text=WORD, **ANA),
    "todo_comment": lambda book: book.update_todo(
        id=book.record_todo(text="Pay", **ANA).key, comment=WORD
    ),
    "todo_list": lambda book: book.record_todo_list(name=WORD, **ANA),
    "reminder": lambda book: book.record_reminder(text=WORD, at="2020-01-01", **ANA),
}


# A trace holds no text. tests/memory/history/test_showings.py takes it through the same.
@pytest.mark.parametrize("kind", [kind for kind in TRAITS if kind not in kinds_with("trace")])
def test_a_kind_does_what_its_traits_say(kind, book, path, tmp_path):
    traits = TRAITS[kind]
    WRITERS[kind](book)
    record_id = book.events(kind=kind, newest_first=True).items[0].id
    assert WORD in book.content(id=record_id).text
    assert verify(path).verdict != "fail"

    hits = book.recall(query=WORD, **ANA).items
    assert (record_id in [hit.id for hit in hits]) == traits.searched
    assert (WORD in book.context(**ANA).text) == traits.in_context or traits.role == "about"
    assert record_id in [one.record.id for one in book.subject(**ANA).items]
    assert record_id in [one.record.id for one in book.subject(identifiers=[WORD]).items]

    book.export(file=tmp_path / "state.json", format="json")
    state = json.loads((tmp_path / "state.json").read_text("utf-8"))
    lists = {name: items for name, items in state.items() if isinstance(items, list)}
    holding = [name for name, items in lists.items() if record_id in [one["id"] for one in items]]
    assert holding == [*filter(None, [traits.exported_as])]
    book.export(file=tmp_path / "ledger.jsonl")
    tallybook.import_ledger(tmp_path / "ledger.jsonl", tmp_path / "copy.db")
    with tallybook.open(tmp_path / "copy.db", read_only=True) as copy:
        assert copy.content(id=record_id) == book.content(id=record_id)

    assert book.erase(**ANA).receipt
    assert WORD.encode() not in raw_bytes(path)
    assert verify(path, probe=[WORD]).verdict == "pass"
    book.rebuild()
    assert book.recall(query=WORD, **ANA).items == []
    assert verify(path, probe=[WORD]).verdict == "pass"


@pytest.mark.parametrize("kind", [kind for kind in TRAITS if kind not in kinds_with("trace")])
def test_a_kind_can_be_redacted(kind, book, path):
    WRITERS[kind](book)
    record_id = book.events(kind=kind, newest_first=True).items[0].id
    if kind in ("attestation", "dismissal"):
        with pytest.raises(tallybook.InvalidInput, match="Erase it instead"):
            book.redact(id=record_id, text=WORD)
        return

    def standing():
        return sorted((one.record.kind, one.record.state) for one in book.subject(**ANA).items)

    before = standing()
    text = book.content(id=book.redact(id=record_id, text=WORD).replacement_id).text
    assert ("[redacted" in text, WORD in text) == (True, False)
    assert standing() == before
    # A merge only repeats the name of an entity, which keeps it.
    assert verify(path, probe=[] if kind == "merge" else [WORD]).verdict != "fail"


def test_name_fields_are_fields():
    for kind, traits in TRAITS.items():
        assert {*traits.name_fields} == {*BODIES[kind].__struct_fields__} & {*traits.name_fields}
    assert {"user", "author", "alias"} <= NAME_FIELDS


def test_every_record_has_a_type_of_its_own():
    kinds = kinds_with("dialogue", "record", "detail", "pair")
    # A decision is shown with all its later changes, which `decisions` reads.
    assert [kind for kind in kinds if record_type_of(kind) is OtherRecord] == ["decision"]


def test_the_viewer_has_a_colour_for_every_kind_of_node():
    script = (ROOT / "server/viewer/static/graph/colouring.js").read_text("utf-8")
    coloured = json.loads(
        re.search(r"const KINDS = (\[.*?\])", script, re.S)[1].replace(",\n]", "]")
    )
    assert sorted(coloured) == sorted(kinds_with("dialogue", "record"))
