import json
import random
import subprocess
import sys
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from statistics import mean

import apsw
import pytest

import tallybook
from support import ROOT, cli, codes, raw_bytes, sql, verify


def texts(book, query, **arguments):
    return [hit.text for hit in book.recall(query=query, **arguments).items]


def days_ago(days):
    return datetime.now(UTC) - timedelta(days)


def filler(book, count=12):
    with book.batch():
        for number in range(count):
            book.remember(text=f"unrelated note number{number}")


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("Café Zoë", "CAFE zoe"),
        ("Cafe\u0301", "café"),
        ("ＡＴＬＡＳ", "atlas"),
        ("Straße", "STRASSE"),
        ("明天在东京开会", "东京"),
        ("猫很可爱", "我的猫叫什么"),
        ("明日は東京で会議です", "会議"),
        ("Встреча в Москве", "москва"),
        ("Купили новый", "новая"),
        ("Они читали", "читать"),
        ("والكتاب هنا", "كتابه"),
        ("جاء الوزير", "وزير"),
        ("내일 서울에서 회의", "서울"),
        ("الاجتماع في القَاهِرَة", "قاهرة"),
        ("atlas_server is up", "atlas server"),
        ("she was running", "runs"),
        ("she bought it", "buy"),
        ("we go there", "went"),
        ("status: done", "status: done"),
        ('say "hi"', 'say "hi'),
        ("retry later", "retry OR"),
        ("I don't", "don't"),
        ("a multi-agent system", "multi-agent"),
        ("written in C++", "C++"),
        ("shipped v1.2", "v1.2"),
        ("to be or not to be", "to be"),
        ("aतing", "aतing"),
    ],
)
def test_any_text_is_found(book, stored, query):
    book.remember(text="北京 elsewhere")
    assert texts(book, query) == []
    book.remember(text=stored)
    assert texts(book, query) == [stored]
    with tallybook.open(book.file, read_only=True) as reader:
        assert texts(reader, query) == [stored]


def test_languages_named_by_a_sign_are_told_apart(book):
    for text in ("likes C++ a lot", "likes C#", "likes C"):
        book.remember(text=text)
    assert [texts(book, query)[0] for query in ("c++", "C#")] == ["likes C++ a lot", "likes C#"]


@pytest.mark.parametrize(
    "query", ["", "  ", "*", '"', "NEAR(", "\0", "🙂", "x" * 99_999, "on 31 February 0000"], ids=len
)
def test_odd_queries_find_nothing(book, query):
    book.remember(text="tea")
    assert book.recall(query=query).total == 0


