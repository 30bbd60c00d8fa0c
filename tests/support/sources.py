"""Other programs' memories, a server that shows them in place, and another program's recall."""

import json
import os
import sqlite3
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

MAPPING = """
entities:
  - {table: people, id: id, name: name, type: person}
relations:
  - {table: knows, from: a, to: b}
"""


def write_sources(folder):
    """A vault, a memory server's file and a database with its mapping."""
    vault = folder / "vault"
    (vault / "trips").mkdir(parents=True)
    (vault / "Kayak.md").write_text("The kayak is red. See [[Fjord]]. Ask uma@example.com.\n")
    (vault / "trips" / "Fjord.md").write_text("Paddled in June, ticket ACME-4417.\n")
    lines = [
        {"type": "entity", "name": "Ana", "entityType": "person", "observations": ["Likes tea"]},
        {"type": "entity", "name": "Atlas", "entityType": "service", "observations": []},
        {"type": "relation", "from": "Ana", "to": "Atlas", "relationType": "owns"},
    ]
    (folder / "memory.jsonl").write_text("".join(json.dumps(one) + "\n" for one in lines))
    with closing(sqlite3.connect(folder / "crm.db")) as db:
        db.executescript(
            """PRAGMA journal_mode = WAL; CREATE TABLE people (id, name); CREATE TABLE knows (a, b);
            INSERT INTO people VALUES (1, 'Ana'), (2, 'Bo'); INSERT INTO knows VALUES (1, 2);"""
        )
    (folder / "crm.yaml").write_text("path: crm.db" + MAPPING)
    return [os.fspath(folder / name) for name in ("vault", "memory.jsonl", "crm.yaml")]


@contextmanager
def recall_server(replies):
    """Yields its address, and the (query, authorization) of each request. Other queries get 500."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer(parse_qs(urlsplit(self.path).query)["q"][0])

        def do_POST(self):
            self.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["q"])

        def answer(self, query):
            heard.append((query, self.headers["Authorization"]))
            self.send_response(200 if query in replies else 500)
            self.end_headers()
            self.wfile.write(json.dumps(replies.get(query)).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/search", heard
        finally:
            server.shutdown()


REPLIES = {
    "kayak": {
        "found": {"hits": [{"doc": {"file": "Kayak.md"}, "text": "The kayak is red"}]},
        "answer": "It is red.",
    },
    "when": {
        "found": {"hits": [{"doc": {"file": "fjord"}}, {"doc": {"file": "Gone"}, "text": "Lost"}]},
        "answer": "In June.",
    },
    "nothing": {"found": {"hits": []}},
}


def recall_settings(url, **more):
    paths = {"results": "found.hits", "node": "{doc.file}", "answer": "answer"}
    return {"recall": {"url": url, "body": {"q": "{query}"}} | paths | more}
