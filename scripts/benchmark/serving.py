"""One write and one search over MCP stdio, beside the official memory server."""

import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from typing import Any

from . import ledgers, peers
from .mcp_client import Client
from .settings import Settings
from .startup import TALLYBOOK
from .tables import Comparison
from .timing import medians, require
from .workload import spread, statement


def measure(settings: Settings) -> Iterator[Comparison]:
    count, peer = settings.records, peers.label(peers.MEMORY_SERVER)
    samples, run = settings.samples(40), secrets.token_hex(4)
    # Both servers skip what they already hold, and a kept ledger holds an earlier run's writes.
    texts = [f"{statement(count + n).text} {run}" for n in range(samples + 1)]
    words = [statement(spread(n, count)).value for n in range(samples + 1)]
    command = [TALLYBOOK, "mcp", "--allow-write", "--db", str(ledgers.memories(settings, count))]
    with ExitStack() as stack:
        ours = stack.enter_context(closing(Client(command, {})))
        writes: dict[str, Callable[[int], object]] = {
            "ours": lambda n: ours.call("remember", text=texts[n])
        }
        searches: dict[str, Callable[[int], object]] = {
            "ours": lambda n: _found(ours.call("recall", query=words[n])["items"], words[n])
        }
        if theirs := _start_peer(settings):
            stack.enter_context(closing(theirs))
            writes[peer] = lambda n: theirs.call(
                "create_entities", entities=[_entity(count + n, texts[n])]
            )
            searches[peer] = lambda n: _found(
                theirs.call("search_nodes", query=words[n])["entities"], words[n]
            )
        for work, rivals, target in ("write", writes, 50), ("rare-word search", searches, 20):
            seconds = medians(rivals, samples)
            yield Comparison(
                work=f"One {work} over MCP, {count:,} records",
                ours=seconds["ours"],
                peer=peer,
                theirs=seconds.get(peer),
                speed=target,
            )


def _start_peer(settings: Settings) -> Client | None:
    command = peers.memory_server(settings) if settings.with_peers else None
    if command is None:
        return None
    file = settings.scratch / "memory.jsonl"
    entities = (_entity(number, statement(number).text) for number in range(settings.records))
    file.write_text("\n".join(json.dumps({"type": "entity", **one}) for one in entities))
    return Client(command, {"MEMORY_FILE_PATH": str(file)})


def _entity(number: int, text: str) -> dict[str, Any]:
    return {"name": f"note {number}", "entityType": "note", "observations": [text]}


def _found(hits: list[Any], word: str) -> None:
    require(hits and word in str(hits[0]), f"the search to find {word}")
