"""Review a ledger against the checkpoint that the last review kept.

Keep FOLDER where the ledger's operator cannot write. Each run adds an HTML report to it, and moves
the checkpoint forward unless the review failed. It hashes every event, and examines those since
the checkpoint. Every so often it examines them all, for what the shorter review leaves out.
"""

import argparse
import sys
import time
from pathlib import Path

import tallybook

DAY = 86_400


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ledger")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--key", required=True, help="the ledger's verifier key, or its file")
    parser.add_argument(
        "--whole-every",
        type=float,
        default=30,
        metavar="DAYS",
        help="examine everything if that was last done so long ago (default: 30; 0 is always)",
    )
    options = parser.parse_args()

    kept = options.folder / "checkpoint.txt"
    earlier = [kept] if kept.exists() else []
    if not earlier:
        print(f"There is no {kept}, so this review has no earlier one to compare with.")
    whole = options.folder / "last-whole-review"
    is_recent = (
        whole.exists() and 0 <= time.time() - whole.stat().st_mtime < options.whole_every * DAY
    )
    with tallybook.open(options.ledger, read_only=True) as book:
        if earlier and is_recent:
            report = book.verify(since=kept, key=options.key)
        else:
            report = book.verify(checkpoint=earlier, key=options.key)

    options.folder.mkdir(parents=True, exist_ok=True)
    page = options.folder / f"review-{report.checked_at:%Y%m%dT%H%M%S.%fZ}.html"
    page.write_text(report.render("html"), encoding="utf-8")
    print(f"{report.render()}\nReport: {page}")
    if report.verdict == "fail" or report.checkpoint is None:
        # A shorter review might not see the same fault again.
        whole.unlink(missing_ok=True)
        return 1
    # The report's own checkpoint, because a newer one would cover events that nobody reviewed.
    draft = kept.with_suffix(".new")
    draft.write_text(report.checkpoint, encoding="utf-8")
    draft.replace(kept)
    if not (earlier and is_recent):
        whole.touch()
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (tallybook.Error, OSError) as cause:
        print(f"Error: {cause}", file=sys.stderr)
        sys.exit(2)
