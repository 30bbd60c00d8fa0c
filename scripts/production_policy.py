"""Verify a ledger with one check of your own. Copy this file to write another policy."""

import argparse
import sys

import tallybook

NOT_IN_FORCE = {"abandoned", "superseded", "archived"}
# A source class that came through a server is its client's own word.
SELF_DECLARED = {"mcp", "http"}


def production_decisions(inspection):
    """No production decision rests only on agent claims."""
    changes = inspection.records("decision_status")
    statuses = {change.details["about"]: change.details["status"] for change in changes}
    confirmations = inspection.records("confirmation")
    confirmed = {one.about for one in confirmations if is_vouched_for(one)}
    for decision in inspection.records("decision"):
        is_in_force = decision.state == "live" and statuses.get(decision.id) not in NOT_IN_FORCE
        if is_in_force and not is_backed(inspection, decision, confirmed):
            inspection.fail(
                "a decision that no tool, person or production system backs",
                ids=[decision.id],
                action="Have a person run `tallybook confirm ID --source-class human_confirmed`, "
                "or supersede it with one that cites observed or confirmed evidence.",
            )


def is_backed(inspection, decision, confirmed):
    """In itself, or by evidence that still holds."""
    records = [decision, *map(inspection.record, decision.evidence)]
    return any(
        is_vouched_for(one) or (one.state == "live" and one.id in confirmed) for one in records
    )


def is_vouched_for(record):
    is_declared = record.source_class != "agent_claimed" and record.via not in SELF_DECLARED
    return record.state == "live" and (is_declared or getattr(record, "verified", False))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ledger")
    parser.add_argument("--project", default="production", help="the project that is production")
    parser.add_argument("--format", choices=["text", "json", "junit", "html"], default="text")
    options = parser.parse_args()
    with tallybook.open(options.ledger, read_only=True) as book:
        report = book.verify(project=options.project, checks=[production_decisions])
    print(report.render(options.format))
    return int(report.verdict == "fail")


if __name__ == "__main__":
    try:
        sys.exit(main())
    except tallybook.Error as cause:
        print(f"Error: {cause}", file=sys.stderr)
        sys.exit(2)
