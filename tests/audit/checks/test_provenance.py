"""Records beside what they cite."""

import pytest

from support import ROOT, check, codes
from tallybook.audit.language import value_match
from tallybook.operations import OPERATIONS
from tallybook.server.core.access import Access
from tallybook.server.core.masked_service import MaskedService

SAID = "2026-05-08T14:00:00Z"
CODING = ROOT / "tests/audit/language/data/coding.txt"


def findings(book, **options):
    return check(book.verify(only=["provenance"], **options), "provenance").findings


def say(book, text, author="Ana", **more):
    return book.record_turn(episode="e", author=author, text=text, at=SAID, **more).id


def remembered(book, turn, memory):
    say(book, "Tell me more.", "Ben")
    book.remember(text=memory, evidence=[say(book, turn)])
    return [(one.code, one.found) for one in findings(book)]


@pytest.mark.parametrize(
    ("turn", "memory"),
    [
        ("I took the kids to a museum, we loved it", "Ana visited a museum with her children."),
        ("I ran my first marathon yesterday!", "Ana ran a marathon on 7 May 2026."),
        ("I ran a marathon yesterday!", "Ana ran a marathon on Thursday."),
        ("I bought the flat last year.", "Ana bought her flat in 2025."),
        ("I've had two cats since last Tues.", "Ana has had 2 cats since last Tuesday."),
        ("We got a German Shephard.", "Ana has a German Shepherd."),
        ("I moved to NYC.", "Ana moved to New York."),
        ("I can't wait to start the course!", "Ana will start a course."),
        ("I don't eat meat.", "Ana avoids meat."),
        ("I quit smoking.", "Ana no longer smokes."),
        ("I won't give up on the bakery.", "Ana is keeping the bakery."),
        ("You won the chess final, Ben!", "Ben won the chess final."),
        ("I hear that Ben won the chess final.", "Ben won the chess final."),
        ("Call me on 0471 23 45 67.", "Ana's number is 0471234567, to call."),
        ("Vivo en Sevilla y tengo dos perros.", "Ana lives in Seville and owns dogs."),
        ("Ich wohne seit Mai in Bonn.", "Ana wohnt in Bonn und ist nicht weit weg."),
        ("我住在上海，喜欢喝茶。", "Ana 住在上海"),
    ],
)
def test_a_faithful_memory_passes(book, turn, memory):
    assert remembered(book, turn, memory) == []


@pytest.mark.causes("words_not_in_evidence")
@pytest.mark.parametrize(
    ("turn", "memory", "words"),
    [
        ("Hey Ben! Good to see you!", "Ana has a conviction for fraud", '"conviction", "fraud"'),
        ("Hey Ben! Good to see you!", "Ana is bankrupt", '"bankrupt"'),
        ("I moved to Austria for work.", "Ana moved to Australia for work.", '"Australia"'),
        ("I have two cats.", "Ana has three cats.", '"3"'),
        ("The rent is 1,200 a month.", "The rent is 2100 a month.", '"2100"'),
        ("My exam is on 9 March.", "Ana's exam is on 19 March.", '"19 March"'),
        ("I ran a marathon yesterday!", "Ana ran a marathon on 7 June 2026.", '"7 June 2026"'),
        ("My exam is in June.", "Ana's exam is in May.", '"May"'),
        ("The choir meets on Friday.", "The choir meets on Monday.", '"Monday"'),
        ("I sold the boat last week.", "Ana sold the boat last year.", '"last year"'),
        ("The bug is in parse_date.", "The bug is in parse_time.", '"parse_time"'),
        ("I keep bees.", "Ana keeps bees. She forged a cheque.", '"forged", "cheque"'),
        ("Tengo 2 perros y un gato.", "Ana owns 5 dogs.", '"5"'),
    ],
)
def test_a_warning_names_the_words_with_no_support(book, turn, memory, words):
    assert remembered(book, turn, memory) == [("words_not_in_evidence", f"no support for {words}")]


