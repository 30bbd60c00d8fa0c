"""`serve PATH...`: other programs' memories, read where they lie."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

import tallybook
from support.serving import failure, serving
from support.sources import write_sources
from tallybook.ledger.home import home_folder


@pytest.fixture
def paths(tmp_path):
    return write_sources(tmp_path / "theirs")


def labels(server):
    nodes = server.call("graph", kinds=["entity", "memory"])["nodes"]
    return sorted(node["label"] for node in nodes)


def soon(is_so):
    """A server rests between looks at its sources."""
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def files_in(folder):
    return {one: one.read_bytes() for one in Path(folder).rglob("*") if one.is_file()}


def test_several_sources_share_a_view_and_nothing_is_written(tmp_path, paths):
    before = files_in(tmp_path), files_in(home_folder())
    with serving(None, settings={"sources": paths}) as server:
        assert labels(server) == ["Ana", "Ana", "Atlas", "Bo", "Kayak", "trips/Fjord"]
        assert server.call("recall", query="tea")["items"][0]["text"].endswith("Likes tea")
        assert server.call("recall", query="tea", project="vault")["total"] == 0
        assert server.tool("recall", query="paddled")["total"] >= 1
        sources = server.http.get("/sources").json()
        assert [(one["name"], one["format"]) for one in sources] == [
            ("vault", "markdown"),
            ("memory.jsonl", "mcp-memory"),
            ("crm.yaml", "sqlite"),
        ]
        assert (files_in(tmp_path), files_in(home_folder())) == before


def test_it_follows_each_kind_of_change(paths):
    vault, lines, mapping = map(Path, paths)
    with serving(None, settings={"sources": paths}) as server:
        kayak = server.call("recall", query="red")["items"][0]["id"]
        (vault / "Canoe.md").write_text("New")
        (vault / "Kayak.md").write_text("The kayak is blue.")
        (vault / "trips" / "Fjord.md").unlink()
        lines.write_text(lines.read_text().replace("Atlas", "Borealis"))
        with closing(sqlite3.connect(mapping.with_suffix(".db"))) as db:
            db.executescript("UPDATE people SET name = 'Cy' WHERE id = 2")
            soon(lambda: labels(server) == ["Ana", "Ana", "Borealis", "Canoe", "Cy", "Kayak"])
        assert server.call("explain", id=kayak)["record"]["text"] == "The kayak is blue."
        assert server.call("recall", query="red paddled", include_past=True)["total"] == 0


def test_a_source_that_breaks_is_reported_and_the_others_stay(paths):
    lines = Path(paths[1])
    with serving(None, settings={"sources": paths}) as server:
        lines.rename(moved := lines.with_name("moved"))
        soon(lambda: "Atlas" not in labels(server))
        problems = [one["problem"] for one in server.http.get("/sources").json()]
        assert [bool(one) for one in problems] == [False, True, False] and "Kayak" in labels(server)
        moved.rename(lines)
        soon(lambda: "Atlas" in labels(server))


def test_it_vouches_for_nothing_and_changes_nothing(paths):
    with serving(None, settings={"sources": paths}) as server:
        for name in ("audit", "audit_summary", "checkpoint", "prove", "remember", "erase"):
            response = server.post(name)
            assert response.status_code == 403 and "viewed in place" in response.text, name
        assert failure(server.http.post("/receipt.html", json={"id": "r1-00000000"}))[0] >= 400
        assert "/api/audit" not in server.http.get("/openapi.json").json()["paths"]
    with pytest.raises(tallybook.Conflict, match="read-only"):
        serving(None, settings={"sources": paths}, allow_write=True).__enter__()


def test_own_patterns_mask_a_source_and_its_search(paths):
    with serving(None, settings={"sources": paths, "mask_patterns": [r"ACME-\d+"]}) as server:
        texts = [server.call("recall", query=one)["items"][0]["text"] for one in ("red", "June")]
        assert "Ask [masked email]." in texts[0] and "ticket [masked]." in texts[1]
        assert server.call("recall", query="ACME-4417 uma")["total"] == 0


def test_a_pattern_that_matches_everything_leaves_a_ledger_readable(book, path):
    turn = book.record_turn(episode="e", text="Ana lives in Ghent")
    book.record_fact(key="city", value={"name": 9000}, evidence=[turn.id])
    rule = {"key": "city", "operator": "not_equals", "value": "Porto"}
    book.record_decision(
        title="T", chosen="C", alternatives=[{"label": "L", "reopen_when": [rule]}]
    )
    book.record_todo(text="Call Ana", due="2030-01-01", recurrence="weekly")
    with serving(path, settings={"mask_patterns": [r"\w+"]}) as server:
        events = server.post("events")
        assert events.status_code == 200 and "Ana" not in events.text and "9000" not in events.text
        assert server.call("review", all_projects=True)["total"] == 1


def test_the_trend_of_a_source_keeps_each_days_counts_and_no_text(paths):
    with serving(None, settings={"sources": paths}) as server:
        (today,) = server.call("worklist", trend=True)["trend"]
        (saved,) = (home_folder() / "trends").iterdir()
        assert b"Ana" not in saved.read_bytes()
        earlier = today | {"at": "2020-01-02T00:00:00Z", "total": 7, "counts": {"islands": 7}}
        saved.write_bytes(msgspec.json.encode([earlier, today]))
        worklist = server.call("worklist", trend=True, limit=5)
        assert [one["total"] for one in worklist["trend"]] == [7, today["total"]]
        assert "| 2020-01-02 |" in worklist["markdown"]
