"""The demo's ledger: a support desk and an engineering project, all invented."""

from datetime import UTC, datetime, timedelta
from typing import Any

from ...book import Book
from ...memory.records.facts import Fact

# Each exchange is (what the user said, the reply, the facts that it states).
_Exchange = tuple[str, str, dict[str, Any]]

_SUPPORT: list[tuple[str, str, int, list[_Exchange], str]] = [
    (
        "Ines",
        "onboarding",
        64,
        [
            ("Hello, my name is Ines Varga.", "Welcome, Ines.", {"name": "Ines Varga"}),
            ("My plan is Starter.", "Noted.", {"plan": "Starter"}),
            ("I live in Porto.", "Then invoices will carry Portuguese VAT.", {"city": "Porto"}),
            ("My phone is 555-0142.", "We only call about outages.", {"phone": "555-0142"}),
            ("Can reports be scheduled?", "Yes, daily or weekly, under Reports.", {}),
        ],
        "Ines Varga signed up and asked about scheduled reports.",
    ),
    (
        "Tomas",
        "slow-export",
        33,
        [
            ("Why did the export take an hour?", "The export queue was backed up.", {}),
            ("My report format is CSV.", "CSV exports are the quickest.", {"report format": "CSV"}),
            ("My billing day is the 14th.", "Invoices will go out then.", {"billing day": "14th"}),
        ],
        "Tomas had a slow export, caused by a backed-up queue.",
    ),
    (
        "Ines",
        "moving-house",
        9,
        [
            ("I moved to Ghent.", "I have updated your address and VAT.", {"city": "Ghent"}),
            ("I switched my plan to Team.", "Five seats are now open.", {"plan": "Team"}),
            ("Thanks, that is all for today.", "Enjoy the new place.", {}),
        ],
        "Ines now lives in Ghent and is on the Team plan.",
    ),
]
_ENTITIES: list[tuple[str, str, list[str]]] = [
    ("Tidelog", "product", ["Collects readings from harbour tide gauges"]),
    ("Ingest API", "service", ["Accepts readings in batches of 500"]),
    ("Export queue", "service", ["Backs up when many large exports start together"]),
    ("Report scheduler", "service", ["Runs daily and weekly reports"]),
    ("Billing", "service", ["Works out VAT from the customer's city"]),
    ("Dashboard", "service", ["Shows the last 48 hours by default"]),
    ("SQLite", "database", ["One file, backed up every night"]),
    ("PostgreSQL", "database", ["Would need a server to run and patch"]),
    ("Platform team", "team", ["On call in weekly turns"]),
    ("Support team", "team", []),
    ("Leixões gauge", "sensor", ["Reports every six minutes"]),
    ("Ostend gauge", "sensor", ["Drifts by 2 cm in frost"]),
    ("Tromsø gauge", "sensor", []),
]
_RELATIONS = [
    *((part, "is part of", "Tidelog") for part, kind, _ in _ENTITIES if kind == "service"),
    *((gauge, "reports to", "Ingest API") for gauge, kind, _ in _ENTITIES if kind == "sensor"),
    ("Ingest API", "writes to", "SQLite"),
    ("Dashboard", "reads from", "SQLite"),
    ("Export queue", "reads from", "SQLite"),
    ("Report scheduler", "feeds", "Export queue"),
    ("Platform team", "runs", "Ingest API"),
    ("Platform team", "runs", "Export queue"),
    ("Support team", "runs", "Billing"),
]


def _days_ago(days: int, minutes: int = 0) -> datetime:
    morning = datetime.now(UTC).replace(hour=9, minute=0, second=0, microsecond=0)
    return morning - timedelta(days=days, minutes=-minutes)


def tell(book: Book) -> Fact:
    """Write the story. Returns the fact that the demo goes on to tamper with."""
    _support_desk(book)
    _system_map(book)
    _engineering(book)
    book.erase(key="phone", user="ines", reason="request-17", actor="privacy desk")
    return book.current(key="plan", user="ines").items[0]


