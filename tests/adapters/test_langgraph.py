import asyncio
import random
from datetime import datetime
from typing import TypedDict

import pytest
from langgraph.config import get_store
from langgraph.graph import START, StateGraph
from langgraph.store.base import GetOp, InvalidNamespaceError, ListNamespacesOp, PutOp, SearchOp
from langgraph.store.base import MatchCondition as Match
from langgraph.store.memory import InMemoryStore

import tallybook
from tallybook.adapters.langgraph import TallybookStore
from tallybook.ledger.base import clock

LABELS = ["a", "ab", "a/b", "é", "%", "b c"]
KEYS = ["k", "", ".", "..k", "a.b", "K", "\0", "鍵"]
NOTES = ("notes", "ana")


def second_label(namespace):
    return namespace[1] if len(namespace) > 1 else None


@pytest.fixture
def store(book):
    return TallybookStore(book, user_of=second_label)


@pytest.fixture
def wait(monkeypatch):
    def minutes_pass(minutes):
        before = clock.now
        monkeypatch.setattr(clock, "now", lambda: before() + int(minutes * 60e6))

    return minutes_pass


def random_op(rng):
    def labels(least, among=LABELS):
        return tuple(rng.choices(among, [4, 2, *[1] * (len(among) - 2)], k=rng.randint(least, 2)))

    def anything():
        return rng.choice([None, True, 1, 1.5, "", "x", [], [1, "x"], {}, {"in": 1}, {"in": [2]}])

    kind = rng.random()
    if kind < 0.45:
        value = {"n": rng.randint(0, 4), rng.choice("xy"): anything()}
        value = None if kind < 0.12 else value
        return PutOp(labels(1), rng.choice(KEYS), value, rng.choice([None, False, ["x"]]))
    if kind < 0.65:
        return GetOp(labels(1), rng.choice(KEYS))
    if kind < 0.9:
        order = rng.choice(["$gt", "$gte", "$lt", "$lte", "$eq", "$ne"])
        filters = [None, {"x": anything()}, {"n": {order: 2}}, {"y": {"$ne": anything()}, "n": 1}]
        return SearchOp(labels(0), rng.choice(filters), 1000, query=rng.choice([None, "x"]))
    conditions = [Match(side, labels(0, [*LABELS, "*"])) for side in ("prefix", "suffix")]
    chosen = tuple(rng.sample(conditions, rng.randint(0, 2)))
    return ListNamespacesOp(chosen, rng.choice([None, 1, 2]), rng.randint(1, 9), rng.randint(0, 2))


def comparable(op, result):
    def plain(item):
        return item and repr((item.namespace, item.key, sorted(item.value.items())))

    if isinstance(op, SearchOp):
        return sorted(map(plain, result))
    return plain(result) if isinstance(op, GetOp) else result


@pytest.mark.parametrize(("seed", "user_of"), [(1, None), (2, second_label)])
def test_random_batches_agree_with_the_in_memory_store(book, seed, user_of):
    rng, ours, held = random.Random(seed), TallybookStore(book, user_of=user_of), {}
    for number in range(200):
        # It goes on listing a namespace that was emptied or only read, so each round has a new one.
        theirs = InMemoryStore()
        theirs.batch(PutOp(*address, value) for address, value in held.items())
        ops = sorted((random_op(rng) for _ in range(4)), key=lambda op: isinstance(op, GetOp))
        got = asyncio.run(ours.abatch(ops)) if number % 2 else ours.batch(iter(ops))
        for op, one, other in zip(ops, got, theirs.batch(ops), strict=True):
            assert comparable(op, one) == comparable(op, other), op
        held = {(one.namespace, one.key): one.value for one in theirs.search((), limit=1000)}
    assert len(held) > 40
    assert book.verify().verdict == "pass"


def test_pages_keep_the_order_in_which_items_were_first_put(store):
    for key in "cabd":
        store.put(NOTES, key, {"v": 1})
    store.put(NOTES, "c", {"v": 2})
    pages = [store.search(NOTES, limit=3, offset=offset) for offset in (0, 3, 6)]
    assert [[item.key for item in page] for page in pages] == [["c", "a", "b"], ["d"], []]


def test_a_query_ranks_matches_first_and_keeps_to_what_is_indexed(book, store):
    book.remember(text="Allergic to peanuts", user="ana")
    store.put(("notes", "bo"), "0", {"text": "Allergic to peanuts"})
    store.put(NOTES, "1", {"text": "Plays the violin"})
    store.put(NOTES, "2", {"text": "Allergic to peanuts"}, index=False)
    store.put(NOTES, "3", {"text": "Has a cat", "aside": "peanuts"}, index=["text"])
    store.put(NOTES, "4", {"facts": [{"text": "Cannot eat a peanut"}]})
    found = store.search(NOTES, query="any peanuts?")
    assert [item.key for item in found] == ["4", "1", "2", "3"]
    assert [item.score is not None for item in found] == [True, False, False, False]
    assert store.search(NOTES, query="peanuts", offset=1, limit=1)[0].key == "1"


