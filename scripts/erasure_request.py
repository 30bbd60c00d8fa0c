"""Carry out one person's erasure request, from the preview to a checked receipt.

It takes the person's own records, and those of no user that are about that person alone. Any other
record that concerns them stays unless you select it, to redact or to erase.

It writes the receipts and audit.html to FOLDER, which must be new. It exits with 1 if anything of
the person is left that you did not choose to keep.
"""

import argparse
import re
import sys
from pathlib import Path

import tallybook
from tallybook.types import Erasure, Subject, SubjectRecord

CHOICES = {"k": "keep", "r": "redact", "e": "erase"}


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ledger")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--user", help="their user id, which is not searched for as a word")
    parser.add_argument("--identifiers", action="append", default=[], help="a name or an address")
    parser.add_argument("--reason", required=True, help="a case reference, which is kept")
    parser.add_argument("--actor", required=True, help="who carries out the request")
    parser.add_argument("--key", required=True, help="the ledger's verifier key, or its file")
    for choice in CHOICES.values():
        parser.add_argument(
            f"--{choice}",
            action="extend",
            nargs="+",
            default=[],
            metavar="ID",
            help=f"{choice} these",
        )
    parser.add_argument("--keep-rest", action="store_true", help="keep all others' other records")
    parser.add_argument("--dry-run", action="store_true", help="only list the records")
    parser.add_argument("--yes", action="store_true", help="do not ask")
    return parser.parse_args()


def line(item: SubjectRecord) -> str:
    record = item.record
    whose = f"of {record.user!r}" if record.user else "of no user"
    mark = ", also concerns others" if item.concerns_others else ""
    return f"{record.id} {record.kind} {whose} ({item.connection}{mark}) {record.text!r}"


def can_redact(book: tallybook.Book, record_id: str, names: list[str]) -> bool:
    try:
        return bool(
            names and book.redact(id=record_id, text=names[0], also=names[1:], dry_run=True)
        )
    except (tallybook.NotFound, tallybook.InvalidInput):
        return False


def choose(
    book: tallybook.Book, person: Subject, names: list[str], options: argparse.Namespace
) -> dict[str, str]:
    """What to do with each record. One that nobody reviewed is left out."""
    given = [(one, choice) for choice in CHOICES.values() for one in getattr(options, choice)]
    chosen = dict.fromkeys(person.ids, "erase") | dict(given)
    for record_id, choice in given:
        if record_id not in (*person.ids, *person.to_review):
            sys.exit(f"{record_id} is not among this person's records. Nothing was erased.")
        if chosen[record_id] != choice:
            sys.exit(f"{record_id} was given two different choices. Nothing was erased.")
        if choice == "redact" and not can_redact(book, record_id, names):
            sys.exit(f"{record_id} holds no name that can be redacted. Nothing was erased.")
    for item in person.items:
        if (record_id := item.record.id) in chosen:
            continue
        if options.keep_rest:
            chosen[record_id] = "keep"
        elif not (options.yes or options.dry_run):
            keys = "kre" if can_redact(book, record_id, names) else "ke"
            question = f"{line(item)}\n  {', '.join(f'[{k}] {CHOICES[k]}' for k in keys)}? "
            while (answer := input(question).strip().lower()[:1] or "k") not in keys:
                pass
            chosen[record_id] = CHOICES[answer]
    return chosen


def save_receipt(erasure: Erasure, name: str, options: argparse.Namespace) -> bool:
    """Returns whether it did all that was asked."""
    for one in erasure.outstanding:
        why = f"erase {one.dependent} too, which depends on it" if one.dependent else one.because
        print(f"Outstanding: {one.id} ({why})")
    if erasure.receipt is None:
        print(f"No {name}. {erasure.unfinished_because or 'Nothing could be erased.'}")
        return False
    (options.folder / f"{name}.json").write_text(erasure.receipt.to_json(), encoding="utf-8")
    page = erasure.receipt.render(key=options.key)  # Raises unless the receipt holds.
    (options.folder / f"{name}.html").write_text(page, encoding="utf-8")
    return not erasure.outstanding


