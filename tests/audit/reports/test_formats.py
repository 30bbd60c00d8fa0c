import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from support import sql, verify
from tallybook import InvalidInput
from tallybook.audit import engine
from tallybook.audit.reports import plain_words
from tallybook.ledger.base import clock

HOSTILE = '</td><script>alert("x")</script>]]>&\x1b[2J\x00\u202e\nVerdict: pass'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_every_check_has_plain_words():
    assert list(plain_words.CHECKS) == [check.ID for check in engine.CHECKS]


def test_the_page_has_the_balance_the_erasures_and_the_gaps(book):
    for value in (1, 2, 3):
        fact = book.record_fact(key="n", value=value, sources=["form-3"])
    erasure = book.erase(ids=[fact.id], reason="gdpr-17", actor="dana")
    page = Page(book.verify().render("html"))
    assert "3Recorded=0In use+2Replaced+0Expired+0Withdrawn+1Erased" in page.text
    wanted = ("Passed", "gdpr-17", "dana", erasure.id, "No search term was given", "none was given")
    assert [part for part in wanted if part not in page.text] == []
    assert "svg" in page.tags
    assert not page.attributes & {"src", "href"}


def test_a_partial_audit_says_so_in_its_headline(book):
    assert "(partial audit)" not in book.verify().render("html")
    text = Page(book.verify(only=["chain"]).render("html")).text
    assert "Passed (partial audit)" in text
    assert "Erasure: this check was not run." in text


def test_users_text_stays_text_in_every_format(book):
    def policy(inspection):
        inspection.fail(HOSTILE, ids=[HOSTILE], action=HOSTILE)

    book.erase(ids=[book.remember(text="Prefers tea").id], reason=HOSTILE, actor=HOSTILE)
    report = book.verify(checks=[policy])
    assert json.loads(report.render("json"))["checks"][-1]["findings"][0]["found"] == HOSTILE
    assert "<script>" in ElementTree.fromstring(report.render("junit")).find(".//failure").text
    assert "script" not in Page(report.render("html")).tags
    assert re.findall("^Verdict: (\\w+)", report.render("text"), re.M) == ["fail"]
    for format in ("text", "junit", "html"):
        assert not re.search("[\x00\x1b\u202e]", report.render(format))


def test_a_report_does_not_repeat_a_probe_or_an_erased_value(book):
    book.erase(ids=[book.remember(text="Prefers tea").id], reason="asked by Zebulon")
    assert "Zebulon" in book.verify().render("html")
    assert "Zebulon" not in book.verify(probe=["zebulon"]).render("json")
    book.erase(ids=[book.record_fact(key="name", value="Zebulon").id])
    report = book.verify()
    assert "Zebulon" not in report.render("json")
    assert [one.note_withheld for one in report.overview.erasures] == [False, True]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE bodies SET body = replace(body, 'tea', 'gin')",
        "UPDATE events SET recorded_at = 9e18 WHERE seq = 1",
        "DELETE FROM head",
        "DROP TABLE records",
        "DROP TABLE bodies",
    ],
)
def test_a_damaged_ledger_fails_in_every_format(book, path, damage):
    book.remember(text="Prefers tea")
    sql(path, damage)
    report = verify(path)
    assert "Verdict: fail" in report.render("text")
    assert int(ElementTree.fromstring(report.render("junit")).get("failures")) > 0
    assert plain_words.VERDICTS["fail"] in report.render("html")


@pytest.mark.parametrize(
    ("days", "period"), [(0, "hour"), (9, "day"), (90, "week"), (600, "month"), (20_000, "year")]
)
def test_activity_counts_every_event_once(book, monkeypatch, days, period):
    book.remember(text="Plays go", user="bob")
    book.remember(text="Plays chess", user="ana")
    first = book.remember(text="Prefers tea", user="ana")
    later = clock.now() + days * clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    book.erase(ids=[first.id])
    overview = book.verify().overview
    assert overview.period == period
    assert sum(one.written for one in overview.activity) == book.store_info().events
    assert sum(one.erased for one in overview.activity) == overview.activity[-1].erased == 1
    ana, bob = (book.verify(user=user).overview for user in ("ana", "bob"))
    assert (sum(one.written for one in ana.activity), ana.erasures_total) == (2, 1)
    assert (sum(one.written for one in bob.activity), bob.erasures_total) == (1, 0)


def test_an_unknown_format_is_refused(book):
    with pytest.raises(InvalidInput, match="junit"):
        book.verify().render("pdf")
