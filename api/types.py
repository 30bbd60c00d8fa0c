"""Every type that an operation takes or returns. Written by scripts/generate_reference.py."""

from .audit.reports.report import (
    CheckResult, Dismissal, ErasureEntry, Finding, Period, Report, ReportOverview, RestoreEntry,
    Timestamped,
)
from .exchange.exports.export import Export
from .exchange.intake.importing import ImportReport, SkippedEntry
from .exchange.ledgers.checking import CheckedExport
from .exchange.ledgers.importing import LedgerImport
from .exchange.markdown.sync import FileChange, MarkdownSync
from .ledger.kinds.decisions import Alternative, Rule
from .memory.backups.backup import Backup
from .memory.backups.copies import CopyState, Purge
from .memory.backups.erasure_list import ErasureList
from .memory.backups.maintenance import Adoption, Rebuilt
from .memory.backups.restore import Restore
from .memory.compliance.holds import Hold
from .memory.compliance.retention import RetentionRule
from .memory.compliance.subject import Subject, SubjectRecord
from .memory.compliance.tokens import NewToken, Token
from .memory.compliance.verification import EpisodeAudit
from .memory.core.results import OtherRecord, Page, Record
from .memory.decisions.grounds import Knowledge, KnownFact
from .memory.decisions.inputs import AlternativeInput, RuleInput
from .memory.decisions.listing import DecisionChange
from .memory.decisions.results import (
    Attempt, AttemptRecord, Breach, Condition, Decision, DueDecision, Outcome,
)
from .memory.decisions.review import Review, Unknown
from .memory.erasure.log import PastErasure
from .memory.erasure.plan import Outstanding
from .memory.erasure.procedure import ErasedRecord, Erasure
from .memory.erasure.receipt import Receipt
from .memory.erasure.redact import Redaction
from .memory.extraction.extract import Extraction
from .memory.graph.census import GraphCounts
from .memory.graph.checklist import Fix, Task, Tasks
from .memory.graph.entities import NewRelation
from .memory.graph.nodes import Edge, Node
from .memory.graph.overview import Overview
from .memory.graph.results import (
    Alias, Confirmation, Detail, Entity, EntityRecord, Merge, Observation, Pair, Relation,
    Revision, Weighed,
)
from .memory.graph.tidying import Repair, Repairs
from .memory.graph.trend import TrendPoint
from .memory.graph.walks import Neighbors, Route, Step, Walk
from .memory.graph.worklist import Worklist
from .memory.history.decision_showings import Shown, ShownRecord
from .memory.history.diff import Change, Diff
from .memory.history.explanation import Content, Evidence, Explanation
from .memory.history.impact import Dependent, Impact
from .memory.history.inventory import Episode, StoreInfo, Tombstone
from .memory.history.showings import Showing, TimesShown
from .memory.history.temporal import Interval
from .memory.hosts.replicas import Replicas
from .memory.hosts.sharing import Sharing, Unsharing
from .memory.proofs.attestations import SignedFact, Submission
from .memory.proofs.checking import Proved, ProvedRecord
from .memory.proofs.endorsements import Endorsement
from .memory.proofs.keys import Key, Keys
from .memory.proofs.proof import Consistency, Inclusion, Proof, StampInclusion
from .memory.proofs.proving import SignedHead
from .memory.proofs.receipt import Copy, ProvedErasure
from .memory.proofs.receipt_replicas import ReplicaState
from .memory.proofs.timestamps import Timestamp
from .memory.proofs.verifiers import NewVerifierKey, Verifier
from .memory.records.facts import Fact, StrongerFact
from .memory.records.hints import Lookalike, WatchingRule
from .memory.records.keyed_pages import KeyedPage
from .memory.records.many_facts import NewFact, RecordedFacts
from .memory.records.memories import Memory
from .memory.records.one_fact import RecordedFact
from .memory.records.summaries import Summary
from .memory.records.turns import DrawnFact, RecordedTurn, Turn
from .memory.search.consolidation import Consolidation, NearCopy, StrengthChange, UseLink
from .memory.search.context import Context
from .memory.search.coverage import (
    AskedQuestion, Coverage, Miss, Question, QuestionHit, Reach, Unreached,
)
from .memory.search.embedding import Embeddings
from .memory.search.recall import Hit, Recalled
from .memory.search.reinforcement import Reinforced, Reinforcement
from .memory.todos.listing import TodoCounts, TodoPage
from .memory.todos.reminders import Reminder
from .memory.todos.results import Todo, TodoComment, TodoList

__all__ = [
    "Adoption", "Alias", "Alternative", "AlternativeInput", "AskedQuestion", "Attempt",
    "AttemptRecord", "Backup", "Breach", "Change", "CheckResult", "CheckedExport", "Condition",
    "Confirmation", "Consistency", "Consolidation", "Content", "Context", "Copy", "CopyState",
    "Coverage", "Decision", "DecisionChange", "Dependent", "Detail", "Diff", "Dismissal",
    "DrawnFact", "DueDecision", "Edge", "Embeddings", "Endorsement", "Entity", "EntityRecord",
    "Episode", "EpisodeAudit", "ErasedRecord", "Erasure", "ErasureEntry", "ErasureList",
    "Evidence", "Explanation", "Export", "Extraction", "Fact", "FileChange", "Finding", "Fix",
    "GraphCounts", "Hit", "Hold", "Impact", "ImportReport", "Inclusion", "Interval", "Key",
    "KeyedPage", "Keys", "Knowledge", "KnownFact", "LedgerImport", "Lookalike", "MarkdownSync",
    "Memory", "Merge", "Miss", "NearCopy", "Neighbors", "NewFact", "NewRelation", "NewToken",
    "NewVerifierKey", "Node", "Observation", "OtherRecord", "Outcome", "Outstanding", "Overview",
    "Page", "Pair", "PastErasure", "Period", "Proof", "Proved", "ProvedErasure", "ProvedRecord",
    "Purge", "Question", "QuestionHit", "Reach", "Rebuilt", "Recalled", "Receipt", "Record",
    "RecordedFact", "RecordedFacts", "RecordedTurn", "Redaction", "Reinforced", "Reinforcement",
    "Relation", "Reminder", "Repair", "Repairs", "ReplicaState", "Replicas", "Report",
    "ReportOverview", "Restore", "RestoreEntry", "RetentionRule", "Review", "Revision", "Route",
    "Rule", "RuleInput", "Sharing", "Showing", "Shown", "ShownRecord", "SignedFact", "SignedHead",
    "SkippedEntry", "StampInclusion", "Step", "StoreInfo", "StrengthChange", "StrongerFact",
    "Subject", "SubjectRecord", "Submission", "Summary", "Task", "Tasks", "TimesShown",
    "Timestamp", "Timestamped", "Todo", "TodoComment", "TodoCounts", "TodoList", "TodoPage",
    "Token", "Tombstone", "TrendPoint", "Turn", "Unknown", "Unreached", "Unsharing", "UseLink",
    "Verifier", "Walk", "WatchingRule", "Weighed", "Worklist",
]
