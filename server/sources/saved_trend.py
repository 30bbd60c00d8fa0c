"""The worklist's trend for sources, which have no history to work it out from.

The home keeps the counts of each day on which it was asked for, and none of the sources' text.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec
from blake3 import blake3
from msgspec.structs import replace

from ...ledger.home import home_folder
from ...memory.graph.trend import TrendPoint, trend_table
from ...memory.graph.worklist import Worklist
from .settings import Place

_DAYS_KEPT = 12
_OF_NO_EFFECT = ("limit", "offset", "trend", "since")


def with_earlier_days(
    worklist: Worklist, places: Sequence[Place], arguments: dict[str, Any]
) -> Worklist:
    if arguments.get("as_of") or arguments.get("known_at"):
        return worklist
    asked = {name: one for name, one in arguments.items() if name not in _OF_NO_EFFECT}
    subject = repr((sorted(one.path for one in places), sorted(asked.items())))
    path = home_folder() / "trends" / f"{blake3(subject.encode()).hexdigest(16)}.json"
    today, earlier = worklist.trend[-1], list[TrendPoint]()
    with suppress(OSError, ValueError):
        earlier = msgspec.json.decode(path.read_bytes(), type=list[TrendPoint])
    trend = [*(one for one in earlier if one.at.date() < today.at.date()), today][-_DAYS_KEPT:]
    # A home that cannot be written only means a trend of one day.
    with suppress(OSError):
        path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        fresh = path.with_suffix(f".{os.urandom(4).hex()}")
        fresh.write_bytes(msgspec.json.encode(trend))
        fresh.replace(path)
    markdown = worklist.markdown.replace(trend_table(worklist.trend), trend_table(trend), 1)
    return replace(worklist, trend=trend, markdown=markdown)
