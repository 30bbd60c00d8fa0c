"""With the real model. Its files are in the hub's cache, which no fixture moves."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time

import pytest

import tallybook
from support import ROOT, cli, codes, raw_bytes, rebuild_and_review, sql, verify
from tallybook.ledger.base import progress
from tallybook.recall import embedder, vector_upkeep

NOTES = ("Pepper is a greyhound", "The invoice is overdue", "It rained all week")


@pytest.fixture(scope="module")
def model_folder():
    try:
        return embedder.Embedder(embedder.download()).folder
    except tallybook.Error as cause:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(str(cause))


@pytest.fixture
def embedded(book, model_folder, monkeypatch):
    monkeypatch.setattr(vector_upkeep, "_DELAY_SECONDS", 3600)
    ids = [book.remember(text=text).id for text in NOTES]
    assert book.embed().embedded == 3
    return ids


def vectors(path):
    return dict(sql(path, "SELECT seq, vector FROM search_vectors"))


def test_meaning_finds_what_shares_no_word(book, embedded):
    found = book.recall(query="which dog breed?")
    assert (found.items[0].id, found.items[0].reasons) == (embedded[0], ["is near in meaning"])
    assert "meaning" not in found.unavailable
    assert book.verify().verdict == "pass"
    assert not book.embed(off=True).enabled
    assert (book.recall(query="which dog breed?").total, vectors(book.file)) == (0, {})


def test_a_reader_embeds_a_few_in_memory_and_counts_the_rest(book, path, embedded):
    with book.batch():
        for number in range(20):
            book.remember(text=f"ticket {number}")
        cello = book.remember(text="She plays the cello")
    with tallybook.open(path, read_only=True) as reader:
        found = reader.recall(query="musical instrument")
        assert (found.items[0].id, found.vectors_missing) == (cello.id, 5)
        assert len(vectors(path)) == 3
        book.erase(ids=[cello.id])
        assert cello.id not in [hit.id for hit in reader.recall(query="musical instrument").items]
    reports = []
    with progress.listening(lambda *report: reports.append(report)):
        done = book.embed()
    assert (done.embedded, done.vectors, done.vectors_missing) == (20, 23, 0)
    assert reports[-1] == ("Embedding", 20, 20)


def test_vectors_catch_up_while_writes_go_on(book, path, embedded, monkeypatch):
    started, may_finish, real = threading.Event(), threading.Event(), embedder.Embedder.embed_record

    def held_up(self, body):
        started.set()
        may_finish.wait(60)
        return real(self, body)

    monkeypatch.setattr(embedder.Embedder, "embed_record", held_up)
    monkeypatch.setattr(vector_upkeep, "_DELAY_SECONDS", 0.01)
    doomed = book.remember(text="erased while the model runs")
    assert started.wait(60)
    later = book.remember(text="written while the model runs")
    assert book.erase(ids=[doomed.id]).status == "finished"
    may_finish.set()
    for _ in range(1200):
        if later.seq in book_vectors(book):
            break
        time.sleep(0.05)
    assert book_vectors(book) == [2, 3, 4, later.seq]
    assert book.verify().verdict == "pass"


def book_vectors(book):
    with book._store.connection() as db:
        return [seq for (seq,) in db.execute("SELECT seq FROM search_vectors")]


def test_a_vector_is_erased_with_its_record(book, path, embedded):
    row = sql(path, "SELECT * FROM search_vectors WHERE seq = 2")[0]
    assert book.erase(ids=embedded[:1]).status == "finished"
    assert row[2] not in raw_bytes(path)
    assert book.verify().verdict == "pass"
    sql(path, "INSERT INTO search_vectors VALUES (?, ?, ?)", *row)
    assert codes(verify(path)) == {"erased_rows_present", "projection_differs"}
    rebuild_and_review(book)
    assert (list(vectors(path)), book.verify().verdict) == ([3, 4], "pass")


def test_a_large_erasure_keeps_the_other_vectors(book, path, embedded, monkeypatch):
    monkeypatch.setattr("tallybook.projections.tables.catalog._ALWAYS_REMOVE_BELOW", 0)
    held = vectors(path)
    assert book.erase(ids=embedded[:2]).status == "finished"
    assert vectors(path) == {4: held[4]}


@pytest.mark.parametrize(
    ("edit", "kept"),
    [
        ("UPDATE search_vectors SET vector = zeroblob(384) WHERE seq = 2", 2),
        ("UPDATE search_vectors SET seq = 99 WHERE seq = 2", 2),
        ("UPDATE search_vectors SET seq = 1 WHERE seq = 2", 2),
        ("DELETE FROM search_model", 0),
        ("UPDATE search_model SET fingerprint = x'00'", 0),
        ("DROP TABLE search_vectors", 0),
        ("ALTER TABLE search_vectors ADD COLUMN copy TEXT", 0),
    ],
)
def test_replay_checks_ownership_and_rebuild_keeps_what_passes(book, path, embedded, edit, kept):
    sql(path, edit)
    assert codes(verify(path), "replay") & {"projection_differs", "schema_differs"}
    rebuild_and_review(book)
    assert (len(vectors(path)), book.verify().verdict) == (kept, "pass")


def test_a_named_folder_stays_out_of_the_ledger(book, path, model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "my-model-files")
    book.remember(text=NOTES[0])
    # An empty hub cache, so that only the folder can serve.
    options = {"env": os.environ | {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}}
    assert cli("embed", "--db", path, "--model-folder", folder, **options).returncode == 0
    assert b"my-model-files" not in raw_bytes(path)

    def recall(query):
        return json.loads(cli("recall", "--db", path, "--query", query, "--json", **options).stdout)

    assert recall("dog")["total"] == 1
    shutil.rmtree(folder)
    without = recall("Pepper")
    assert without["total"] == 1
    assert "tallybook embed" in without["unavailable"]["meaning"]


def test_a_folder_without_a_usable_model_is_refused(book, model_folder, tmp_path):
    with pytest.raises(tallybook.InvalidInput, match="does not hold the model"):
        book.embed(model_folder=tmp_path)
    shutil.copy(model_folder / "tokenizer.json", tmp_path)
    (tmp_path / "model.onnx").write_text("not a model")
    with pytest.raises(tallybook.InvalidInput, match="cannot be used"):
        book.embed(model_folder=tmp_path)
    assert "off" in book.recall(query="tea").unavailable["meaning"]


def test_without_the_extra_the_error_names_it(book, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(tallybook.Error, match=r"tallybook\[embeddings\]"):
        book.embed()


def test_meaning_raises_the_measured_recall(model_folder):
    command = [sys.executable, ROOT / "scripts" / "measure_recall.py", "--json", "--embeddings"]
    found = json.loads(subprocess.check_output(command))
    assert found["embeddings"]["@10"] > found["no model"]["@10"] + 0.1


def test_other_threads_use_the_book_while_it_embeds(book, embedded, monkeypatch):
    book.remember(text="She plays the cello")
    embed_record, finished = embedder.Embedder.embed_record, []

    def with_a_write_meanwhile(model, body):
        if not finished:
            writer = threading.Thread(target=book.remember, kwargs={"text": "Meanwhile"})
            writer.start()
            writer.join(20)
            finished.append(not writer.is_alive())
        return embed_record(model, body)

    monkeypatch.setattr(embedder.Embedder, "embed_record", with_a_write_meanwhile)
    assert (book.embed().vectors, finished) == (5, [True])


def test_meaning_triggers_a_reminder_and_finds_a_todo(book, embedded):
    tooth = {"text": "Ask about the cracked tooth", "keywords": ["dentist"]}
    eager = book.record_reminder(**tooth, threshold=0.45)
    book.record_reminder(**tooth)
    due = book.reminders(query="my teeth hurt", status="triggered").items
    assert [(one.id, one.triggered_by) for one in due] == [(eager.id, "meaning")]
    assert book.reminders(query="fix the unit test", status="triggered").items == []
    for text in ("Take the puppy to the vet", "Renew the insurance"):
        book.record_todo(text=text)
    assert [one.key for one in book.todos(query="dog doctor").items] == ["TODO-1"]
