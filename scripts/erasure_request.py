"""Carry out one person's erasure request, from the preview to a checked receipt.

It writes receipt.json, receipt.html and audit.html to FOLDER, which must be new. It exits with 1
unless a search of the ledger afterwards finds nothing of the person.
"""

import argparse
import re
import sys
from pathlib import Path

import tallybook


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ledger")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--user")
    parser.add_argument("--identifiers", action="append", default=[], help="a name or an address")
    parser.add_argument("--reason", required=True, help="a case reference, which is kept")
    parser.add_argument("--actor", required=True, help="who carries out the request")
    parser.add_argument("--key", required=True, help="the ledger's verifier key, or its file")
    parser.add_argument("--yes", action="store_true", help="do not ask")
    return parser.parse_args()


def main() -> int:
    options = read_options()
    case = {"reason": options.reason, "actor": options.actor}
    names = [*filter(None, [options.user]), *options.identifiers]
    if any(re.search(rf"\b{re.escape(name)}\b", options.reason, re.I) for name in names):
        sys.exit("The reason is kept, so it must not name the person. Nothing was erased.")
    with tallybook.open(options.ledger, read_only=True) as book:
        if book.verify(only=["chain", "anchor"], key=options.key).verdict == "fail":
            sys.exit("The ledger does not verify under that key. Nothing was erased.")
        person = book.subject(user=options.user, identifiers=options.identifiers, limit=None)
        if not person.ids:
            sys.exit("Nothing was found on this person. Check the spelling.")
        preview = book.erase(ids=person.ids, dry_run=True, **case)

    previewed = {one.id for one in preview.items}
    for item in person.items:
        if item.record.id in previewed:
            mark = " (also concerns others)" if item.concerns_others else ""
            print(f"{item.record.id} {item.record.kind} {item.record.text!r}{mark}")
    if not options.yes and input(f"Erase {preview.total} records for good? [y/N] ") != "y":
        sys.exit("Nothing was erased.")

    options.folder.mkdir(parents=True)
    with tallybook.open(options.ledger) as book:
        erasure = book.erase(ids=person.ids, previewed=sorted(previewed), **case)
        report = book.verify(key=options.key, probe=names)
    for one in erasure.outstanding:
        print(f"Outstanding: {one.id} ({one.because})")
    (options.folder / "audit.html").write_text(report.render("html"), encoding="utf-8")
    if erasure.receipt is None:
        sys.exit(f"No receipt. {erasure.unfinished_because or 'Nothing could be erased.'}")
    (options.folder / "receipt.json").write_text(erasure.receipt.to_json(), encoding="utf-8")
    page = erasure.receipt.render(key=options.key)  # Raises unless the receipt holds.
    (options.folder / "receipt.html").write_text(page, encoding="utf-8")

    deletion = next(check for check in report.checks if check.id == "deletion")
    print(f"Erased {erasure.total}. The receipt holds. The search afterwards: {deletion.status}.")
    return int(deletion.status != "pass" or bool(erasure.outstanding))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (tallybook.Error, OSError, EOFError) as cause:
        print(f"Error: {cause}", file=sys.stderr)
        sys.exit(2)
