import sys
from functools import partial

import pytest

import tallybook
from support import check, sql
from tallybook import InvalidInput


def sourced_facts(inspection):
    """Every fact names a source."""
    for fact in inspection.records("fact"):
        if not fact.sources:
            inspection.fail("a fact with none", ids=[fact.id], action="Cite one.")


def test_an_own_check_decides_the_verdict(book):
    assert check(book.verify(checks=[sourced_facts]), "sourced_facts").status == "empty"
    book.record_fact(key="a", value=1, sources=["form-3"], user="ana")
    assert check(book.verify(checks=[sourced_facts]), "sourced_facts").status == "pass"
    bad = book.record_fact(key="b", value=2, user="bob")
    report = book.verify(checks=[sourced_facts])
    result = report.checks[-1]
    assert (report.verdict, result.examined, result.findings[0].ids) == ("fail", 2, [bad.id])
    assert result.findings[0].expected == "Every fact names a source."
    assert book.verify(checks=[sourced_facts], user="ana").verdict == "pass"
    book.erase(ids=[bad.id])
    assert book.verify(checks=[sourced_facts]).verdict == "pass"


@pytest.mark.parametrize("format", ["text", "json", "junit", "html"])
def test_it_is_shown_in_every_format(book, format):
    bad = book.record_fact(key="b", value=2)
    text = book.verify(only=["chain"], checks=[sourced_facts]).render(format)
    assert all(part in text for part in ("sourced_facts", "Every fact names a source.", bad.id))


def test_warnings_warn_and_findings_are_paged(book):
    def noisy(inspection, count):
        for number in range(count):
            inspection.warn(f"thing {number}")

    report = book.verify(checks=[partial(noisy, count=5)], limit=2, offset=1)
    result = check(report, "noisy")
    assert (report.verdict, result.findings_total) == ("warn", 5)
    assert [one.found for one in result.findings] == ["thing 1", "thing 2"]


def generator(inspection):
    yield inspection.fail("never reached")


async def coroutine(inspection):
    inspection.fail("never reached")


@pytest.mark.parametrize(
    "broken",
    [
        lambda inspection: 1 / 0,
        lambda inspection: sys.exit(0),
        lambda inspection: False,
        lambda inspection: next(inspection.records("facts")),
        lambda inspection: inspection.warn("x", ids="r2-00000000"),
        lambda: None,
        generator,
        coroutine,
    ],
)
def test_a_check_that_does_not_run_to_its_end_fails_and_stops_no_other(book, broken):
    book.record_fact(key="a", value=1, sources=["form-3"])
    report = book.verify(checks=[broken, sourced_facts])
    assert [one.status for one in report.checks[-2:]] == ["fail", "pass"]
    assert (report.verdict, report.checks[-2].findings[0].code) == ("fail", "check_raised")


def test_a_check_can_read_the_book_and_cannot_write_it(book):
    def writes(inspection):
        inspection.examined += book.current().total + 1
        book.remember(text="Prefers tea")

    result = check(book.verify(checks=[writes]), "writes")
    assert (result.status, result.examined, book.store_info().events) == ("fail", 1, 1)


def test_a_check_is_never_given_an_edited_record(book, path):
    book.record_fact(key="a", value=1, sources=["form-3"])
    sql(path, "UPDATE bodies SET body = replace(body, 'form-3', 'form-4')")
    assert check(book.verify(checks=[sourced_facts]), "sourced_facts").status == "fail"


def test_a_check_needs_a_name_of_its_own(book):
    def chain(inspection):
        pass

    for checks in (["chain"], [chain], [sourced_facts, sourced_facts]):
        with pytest.raises(InvalidInput):
            book.verify(checks=checks)


def test_every_part_of_a_report_is_of_one_snapshot(book, path):
    book.remember(text="Prefers tea")

    def meanwhile(inspection):
        with tallybook.open(path) as other:
            other.remember(text="Prefers coffee")

    def later(inspection):
        list(inspection.records())

    report = book.verify(checks=[meanwhile, later])
    assert (report.events, book.store_info().events) == (2, 3)
    assert check(report, "later").examined == 1
    assert sum(period.written for period in report.overview.activity) == 2
