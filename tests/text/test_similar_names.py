import random

import pytest

from tallybook.text import similar_names


@pytest.mark.parametrize(
    "pair",
    [
        "tidelog|Tide-Log",
        "Café Müller|cafe muller",
        "Kubernetes|Cubernetes",
        "Kubernetes|uKbernetes",
        "Postgres|PostgreSQL",
        "Jon Smith|John Smith",
        "Smith, John|John Smith",
        "server-01|Server 1",
        "Достоевский|Достоевскии",
        "Владивосток|Владивасток",
        "東京タワー|東京 ﾀﾜｰ",
        "東京スカイツリー|東京スカイツリ",
        "서울 특별시|서울특별시",
        "مُحَمَّد|محمد",
        "🙂|🙂 ",
    ],
)
def test_likely_duplicates(pair):
    assert [one[:2] for one in similar_names.similar(pair.split("|"))] == [(0, 1)]


@pytest.mark.parametrize(
    "pair",
    [
        "server-01|server-02",
        "web server|web server 2",
        "v1.2|v12",
        "Henry VII|Henry VIII",
        "Rocky the Film|Rocky the Film II",
        "Main Building A|Main Building B",
        "Main Building|Main Building B",
        "payment service east|payment service west",
        "第一会議室東館|第二会議室東館",
        "сервер ١|сервер ٢",
        "C|C++",
        "C#|C++",
        "Austria|Australia",
        "Maria|Marta",
        "Ann|Anna",
        "🙂|🙁",
    ],
)
def test_siblings_and_strangers(pair):
    assert similar_names.similar(pair.split("|")) == []


@pytest.mark.parametrize("count", [500, 2_000])
def test_comparisons_grow_with_the_names_and_not_their_square(monkeypatch, count):
    choose = random.Random(1).choices
    names = ["shared prefix " + "".join(choose("abcdefghijklmnop", k=9)) for _ in range(count)]
    names.append(names[0][:-1])
    compared, score = [], similar_names._score
    monkeypatch.setattr(similar_names, "_score", lambda *pair: compared.append(1) or score(*pair))
    assert (0, count) in [one[:2] for one in similar_names.similar(names)]
    assert len(compared) < 20 * count
