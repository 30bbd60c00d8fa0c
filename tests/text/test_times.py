import pytest

from tallybook import InvalidInput
from tallybook.ledger.base import clock
from tallybook.text.times import read_time


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Thurs, 5 March 2026 5 p.m.", "2026-03-05T17:00:00Z"),
        ("4 Febr. 2026 09:30 GMT+1", "2026-02-04T08:30:00Z"),
        ("Mar 4 26 9:30", "2026-03-04T09:30:00Z"),
        ("4-Mar-70", "1970-03-04T00:00:00Z"),
    ],
)
def test_a_time_means_what_its_writer_meant(written, meant):
    assert clock.to_text(read_time(written)) == meant


@pytest.mark.parametrize(
    "written", ["March 2026", "4 March", "Monday", "260304", "4 March 2026 9:30 CST", "3/25/2026"]
)
def test_nothing_is_filled_in_or_swapped(written):
    with pytest.raises(InvalidInput):
        read_time(written, "dmy")
