"""Counts of requests and of the ledger, in Prometheus's text format. No label is user text."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from types import SimpleNamespace
from typing import TYPE_CHECKING

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...memory.history.inventory import StoreInfo

if TYPE_CHECKING:
    from prometheus_client import Metric

CONTENT_TYPE = "text/plain; version=0.0.4"
_BUCKET_SECONDS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, float("inf"))


class Metrics:
    """It needs no lock, because only the event loop uses it."""

    def __init__(self, routes: Collection[str]) -> None:
        self._routes = routes
        self._requests: Counter[tuple[str, int]] = Counter()
        self._buckets: defaultdict[str, Counter[float]] = defaultdict(Counter)
        self._seconds: defaultdict[str, float] = defaultdict(float)

    def around(self, app: ASGIApp) -> ASGIApp:
        async def counted(scope: Scope, receive: Receive, send: Send) -> None:
            began = time.perf_counter()

            async def send_counted(message: Message) -> None:
                if message["type"] == "http.response.start":
                    self._count(scope["path"], message["status"], time.perf_counter() - began)
                await send(message)

            await app(scope, receive, send_counted)

        return counted

    def _count(self, path: str, status: int, seconds: float) -> None:
        route = path if path in self._routes else "other"
        self._requests[route, status] += 1
        self._seconds[route] += seconds
        self._buckets[route].update(bound for bound in _BUCKET_SECONDS if seconds <= bound)

    def text(self, info: StoreInfo | None) -> bytes:
        """`info` is None if the ledger cannot be read."""
        from prometheus_client import generate_latest

        return generate_latest(SimpleNamespace(collect=lambda: self._families(info)))

    def _families(self, info: StoreInfo | None) -> Iterator["Metric"]:
        # The library's own Counter and Histogram would add series and rename the bucket le="10".
        from prometheus_client.core import CounterMetricFamily as Counts
        from prometheus_client.core import GaugeMetricFamily as Gauge
        from prometheus_client.core import HistogramMetricFamily as Histogram

        requests = Counts(
            "tallybook_http_requests", "Requests answered.", labels=["route", "status"]
        )
        for (route, status), count in sorted(self._requests.items()):
            requests.add_metric([route, str(status)], count)
        times = Histogram("tallybook_http_request_seconds", "Time to answer.", labels=["route"])
        for route, counts in sorted(self._buckets.items()):
            buckets = [(str(one).replace("inf", "+Inf"), counts[one]) for one in _BUCKET_SECONDS]
            times.add_metric([route], buckets, self._seconds[route])
        yield from (requests, times)
        yield Gauge("tallybook_ledger_readable", "1 if the signed head checks out.", bool(info))
        if info is None:
            return
        records = Gauge("tallybook_records", "Records that are not erased.", labels=["kind"])
        for kind, count in sorted(info.records.items()):
            records.add_metric([kind], count)
        yield records
        written = info.last_write_at.timestamp()
        for name, meaning, value in (
            ("events", "Events in the ledger.", info.events),
            ("erased_events", "Events that were erased.", info.erased),
            ("unfinished_erasures", "Erasures with no receipt.", info.unfinished_erasures),
            ("ledger_bytes", "The size of the ledger.", info.size_bytes),
            ("last_write_timestamp_seconds", "When the ledger was last written.", written),
        ):
            yield Gauge(f"tallybook_{name}", meaning, value)
