import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallybook.audit.language.statements import Statement
from tallybook.audit.language.value_match import Wording, is_captured, value_occurs

SAME = [
    ("Porto", "I live in PORTO."),
    ("Tromsø", "tromso"),
    ("Sao Paulo", "in São Paulo"),
    ("the 14th", "14th"),
    ("14th", "day 14"),
    ("a Honda Jazz", "Honda Jazz"),
    ("Porto these days", "Porto"),
    ("1,200", "1200"),
    ("1200", "about 1 200 euros"),
    ("three", "3"),
    ("205", "two hundred and five"),
    ("1500000", "1.5 million"),
    ("90k", "90,000"),
    ("$12.50", "12.5"),
    ("72kg", "72 kg"),
    ("9 March", "2026-03-09"),
    ("9 March", "2026-03-09T10:00:00Z"),
    ("2026-03-09", "by March 9th, please"),
    ("2026-03-09", "the ninth of March"),
    ("2026-03-09", "09/03/2026"),
    ("2026-03-09", "截止日期是3月9日"),
    ("3pm", "15:00"),
    ("+351 912 000 111", "+351912000111"),
    ("north-2", "region north-2."),
    ("北京", "我住在北京。"),
    ("東京", "私は東京に住んでいます"),
    ("Redis", "我们用Redis做缓存"),
    ("서울", "저는 서울에 살아요"),
    ("Москва", "город МОСКВА"),
    ("दिल्ली", "मैं दिल्ली में हूँ"),
    ("🙂", "use 🙂 here"),
]
DIFFERENT = [
    ("4417", "44"),
    ("4417", "144170"),
    ("200", "1,200"),
    ("3", "version 3.12"),
    ("3.1", "Python 3.10"),
    ("5", "it was -5"),
    ("2", "2 million"),
    ("twenty", "twenty five"),
    ("Ann", "Anna"),
    ("Ines Varga", "Ines Costa"),
    ("Ines Varga", "Ines"),
    ("New York", "York"),
    ("A positive", "B positive"),
    ("C", "C++"),
    ("north-2", "north-3"),
    ("72 kg", "72 lb"),
    ("9 March", "19 March"),
    ("9 march", "9"),
    ("9 March", "2026-03-23"),
    ("9 March 2025", "2026-03-09"),
    ("3pm", "03:00"),
    ("北京", "我住在南京"),
    ("三", "十三"),
    ("アン", "私はアンナです"),
    ("दिल", "दिल्ली"),
    ("", "anything"),
]


def stated(value):
    return Statement("subject", value, "statement")


@pytest.mark.parametrize(("value", "text"), SAME)
def test_spellings_of_one_value_match(value, text):
    assert value_occurs(value, text)
    assert is_captured(stated(value), text)


@pytest.mark.parametrize(("value", "text"), DIFFERENT)
def test_different_values_do_not_match(value, text):
    assert not value_occurs(value, text)
    assert not is_captured(stated(value), text)


@pytest.mark.parametrize(
    ("number", "text", "expected"),
    [
        (1200, "$1,200.", True),
        (1200.0, "1200", True),
        (3, "three kids", True),
        (12.5, "12.50 each", True),
        (7, "gate 07", True),
        (-5, "it was -5", True),
        (23, "我二十三岁", True),
        (42, "４２", True),
        (-5, "pages 3-5", False),
        (12, "12.5", False),
        (44, "4417", False),
        (120, "1200", False),
        (1234567, "0.1234567", False),
        (float("nan"), "nan", False),
    ],
)
def test_numbers(number, text, expected):
    assert value_occurs(number, text) is expected


@pytest.mark.parametrize(
    ("value", "stored"),
    [("aisle seats", "aisle"), ("72 kg", "72"), ("nuts", "nut allergy"), ("Dr. Ito", "Ito")],
)
def test_a_store_may_keep_less_than_was_said(value, stored):
    assert is_captured(stated(value), stored)


@pytest.mark.parametrize(("value", "expected"), [("ab1200", True), ("ab120", True), ("b12", False)])
def test_a_long_log_is_split_into_words_only_if_the_first_line_with_a_value_fails(value, expected):
    log = Wording("\n".join(f"INFO id=ab{number} ok" for number in range(2000, 0, -1)))
    assert value_occurs(value, log) is expected
    assert ("words" in vars(log)) is (value != "ab1200")


def test_a_fact_may_not_say_more_than_its_evidence():
    assert not value_occurs("72 kg", "72")


@given(st.integers(-(10**12), 10**12), st.integers(-(10**12), 10**12))
def test_an_integer_matches_itself_alone(first, second):
    assert value_occurs(first, f"It came to {second:,} in all.") is (first == second)


@given(st.text(), st.text())
def test_any_text_is_accepted(value, text):
    assert value_occurs(value, text) in (True, False)
    assert is_captured(stated(value), text) in (True, False)


@pytest.mark.parametrize(
    ("text", "value", "is_same"),
    [
        ("Our budget is 50k euros", {"amount": 50000, "currency": "euros"}, True),
        ("My rent is 1.200,50 €", 1200.5, True),
        ("My rent is 12.50", 12.5, True),
        ("Our version is v2.3.1", "2.3.1", True),
        ("Our discount is 15%", 0.15, True),
        ("Our discount is 115%", 0.15, False),
        ("Our version is v2.3.1", "2.3", False),
        ("My rent is 1.5", 15, False),
        ("My balance is 5", -5, False),
    ],
)
def test_both_checks_know_a_value_as_an_extractor_keeps_it(book, text, value, is_same):
    book.record_turn(episode="e1", text=text, facts=[{"key": "k", "value": value}])
    found = {one.code for check in book.verify().checks for one in check.findings}
    assert found == (set() if is_same else {"uncaptured_statement", "value_not_in_evidence"})
