"""A request takes the person who asked, and nobody else."""

import json
import subprocess
import sys

import pytest

from support import ROOT, cli, codes, raw_bytes

NAME, ADDRESS = "Zenobia Krazniak", "zenobia@krazniak.example"


def request(book, *arguments, answer=""):
    folder = f"{book.file}.case{book.checkpoint().events}"
    command = [sys.executable, ROOT / "scripts/erasure_request.py", book.file, folder]
    command += ["--reason", "c2", "--actor", "dpo", "--key", book.checkpoint().key, *arguments]
    return subprocess.run(command, input=answer, capture_output=True, encoding="utf-8")


def erased(book):
    return {one.id for one in book.tombstones(limit=1000).items}


def test_a_user_id_is_not_a_word(book):
    said = "I will pay on Friday. I'm allergic to penicillin."
    turn = book.record_turn(episode="e", user="bob", text=said)
    book.record_fact(key="allergy", value="penicillin", user="bob", evidence=[turn.id])
    assert "Nothing was found" in request(book, "--user", "will", "--yes").stderr
    own = book.remember(text="Prefers tea", user="will")
    assert request(book, "--user", "will", "--yes").returncode == 0
    assert erased(book) == {own.id}
    assert book.subject(user="bob").concerning_others == 0


def test_a_user_id_that_is_a_whole_field_is_found(book):
    acted = book.remember(text="Approved", actor="will", user="bob")
    book.remember(text="Tea", user="will")
    book.release_hold(id=book.hold(user="will", reason="case-9").id)
    found = book.subject(user="will")
    assert found.to_review == [acted.id]
    book.erase(ids=found.ids, cascade=False)
    assert [one.record.id for one in book.subject(user="will").items] == [acted.id]


@pytest.fixture
def johns(book):
    """Two Johns, and Bob, who shares a conversation with the one who asks."""

    def turn(user, author, text, episode="shared"):
        return book.record_turn(episode=episode, user=user, author=author, text=text).id

    def fact(user, key, value, source):
        return book.record_fact(key=key, value=value, user=user, evidence=[source]).id

    made = {"own": turn("u1", "John", "Bob, your locker is 12. I moved to Faro.")}
    made["city"] = fact("u1", "city", "Faro", made["own"])
    made["locker"] = fact("u2", "locker", "12", made["own"])
    made["bobs"] = turn("u2", "Bob", "John, you drive a Fiat. I'm allergic to penicillin.")
    made["allergy"] = fact("u2", "allergy", "penicillin", made["bobs"])
    made["car"] = fact("u1", "car", "Fiat", made["bobs"])
    made["namesake"] = turn("u3", "John", "I keep bees.", "other")
    made["either"] = book.remember(text="John called twice").id
    return made


JOHN = ("--user", "u1", "--identifiers", "John")


def own_of(johns):
    return {johns[name] for name in ("own", "city", "car")}


@pytest.mark.parametrize("way", ["script", "user", "ids", "file"])
def test_nothing_of_another_user_goes_by_cascade(book, path, tmp_path, johns, way):
    found = book.subject(user="u1", identifiers=["John"])
    if way == "script":
        result = request(book, *JOHN, "--yes")
        assert (result.returncode, "Not reviewed" in result.stdout) == (1, True)
    elif way == "file":
        (file := tmp_path / "john.json").write_text(
            cli("subject", *JOHN, "--json", "--db", path).stdout
        )
        assert johns["bobs"] in cli("erase", "--subject", file, "--yes", "--db", path).stderr
    else:
        book.erase(**{way: {"user": "u1", "ids": found.ids}[way]})
    assert erased(book) == own_of(johns)


def test_the_officer_selects_each_other_record(book, johns):
    choices = ("--redact", johns["bobs"], "--erase", johns["either"], "--keep-rest")
    result = request(book, *JOHN, *choices, "--yes")
    assert result.returncode == 0, result.stdout
    assert erased(book) == own_of(johns) | {johns["bobs"], johns["either"]}
    assert book.evidence(id=johns["allergy"]).items[0].text.startswith("[redacted], you drive")


def test_erasing_a_selected_turn_leaves_its_users_facts(book, johns):
    request(book, *JOHN, "--erase", johns["bobs"], "--keep-rest", "--yes")
    assert erased(book) == own_of(johns) | {johns["bobs"]}


def test_the_script_asks_about_each_other_record(book, johns):
    assert request(book, *JOHN, "--dry-run").returncode == 0
    assert request(book, *JOHN, "--redact", johns["locker"], "--yes").returncode == 1
    assert request(book, *JOHN, "--erase", "r1-00000000", "--yes").returncode == 1
    assert not erased(book)
    result = request(book, *JOHN, answer="k\nwhat\nr\n\nk\nk\ny\n")
    assert result.returncode == 0, result.stdout
    assert erased(book) == own_of(johns) | {johns["bobs"]}