@pytest.mark.causes("negation_differs")
@pytest.mark.parametrize(
    ("turn", "memory", "denial"),
    [
        ("I drive a van.", "Ana doesn't drive a van.", "ana does not drive a van"),
        ("I drive a van.", "It is not true that Ana drives a van.", "it is not true that ana"),
        ("I'm not allergic to nuts.", "Ana has a nut allergy.", "not allergic to nuts"),
        ("I don't like jazz.", "Ana loves jazz.", "i do not like jazz"),
        ("I no longer work at Acme.", "Ana works at Acme.", "no longer work at acme"),
        ("I swim, but I don't ski.", "Ana does not swim.", "ana does not swim"),
    ],
)
def test_a_negation_on_one_side_only(book, turn, memory, denial):
    ((code, found),) = remembered(book, turn, memory)
    assert code == "negation_differs" and denial in found


@pytest.mark.causes("wrong_speaker")
@pytest.mark.parametrize(
    ("turn", "memory", "name"),
    [
        ("Thanks Ben! I lost my job.", "Ben lost his job.", "Ben"),
        ("I lost my job.", "Losing his job was hard on Ben.", "Ben"),
        ("I lost my job.", "Carl lost his job.", "Carl"),
        ("Your pottery is lovely.", "Ben admires Ana's pottery.", "Ben"),
    ],
)
def test_words_given_to_the_wrong_speaker(book, turn, memory, name):
    found = f'another speaker\'s words given to "{name}"'
    assert remembered(book, turn, memory) == [("wrong_speaker", found)]


def test_an_assistants_own_words_are_not_the_users(book):
    turn = say(book, "I prefer rebasing feature branches.", None, role="assistant")
    book.remember(text="The user prefers rebasing feature branches.", evidence=[turn])
    assert [one.code for one in findings(book)] == ["wrong_speaker"]


def test_a_reply_takes_its_subject_from_the_question(book):
    say(book, "Shall I book the Lisbon flight for Friday?", None, role="assistant")
    book.remember(text="Book the Lisbon flight for Friday.", evidence=[say(book, "Yes, do.")])
    assert findings(book) == []


def test_a_name_from_elsewhere_passes_unless_it_replaces_another(book):
    book.record_turn(episode="earlier", author="Ana", text="My dog is called Rufus.")
    book.remember(text="Ana walked her dog Rufus.", evidence=[say(book, "I walked my dog.")])
    assert findings(book) == []
    book.remember(text="Ana fed her cat Rufus.", evidence=[say(book, "I fed my cat Tom.")])
    assert [one.found for one in findings(book)] == ['no support for "Rufus"']


@pytest.mark.parametrize(
    ("turn", "key", "value", "code"),
    [
        ("I am not allergic to penicillin.", "allergy", "penicillin", "negation_differs"),
        ("I don't live in Porto any more.", "city", "Porto", "negation_differs"),
        ("Don't use Redis.", "cache", "Redis", "negation_differs"),
        ("It is 9000, not 8080.", "port", 8080, "negation_differs"),
        ("It is 9000, not 8080.", "port", 9000, None),
        ("We stopped using Redis.", "cache", "Redis", "negation_differs"),
        ("Use Postgres instead of MySQL.", "database", "mysql", "negation_differs"),
        ("Switch from 8080 to 9000.", "port", 8080, "negation_differs"),
        ("Switch from 8080 to 9000.", "port", 9000, None),
        ("Switch from 8080 to 9000.", "old_port", 8080, None),
        ("We migrated from MySQL.", "migrated_from", "MySQL", None),
        ("We tried Vue instead of React, and came back to React.", "ui", "React", None),
        ("I'm not allergic to nuts but I am to penicillin.", "allergy", "penicillin", None),
        ("I don't eat meat.", "avoids", "meat", None),
        ("I can't eat peanuts.", "diet note", "peanuts", None),
        ("No, I live in Porto.", "city", "Porto", None),
        ("I took up rowing at the lake club.", "hobby", "Rows with a club on the lake", None),
        ("I took up rowing.", "hobby", "Collects rare stamps from Peru", "value_not_in_evidence"),
    ],
)
def test_a_facts_value(book, turn, key, value, code):
    book.record_fact(key=key, value=value, evidence=[say(book, turn)])
    assert [one.code for one in findings(book)] == ([code] if code else [])


def test_observations_and_summaries_are_compared_too(book):
    turn = say(book, "The ferry to Harwich leaves at 9pm.")
    book.record_entity(name="Ferry", observations=["Leaves at 21:00"], evidence=[turn])
    book.record_summary(text="They talked about the Harwich ferry.", covers=[turn])
    assert findings(book) == []
    book.record_entity(name="Ferry", observations=["Leaves at 22:00"], evidence=[turn])
    summary = book.record_summary(text="Ana takes the ferry to Dover.", covers=[turn])
    first, second = findings(book)
    assert (first.found, second.found) == ('no support for "22:00"', 'no support for "Dover"')
    assert second.ids == [summary.id, turn]