def test_turns_rank_by_the_documented_sum(book):
    """Against FTS5's own BM25 and plain loops."""
    pick, words = random.Random(5), [f"w{n}x" for n in range(150)]
    turns = [
        (n // 12, ("Ana", "Bo")[n % 2], " ".join(pick.choices(words, k=pick.randint(3, 12))))
        for n in range(120)
    ]
    with book.batch():
        # Interleaved, so that neighbours in an episode are not neighbours in the ledger.
        for episode, author, text in (turns[n] for n in sorted(range(120), key=lambda n: n % 12)):
            at = f"2020-{episode + 1:02}-15"
            book.record_turn(episode=str(episode), author=author, text=text, at=at)
    with closing(apsw.Connection(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5 (text)")
        db.executemany("INSERT INTO t VALUES (?)", [turn[2:] for turn in turns])
        found = dict(db.execute("SELECT rowid - 1, -bm25(t) FROM t('w1x OR w2x OR w3x')"))
    bm25 = [found.get(n, 0) for n in range(120)]
    own = [max(one - mean(bm25), 0) / (max(bm25) - mean(bm25)) for one in bm25]
    expected = {}
    for n, (episode, author, text) in enumerate(turns):
        mates = [m for m in range(120) if turns[m][0] == episode]
        beside = max({1: 0.5, 2: 0.4, -1: 0.5, -2: 0.25}.get(n - m, 0) * own[m] for m in mates)
        score = own[n] + beside + 0.5 * max(own[m] for m in mates)
        expected[text] = score * (1.5 if author == "Ana" else 1) * (2 if episode == 2 else 1)
    hits = book.recall(query="What did Ana do with w1x, w2x and w3x in March 2020?", limit=60).items
    best = sorted(expected.values(), reverse=True)[:60]
    assert [hit.score for hit in hits] == pytest.approx(best, abs=0.004)
    assert [expected[hit.text] for hit in hits] == pytest.approx(best, abs=0.004)


def test_a_hit_explains_itself(book):
    filler(book)
    book.record_turn(episode="e", author="Bo", text="Which locker is yours?", at="2024-05-08")
    book.record_turn(episode="e", author="Dr. Ana Silva", text="4417", at="2024-05-08")
    book.record_turn(episode="other", author="Cy", text="Nice day")
    found = book.recall(query="Ana's locker on 8 May 2024")
    answer = next(hit for hit in found.items if hit.text == "4417")
    assert found.total == 2
    assert answer.scores.keys() >= {"neighbours", "episode", "author", "date", "recency", "trust"}
    assert answer.reasons == [
        "is by Dr. Ana Silva, whom the query names",
        "is from a date that the query names",
        "is next to a turn that matches",
    ]
    assert found.unavailable.keys() == {"meaning", "graph", "reinforcement"}
    assert "tallybook embed" in found.unavailable["meaning"]


def test_a_name_favours_its_bearer_over_those_who_address_them(book):
    for number in range(6):
        book.record_turn(episode=f"a{number}", author="Bo", text="Hello Ana" if number else "Ana!")
        book.record_turn(episode=f"b{number}", author="Ana", text="Hi" if number else "I paint")
    book.record_turn(episode="c", author="Bo", text="I paint")
    first, second = book.recall(query="What does Ana paint?").items[:2]
    assert (first.author, first.text, second.text) == ("Ana", "I paint", "I paint")


def test_the_turn_after_a_question_gains_more_than_the_turn_after_a_statement(book):
    for episode, first, second in (("a", "Your locker?", "4417"), ("b", "Your locker.", "Yes")):
        book.record_turn(episode=episode, text=first)
        book.record_turn(episode=episode, text=second)
    gains = {hit.text: hit.scores.get("neighbours") for hit in book.recall(query="locker").items}
    assert (gains["4417"], gains["Yes"]) == (0.75, 0.5)


def test_a_date_alone_finds_its_records(book):
    book.record_turn(episode="a", text="Went sailing", at="2024-05-08T18:00")
    book.record_turn(episode="b", text="Stayed home", at="2024-06-20")
    assert texts(book, "what about May 8th, 2024?") == ["Went sailing"]


def test_recent_and_trusted_records_win_ties(book):
    book.remember(text="deploy sure", valid_from=days_ago(1))
    book.remember(text="deploy doubt", valid_from=days_ago(1), confidence=0.3)
    book.remember(text="deploy old", valid_from=days_ago(400))
    assert texts(book, "deploy") == ["deploy sure", "deploy doubt", "deploy old"]


def test_filters_apply_before_the_cut(book):
    with book.batch():
        wanted = book.remember(
            text="tea, among many other words",
            tags=["a b", "c"],
            episode="e",
            valid_from="2020-06-01",
        )
        for number in range(300):
            book.record_fact(key=f"k{number}", value="tea tea", confidence=0.1)
        book.remember(text="tea", tags=["c"], confidence=0.1, valid_from="2010-01-01")
        book.remember(text="tea", user="bo")
        book.remember(text="tea", project="other")
    for narrowing in (
        {"tags": ["a b", "c"]},
        {"episode": "e"},
        {"since": "2020-06-01", "until": "2020-06-01"},
        {"kinds": ["memory"], "since": "2015-01-01"},
        {"min_trust": 0.5, "half_life_days": 1e6},
        {"known_at": None, "as_of": "2021-01-01", "since": "2011-01-01"},
    ):
        found = book.recall(query="tea", limit=1, **narrowing)
        assert ([hit.id for hit in found.items], found.total) == ([wanted.id], 1), narrowing
    totals = [
        book.recall(query="tea", **reading).total
        for reading in ({}, {"user": "bo"}, {"all_scopes": True, "all_projects": True})
    ]
    assert totals == [302, 303, 304]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kinds": ["facts"]}, "It searches: .*fact"),
        ({"since": "soon"}, "`since` is not a time"),
        ({"since": "2024-02-01", "until": "2024-01-01"}, "later than `until`"),
    ],
)
def test_bad_filters_are_explained(book, arguments, message):
    with pytest.raises(tallybook.InvalidInput, match=message):
        book.recall(query="tea", **arguments)


def test_pages_cover_every_hit_once(book):
    with book.batch():
        for number in range(700):
            book.record_fact(key=f"k{number}", value="tea" + " leaf" * (number % 3))
    whole = [hit.id for hit in book.recall(query="tea", limit=1000).items]
    pages = [book.recall(query="tea", limit=7, offset=n).items for n in (0, 7, 14, 693)]
    assert [hit.id for page in pages for hit in page] == whole[:21] + whole[693:]
    assert len(set(whole)) == 700


def test_past_values_are_left_out_and_their_turns_marked(book):
    turn = book.record_turn(
        episode="e", text="My city is Oslo", facts=[{"key": "city", "value": "Oslo"}]
    )
    book.record_fact(key="city", value="Oslo")
    assert book.recall(query="Oslo", kinds=["turn"]).items[0].superseded_facts == []
    before = book.record_fact(key="other", value=1).seq
    book.retract(id=book.record_fact(key="city", value="Rome").id)
    (hit,) = book.recall(query="city").items
    assert (hit.id, hit.superseded_facts) == (turn.id, turn.fact_ids)
    past = book.recall(query="city", kinds=["fact"], include_past=True).items
    assert sorted(hit.state for hit in past) == ["retracted", "superseded", "superseded"]
    assert texts(book, "city", kinds=["fact"], known_at=before) == ["city = Oslo"]


def test_overridden_keys_covered_summaries_and_superseded_decisions_are_left_out(book):
    book.record_fact(key="editor", value="vi")
    book.record_fact(key="editor", value="emacs", user="ana")
    assert texts(book, "editor", user="ana") == ["editor = emacs"]
    old = book.record_summary(episode="e", text="plans, first")
    book.record_summary(episode="e", text="plans, merged", covers=[old.id])
    assert texts(book, "plans") == ["plans, merged"]
    first = book.record_decision(title="queue", chosen="cron")
    second = book.record_decision(title="queue", chosen="kafka")
    book.update_decision(id=first.id, superseded_by=second.id)
    assert texts(book, "queue") == ["queue: chose kafka"]
    assert len(texts(book, "queue", include_past=True)) == 2


def test_the_graph_brings_in_what_is_near_a_match(book):
    filler(book)
    ids = {
        name: book.record_entity(name=name).id for name in ("Atlas", "Borealis", "Cygnus", "Draco")
    }
    for subject, other in (("Atlas", "Borealis"), ("Borealis", "Cygnus"), ("Cygnus", "Draco")):
        book.link(subject=subject, type="calls", object=other)
    hits = {hit.text: hit for hit in book.recall(query="Atlas", kinds=["entity"]).items}
    assert list(hits) == ["Atlas", "Borealis", "Cygnus"]
    assert hits["Cygnus"].scores["graph_distance"] == 2
    book.retract(id=ids["Borealis"])
    assert texts(book, "Atlas") == ["Atlas"]


@pytest.mark.parametrize("others", [0, 30])
def test_what_is_said_of_a_hidden_entity_is_hidden(book, others):
    book.record_entity(name="Kept", observations=[f"point {n}" for n in range(others)])
    book.recall(query="brews")
    entity = book.record_entity(name="Gone", observations=["brews tea"])
    assert "Gone: brews tea" in texts(book, "brews")
    book.retract(id=entity.id)
    assert texts(book, "brews") == []
    assert "Gone: brews tea" in texts(book, "brews", include_past=True)


def test_a_long_lived_book_ranks_as_a_new_one_does(book, path):
    """Its cache meets its own writes, another's, erasures, undone batches and rebuilds."""
    pick, words, ids = random.Random(1), ["tea", "teas", "cake", "jam", "scone"], []

    def write(writer):
        text = " ".join(pick.choices(words, k=4))
        if pick.random() < 0.5:
            return writer.record_fact(key=pick.choice("abc"), value=text).id
        return writer.record_turn(episode=pick.choice("ab"), text=text, at="2020-01-01").id

    def ranking(reader):
        found = reader.recall(query="tea jam", limit=100).items
        return {hit.id: (hit.scores["lexical"], hit.scores.get("neighbours")) for hit in found}

    with tallybook.open(path) as other:
        for step in range(60):
            writer = pick.choice([book, other])
            if step % 13 == 12:
                writer.erase(ids=[ids.pop(pick.randrange(len(ids)))])
            elif step % 7 == 6:
                with suppress(KeyError), book.batch():
                    write(book)
                    ranking(book)
                    raise KeyError
            elif step == 30:
                writer.rebuild()
            ids += [write(writer) for _ in range(pick.randrange(3))]
            with tallybook.open(path, read_only=True) as fresh:
                assert ranking(book) == ranking(fresh)
    assert len(ranking(book)) > 10
    assert not codes(book.verify(), "replay")


def test_a_record_that_expires_leaves_without_a_write(book, monkeypatch):
    book.remember(text="tea", valid_to=days_ago(-1))
    assert texts(book, "tea") == ["tea"]
    later = int(days_ago(-2).timestamp() * 1e6)
    monkeypatch.setattr("tallybook.ledger.base.clock.now", lambda: later)
    assert texts(book, "tea") == []


def test_an_upgrade_of_the_stemmer_is_no_tampering(path):
    program = """if True:
        import sys, types, Stemmer
        Stemmer.version = lambda: "0.1"
        Stemmer.Stemmer = lambda *_: types.SimpleNamespace(stemWord=lambda word: word[:2])
        import tallybook
        with tallybook.open(sys.argv[1]) as book:
            book.remember(text=sys.argv[2])
    """
    subprocess.run([sys.executable, "-c", program, path, "Встреча в Москве"], check=True)
    with tallybook.open(path) as book:
        assert book.verify().verdict != "fail"
        assert book.recall(query="москва").items
        book.remember(text="Another")
        assert book.verify().verdict == "pass"


def test_a_reader_of_another_version_searches_its_own_index(book, path):
    book.remember(text="tea", tags=["drink"])
    sql(path, "UPDATE projection_versions SET projections = 0; DROP TABLE search_features")
    with tallybook.open(path, read_only=True) as reader:
        assert texts(reader, "tea", tags=["drink"]) == ["tea"]


def test_erasure_leaves_nothing_that_recall_kept(book, path):
    filler(book)
    turn = book.record_turn(episode="e", author="Quillon", text="zanzibar")
    memory = book.remember(text="private", tags=["xylophone"])
    assert book.recall(query="zanzibar xylophone").total == 2
    assert book.erase(ids=[turn.id, memory.id]).status == "finished"
    assert book.recall(query="Quillon zanzibar xylophone").total == 0
    assert not any(word in raw_bytes(path).lower() for word in (b"quillon", b"zanzib", b"xylophon"))
    assert book.verify().verdict == "pass"


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        ("DELETE FROM search_features", "projection_missing"),
        ("UPDATE search_features SET rows = substr(rows, 1, 4000)", "projection_differs"),
        ("INSERT INTO search_features SELECT 7, rows FROM search_features", "projection_differs"),
        ("INSERT INTO tags VALUES ('planted', 2)", "projection_differs"),
    ],
)
def test_replay_checks_what_ranking_reads(book, path, edit, code):
    book.remember(text="tea")
    sql(path, edit)
    assert code in codes(verify(path), "replay")
    with suppress(tallybook.IntegrityError):
        assert texts(book, "tea", tags=["planted"]) == []
    book.rebuild()
    assert texts(book, "tea") == ["tea"]


