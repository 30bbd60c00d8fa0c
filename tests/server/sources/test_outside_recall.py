"""The settings file, and the outside recall that it may name."""

import pytest

import tallybook
from support.serving import failure, serving
from support.sources import REPLIES, recall_server, recall_settings, write_sources
from tallybook.server.sources.settings import read_settings


def ask(server, *questions, **more):
    return server.http.post("/outside-recall", json={"questions": questions, **more})


def test_its_hits_are_placed_and_its_coverage_is_measured(tmp_path, monkeypatch):
    monkeypatch.setenv("TALLYBOOK_API_KEY", "for-the-model-only")
    sources = {"sources": write_sources(tmp_path / "theirs")[:1]}
    with (
        recall_server(REPLIES) as (url, heard),
        serving(None, settings=sources | recall_settings(url)) as server,
    ):
        found = ask(
            server,
            {"question": "kayak", "expected": ["red"]},
            {"question": "when", "expected": [["July", "June"]]},
            "nothing",
        ).json()
        assert [(one["question"], one["verdict"]) for one in found["asked"]] == [
            ("nothing", "missed"),
            ("when", "only_in_answer"),
            ("kayak", "answered"),
        ]
        assert [hit["label"] for hit in found["asked"][1]["hits"]] == ["trips/Fjord", None]
        assert found["reach"] == {"memory": {"reached": 2, "total": 2}}
        assert {authorization for _, authorization in heard} == {None}
        assert "status 500" in ask(server, "unknown").text
        assert failure(ask(server, "kayak", url=url)) == (400, "InvalidInput")


def test_a_get_with_a_token_lights_a_ledgers_records(book, path, monkeypatch):
    monkeypatch.setenv("THEIR_TOKEN", "abc")
    fact, query = book.record_fact(key="city", value="Ghent"), 'a&b="{query}" é'
    with recall_server({query: ["city"]}) as (url, heard):
        recall = {"url": url, "params": {"q": "{query}"}, "token_variable": "THEIR_TOKEN"}
        with serving(path, settings={"recall": recall}) as server:
            assert ask(server, query).json()["hits"] == {fact.id: 1}
        with serving(path, mask=True, settings={"recall": recall}) as server:
            assert failure(ask(server, query)) == (409, "Conflict")
            assert server.http.get("/about").json()["outside_recall"] is None
    assert heard == [(query, "Bearer abc")]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("recall: {url: 'http://recall.example/s', body: {q: '{query}'}}", "allow_remote: true"),
        ("recall: {url: 'http://localhost/s', body: {q: x}}", "needs"),
        ("mask_patterns: ['(']", "not valid"),
        ("colours:\n  person: #ff0000", "with the quotes"),
        ("colour: red", "unknown field `colour`"),
        ("- a", "Expected `object`"),
    ],
)
def test_settings_that_cannot_be_used_say_why(tmp_path, written, cause):
    (tmp_path / "view.yaml").write_text(written)
    with pytest.raises(tallybook.InvalidInput, match=cause):
        read_settings(tmp_path / "view.yaml")


def test_paths_in_settings_count_from_its_folder(tmp_path):
    written = "\ufeffsources:\r\n- notes\r\n- {path: a.db, mapping: m.yaml}\r\ncolors:\r\n"
    (tmp_path / "view.yaml").write_bytes(written.encode())
    notes, database = read_settings(tmp_path / "view.yaml").places()
    assert (notes.path, database.mapping) == (str(tmp_path / "notes"), str(tmp_path / "m.yaml"))
