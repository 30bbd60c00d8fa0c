"""What `tallybook --help` lists: the commands that people start with, then the rest by subject."""

import textwrap

import click

FIRST = {
    "demo": "Build an example ledger, verify it, and catch an edit.",
    "init": "Make a git-ignored ledger for this folder.",
    "connect": "Give a coding agent this ledger as its memory.",
    "import": "Bring in notes, transcripts or another memory store.",
    "remember": "Store some text.",
    "recall": "Search what is stored.",
    "serve": "Open the viewer, and serve the HTTP API.",
    "verify": "Audit the ledger.",
    "erase": "Destroy records for good, and get a receipt.",
    "doctor": "Show the ledger in use, and test the set-up.",
}

BY_SUBJECT = {
    "Write": "record-turn record-fact record-facts record-summary extract confirm retract",
    "Read": "current memories context content list-episodes store-info",
    "History": "history versions temporal explain evidence impact events diff",
    "Tune recall": "embed coverage reinforce consolidation record-shown",
    "Decisions": "record-decision update-decision decisions review decision-history "
    "record-attempt attempts",
    "Graph": "record-entity link unlink merge retract-entity entities observations neighbors "
    "traverse path graph worklist tidy",
    "To-dos": "record-todo update-todo todos record-todo-list record-reminder reminders",
    "Audit": "audit audit-summary dismiss rebuild",
    "Proofs": "key checkpoint prove check-proof timestamp rotate-key request-key enrol-key",
    "Attestations": "create-verifier-key trust-verifier revoke-verifier verifiers attest "
    "sign-fact submit-attestation",
    "Erasure": "subject redact erasures tombstones receipt hold release-hold holds set-retention "
    "retention-rules apply-retention",
    "Backups": "backup backups purge-backups restore adopt erasure-list record-destruction",
    "Export": "export export-graph check-export markdown-sync",
    "Agents": "mcp mcp-config hook install-skill",
    "Teams": "create-token revoke-token tokens share join replicas remove-replica unshare",
}


def write(formatter: click.HelpFormatter) -> None:
    with formatter.section("Start here"):
        formatter.write_dl(list(FIRST.items()))
    with formatter.section("Other commands"):
        # Wrapped here, because click would break a name at its hyphen.
        column = max(map(len, BY_SUBJECT)) + 2
        for subject, names in BY_SUBJECT.items():
            lines = textwrap.fill(
                ", ".join(names.split()),
                width=formatter.width,
                initial_indent=f"  {subject:<{column}}",
                subsequent_indent=" " * (column + 2),
                break_long_words=False,
                break_on_hyphens=False,
            )
            formatter.write(f"{lines}\n")