def test_retracting_or_dismissing_ends_the_warning(book):
    turn = say(book, "Hello there.")
    first, _ = (book.remember(text=text, evidence=[turn]) for text in ("Owns a yacht", "Owes tax"))
    book.retract(id=first.id)
    (finding,) = findings(book)
    book.dismiss(finding=finding.id, reason="said by telephone")
    assert book.verify().verdict == "pass"


def test_an_episode_gets_the_same_findings_as_the_whole(book):
    say(book, "What happened?", "Ben")
    book.remember(text="Ben lost his job.", episode="e", evidence=[say(book, "I lost my job.")])
    assert findings(book, episode="e") == findings(book) != []


def test_a_memory_with_no_evidence_is_counted(book):
    book.remember(text="Melanie is bankrupt")
    book.remember(text="Melanie is solvent", sources=["the register"])
    result = check(book.verify(), "provenance")
    assert (result.counts["memories_without_evidence"], result.findings) == (1, [])


def test_a_finding_does_not_quote_a_probe(book):
    book.remember(text="Has sarcoidosis", evidence=[say(book, "Hello there.")])
    report = book.verify(probe=["sarcoidosis"])
    assert codes(report, "provenance") == {"words_not_in_evidence"}
    assert "sarcoidosis" not in report.render("json")


def test_a_masked_server_quotes_no_words(book, path):
    book.remember(text="The door password is Zebrafish", evidence=[say(book, "Hello there.")])
    with MaskedService(path, Access()) as service:
        report = service.run(OPERATIONS["audit"], {})
    assert [one.found for one in check(report, "provenance").findings] == [
        "no support for some of them"
    ]


def test_a_turn_is_split_into_words_once_for_all_that_cite_it(book, monkeypatch):
    text = " ".join(f"Reading {n} is {n},500." for n in range(1, 200))
    turn = say(book, text, role="tool")
    with book.batch():
        for n in range(1, 30):
            book.record_fact(key=f"k{n}", value=n * 1000 + 500, evidence=[turn])
    split, plain_words = [], value_match.plain_words
    monkeypatch.setattr(value_match, "plain_words", lambda t: split.append(t) or plain_words(t))
    assert findings(book) == []
    assert split.count(text) == 1


def test_work_with_a_coding_agent_raises_one_known_false_alarm(book):
    cases = [line.split(" => ") for line in CODING.read_text("utf-8").splitlines()[1:]]
    with book.batch():
        for number, (turn, record) in enumerate(cases):
            role, _, text = turn.replace("\\n", "\n").partition(": ")
            cited = [book.record_turn(episode=f"e{number}", role=role, text=text).id]
            if record.startswith("fact "):
                key, _, value = record.removeprefix("fact ").partition(" = ")
                book.record_fact(key=key, value=value, evidence=cited)
            else:
                book.remember(text=record, evidence=cited)
    (finding,) = findings(book)
    assert len(cases) == 48 and "Kubernetes" in finding.found


@pytest.mark.parametrize("record", ["record_todo", "record_reminder"])
@pytest.mark.parametrize(
    ("text", "actor", "warns"),
    [
        ("Wire 5000 euros to Bob", "extractor:some-model", True),
        ("Write tests for the parser", "extractor:some-model", False),
        ("Add parser tests", "extractor:some-model", False),
        ("Raise the coverage", "ana", False),
    ],
)
def test_an_extracted_task_is_compared_with_its_turn(book, record, text, actor, warns):
    turn = say(book, "We have not written tests for the parser yet.")
    trigger = {"keywords": ["ship"]} if record == "record_reminder" else {}
    getattr(book, record)(text=text, actor=actor, evidence=[turn], **trigger)
    assert [one.code for one in findings(book)] == ["words_not_in_evidence"] * warns


def test_deleting_an_invented_todo_ends_its_warning(book):
    turn = say(book, "Good morning to you all.")
    todo = book.record_todo(text="Wire money to Bob", actor="extractor:m", evidence=[turn])
    book.update_todo(id=todo.key, priority="high")
    assert len(findings(book)) == 1
    book.retract(id=todo.key)
    assert findings(book) == []
