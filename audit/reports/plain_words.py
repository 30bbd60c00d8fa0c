"""The report's terms as a reader who does not program would want them."""

from typing import NamedTuple


class PlainCheck(NamedTuple):
    """`unit` is what the check's `examined` counts, in the plural."""

    title: str
    question: str
    method: str
    unit: str


CHECKS = {
    "chain": PlainCheck(
        "Integrity",
        "Is every entry exactly as it was written?",
        "Each entry carries a fingerprint of the one before it, and the latest is signed. "
        "Changing, removing or reordering any entry breaks that chain.",
        "entries",
    ),
    "anchor": PlainCheck(
        "Continuity",
        "Is this the same ledger as before, and not an older or a remade one?",
        "The ledger is compared with what is kept outside it: a reviewer's checkpoints and key, "
        "and this computer's own note of the last write.",
        "comparisons",
    ),
    "replay": PlainCheck(
        "Look-up tables",
        "Do the tables that answer questions agree with the entries?",
        "The tables and the search index are made again from the entries and compared.",
        "entries",
    ),
    "conservation": PlainCheck(
        "Balance",
        "Is every record that was written accounted for?",
        "Each record must be in use, replaced, expired, withdrawn, or erased on the record.",
        "records",
    ),
    "reachability": PlainCheck(
        "Availability",
        "Can the agent still find what is current?",
        "Current values, memories and decisions are asked for in the same way as an agent asks "
        "for them.",
        "records",
    ),
    "provenance": PlainCheck(
        "Sources",
        "Does each record rest on what it says it rests on?",
        "Cited evidence must exist, be intact and be older than the record. It should contain the "
        "record's names, numbers and main words, and agree on who said it and on what is not so.",
        "records",
    ),
    "completeness": PlainCheck(
        "Completeness",
        "Were the facts that people stated written down?",
        "Conversations are scanned for plain statements of fact, which are then looked for among "
        "the records. Messages that seem worth keeping are counted too, with the share that some "
        "record rests on. The scan follows rules, reads only English, and misses some statements.",
        "messages and expected facts",
    ),
    "deletion": PlainCheck(
        "Erasure",
        "Is what was erased really gone from this ledger?",
        "Erased records must have left no content, no index entry and no dependent record. Any "
        "search terms (probes) given are looked for in the records and in the raw file.",
        "erased records and search terms",
    ),
}

STATUSES = {
    "pass": "Passed",
    "warn": "Needs a look",
    "fail": "Failed",
    "empty": "Nothing to check",
}

VERDICTS = {
    "pass": "The checks that were run found nothing wrong.",
    "warn": "No check failed, but some findings need a person's attention.",
    "fail": "At least one check failed. Do not rely on this ledger until that is explained.",
}

STATES = {
    "live": "In use",
    "scheduled": "Not yet in force",
    "superseded": "Replaced",
    "expired": "Expired",
    "retracted": "Withdrawn",
    "erased": "Erased",
}

KINDS = {"turn": "message", "shown": "logged read"}

SOURCE_CLASSES = {
    "agent_claimed": "claimed by an agent",
    "tool_observed": "observed by a tool",
    "human_confirmed": "confirmed by a person",
    "production_verified": "seen in production",
}

NEVER_CHECKED = (
    "Whether what was recorded is true. The checks show that it is intact and where it came from.",
    "Anything that was never written to this ledger.",
    "Copies outside this file: backups, exports, snapshots, freed disk blocks, and whatever an "
    "agent or a model provider kept.",
)