def carry_out(
    book: tallybook.Book,
    chosen: dict[str, str],
    previewed: list[str],
    names: list[str],
    options: argparse.Namespace,
) -> tuple[bool, set[str]]:
    """Returns whether all was done, and the ids that the reviewed records have afterwards."""
    case = {"reason": options.reason, "actor": options.actor}
    # Redacting one record gives a new id to each that depends on it, such as its summary.
    now = {one: one for one in (*chosen, *previewed)}
    is_done = True
    for first_id in (one for one, choice in chosen.items() if choice == "redact"):
        if now[first_id] and can_redact(book, now[first_id], names):
            done = book.redact(id=now[first_id], text=names[0], also=names[1:], **case)
            is_done &= save_receipt(done, f"redaction-{first_id}", options)
            gone = {one.id: done.replacements.get(one.id, "") for one in done.items}
            now = {first: gone.get(latest, latest) for first, latest in now.items()}
    if ids := [now[one] for one, choice in chosen.items() if choice == "erase" and now[one]]:
        seen = [now[one] for one in previewed if now[one]]
        erasure = book.erase(ids=ids, cascade=False, previewed=seen, **case)
        is_done &= save_receipt(erasure, "receipt", options)
        print(f"Erased {erasure.total}.")
    return is_done, {now[one] for one, choice in chosen.items() if choice != "erase"}


def is_gone(
    book: tallybook.Book, names: list[str], reviewed: set[str], options: argparse.Namespace
) -> bool:
    """Search again, in the records and in the file's bytes. What was kept on review may remain."""
    report = book.verify(key=options.key, probe=names)
    (options.folder / "audit.html").write_text(report.render("html"), encoding="utf-8")
    after = book.subject(user=options.user, identifiers=names, limit=None)
    left = {one.record.id for one in after.items if one.connection in ("own", "mentions")}
    is_clean = True
    for finding in next(check for check in report.checks if check.id == "deletion").findings:
        if finding.code == "mention_remains":
            left.update(finding.ids)
        elif finding.code not in ("probe_in_record", "probe_under_hold"):
            print(f"The search afterwards: expected {finding.expected}, found {finding.found}.")
            is_clean = False
    for record_id in sorted(left - reviewed):
        print(f"Still holds something of the person: {record_id}")
    return is_clean and left <= reviewed


def main() -> int:
    options = read_options()
    if options.folder.exists():
        sys.exit(f"{options.folder} exists. Name a new folder. Nothing was erased.")
    with tallybook.open(options.ledger, read_only=True) as book:
        if book.verify(only=["chain", "anchor"], key=options.key).verdict == "fail":
            sys.exit("The ledger does not verify under that key. Nothing was erased.")
        person = book.subject(user=options.user, identifiers=options.identifiers, limit=None)
        names = [*options.identifiers, *person.aliases]
        for name in filter(None, [options.user, *names]):
            if re.search(rf"\b{re.escape(name)}\b", options.reason, re.I):
                sys.exit("The reason is kept, so it must not name the person. Nothing was erased.")
        if not (person.ids or person.to_review):
            sys.exit("Nothing was found on this person. Check the spelling.")
        if person.aliases:
            print(f"Also known as: {', '.join(map(repr, person.aliases))}")
        chosen = choose(book, person, names, options)
        previewed = []
        if ids := [one for one, choice in chosen.items() if choice == "erase"]:
            case = {"reason": options.reason, "actor": options.actor}
            previewed = [
                one.id for one in book.erase(ids=ids, cascade=False, dry_run=True, **case).items
            ]

    # What only adds to an erased record, such as its retraction, goes with it.
    chosen |= dict.fromkeys(previewed, "erase")
    for item in person.items:
        print(f"{chosen.get(item.record.id, 'review'):6} {line(item)}")
    if options.dry_run:
        return 0
    question = f"Erase {len(previewed)} and redact {[*chosen.values()].count('redact')} for good?"
    if not options.yes and input(f"{question} [y/N] ").strip().lower() not in ("y", "yes"):
        sys.exit("Nothing was erased.")

    options.folder.mkdir(parents=True)
    with tallybook.open(options.ledger) as book:
        is_done, reviewed = carry_out(book, chosen, previewed, names, options)
        is_done &= is_gone(book, names, reviewed, options)
    if unreviewed := [one for one in person.to_review if one not in chosen]:
        print(f"Not reviewed, and left as they are: {' '.join(unreviewed)}")
    elif is_done:
        print("The request is complete, and its receipts hold.")
    return int(not is_done or bool(unreviewed))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (tallybook.Error, OSError, EOFError) as cause:
        print(f"Error: {cause}", file=sys.stderr)
        sys.exit(2)
