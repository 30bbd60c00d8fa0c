import json
import random
import unicodedata
from urllib.parse import quote

import pytest

import tallybook
from support import cli, codes, raw_bytes
from tallybook.text.folding import Phrases
from tallybook.text.spellings import blanked, spellings

NAME = "Zenobia Krazniak"


@pytest.mark.parametrize(
    ("words", "text", "left"),
    [
        (NAME, "Invoice to KRAZNIAK, Zenobia. Paid!", "Invoice to #. Paid!"),
        (NAME, "Zénobia  Krazniak's cat, not Zenobias", "#'s cat, not Zenobias"),
        (
            "zen@k.example",
            "https://x.example/u?e=zen%40k.example&n=1",
            "https://x.example/u?e=#&n=1",
        ),
        ("José Núñez", "/u/Jos%C3%A9%20N%C3%BA%C3%B1ez/ 100%", "/u/#/ 100%"),
        ("José", unicodedata.normalize("NFD", "Hi José!"), "Hi #!"),
        ("田中", "明日田中さんに会う", "明日#さんに会う"),
        ("김민", unicodedata.normalize("NFD", "김민") + "!", "#!"),
        ("Strauss", "Ｓｔｒａｕß and Straussberg", "# and Straussberg"),
        ("Ada", "5%ada", "5%#"),
    ],
)
def test_only_the_words_go(words, text, left):
    assert blanked(text, Phrases(spellings([words])), "#") == left


def test_what_is_found_is_removed():
    dice, phrases = random.Random(1), Phrases(spellings(["Zoë Li", "田中"]))
    parts = [
        "Zoë",
        "ZOE",
        "li",
        "Li",
        "田",
        "中",
        " ",
        " ",
        ",",
        "%20",
        "\u0301",
        "%",
        "x",
        quote("ë"),
    ]
    for _ in range(3000):
        text = "".join(dice.choices(parts, k=8))
        left = blanked(text, phrases, "[gone]")
        assert not phrases.found_in(left), text
        assert (left != text) == phrases.found_in(text), text


def test_a_turn_keeps_its_time_and_scope_and_what_cited_it_stays(book, path):
    scope = {"project": "p", "user": "bob", "agent": "a", "run": "r", "episode": "e"}
    said = f"{NAME} says I am allergic to penicillin."
    turn = book.record_turn(text=said, author="Bob", at="2024-03-01T09:00Z", **scope)
    fact = book.record_fact(key="allergy", value="penicillin", evidence=[turn.id], **scope)
    assert book.redact(id=turn.id, text=NAME, dry_run=True).status == "preview"
    assert book.content(id=turn.id).text == said

    done = book.redact(id=turn.id, text=NAME, reason="gdpr-17", actor="dpo")
    new = book.explain(id=done.replacement_id).record
    assert new.text == done.text == "[redacted] says I am allergic to penicillin."
    assert (new.valid_from, new.author) == (turn.valid_from, "Bob")
    assert {name: getattr(new, name) for name in scope} == scope
    assert book.explain(id=fact.id).state == "live"
    assert b"krazniak" not in raw_bytes(path).lower()
    assert book.verify(probe=[NAME]).verdict == "pass"
    proved = tallybook.check_proof(proof=done.receipt, key=book.key().root).erasure
    assert (proved.reason, proved.counts) == ("gdpr-17", {"turn": 1})
    assert new.recorded_at == proved.erased_at


def test_holds_and_lineage_reach_the_replacement(book, path):
    turn = book.record_turn(episode="e", text=f"{NAME} and Ivo moved to Faro")
    fact = book.record_fact(key="city", value="Faro", evidence=[turn.id])
    once = book.redact(id=turn.id, text=NAME).replacement_id
    twice = book.redact(id=once, text="Ivo").replacement_id
    with tallybook.open(path) as reopened:
        for selected in (twice, fact.id):
            going = reopened.erase(ids=[selected], dry_run=True).items
            assert [one.id for one in going] == [fact.id, twice]
    book.hold(ids=[fact.id], reason="case-9")
    assert book.erase(ids=[twice]).status == "blocked"
    assert book.redact(id=twice, text="Faro").status == "blocked"
    with pytest.raises(tallybook.Conflict, match=twice):
        book.redact(id=turn.id, text="Faro")


