"""The one list of operations. `Book`'s methods, the tools, routes and commands come from it."""

from collections.abc import Iterator, Mapping
from importlib import import_module

from .memory.core.operation import Operation, declaration_of

# After a change here or to a signature, run scripts/generate_reference.py.
_NAMES_BY_MODULE = {
    "memory.records.turns": "record_turn",
    "memory.records.one_fact": "record_fact",
    "memory.records.facts": "current history",
    "memory.records.many_facts": "record_facts",
    "memory.records.summaries": "record_summary",
    "memory.extraction.extract": "extract",
    "memory.records.memories": "remember memories",
    "memory.records.retraction": "retract",
    "memory.history.temporal": "temporal",
    "memory.history.versions": "versions",
    "memory.history.explanation": "explain evidence content",
    "memory.history.impact": "impact",
    "memory.history.showings": "record_shown",
    "memory.search.recall": "recall",
    "memory.search.context": "context",
    "memory.search.coverage": "coverage",
    "memory.search.reinforcement": "reinforce",
    "memory.search.consolidation": "consolidation",
    "memory.search.embedding": "embed",
    "memory.decisions.recording": "record_decision record_attempt",
    "memory.decisions.updating": "update_decision",
    "memory.decisions.review": "review",
    "memory.decisions.listing": "decisions decision_history attempts",
    "memory.todos.recording": "record_todo",
    "memory.todos.updating": "update_todo",
    "memory.todos.listing": "todos",
    "memory.todos.lists": "record_todo_list",
    "memory.todos.reminders": "record_reminder reminders",
    "memory.proofs.verifiers": "trust_verifier revoke_verifier verifiers",
    "memory.proofs.attestations": "attest sign_fact submit_attestation",
    "memory.graph.entities": "record_entity retract_entity merge",
    "memory.graph.relations": "link unlink",
    "memory.graph.confirmation": "confirm",
    "memory.graph.listing": "entities observations",
    "memory.graph.walks": "neighbors traverse path",
    "memory.graph.overview": "graph",
    "memory.graph.worklist": "worklist",
    "memory.graph.tidying": "tidy",
    "memory.history.inventory": "store_info list_episodes tombstones",
    "memory.history.event_log": "events",
    "memory.history.diff": "diff",
    "memory.compliance.verification": "verify audit audit_summary dismiss",
    "memory.proofs.proving": "checkpoint prove",
    "memory.proofs.timestamps": "timestamp",
    "memory.compliance.subject": "subject",
    "memory.erasure.erase": "erase",
    "memory.erasure.redact": "redact",
    "memory.erasure.log": "erasures",
    "memory.compliance.holds": "hold release_hold holds",
    "memory.compliance.tokens": "create_token revoke_token tokens",
    "memory.compliance.retention": "set_retention retention_rules apply_retention",
    "exchange.intake.importing": "import_file",
    "exchange.exports.export": "export",
    "exchange.markdown.sync": "markdown_sync",
    "memory.backups.backup": "backup",
    "memory.backups.copies": "backups purge_backups record_destruction",
    "memory.backups.restore": "restore",
    "memory.backups.erasure_list": "erasure_list",
    "memory.proofs.keys": "key request_key enrol_key rotate_key",
    "memory.hosts.sharing": "share unshare",
    "memory.hosts.replicas": "replicas remove_replica",
    "memory.backups.maintenance": "adopt rebuild",
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}


class _Operations(Mapping[str, Operation]):
    """A module is imported when one of its operations is first used, so commands start fast."""

    def __getitem__(self, name: str) -> Operation:
        return declaration_of(getattr(import_module(f".{_MODULES[name]}", __package__), name))

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULES)

    def __len__(self) -> int:
        return len(_MODULES)


OPERATIONS: Mapping[str, Operation] = _Operations()
