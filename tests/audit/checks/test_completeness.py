"""The share of turns worth keeping that some record cites or holds."""

import pytest

from support import check, codes
from tallybook.projections.tables import search

TOLD = {
    "I finally sold the old sailing boat to a neighbour.": "Sold the sailing boat to a neighbour.",
    "My daughter started violin lessons at the conservatory.": "Daughter has violin lessons.",
    "I have been renovating the attic bedroom since winter.": "Is renovating the attic bedroom.",
    "I volunteer at the hospice kitchen on alternate weekends.": "Volunteers at a hospice kitchen.",
}
TASKS = [
    "Add pagination to the orders endpoint and regenerate the client bindings.",
    "I think the serializer drops nested fields whenever the schema has aliases.",
    "I'm getting a timeout error from the staging cluster during migrations.",
    "The sidebar overlaps the header on narrow screens in landscape mode with zoom enabled.",
    "I want you to extract the retry logic into a separate helper module.",
    "can you show me where the websocket handshake happens?",
]


def result(book, **options):
    return check(book.verify(**options), "completeness")


def tell(book, texts=TOLD, episode="e", **more):
    return [book.record_turn(episode=episode, text=text, **more).id for text in texts]


@pytest.mark.causes("little_kept")
def test_an_episode_of_which_nothing_was_kept_is_warned_of_once(book):
    tell(book, ["Hey, good to see you! How have you been?", "Wow, that sounds great."])
    turns = tell(book)
    (finding,) = result(book).findings
    assert (finding.code, finding.ids) == ("little_kept", turns[::-1])
    assert "0 of the 4" in finding.found and "`extract`" in finding.action
    assert result(book, episode="e").findings == [finding]


@pytest.mark.parametrize("cites", [True, False])
def test_a_record_that_cites_or_holds_a_turn_keeps_it(book, cites):
    for turn, text in zip(tell(book), TOLD.values(), strict=True):
        book.remember(text=text, evidence=[turn] * cites)
    for subset in ({}, {"episode": "e"}):
        found = result(book, min_completeness=1, **subset)
        assert (found.status, found.counts["worth_keeping"], found.counts["kept"]) == ("pass", 4, 4)


def test_the_minimum_uses_this_share(book):
    for turn, text in list(zip(tell(book), TOLD.values(), strict=True))[:2]:
        book.remember(text=text, evidence=[turn])
    assert book.verify(min_completeness=0.5).verdict == "pass"
    assert codes(book.verify(min_completeness=0.51)) == {"below_minimum"}


def test_covering_or_citing_everything_keeps_nothing(book):
    turns = tell(book) + tell(book, [f"OK {n}" for n in range(6)])
    book.record_summary(text="They had a chat.", covers=turns)
    book.remember(text="They talked.", evidence=turns)
    assert result(book).counts["kept"] == 0
    book.record_summary(text="Sold the sailing boat, and renovates the attic.", covers=turns)
    assert result(book).counts["kept"] == 2


def test_another_users_records_hold_nothing(book):
    tell(book, user="ana")
    for text in TOLD.values():
        book.remember(text=text, user="bo")
    assert codes(book.verify()) == {"little_kept"}


def test_withdrawn_turns_and_erased_records_are_not_asked_for_again(book):
    turns = tell(book)
    book.retract(id=turns[0])
    memory = book.remember(text="Daughter plays violin.", evidence=[turns[1]])
    book.erase(ids=[memory.id], cascade=False)
    found = result(book)
    assert (found.status, found.counts["worth_keeping"], found.counts["kept"]) == ("pass", 3, 1)


def test_a_dismissal_does_not_cover_what_is_said_later(book):
    tell(book)
    book.dismiss(finding=result(book).findings[0].id, reason="small talk")
    assert result(book).status == "pass"
    tell(book, ["I inherited a vineyard near the coast from my uncle."])
    assert result(book).status == "warn"


def test_tasks_for_an_agent_are_not_worth_keeping_but_its_rules_are(book):
    tell(book, TASKS, reply="Done.")
    assert (result(book).status, result(book).counts["worth_keeping"]) == ("pass", 0)
    rules = ["Never push to main.", "From now on, squash commits.", "Always run the linter first."]
    turns = tell(book, rules, reply="Noted.")
    assert result(book).findings[0].ids == turns[::-1]


@pytest.mark.parametrize(
    "text",
    [
        "Vivo en Sevilla y trabajo en un hospital desde enero.",
        "Ich bin im Mai nach Bonn gezogen, was mir sehr gefällt.",
        "Ik woon in Gent en mijn dochter is net jarig geweest.",
        "Mam na imię Ola i to jest mój dom.",
        "Я живу в Казани и работаю врачом.",
        "我住在上海，在医院工作。",
    ],
)
def test_another_language_is_never_a_pass(book, text):
    tell(book, [text, text, "Thank you!"])
    found = result(book, min_completeness=1)
    assert found.status == "empty" and "another language" in found.notes[0]


def test_turns_with_no_sentence_are_never_a_pass(book):
    tell(book, ["ok", "42", "```\nls -l\n```"])
    assert result(book).status == "empty" and "no English sentence" in result(book).notes[0]


def test_a_mixed_ledger_says_what_it_did_not_read(book):
    tell(book, [*TOLD, "Vivo en Sevilla y trabajo en un hospital."])
    assert "Not read: 1 turn in another language." in result(book).notes


def test_it_says_when_the_built_in_rules_did_the_extracting(book):
    tell(book, ["My city is Porto."])
    assert "not independent" not in " ".join(result(book).notes)
    book.extract()
    for subset in ({}, {"episode": "e"}):
        found = result(book, **subset)
        assert found.status == "pass" and "not independent" in found.notes[-1]


def test_a_standing_instruction_counts_though_its_words_have_all_come_up(book):
    for text in ("Do we always use the staging cluster?", "Always use the staging cluster."):
        book.record_turn(episode="e", text=text)
    assert check(book.verify(), "completeness").counts["worth_keeping"] == 1


def test_a_pasted_file_is_searched_for_in_groups_and_its_kept_lines_are_found(book, monkeypatch):
    book.record_turn(episode="e", text="\n".join(f"OPTION_{n} = value{n}" for n in range(640)))
    for number in (0, 639):
        book.record_fact(key=f"OPTION_{number}", value=f"value{number}", sources=["a file"])
    searches, newest = [], search._newest
    monkeypatch.setattr(search, "_newest", lambda *given: searches.append(1) or newest(*given))
    counts = check(book.verify(only=["completeness"]), "completeness").counts
    assert (counts["stated"], counts["captured"], len(searches) < 200) == (640, 2, True)


@pytest.mark.parametrize("most", [1, 500])
def test_an_episode_that_went_quiet_still_knows_what_was_said(book, monkeypatch, most):
    monkeypatch.setattr("tallybook.audit.language.worth_keeping._MOST_OPEN", most)
    monkeypatch.setattr("tallybook.audit.language.passages._MOST_WORDS_KEPT", most)
    for episode in ("a", "b", "a", "b"):
        book.record_turn(episode=episode, text="I finally finished restoring the old wooden canoe.")
    check = next(one for one in book.verify().checks if one.id == "completeness")
    assert check.counts["worth_keeping"] == 2
