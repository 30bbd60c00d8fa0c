"""`--mask` changes what is shown, and never what is concluded."""

import json

import pytest

from support.serving import serving

C, D = "c@example.com", "d@example.com"


def decide(book, key, operator, value):
    rule = {"key": key, "operator": operator, "value": value}
    alternatives = [{"label": "Other", "reopen_when": [rule]}]
    title = f"Decision {book.store_info().events}"
    return book.record_decision(title=title, chosen="This", alternatives=alternatives).id


def due(server, **arguments):
    return sorted(one["decision_id"] for one in server.call("review", **arguments)["items"])


def test_rules_are_judged_on_the_real_values(book, path):
    for key, value in {"owner": D, "pin": 4821, "password": "plugh9", C: "away"}.items():
        book.record_fact(key=key, value=value)
    true = [
        decide(book, "owner", "not_equals", C),
        decide(book, "owner", "contains", "d@"),
        decide(book, "pin", "between", [4000, 5000]),
        decide(book, "password", "in", ["frotz7", "plugh9"]),
        decide(book, C, "equals", "away"),
    ]
    decide(book, "owner", "equals", C)
    decide(book, "owner", "contains", "masked")
    decide(book, "password", "not_in", ["plugh9"])
    with serving(path) as plain, serving(path, mask=True) as masked:
        assert due(masked) == due(plain) == sorted(true)
        reply = masked.post("review").text
        assert [one for one in (C, D, "4821", "plugh9", "frotz7") if one in reply] == []


def test_a_supplied_value_cannot_test_a_guess_at_a_rule(book, path):
    decision = decide(book, "owner", "equals", C)
    with serving(path) as plain, serving(path, mask=True) as masked:
        assert due(plain, facts={"owner": C}) == [decision]
        assert due(masked, facts={"owner": C}) == due(masked, facts={"owner": D}) == []


def test_two_masked_values_still_conflict(book, path):
    book.record_fact(key="owner", value=C, source_class="human_confirmed")
    book.record_fact(key="owner", value=D)
    with serving(path, mask=True) as masked:
        assert masked.call("worklist")["conflicts"]["total"] == 1


def test_a_stand_in_keeps_its_person_across_an_erasure_and_a_restart(book, path):
    first = book.record_fact(key="city", value="Ghent", user=C)
    book.record_fact(key="city", value="Porto", user=D)

    def users(server):
        return {
            one["value"]: one["user"] for one in server.call("current", all_scopes=True)["items"]
        }

    with serving(path, mask=True) as masked:
        before = users(masked)
        book.erase(ids=[first.id])
        assert users(masked) == {"Porto": before["Porto"]} and before["Porto"] != before["Ghent"]
    with serving(path, mask=True) as masked:
        assert users(masked) == {"Porto": before["Porto"]}


def test_a_value_is_masked_wherever_it_recurs_even_in_earlier_records(book, path):
    turn = book.record_turn(episode="e", text="Yes, 91 200 011 and then zorkmid7.")
    with serving(path, mask=True) as masked:
        assert masked.call("recall", query="zorkmid7")["total"] == 1
        facts = [
            book.record_fact(key="phone_home", value="91200011").id,
            book.record_fact(key="wifi password", value="zorkmid7").id,
        ]
        for _ in range(2):
            shown = masked.call("explain", id=turn.id)["record"]["text"]
            assert shown == "Yes, [masked phone] and then [masked secret]."
            assert masked.call("recall", query="zorkmid7")["total"] == 0
            if facts:
                book.erase(ids=facts)
                facts = []


def test_a_secret_that_is_one_of_the_formats_own_words_breaks_nothing(book, path):
    for word in ("failed", "equals", "approach"):
        book.record_fact(key=f"password for {word[0]}", value=word)
    attempt = book.record_attempt(approach="It failed", result="failed")
    decide(book, "city", "equals", "Ghent")
    with serving(path, mask=True) as masked:
        record = masked.call("explain", id=attempt.id)["record"]
        assert (record["approach"], record["result"]) == ("It [masked secret]", "failed")
        assert due(masked) == []


@pytest.mark.parametrize("format", ["json", "ledger"])
def test_an_export_masks_a_value_that_recurs(book, tmp_path, format):
    book.record_fact(key="phone_home", value="91200011")
    book.remember(text="She said 91200011 twice")
    book.remember(text="Prefers tea")
    book.export(file=tmp_path / "out", format=format, mask=True)
    text = json.dumps((tmp_path / "out").read_text())
    assert "91200011" not in text and "Prefers tea" in text
