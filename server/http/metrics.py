"""Counts of requests and of the ledger, in Prometheus's text format. No label is user text."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...memory.history.inventory import StoreInfo

CONTENT_TYPE = "text/plain; version=0.0.4"
_BUCKET_SECONDS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, float("inf"))


class Metrics:
    """Only the event loop touches it."""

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

    def text(self, info: StoreInfo | None) -> str:
        """`info` is None if the ledger cannot be read."""
        requests = [
            (f'{{route="{route}",status="{status}"}}', count)
            for (route, status), count in sorted(self._requests.items())
        ]
        families = [
            _family("http_requests_total", "counter", "Requests answered.", requests),
            _family("http_request_seconds", "histogram", "Time to answer.", self._durations()),
            _gauge("ledger_readable", "1 if the signed head checks out.", int(info is not None)),
        ]
        if info is not None:
            kinds = [(f'{{kind="{kind}"}}', count) for kind, count in sorted(info.records.items())]
            families += [
                _gauge("events", "Events in the ledger.", info.events),
                _family("records", "gauge", "Records that are not erased.", kinds),
                _gauge("erased_events", "Events that were erased.", info.erased),
                _gauge(
                    "unfinished_erasures", "Erasures with no receipt.", info.unfinished_erasures
                ),
                _gauge("ledger_bytes", "The size of the ledger.", info.size_bytes),
                _gauge(
                    "last_write_timestamp_seconds",
                    "When the ledger was last written.",
                    info.last_write_at.timestamp(),
                ),
            ]
        return "".join(families)

    def _durations(self) -> Iterable[tuple[str, float]]:
        for route, buckets in sorted(self._buckets.items()):
            for bound in _BUCKET_SECONDS:
                limit = str(bound).replace("inf", "+Inf")
                yield f'_bucket{{route="{route}",le="{limit}"}}', buckets[bound]
            yield f'_sum{{route="{route}"}}', self._seconds[route]
            yield f'_count{{route="{route}"}}', buckets[_BUCKET_SECONDS[-1]]


def _family(name: str, kind: str, meaning: str, samples: Iterable[tuple[str, float]]) -> str:
    head = f"# HELP tallybook_{name} {meaning}\n# TYPE tallybook_{name} {kind}\n"
    return head + "".join(f"tallybook_{name}{suffix} {value}\n" for suffix, value in samples)


def _gauge(name: str, meaning: str, value: float) -> str:
    return _family(name, "gauge", meaning, [("", value)])