def test_a_summary_of_it_is_recorded_again_too(book):
    turn = book.record_turn(episode="e", text=f"Ask {NAME}")
    summary = book.record_summary(episode="e", text=f"{NAME} was named", covers=[turn.id])
    done = book.redact(id=turn.id, text=NAME)
    new = book.explain(id=done.replacements[summary.id]).record
    assert (new.text, list(new.covers)) == ("[redacted] was named", [done.replacement_id])
    assert book.verify(probe=[NAME]).verdict == "pass"


@pytest.mark.parametrize("key", ["manager", "zenobia_krazniak_role"])
@pytest.mark.parametrize("starts", [("2020-01-01", "2021-01-01"), ("2020-01-01", "2020-01-01")])
def test_an_old_value_does_not_come_back(book, key, starts):
    old, new = (
        book.record_fact(key=key, value=value, valid_from=start, sources=["hr"])
        for value, start in zip((NAME, "Ivo"), starts, strict=True)
    )
    book.redact(id=old.id, text=NAME)
    assert [one.id for one in book.current().items] == [new.id]
    assert book.verify().verdict == "pass"
    book.rebuild()
    assert [one.id for one in book.current().items] == [new.id]


def test_keys_that_differed_only_in_the_words_stay_apart(book):
    for name in ("zenobia", "ivo"):
        fact = book.record_fact(key=f"{name}_phone", value={name: 5550001, "floor": 3})
        book.redact(id=fact.id, text=name, also=["5550001"])
    values = [one.value for one in book.current().items]
    assert values == [{"[redacted 1]": "[redacted]", "floor": 3}] * 2


@pytest.mark.parametrize("erases_retraction", [False, True])
def test_a_retracted_record_stays_retracted(book, erases_retraction):
    memory = book.remember(text=f"{NAME} and Ivo owe money")
    book.retract(id=memory.id, reason="paid")
    if erases_retraction:
        book.erase(ids=[book.explain(id=memory.id).caused_by.id])
    once = book.redact(id=memory.id, text=NAME).replacement_id
    assert book.explain(id=book.redact(id=once, text="Ivo").replacement_id).state == "retracted"
    assert book.verify().verdict == "pass"


def test_a_decision_keeps_its_status_and_rules(book):
    rule = {"key": "owner", "operator": "equals", "value": NAME}
    rejected = {"label": NAME, "reason_rejected": "busy", "reopen_when": [rule]}
    decision = book.record_decision(title="Lead", chosen="Ivo", alternatives=[rejected])
    book.update_decision(id=decision.id, status="abandoned", reason=f"{NAME} objected")
    book.redact(id=decision.id, text=NAME, also=["equals", "label"])
    (new,) = book.decisions(status="abandoned").items
    assert new.text == "Lead: chose Ivo; rejected [redacted] (busy)"
    assert book.verify(probe=[NAME]).verdict == "pass"


def test_an_entity_keeps_its_observations_and_relations(book):
    entity = book.record_entity(name=NAME, observations=["signs the invoices"])
    book.record_entity(name="Acme")
    book.link(subject=NAME, type="works_at", object="Acme")
    name = book.redact(id=entity.id, text=NAME).text
    assert [one.content for one in book.observations(entity=name).items] == ["signs the invoices"]
    assert book.neighbors(node="Acme").total == 1
    assert book.verify(probe=[NAME]).verdict == "pass"


def test_words_that_stay_in_the_episodes_name_are_reported(book):
    turn = book.record_turn(episode="with Zenobia", text="Hello Zenobia")
    done = book.redact(id=turn.id, text="Zenobia")
    assert done.mentions == [done.replacement_id]
    assert codes(book.verify()) == {"mention_remains"}
    with pytest.raises(tallybook.InvalidInput, match="Erase it instead"):
        book.redact(id=done.replacement_id, text="Zenobia")


def test_redacting_answers_the_warning_of_a_mention(book):
    fact = book.record_fact(key="name", value=NAME, user="zen", sources=["form"])
    aside = book.remember(text=f"Lunch with {NAME}", user="bob")
    assert book.erase(ids=[fact.id]).mentions == [aside.id]
    book.redact(id=aside.id, text=NAME)
    assert book.verify().verdict == "pass"


@pytest.mark.parametrize(
    "arguments",
    [{"text": "Zen"}, {"text": "?!"}, {"text": NAME, "reason": "for Krazniak Zenobia"}],
    ids=str,
)
def test_a_refused_redaction_changes_nothing(book, arguments):
    memory, before = book.remember(text=f"Ask {NAME}"), book.checkpoint()
    with pytest.raises((tallybook.InvalidInput, tallybook.NotFound)):
        book.redact(id=memory.id, **arguments)
    assert book.checkpoint() == before


