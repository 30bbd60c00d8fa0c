"""`Book`: the front to every operation. Their logic lives in the files of their subjects."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from .memory.core.operation import Operation
from .memory.erasure.completion import finish_in_passing
from .method import DeclaredMethods, HasStore, OnDemand, method
from .projections.tables.catalog import open_store
from .recall.vector_upkeep import Upkeep

# A subject's file is imported when one of its operations is first used, so commands start fast.
if TYPE_CHECKING:
    import tallybook.exchange.exports.export
    import tallybook.exchange.intake.importing
    import tallybook.exchange.markdown.sync
    import tallybook.memory.backups.backup
    import tallybook.memory.backups.erasure_list
    import tallybook.memory.backups.maintenance
    import tallybook.memory.backups.restore
    import tallybook.memory.compliance.holds
    import tallybook.memory.compliance.retention
    import tallybook.memory.compliance.subject
    import tallybook.memory.compliance.verification
    import tallybook.memory.decisions.listing
    import tallybook.memory.decisions.recording
    import tallybook.memory.decisions.review
    import tallybook.memory.decisions.updating
    import tallybook.memory.erasure.erase
    import tallybook.memory.erasure.log
    import tallybook.memory.graph.confirmation
    import tallybook.memory.graph.entities
    import tallybook.memory.graph.listing
    import tallybook.memory.graph.overview
    import tallybook.memory.graph.relations
    import tallybook.memory.graph.walks
    import tallybook.memory.graph.worklist
    import tallybook.memory.history.diff
    import tallybook.memory.history.event_log
    import tallybook.memory.history.explanation
    import tallybook.memory.history.impact
    import tallybook.memory.history.inventory
    import tallybook.memory.history.temporal
    import tallybook.memory.history.versions
    import tallybook.memory.proofs.attestations
    import tallybook.memory.proofs.keys
    import tallybook.memory.proofs.proving
    import tallybook.memory.proofs.verifiers
    import tallybook.memory.records.facts
    import tallybook.memory.records.memories
    import tallybook.memory.records.retraction
    import tallybook.memory.records.summaries
    import tallybook.memory.records.turns
    import tallybook.memory.search.consolidation
    import tallybook.memory.search.context
    import tallybook.memory.search.coverage
    import tallybook.memory.search.embedding
    import tallybook.memory.search.recall
    import tallybook.memory.search.reinforcement
else:
    tallybook = OnDemand("tallybook")


class _CallerFailed(Exception):
    """Carries a batch's own exception past the code that explains SQLite's."""


class Book(HasStore):
    """An open ledger. Threads may share one; each process opens its own."""

    def __init__(
        self, path: str | os.PathLike[str], *, read_only: bool = False, create: bool = True
    ) -> None:
        self._store = open_store(path, read_only=read_only, create=create)
        self._store.after_commit.append(Upkeep().nudge)
        finish_in_passing(self._store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<tallybook.Book {self.file}>"

    @property
    def file(self) -> Path:
        return self._store.path

    def close(self) -> None:
        self._store.close()

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Many writes, one commit, all or nothing. Other threads and writers wait for it."""
        with self._store.lock:
            failure = None
            try:
                with self._store.write() as transaction:
                    try:
                        yield
                    except Exception as cause:
                        failure = cause
                        raise _CallerFailed from None
            except _CallerFailed:
                pass
            if failure is not None:
                raise failure
            if transaction.controls.unfinished:
                finish_in_passing(self._store)

    record_turn = method(lambda: tallybook.memory.records.turns.record_turn)
    record_fact = method(lambda: tallybook.memory.records.facts.record_fact)
    record_summary = method(lambda: tallybook.memory.records.summaries.record_summary)
    remember = method(lambda: tallybook.memory.records.memories.remember)
    retract = method(lambda: tallybook.memory.records.retraction.retract)

    current = method(lambda: tallybook.memory.records.facts.current)
    history = method(lambda: tallybook.memory.records.facts.history)
    temporal = method(lambda: tallybook.memory.history.temporal.temporal)
    memories = method(lambda: tallybook.memory.records.memories.memories)
    versions = method(lambda: tallybook.memory.history.versions.versions)
    explain = method(lambda: tallybook.memory.history.explanation.explain)
    evidence = method(lambda: tallybook.memory.history.explanation.evidence)
    impact = method(lambda: tallybook.memory.history.impact.impact)
    content = method(lambda: tallybook.memory.history.explanation.content)

    recall = method(lambda: tallybook.memory.search.recall.recall)
    context = method(lambda: tallybook.memory.search.context.context)
    coverage = method(lambda: tallybook.memory.search.coverage.coverage)
    reinforce = method(lambda: tallybook.memory.search.reinforcement.reinforce)
    consolidation = method(lambda: tallybook.memory.search.consolidation.consolidation)
    embed = method(lambda: tallybook.memory.search.embedding.embed)

    record_decision = method(lambda: tallybook.memory.decisions.recording.record_decision)
    update_decision = method(lambda: tallybook.memory.decisions.updating.update_decision)
    record_attempt = method(lambda: tallybook.memory.decisions.recording.record_attempt)
    review = method(lambda: tallybook.memory.decisions.review.review)
    decisions = method(lambda: tallybook.memory.decisions.listing.decisions)
    decision_history = method(lambda: tallybook.memory.decisions.listing.decision_history)
    attempts = method(lambda: tallybook.memory.decisions.listing.attempts)

    trust_verifier = method(lambda: tallybook.memory.proofs.verifiers.trust_verifier)
    revoke_verifier = method(lambda: tallybook.memory.proofs.verifiers.revoke_verifier)
    verifiers = method(lambda: tallybook.memory.proofs.verifiers.verifiers)
    attest = method(lambda: tallybook.memory.proofs.attestations.attest)
    sign_fact = method(lambda: tallybook.memory.proofs.attestations.sign_fact)
    submit_attestation = method(lambda: tallybook.memory.proofs.attestations.submit_attestation)

    record_entity = method(lambda: tallybook.memory.graph.entities.record_entity)
    retract_entity = method(lambda: tallybook.memory.graph.entities.retract_entity)
    link = method(lambda: tallybook.memory.graph.relations.link)
    unlink = method(lambda: tallybook.memory.graph.relations.unlink)
    merge = method(lambda: tallybook.memory.graph.entities.merge)
    confirm = method(lambda: tallybook.memory.graph.confirmation.confirm)
    entities = method(lambda: tallybook.memory.graph.listing.entities)
    observations = method(lambda: tallybook.memory.graph.listing.observations)
    neighbors = method(lambda: tallybook.memory.graph.walks.neighbors)
    traverse = method(lambda: tallybook.memory.graph.walks.traverse)
    path = method(lambda: tallybook.memory.graph.walks.path)
    graph = method(lambda: tallybook.memory.graph.overview.graph)
    worklist = method(lambda: tallybook.memory.graph.worklist.worklist)

    store_info = method(lambda: tallybook.memory.history.inventory.store_info)
    list_episodes = method(lambda: tallybook.memory.history.inventory.list_episodes)
    events = method(lambda: tallybook.memory.history.event_log.events)
    diff = method(lambda: tallybook.memory.history.diff.diff)

    verify = method(lambda: tallybook.memory.compliance.verification.verify)
    audit = method(lambda: tallybook.memory.compliance.verification.audit)
    audit_summary = method(lambda: tallybook.memory.compliance.verification.audit_summary)
    dismiss = method(lambda: tallybook.memory.compliance.verification.dismiss)
    checkpoint = method(lambda: tallybook.memory.proofs.proving.checkpoint)
    prove = method(lambda: tallybook.memory.proofs.proving.prove)

    subject = method(lambda: tallybook.memory.compliance.subject.subject)
    erase = method(lambda: tallybook.memory.erasure.erase.erase)
    tombstones = method(lambda: tallybook.memory.history.inventory.tombstones)
    erasures = method(lambda: tallybook.memory.erasure.log.erasures)
    hold = method(lambda: tallybook.memory.compliance.holds.hold)
    release_hold = method(lambda: tallybook.memory.compliance.holds.release_hold)
    holds = method(lambda: tallybook.memory.compliance.holds.holds)
    set_retention = method(lambda: tallybook.memory.compliance.retention.set_retention)
    retention_rules = method(lambda: tallybook.memory.compliance.retention.retention_rules)
    apply_retention = method(lambda: tallybook.memory.compliance.retention.apply_retention)

    import_file = method(lambda: tallybook.exchange.intake.importing.import_file)
    export = method(lambda: tallybook.exchange.exports.export.export)
    markdown_sync = method(lambda: tallybook.exchange.markdown.sync.markdown_sync)
    backup = method(lambda: tallybook.memory.backups.backup.backup)
    restore = method(lambda: tallybook.memory.backups.restore.restore)
    erasure_list = method(lambda: tallybook.memory.backups.erasure_list.erasure_list)

    key = method(lambda: tallybook.memory.proofs.keys.key)
    request_key = method(lambda: tallybook.memory.proofs.keys.request_key)
    enrol_key = method(lambda: tallybook.memory.proofs.keys.enrol_key)
    rotate_key = method(lambda: tallybook.memory.proofs.keys.rotate_key)
    adopt = method(lambda: tallybook.memory.backups.maintenance.adopt)
    rebuild = method(lambda: tallybook.memory.backups.maintenance.rebuild)


OPERATIONS: Mapping[str, Operation] = DeclaredMethods(Book)


def open(path: str | os.PathLike[str], *, read_only: bool = False) -> Book:
    """Open the ledger at `path`, or create it. `read_only` never creates or changes one."""
    return Book(path, read_only=read_only)
