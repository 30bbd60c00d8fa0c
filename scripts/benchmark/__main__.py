"""Measure Tallybook beside its peers and at scale, and print Markdown tables."""

import argparse
import os
import platform
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import apsw

import tallybook

from . import (
    audit_parts,
    auditing,
    bulk,
    clients,
    crowding,
    erasing,
    hosts,
    lookups,
    masked_reading,
    refusing,
    searching,
    serving,
    startup,
    writing,
)
from .settings import Settings
from .tables import Comparison, Table, comparisons, note

BESIDE_PEERS: dict[str, Callable[[Settings], Iterator[Comparison]]] = {
    "write": writing.measure,
    "clients": clients.measure,
    "verify": auditing.measure,
    "mcp": serving.measure,
    "start": startup.measure,
}
AT_SCALE: dict[str, Callable[[Settings], Table | str]] = {
    "lookup": lookups.measure,
    "recall": searching.measure,
    "crowds": crowding.measure,
    "bulk": bulk.measure,
    "erase": erasing.measure,
    "checks": audit_parts.measure,
    "refuse": refusing.measure,
    "mask": masked_reading.measure,
    "hosts": hosts.measure,
}


def count(text: str) -> int:
    if int(text) < 200:
        raise argparse.ArgumentTypeError("give 200 or more, which fills one episode")
    return int(text)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parts, add = [*BESIDE_PEERS, *AT_SCALE], parser.add_argument
    add("--parts", nargs="+", choices=parts, default=parts[:-1], help="default: all but hosts")
    add("--sizes", nargs="+", type=count, default=[10**4, 10**5, 10**6], help="events, at scale")
    add("--facts", type=count, default=100_000, help="facts, in verify, checks and hosts")
    add("--records", type=count, default=50_000, help="records, in the part mcp")
    add("--repeats", type=float, default=1.0, help="multiplies the number of samples")
    add("--keep", type=Path, metavar="FOLDER", help="keep ledgers and peers here, and reuse them")
    add("--no-peers", action="store_true", help="measure Tallybook's side only")
    add("--cpu", action="store_true", help="CPU time, for a busy machine (but for servers)")
    return parser.parse_args()


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"Tallybook {tallybook.__version__} on {os.cpu_count()} cores of "
        f"{models[0] if models else platform.machine()}, {memory:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}, SQLite {apsw.sqlite_lib_version()}. "
        f"Load average at the start: {os.getloadavg()[0]:.1f}."
    )


def isolate(folder: Path) -> None:
    os.environ["TALLYBOOK_HOME"] = str(folder / "home")
    # Installed programs run from bytecode, so every process that is timed must have it too.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")


def main() -> None:
    flags, began = parse(), time.monotonic()
    with ExitStack() as stack:
        kept = flags.keep or stack.enter_context(tempfile.TemporaryDirectory(prefix="bench-"))
        folder = Path(kept).expanduser().resolve()
        folder.mkdir(parents=True, exist_ok=True)
        isolate(folder)
        settings = Settings(
            folder=folder,
            scratch=Path(stack.enter_context(tempfile.TemporaryDirectory(dir=folder))),
            sizes=sorted(set(flags.sizes)),
            facts=flags.facts,
            records=flags.records,
            repeats=flags.repeats,
            with_peers=not flags.no_peers,
            cpu_time=flags.cpu,
        )
        print(machine() + (" Times are CPU times." if flags.cpu else ""), end="\n\n", flush=True)
        rows: list[Comparison] = []
        for name, compare in BESIDE_PEERS.items():
            if name in flags.parts:
                note(f"Measuring: {name}")
                rows += compare(settings)
        if rows:
            print(comparisons(rows), end="\n\n", flush=True)
        for name, measure in AT_SCALE.items():
            if name in flags.parts:
                note(f"Measuring: {name}")
                print(measure(settings), end="\n\n", flush=True)
    note(f"Done in {time.monotonic() - began:.0f} s.")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
