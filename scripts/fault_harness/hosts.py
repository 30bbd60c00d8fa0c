"""Four hosts write to one shared log, while they and the database are killed at random."""

import os
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from random import Random
from typing import Any
from unittest import mock

import tallybook
from tallybook.ledger.shared.replica import Replica
from tallybook.ledger.witness import Witness

from .postgres import Postgres
from .trial import Child, Scenario, require, require_no_alarm

_HOSTS = 4
# A writer's life is counted in commits, so that a slow machine tests as much as a fast one.
_FEWEST_COMMITS, _MOST_COMMITS = 4, 12
_PLACES = ("anywhere", "before the log's commit", "between the commits", "before the witness")


class Hosts(Scenario):
    runs = 10

    def trial(self, seed: int) -> str:
        with Postgres() as postgres:
            seen = run(postgres, self.site.folder, seed, rounds=25)
        tally = ", ".join(f"{times} {what}" for what, times in sorted(seen.items()))
        print(f"  seed {seed}: {tally}", flush=True)
        return "nothing lost, nothing doubled, one root"


def run(postgres: Postgres, folder: Path, seed: int, rounds: int) -> Counter[str]:
    """Returns how often each thing happened."""
    random, seen = Random(seed), Counter[str]()
    hosts = [folder / f"host-{number}" for number in range(_HOSTS)]
    set_up(hosts, postgres.url, f"kills{seed}")
    fates: dict[str, str] = {}

    def size() -> int:
        return int(postgres.sql(f"SELECT max(seq) FROM kills{seed}.events")[0][0])

    for number in range(rounds):
        places = random.sample(_PLACES, _HOSTS)
        crash_at = size() + random.randint(1, 2 * _FEWEST_COMMITS)
        children = [
            Child(partial(_write_until_killed, host, place, f"{seed}x{number}x{index}"))
            for index, (host, place) in enumerate(zip(hosts, places, strict=True))
        ]
        if number % 2:
            deadline = time.monotonic() + 60
            while size() < crash_at and time.monotonic() < deadline:
                time.sleep(0.005)
            postgres.crash()
            postgres.start()
            seen["database crashes"] += 1
        for child in children:
            for text, fate in child.messages(may_die_of=[signal.SIGKILL]):
                if text:
                    fates[text] = fate
                else:
                    seen[f"kills {fate}"] += 1
    _check(hosts, fates)
    return seen + Counter(f"writes {fate}" for fate in fates.values())


def open_host(host: Path) -> tallybook.Book:
    os.environ["TALLYBOOK_HOME"] = str(host / "home")
    return tallybook.open(host / "book.db")


def set_up(hosts: list[Path], url: str, schema: str) -> None:
    """Each host is a folder with a home and a replica, and all are enrolled."""
    with open_host(hosts[0]) as first:
        key = first.share(url=url, schema=schema, name=hosts[0].name).key
        for host in hosts[1:]:
            os.environ["TALLYBOOK_HOME"] = str(host / "home")
            tallybook.join(host / "book.db", url=url, schema=schema, name=host.name, key=key)
            with open_host(host) as book:
                first.enrol_key(key=book.request_key().key)


def _write_until_killed(host: Path, place: str, name: str, send: Callable[[Any], None]) -> None:
    random, sending = Random(name), threading.Lock()

    def tell(text: str, fate: str) -> None:
        with sending:
            send((text, fate))

    def die(where: str) -> None:
        # Never in the middle of a message.
        with sending:
            send(("", where))
            os.kill(os.getpid(), signal.SIGKILL)

    spared, acknowledged = random.randint(_FEWEST_COMMITS, _MOST_COMMITS), 0
    _plant(place, spared, partial(die, place))
    with open_host(host) as book:
        for number in count():
            texts = [f"{name}x{number}x{part}" for part in range(random.choice((1, 1, 3)))]
            whole = " ".join(texts)
            fate = "unanswered"
            try:
                tell(whole, fate)
                with book.batch():
                    ids = [book.remember(text=text).id for text in texts]
                tell(whole, fate := "acknowledged")
                acknowledged += 1
                if place == "anywhere" and acknowledged == spared:
                    threading.Timer(random.uniform(0, 0.02), die, [place]).start()
                if random.random() < 0.05:
                    tell(whole, fate := "perhaps erased")
                    book.erase(ids=ids)
                    tell(whole, "erased")
            except tallybook.Error as cause:
                said = str(cause)
                require("Nothing was written" in said or "may or may not" in said, said)
                if fate == "unanswered" and "Nothing was written" in said:
                    tell(whole, "refused")
                time.sleep(0.05)


def _plant(place: str, spared: int, die: Callable[[], None]) -> None:
    from tallybook.ledger.shared.postgres import Log

    if place == "anywhere":
        return
    owner, name = {
        "before the log's commit": (Log, "append"),
        "between the commits": (Replica, "publish"),
        "before the witness": (Witness, "advance"),
    }[place]
    real, calls = getattr(owner, name), count()

    def fatal(*arguments: Any) -> None:
        is_due = next(calls) >= spared
        if not (is_due and owner is Witness):
            real(*arguments)
        if is_due:
            die()

    mock.patch.object(owner, name, fatal).start()


def _check(hosts: list[Path], fates: dict[str, str]) -> None:
    # Each host finishes and reports what it finds, so the log comes to rest after one turn.
    for host in hosts:
        with open_host(host) as book:
            book.checkpoint()
    heads = set()
    for host in hosts:
        with open_host(host) as book:
            heads.add(book.checkpoint().text)
            pages = (
                book.memories(limit=500, offset=n) for n in range(0, book.memories().total, 500)
            )
            kept = Counter(one.text for page in pages for one in page.items)
            lagging = [one.name for one in book.replicas().replicas if one.state != "checked"]
        require(not lagging, f"{lagging} never checked an erasure")
        require(max(kept.values(), default=1) == 1, f"doubled: {kept.most_common(1)}")
        for whole, fate in fates.items():
            present = {kept.pop(text, 0) for text in whole.split()}
            allowed = {"acknowledged": [{1}], "refused": [{0}], "erased": [{0}]}
            require(present in allowed.get(fate, [{0}, {1}]), f"{whole} was {fate}: {present}")
        require(not kept, f"nobody wrote {list(kept)[:3]}")
        require_no_alarm(host / "book.db")
    require(len(heads) == 1, f"the replicas ended on {len(heads)} heads")