def test_a_restore_does_not_bring_the_words_back(book, tmp_path):
    memory = book.remember(text=f"Ask {NAME}")
    book.backup(file=tmp_path / "copy.db")
    book.redact(id=memory.id, text=NAME)
    assert cli("restore", tmp_path / "copy.db", "--yes", "--db", book.file).returncode == 0
    assert book.verify(probe=[NAME]).verdict == "pass"


@pytest.mark.parametrize("version", [0, -1])
def test_the_words_leave_every_version_of_a_todo(book, version):
    todo = book.record_todo(text=f"Call {NAME}")
    with book.batch():
        book.update_todo(id=todo.id, status="in_progress")
        book.update_todo(id=todo.id, status="blocked")
    done = book.redact(id=book.events(kind="todo").items[version].id, text=NAME)
    assert done.counts == {"todo": 3}
    assert [(one.text, one.status) for one in book.todos().items] == [
        ("Call [redacted]", "blocked")
    ]
    assert book.verify(probe=[NAME]).verdict == "pass"


def test_erasing_by_the_first_id_takes_the_replacement(book):
    memory = book.remember(text=f"Ask {NAME} about the insulin")
    new = book.redact(id=memory.id, text=NAME).replacement_id
    with pytest.raises(tallybook.Conflict, match=new):
        book.hold(ids=[memory.id], reason="suit-4")
    assert [one.id for one in book.erase(ids=[memory.id, new]).items] == [new]
    assert book.erase(ids=[memory.id]).status == "nothing_to_erase"
    other = book.remember(text=f"Tell {NAME} about the insulin")
    book.redact(id=other.id, text=NAME)
    book.erase(ids=[other.id])
    assert book.verify(probe=["insulin"]).verdict == "pass"


def test_the_command_shows_the_new_text_and_asks(book, path):
    memory = book.remember(text=f"Ask {NAME} today")
    command = ("redact", "--id", memory.id, "--text", NAME, "--db", path)
    declined = cli(*command, input="n\n")
    assert (declined.returncode, book.tombstones().total) == (1, 0)
    assert "Ask [redacted] today" in declined.stderr
    assert cli(*command, input="y\n").returncode == 0
    assert [one.text for one in book.memories().items] == ["Ask [redacted] today"]


def test_what_cited_the_original_leads_to_the_replacement(book):
    turn = book.record_turn(episode="e", text=f"{NAME} knows that I live in Porto")
    fact = book.record_fact(key="city", value="Porto", evidence=[turn.id])
    new = book.redact(id=turn.id, text=NAME).replacement_id
    assert [one.id for one in book.evidence(id=fact.id).items] == [new]
    assert book.explain(id=turn.id).replaced_by.id == new
    assert book.explain(id=new).replaced.id == turn.id
    assert fact.id in [one.id for one in book.explain(id=new).related]
    assert [one.id for one in book.impact(id=new).items] == [fact.id]
    book.record_fact(key="city", value="Faro", sources=["form"])
    (hit,) = (one for one in book.recall(query="knows Porto").items if one.id == new)
    assert list(hit.superseded_facts) == [fact.id]


def test_a_turn_keeps_its_place_among_turns_of_one_time(book, tmp_path):
    said = ["Is the quokka fed?", f"Ask {NAME}", "She left", "Feed it", "Will do", "It is fed"]
    turns = [book.record_turn(episode="e", text=text, at="2024-03-01") for text in said]
    new = book.redact(id=turns[1].id, text=NAME).replacement_id
    shown = book.context(episode="e", recent_turns=6).text
    places = [shown.index(text) for text in (said[0], "Ask [redacted]", *said[2:])]
    assert places == sorted(places)
    assert "[redacted]" not in book.context(episode="e", recent_turns=2).text
    assert [one.id for one in book.recall(query="quokka").items][:2] == [turns[0].id, new]
    book.export(file=tmp_path / "state.json", format="json")
    assert json.loads((tmp_path / "state.json").read_text())["episode_turns"][1]["id"] == new


def test_a_redacted_decision_knew_only_what_the_original_knew(book):
    before = book.record_fact(key="budget", value=5, sources=["form"])
    decision = book.record_decision(title=f"Hire {NAME}", chosen="yes")
    book.record_fact(key="backdated", value=9, sources=["form"], valid_from="2020-01-01")
    new = book.redact(id=decision.id, text=NAME).replacement_id
    assert [one.id for one in book.explain(id=new).knew.items] == [before.id]
