"""A server on a free port, in this process, and a client for it."""

from contextlib import contextmanager

import httpx2
import msgspec

from tallybook.server.core.access import Access
from tallybook.server.core.masked_service import MaskedService
from tallybook.server.core.masks import Masks
from tallybook.server.core.service import Service
from tallybook.server.http.listener import Listener
from tallybook.server.sources.service import SourceService
from tallybook.server.sources.settings import Settings
from tallybook.server.viewer_tool import tools_with_viewer


class Served:
    def __init__(self, listener, http):
        self.listener, self.http = listener, http
        self.url, self.token = listener.url, listener.token

    def post(self, operation, /, **arguments):
        return self.http.post(f"/api/{operation}", json=arguments)

    def tool(self, tool, /, **arguments):
        request = {"name": tool, "arguments": arguments}
        response = self.http.post(
            "/mcp",
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": request},
            headers={"Accept": "application/json, text/event-stream"},
        )
        return response.json()["result"]["structuredContent"]

    def call(self, operation, /, **arguments):
        response = self.post(operation, **arguments)
        assert response.status_code == 200, response.text
        return response.json()


@contextmanager
def serving(path, *, mask=False, settings=None, **rights):
    """`settings` are those of a --settings file. With `sources` among them, `path` is None."""
    chosen = msgspec.convert(settings or {}, Settings)
    access, patterns = Access(**rights), chosen.mask_patterns
    if chosen.sources:
        service = SourceService(
            chosen.places(), access, Masks(patterns) if mask or patterns else None
        )
    elif mask or patterns:
        service = MaskedService(path, access, patterns=patterns)
    else:
        service = Service(path, access)
    with service:
        listener = Listener(service, tools=tools_with_viewer(service), settings=chosen)
        listener.start()
        headers = {"Authorization": f"Bearer {listener.token}"}
        try:
            with httpx2.Client(
                base_url=listener.url, headers=headers, timeout=120, trust_env=False
            ) as http:
                yield Served(listener, http)
        finally:
            listener.stop()


def failure(response):
    return response.status_code, response.json()["error"]["type"]
