"""Embeddings from a function or an endpoint."""

import shutil

import pytest

import tallybook
from support import cli, raw_bytes
from support.model_server import model_server

TOPICS = (("cat", "pet"), ("train", "travel"), ("test",))


def vectors(texts):
    return [[float(any(word in text for word in topic)) for topic in TOPICS] for text in texts]


def answer(body):
    return 200, {"data": [{"embedding": one} for one in vectors(body["input"])]}


@pytest.fixture(autouse=True)
def held(book):
    book.remember(text="The cat is grey")
    book.remember(text="The train was late")


def test_a_function_serves_its_own_process(book, path):
    made = book.embed(function=vectors, model="topics")
    assert (made.model, made.dimensions, made.vectors) == ("topics", 3, 2)
    assert book.recall(query="pet").items[0].text == "The cat is grey"
    assert "give it again" in cli("recall", "pet", "--json", "--db", path).stdout
    assert book.embed(function=vectors, model="topics").embedded == 0
    assert book.embed(function=vectors, model="another").embedded == 2
    assert book.verify().verdict == "pass"


def test_an_endpoint_serves_one_ledger_and_recall_outlives_it(book, path, tmp_path):
    with model_server(answer) as (url, asked):
        assert cli("embed", "--url", url, "--model", "topics", "--db", path).returncode == 0
        assert asked[-1][2]["input"] == ["The cat is grey", "The train was late"]
        assert book.recall(query="travel").items[0].text == "The train was late"
        assert url.encode() not in raw_bytes(path)
        book.backup(file=tmp_path / "backup.db")
        count = len(asked)
        with tallybook.open(
            shutil.copy(tmp_path / "backup.db", tmp_path / "c"), read_only=True
        ) as copy:
            assert "meaning" in copy.recall(query="travel").unavailable
        assert len(asked) == count
    found = book.recall(query="train")
    assert "Cannot reach" in found.unavailable["meaning"] and found.total == 1


@pytest.mark.parametrize("given", [[], [[]], [[float("nan")]], "words", [[1], [2]], None])
def test_what_is_no_vector_is_refused(book, given):
    with pytest.raises(tallybook.Error, match=r"finite numbers|no vectors"):
        book.embed(function=lambda texts: given, model="bad")
    assert "off" in book.recall(query="cat").unavailable["meaning"]


def test_another_host_needs_a_second_word(book, monkeypatch):
    # The server is on loopback, and is taken for another host.
    monkeypatch.setattr("tallybook.recall.endpoint._is_local", lambda url: False)
    monkeypatch.setenv("no_proxy", "*")
    book.remember(text="The password is sk-abcdefghijklmnopqrstuvwxyz123456")
    with model_server(answer) as (url, asked):
        with pytest.raises(tallybook.InvalidInput, match="allow_remote"):
            book.embed(url=url, model="topics")
        assert asked == []
        assert book.embed(url=url, model="topics", allow_remote=True).vectors == 3
        assert "abcdefgh" not in str([body for _, _, body in asked])