def test_features_put_back_fail_the_deletion_check(book, path):
    book.remember(text="kept")
    gone = book.remember(text="tea")
    ((rows,),) = sql(path, "SELECT rows FROM search_features")
    book.erase(ids=[gone.id])
    sql(path, "UPDATE search_features SET rows = ?", rows)
    assert "erased_rows_present" in codes(verify(path), "deletion")


def test_the_command_shows_reasons(book, path):
    book.record_turn(episode="e", author="Ana", text="tea\x1b[2J\n" + "x" * 400)
    shown = cli("recall", "--db", path, "--query", "tea").stdout
    assert "has the words: tea" in shown
    assert "tallybook content" in shown
    assert "\x1b" not in shown


def test_the_published_figures_are_what_the_script_measures():
    command = [sys.executable, ROOT / "scripts" / "measure_recall.py", "--json"]
    found = json.loads(subprocess.check_output(command))
    assert found["reinforced: repeated"]["@10"] > found["no model"]["@10"] + 0.04
    assert found["reinforced: others"]["@10"] >= found["no model"]["@10"] - 0.001
    page = " ".join((ROOT / "docs" / "measurements.md").read_text("utf-8").split())
    before, after = (found[name]["@10"] for name in ("no model", "reinforced: repeated"))
    assert f"from {before:.2f} to {after:.2f}" in page


def test_a_query_with_no_words_says_so(book):
    book.remember(text="party")
    assert "lexical" in book.recall(query="?!").unavailable
    assert "lexical" not in book.recall(query="party").unavailable


def test_an_open_book_ranks_after_each_kind_of_write_as_a_new_one_does(book, path):
    first = book.record_fact(key="tide", value="high")
    memory = book.remember(text="The tide table is wrong")
    for write in (
        lambda: book.record_turn(episode="e", author="Ana", text="Watch the tide"),
        lambda: book.record_turn(episode="f", author="Bo Lind", text="Another tide"),
        lambda: book.record_fact(key="tide", value="low"),
        lambda: book.record_fact(
            key="old tide", value="neap", valid_from="2020-01-01", valid_to="2021-01-01"
        ),
        lambda: book.retract(id=memory.id),
    ):
        book.recall(query="Lind's tide")
        write()
        with tallybook.open(path, read_only=True) as fresh:
            held, new = (
                [(hit.id, hit.reasons) for hit in one.recall(query="Lind's tide").items]
                for one in (book, fresh)
            )
        assert held == new
    assert len(held) == 3 and not {first.id, memory.id} & {hit for hit, _ in held}