def test_an_order_filter_passes_over_other_types_and_compares_dates(store):
    for key, due in enumerate(["2026-01-05", "2026-03-01", None, [3]]):
        store.put(NOTES, str(key), {"due": due})
    assert [one.key for one in store.search(NOTES, filter={"due": {"$gt": "2026-02"}})] == ["1"]
    with pytest.raises(tallybook.InvalidInput, match=r"\$in"):
        store.search(("empty",), filter={"due": {"$in": [1]}})


def test_times_versions_and_deletes(book, store):
    store.put(NOTES, "k", {"v": 1})
    first = store.get(NOTES, "k")
    store.put(NOTES, "k", {"v": True})
    store.put(NOTES, "k", {"v": True})
    second = store.get(NOTES, "k")
    assert first.created_at == first.updated_at == second.created_at < second.updated_at
    second.value["v"] = "changed by the caller"
    assert store.get(NOTES, "k").value["v"] is True
    store.delete(NOTES, "k")
    past = book.memories(user="ana", include_past=True).items
    assert [memory.state for memory in past] == ["retracted", "superseded"]
    assert store.list_namespaces() == []
    store.put(NOTES, "k", {})
    assert store.get(NOTES, "k").value == {}
    assert store.get(NOTES, "k").created_at > second.updated_at


def test_an_item_expires_after_its_last_read(book, wait):
    store = TallybookStore(book, ttl={"default_ttl": 100})
    for key in ("read", "peeked"):
        store.put(NOTES, key, {"v": 1})
    store.put(NOTES, "lasting", {"v": 1}, ttl=None)
    wait(90)
    before = store.get(NOTES, "read")
    size = book.store_info().events
    assert store.get(NOTES, "read") == before
    assert store.get(NOTES, "peeked", refresh_ttl=False)
    assert book.store_info().events == size
    wait(99)
    assert [item.key for item in store.search(NOTES)] == ["read", "lasting"]
    wait(99)
    assert store.get(NOTES, "read", refresh_ttl=False)
    wait(12)
    assert [item.key for item in store.search(NOTES)] == ["lasting"]
    assert book.verify().verdict == "pass"


def test_a_renewal_does_not_undo_a_delete_in_the_same_batch(store):
    store.put(NOTES, "k", {"v": 1}, ttl=5)
    assert store.batch([GetOp(NOTES, "k"), PutOp(NOTES, "k", None)])[0].value == {"v": 1}
    assert store.get(NOTES, "k") is None


def test_a_read_only_book_reads_without_renewing(store, path):
    store.put(NOTES, "k", {"v": 1}, ttl=5)
    with tallybook.open(path, read_only=True) as reader:
        assert TallybookStore(reader, user_of=second_label).get(NOTES, "k").value == {"v": 1}


@pytest.mark.parametrize(
    "bad",
    [
        PutOp(NOTES, "k", {"at": datetime(2026, 1, 1)}),
        PutOp(NOTES, "k", {"big": "x" * 2**20}),
        PutOp(NOTES, "k", {"half": "\ud83d"}),
        PutOp(NOTES, "k", ["no dict"]),
        PutOp(NOTES, "k" * 1000, {}),
        PutOp(NOTES, "k", {}, ttl=0),
        PutOp((), "k", {}),
        PutOp(("a.b",), "k", {}),
        SearchOp(NOTES, limit=-1),
    ],
)
def test_a_bad_operation_undoes_its_batch(store, bad):
    with pytest.raises((tallybook.InvalidInput, InvalidNamespaceError)):
        store.batch([PutOp(NOTES, "good", {"v": 1}), bad])
    assert store.search(()) == []


def test_a_scoped_store_cannot_reach_another_user(book, store):
    store.put(("notes", "bo"), "k", {"v": "bo's"})
    store.put(("shared",), "k", {"v": "everyone's"})
    for user_of in (None, second_label):
        anas = TallybookStore(book.scoped(user="ana"), user_of=user_of)
        assert anas.search(()) == anas.list_namespaces() == []
        assert anas.get(("notes", "bo"), "k") is anas.get(("shared",), "k") is None
        anas.delete(("notes", "bo"), "k")
    with pytest.raises(tallybook.OutOfScope):
        anas.put(("notes", "bo"), "k", {"v": "ana's"})
    assert [item.value["v"] for item in store.search(())] == ["bo's", "everyone's"]


class State(TypedDict):
    seen: list[str]


def test_a_graph_with_plain_and_async_nodes_shares_an_async_book(path):
    def plain(state):
        get_store().put(NOTES, "plain", {})

    async def awaited(state):
        await get_store().aput(NOTES, "awaited", {})
        return {"seen": [item.key for item in await get_store().asearch(NOTES)]}

    async def run():
        async with tallybook.open_async(path) as book:
            store = TallybookStore(book.scoped(user="ana"))
            with pytest.raises(tallybook.InvalidInput, match="would block"):
                store.get(NOTES, "plain")
            graph = StateGraph(State).add_sequence([plain, awaited]).add_edge(START, "plain")
            return await graph.compile(store=store).ainvoke({"seen": []})

    assert asyncio.run(run()) == {"seen": ["plain", "awaited"]}