def test_another_users_summary_goes_only_when_selected(book):
    turn = book.record_turn(episode="e", user="u1", text="Hello")
    other = book.remember(text="Prefers tea", user="u1")
    summary = book.record_summary(episode="e", user="u2", text="Greetings", covers=[turn.id])
    (left,) = book.erase(user="u1", dry_run=True).outstanding
    assert (left.id, left.because, left.dependent) == (
        turn.id,
        "has_unselected_dependent",
        summary.id,
    )
    result = request(book, "--user", "u1", "--keep-rest", "--yes")
    assert (result.returncode, erased(book)) == (1, {other.id})
    assert f"erase {summary.id} too" in result.stdout
    assert request(book, "--user", "u1", "--erase", summary.id, "--yes").returncode == 0
    assert book.verify().verdict == "pass"


def test_what_rests_on_their_records_is_found_and_goes(book, path):
    fact = book.record_fact(key="diagnosis", value="sarcoidosis", user="zen", sources=["form"])
    decision = book.record_decision(title="Application 88", chosen="Decline", evidence=[fact.id])
    book.update_decision(id=decision.id, status="planned", reason="chronic lung disease")
    attempt = book.record_attempt(approach="Appeal", result="failed", decision=decision.id)
    bobs = book.record_decision(title="Cover", chosen="Swap", evidence=[fact.id], user="bob")
    found = book.subject(user="zen")
    assert {decision.id, attempt.id} < set(found.ids)
    assert found.to_review == [bobs.id]
    assert request(book, "--user", "zen", "--keep", bobs.id, "--yes").returncode == 0
    assert [one.id for one in book.decisions(all_scopes=True).items] == [bobs.id]
    assert b"lung" not in raw_bytes(path)


RESPELT = [
    (NAME, "Invoice to KRAZNIAK, Zenobia."),
    ("Krazniak, Zenobia", f"Invoice to {NAME}."),
    (ADDRESS, "https://x.example/u?e=zenobia%40krazniak.example"),
    (ADDRESS, "https://x.example/?next=%2Fu%3Fe%3Dzenobia%2540krazniak.example"),
    ("zenobia%40krazniak.example", f"Write to {ADDRESS}"),
    ("José Núñez", "/people/N%C3%BA%C3%B1ez%2C%20Jos%C3%A9"),
]


@pytest.mark.parametrize(("identifier", "text"), RESPELT)
def test_respellings_are_found_by_subject_and_by_probes(book, identifier, text):
    book.remember(text="Zenobia Smith and Ivo Krazniak, 40% off", user="carol")
    assert book.verify(probe=[identifier]).verdict == "pass"
    memory = book.remember(text=text, user="carol")
    assert book.subject(identifiers=[identifier]).to_review == [memory.id]
    assert codes(book.verify(probe=[identifier])) == {"probe_in_record"}


def test_recorded_aliases_are_followed(book, path):
    book.record_entity(name=NAME, aliases=["Zeni"])
    book.record_entity(name="Z. K.")
    book.merge(entity="Z. K.", into=NAME)
    book.record_entity(name="Zoltan")
    book.retract(id=book.merge(entity="Zoltan", into=NAME).id)
    memory = book.remember(text="Zeni is pregnant")
    found = book.subject(identifiers=["Krazniak Zenobia"])
    assert (found.aliases, memory.id in found.ids) == (["Zeni", "Z. K."], True)
    assert NAME in book.subject(identifiers=["zeni"]).aliases
    report = book.verify(probe=[NAME])
    assert [memory.id] in [one.ids for check in report.checks for one in check.findings]
    assert request(book, "--identifiers", NAME, "--yes").returncode == 0
    assert b"pregnant" not in raw_bytes(path)
    assert [one.name for one in book.entities().items] == ["Zoltan"]


def test_a_name_that_two_people_share_takes_neither_unasked(book):
    for project, name in (("a", "John Smith"), ("b", "John Doe")):
        book.record_entity(name=name, aliases=["John"], project=project)
    found = book.subject(identifiers=["John"])
    assert (found.aliases, found.ids, len(found.to_review)) == ([], [], 4)


def test_the_access_report_can_leave_out_other_people(book, path, johns):
    book.remember(text="Lunch with eve@example.org", user="u1")
    book.record_turn(episode="shared", user="u1", author="Bob", text="My pin is 7731")
    report = book.subject(user="u1", identifiers=["John"], without_others=True)
    assert [one.record.text for one in report.items] == [
        "[redacted], your locker is 12. I moved to Faro.",
        "city = Faro",
        "car = Fiat",
        "Lunch with [redacted]",
    ]
    assert report.left_out == 6
    printed = cli("subject", *JOHN, "--without-others", "--json", "--db", path).stdout
    assert json.loads(printed)["total"] == 4
    for shown in (report.render(), printed):
        assert not [one for one in ("Bob", "penicillin", "bees", "eve@", "7731") if one in shown]
