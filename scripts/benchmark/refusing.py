"""What it costs to refuse a vast request, on each surface."""

import json
import subprocess
import sys
from typing import NamedTuple

import tallybook

from . import one_request
from .jobs import Cost
from .settings import Settings
from .startup import TALLYBOOK
from .tables import Table, duration, met
from .timing import require

_MOST = Cost(seconds=1, megabytes=200)
_LISTS, _IDS = 5_000_000, 1_000_000
_IN_PYTHON = """import sys, tallybook
book = tallybook.open(sys.argv[1])
turn = book.record_turn(episode="e", text="Hello.").id
book.{}"""
_TOOL_CALL = (
    '{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"{}","arguments":{}}}}}'
)


class Request(NamedTuple):
    """`way` is as for `one_request`. The answer must hold `expected`."""

    way: str
    command: list[str]
    text: str
    expected: str


def measure(settings: Settings) -> Table:
    # With fewer samples than usual, the run is only a trial of the benchmark itself.
    is_trial = settings.repeats < 1
    tenths = (1,) if is_trial else (1, 10)
    columns = ["Refused", *("A tenth of it", "All of it")[: len(tenths)], "Target", "Met"]
    table = Table("Refusals: time and peak memory", columns)
    ledger = settings.scratch / "refusing.db"
    with tallybook.open(ledger) as book:
        turn = book.record_turn(episode="e", text="Hello.").id
    sized = [_requests(settings, str(ledger), turn, one) for one in tenths]
    for name in list(sized[0])[:: 3 if is_trial else 1]:
        if not is_trial:
            # This one compiles the bytecode that the next ones run from.
            cost_of(settings, sized[0][name])
        costs = [cost_of(settings, requests[name]) for requests in sized]
        is_met = all(
            one.seconds <= _MOST.seconds and one.megabytes <= _MOST.megabytes for one in costs
        )
        table.add(name, *map(cell, costs), "1 s, 200 MB", met(is_met))
    return table


def cell(cost: Cost) -> str:
    return f"{duration(cost.seconds)}, {cost.megabytes:.0f} MB"


def cost_of(settings: Settings, request: Request) -> Cost:
    file = settings.scratch / "request.json"
    file.write_text(request.text)
    sender = [sys.executable, "-P", one_request.__file__, str(settings.cpu_time), request.way]
    printed = subprocess.check_output([*sender, file, *request.command])
    seconds, megabytes, answer = json.loads(printed)
    require(request.expected in answer, f"an answer with {request.expected!r}, not {answer!r}")
    return Cost(seconds, megabytes)


def _requests(settings: Settings, ledger: str, turn: str, tenths: int) -> dict[str, Request]:
    count, ids = _LISTS * tenths // 10, _IDS * tenths // 10
    lists = f"[{'[],' * (count - 1)}[]]"
    fact = f'{{"key":"k","value":{lists}}}'
    citing = json.dumps({"text": "t", "evidence": [turn] * ids}, separators=(",", ":"))
    call = _TOOL_CALL.format("record_fact", fact)
    file, large = str(settings.scratch / "request.json"), "1 MiB"

    def program(*words: str) -> list[str]:
        return [TALLYBOOK, *words, "--db", ledger]

    def python(code: str) -> Request:
        return Request(
            "command", [sys.executable, "-c", _IN_PYTHON.format(code), ledger], "", large
        )

    mcp, serve = program("mcp", "--allow-write"), program("serve", "--allow-write")
    value, evidence = "A value of 5 million empty lists, 15 MB", "A million repeated evidence ids"
    return {
        f"{value}: Python": python(f"record_fact(key='k', value=[[]] * {count})"),
        "The same: command line": Request(
            "command", program("record-fact", "k", "--value-json", "-"), lists, large
        ),
        "The same: MCP over stdio": Request("stdio", mcp, call, large),
        "The same: MCP over HTTP": Request("/mcp", serve, call, large),
        "The same: HTTP": Request("/api/record_fact", serve, fact, large),
        "The same: `import` of that fact": Request("command", program("import", file), fact, large),
        "The lists alone: `import`": Request(
            "command", program("import", file), lists, "cannot be imported"
        ),
        "The lists alone: hook": Request("command", program("hook"), lists, "not a hook event"),
        f"{evidence}: Python": python(f"remember(text='t', evidence=[turn] * {ids})"),
        "The same ids: HTTP": Request("/api/remember", serve, citing, large),
    }
