"""The wire itself, which a well-behaved client never shows."""

import json
import subprocess

from support import TALLYBOOK
from tallybook.ledger.base.limits import MAX_REQUEST_BYTES

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def line(**message):
    return json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n"


def remember(text):
    return {"method": "tools/call", "params": {"name": "remember", "arguments": {"text": text}}}


def test_everything_sent_before_stdin_ends_is_answered(path):
    huge = remember("x" * MAX_REQUEST_BYTES)
    requests = [
        line(id=0, method="initialize", params=HELLO),
        line(method="notifications/initialized"),
        b"not json\n\n",
        line(id="first", **huge),
        line(**huge, id="last"),
        line(id="latin", **remember("cafe")).replace(b"cafe", b"caf\xe9"),
        line(id="half", **remember("cut \ud83d")),
        line(id="malformed", method="tools/call", params=7),
        *(line(id=n, **remember(f"note {n} é")) for n in range(1, 21)),
        line(id="cancelled", **remember("never mind")),
        line(method="notifications/cancelled", params={"requestId": "cancelled"}),
    ]
    done = subprocess.run(
        [TALLYBOOK, "mcp", "--db", path, "--allow-write"],
        input=b"".join(requests),
        capture_output=True,
        timeout=120,
    )
    assert done.returncode == 0 and b"Traceback" not in done.stderr
    answers = {one["id"]: one for one in map(json.loads, done.stdout.splitlines())}
    for n in range(1, 21):
        assert answers[n]["result"]["structuredContent"]["text"] == f"note {n} é"
    assert "16 MiB" in answers["first"]["error"]["message"]
    assert "16 MiB" in answers["last"]["error"]["message"]
    assert "UTF-8" in answers["latin"]["error"]["message"]
    assert answers["half"]["result"]["structuredContent"]["text"] == "cut ?"
    assert "error" in answers["malformed"]


def test_a_client_may_send_everything_before_it_reads_anything(path):
    command = [TALLYBOOK, "mcp", "--db", path, "--allow-write"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(line(id=0, method="initialize", params=HELLO))
        server.stdin.write(line(method="notifications/initialized"))
        # Far more than either pipe holds.
        for n in range(1, 61):
            server.stdin.write(line(id=n, **remember(f"note {n} " + "x" * 10_000)))
        answers = server.communicate(timeout=120)[0].splitlines()
    assert sorted(json.loads(one)["id"] for one in answers) == list(range(61))