def _support_desk(book: Book) -> None:
    for author, episode, days, exchanges, summary in _SUPPORT:
        user = author.lower()
        turns = [
            book.record_turn(
                episode=episode,
                user=user,
                author=author,
                actor="support agent",
                text=text,
                reply=reply,
                at=_days_ago(days, minutes=2 * number),
                facts=[{"key": key, "value": value} for key, value in facts.items()],
            )
            for number, (text, reply, facts) in enumerate(exchanges)
        ]
        stated = [
            (
                turn,
                [
                    i
                    for i, value in zip(turn.fact_ids, facts.values(), strict=True)
                    if value in summary
                ],
            )
            for turn, (_, _, facts) in zip(turns, exchanges, strict=True)
        ]
        book.record_summary(
            text=summary,
            user=user,
            actor="support agent",
            covers=[turn.id for turn, carried in stated if carried or not turn.fact_ids],
            carries=[fact_id for _, carried in stated for fact_id in carried],
        )
    book.remember(text="Prefers short answers by e-mail", type="preference", user="ines")
    offer = book.record_fact(
        key="spring discount", value="20%", sources=["pricing.md"], valid_from=_days_ago(50)
    )
    book.retract(id=offer.id, reason="The offer ended early.", at=_days_ago(20), actor="sales")


def _system_map(book: Book) -> None:
    seen: dict[str, Any] = {"sources": ["architecture.md"], "source_class": "tool_observed"}
    for number, (name, kind, observations) in enumerate(_ENTITIES):
        since = _days_ago(70 - 4 * number)
        book.record_entity(
            name=name, type=kind, observations=observations, valid_from=since, **seen
        )
    for number, (subject, kind, target) in enumerate(_RELATIONS):
        book.link(
            subject=subject, type=kind, object=target, valid_from=_days_ago(20 - number), **seen
        )
    book.remember(
        text="Before a release, restore last night's backup on staging.",
        type="procedure",
        tags=["release"],
    )


def _engineering(book: Book) -> None:
    def planning(days: int, text: str, **facts: Any) -> list[str]:
        turn = book.record_turn(
            episode="planning",
            author="Mara",
            actor="coding agent",
            source_class="human_confirmed",
            text=text,
            at=_days_ago(days),
            facts=[{"key": key, "value": value} for key, value in facts.items()],
        )
        return list(turn.fact_ids)

    database = book.record_decision(
        title="Database for readings",
        goal="Store readings with no server to run",
        chosen="SQLite",
        alternatives=[
            {
                "label": "PostgreSQL",
                "reason_rejected": "One user does not need a server",
                "reopen_when": [{"key": "deployment", "operator": "equals", "value": "multi-user"}],
            }
        ],
        evidence=planning(60, "Our deployment is single-user.", deployment="single-user"),
        actor="coding agent",
        at=_days_ago(59),
    )
    book.link(subject=database.id, type="chose", object="SQLite")
    book.link(subject=database.id, type="rejected", object="PostgreSQL")
    queue = book.record_decision(
        title="Queue for incoming readings",
        chosen="An in-process queue",
        alternatives=[
            {
                "label": "Kafka",
                "reason_rejected": "Too much to run at this rate",
                "reopen_when": [{"key": "readings_per_second", "operator": "gte", "value": 5000}],
            }
        ],
        evidence=planning(45, "We peak at 120 readings a second.", readings_per_second=120),
        actor="coding agent",
        at=_days_ago(44),
    )
    book.link(subject=queue.id, type="shapes", object="Ingest API")
    for decision in (database, queue):
        book.update_decision(id=decision.id, status="in_progress", actor="coding agent")
        book.update_decision(id=decision.id, status="executed", actor="coding agent")
    book.update_decision(id=queue.id, outcome="successful", source_class="production_verified")
    book.record_attempt(
        approach="Share the SQLite file over NFS",
        result="failed",
        environment="staging",
        lesson="File locks are unreliable there, and a write was lost",
        actor="coding agent",
        at=_days_ago(5),
    )
    planning(2, "We changed the deployment to multi-user.", deployment="multi-user")
