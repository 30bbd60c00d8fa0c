"""The worklist's trend, worked out from the ledger."""

import time

DAY_NANOSECONDS = 86_400 * 10**9


def test_it_counts_the_tasks_of_earlier_days(book, monkeypatch):
    def pass_days(days):
        now = time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: now() + int(days * DAY_NANOSECONDS))

    book.record_fact(key="plan", value="Team", source_class="human_confirmed")
    pass_days(3)
    weaker = book.record_fact(key="plan", value="Free")
    pass_days(5)
    book.confirm(id=weaker.id, source_class="human_confirmed")
    worklist = book.worklist(trend=True)
    assert [point.counts["conflicts"] for point in worklist.trend] == [0, 1, 0]
    assert worklist.markdown.startswith("# Worklist\n\n| Day | Conflicts | Total |\n")
    assert f"| {worklist.trend[1].at:%Y-%m-%d} | 1 | 1 |" in worklist.markdown
    assert not book.worklist().trend
