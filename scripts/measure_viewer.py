"""Time the viewer's graph in headless Chromium, on an invented ledger of over 5,000 records.

It needs Playwright, and `chromium` on PATH. The ledger is built at the given path if it is absent.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import tallybook

AREAS = "Billing Search Checkout Mobile Identity Reports Storage Alerts Maps Ingest".split()  # noqa: SIM905
PARTS = "API worker queue cache gateway scheduler index exporter proxy dashboard".split()  # noqa: SIM905
SETTINGS = "timeout replicas retries quota port shards".split()  # noqa: SIM905
SOURCES = ("agent_claimed", "tool_observed", "human_confirmed", "production_verified")
FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]

# Turns the graph on every frame, and gives the time between frames.
FRAMES = """async (key) => {
  const canvas = document.querySelector("canvas");
  const times = [];
  while (times.length <= 120) {
    canvas.dispatchEvent(new KeyboardEvent("keydown", { key: key[times.length % 2] }));
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, at) => time - times[at]);
}"""


def record_episode(book: tallybook.Book, service: str, chance: random.Random) -> None:
    at = datetime.now(UTC) - timedelta(days=chance.uniform(1, 90))
    episode, turns, facts = f"{service} review", [], []
    for setting in chance.sample(SETTINGS, chance.randint(2, 6)):
        value = chance.randint(2, 900)
        text = f"Set the {setting} of {service} to {value}."
        turn = book.record_turn(episode=episode, text=text, role="tool", at=at)
        turns.append(turn.id)
        if chance.random() < 0.7:
            fact = book.record_fact(
                key=f"{service} {setting}",
                value=value,
                evidence=[turn.id],
                valid_from=at,
                source_class=chance.choice(SOURCES),
            )
            facts.append(fact.id)
    summary = book.record_summary(episode=episode, text=f"Tuned {service}.", covers=turns)
    book.link(subject=summary.id, type="is about", object=service)
    if facts and chance.random() < 0.15:
        book.record_decision(title=f"Scale {service}", chosen="Add replicas", evidence=facts[:2])


def build(path: Path) -> None:
    chance = random.Random(7)
    with tallybook.open(path) as book, book.batch():
        for area in AREAS:
            book.record_entity(name=area, type="product", source_class="human_confirmed")
            services = [area]
            for number in range(chance.randint(45, 70)):
                service = f"{area} {chance.choice(PARTS)} {number + 1}"
                book.record_entity(name=service, type="service", source_class="tool_observed")
                book.link(subject=service, type="calls", object=chance.choice(services[:8]))
                services.append(service)
                record_episode(book, service, chance)
            for number in range(14):
                book.remember(text=f"{area} release note {number + 1}")
        for at, area in enumerate(AREAS[1:], 1):
            book.link(subject=area, type="depends on", object=chance.choice(AREAS[: (at + 2) // 3]))


def measure(page: Page, url: str, name: str) -> None:
    began = time.perf_counter()
    page.goto(url)
    page.wait_for_selector("canvas[aria-busy]", timeout=120_000)
    drawn = time.perf_counter() - began
    page.wait_for_selector("canvas[aria-busy=false]", timeout=120_000)
    settled = time.perf_counter() - began
    frames = page.evaluate(FRAMES, ["ArrowLeft", "ArrowRight"])
    median, slow = statistics.median(frames), statistics.quantiles(frames, n=20)[-1]
    print(f"| {name} | {drawn:.1f} s | {settled:.1f} s | {median:.0f} ms | {slow:.0f} ms |")
    print(page.inner_text(".census"), file=sys.stderr)
    page.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ledger", type=Path)
    path = parser.parse_args().ledger
    if not path.exists():
        build(path)
    program = Path(sys.executable).with_name("tallybook")
    command = [program, "serve", "--db", path, "--port", "0", "--no-browser", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server, sync_playwright() as driver:
        try:
            served = json.loads(b"".join(iter(server.stdout.readline, b"}\n")) + b"}")
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
            print("| View | First drawn | Settled | Median frame | 95th percentile |")
            for dimensions in (2, 3):
                url = f"{served['url']}/#/graph?dim={dimensions}&token={served['token']}"
                measure(
                    browser.new_page(viewport={"width": 1440, "height": 900}), url, f"{dimensions}D"
                )
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
