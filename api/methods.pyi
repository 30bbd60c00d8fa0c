# Written by scripts/generate_reference.py.

from collections.abc import Sequence
from typing import Any, Literal, Unpack
from .audit.reports.report import Report
from .exchange.exports.export import Export, Format as Format_
from .exchange.exports.state import Kind
from .exchange.intake.importing import Format, IfShifted, ImportReport
from .exchange.markdown.sync import MarkdownSync, Mode
from .ledger.base.bounds import Bounds
from .ledger.kinds.base import SourceClass
from .ledger.kinds.decisions import AttemptResult, Status
from .ledger.kinds.todos import CommentType, TodoPriority, TodoStatus
from .ledger.kinds.tokens import TokenRole
from .ledger.store import Store
from .memory.backups.backup import Backup
from .memory.backups.copies import CopyState, Purge
from .memory.backups.erasure_list import ErasureList
from .memory.backups.maintenance import Adoption, Rebuilt
from .memory.backups.restore import Restore
from .memory.backups.unseen import IfUnsureArgument
from .memory.compliance.holds import Hold
from .memory.compliance.retention import Days, RetentionRule
from .memory.compliance.subject import Subject
from .memory.compliance.tokens import NewToken, Token
from .memory.compliance.verification import (
    EpisodeAudit, FindingsLimit, MinCompleteness, Only, OwnCheck,
)
from .memory.core.arguments import (
    Actor, AsOf, FilePath, HalfLife, IdempotencyKey, InEpisode, InScope, KnownAt, Limit, Name,
    Offset, OnlyEpisode, OnlyProject, OnlyUser, Project, Provenance, Reading, Reason, RecordId,
    Recording, Share, Text, Time, ValidFrom, ValidTo, Weighing,
)
from .memory.core.results import Page, Record
from .memory.decisions.inputs import (
    AlternativeInput, Attribution, ChangedFacts, Deciding, HappenedAt, Metadata, ReviewAfter,
    RuleInput, SuppliedFacts,
)
from .memory.decisions.listing import DecisionChange, Query
from .memory.decisions.results import Attempt, Decision
from .memory.decisions.review import Filtering, Review
from .memory.decisions.updating import NewEvidence, NewOutcome, NewStatus
from .memory.erasure.log import PastErasure
from .memory.erasure.procedure import CaseReference, DryRun, Erasure, Previewed
from .memory.erasure.redact import Redaction
from .memory.extraction.extract import Extraction
from .memory.graph.arguments import Direction, EntityName, NodeName, Properties, RelationType, Types
from .memory.graph.entities import NewRelation
from .memory.graph.overview import Kinds, Most, Overview
from .memory.graph.relations import EndedAt, Why
from .memory.graph.results import Confirmation, Entity, Merge, Observation, Relation
from .memory.graph.tidying import Repairs
from .memory.graph.walks import Depth, Neighbors, Route, Walk
from .memory.graph.worklist import Worklist
from .memory.history.diff import Diff
from .memory.history.explanation import Content, Evidence, Explanation
from .memory.history.impact import Impact
from .memory.history.inventory import Episode, StoreInfo, Tombstone
from .memory.history.showings import Showing
from .memory.history.temporal import Interval
from .memory.hosts.replicas import Replicas
from .memory.hosts.sharing import ReplicaName, Schema, Sharing, Unsharing, Url
from .memory.proofs.attestations import FactId, KeyFile, Reference, SignedFact, Submission
from .memory.proofs.keys import Key as Key_, Keys
from .memory.proofs.proof import Proof
from .memory.proofs.proving import SignedHead
from .memory.proofs.receipt_replicas import ReplicaState
from .memory.proofs.timestamps import Timestamp
from .memory.proofs.verifiers import Verifier
from .memory.records.facts import Fact, Key, Value
from .memory.records.keyed_pages import KeyedPage
from .memory.records.many_facts import NewFact, RecordedFacts
from .memory.records.memories import Memory
from .memory.records.one_fact import RecordedFact
from .memory.records.summaries import Summary
from .memory.records.turns import DrawnFact, RecordedTurn
from .memory.search.consolidation import Consolidation
from .memory.search.context import Context
from .memory.search.coverage import Coverage, Question
from .memory.search.embedding import EmbeddingFunction, Embeddings
from .memory.search.recall import MinScore, Recalled
from .memory.search.reinforcement import Reinforcement
from .memory.todos.listing import DueWithin, TodoPage
from .memory.todos.recording import BlockedOn, Due, InList, Notes, Parent, Repeats
from .memory.todos.reminders import Reminder, ReminderStatus
from .memory.todos.results import Todo, TodoList
from .memory.todos.schedule import TimeZone
from .memory.todos.updating import Move
from .text.times import DateOrder

class Methods:
    _store: Store
    _bounds: Bounds | None
    def record_turn(self, *, episode: Name, text: str, role: Name = 'user',
            author: Name | None = None, at: Time | None = None, reply: Text | None = None,
            facts: Sequence[DrawnFact] = ..., metadata: dict[str, Any] | None = None,
            idempotency_key: IdempotencyKey = None,
            **recording: Unpack[Recording]) -> RecordedTurn:
        """Record a message, and optionally its reply and the facts drawn from it, in one
        commit."""
    def record_fact(self, *, key: Key, value: Value, valid_from: ValidFrom = None,
            valid_to: ValidTo = None, episode: InEpisode = None,
            idempotency_key: IdempotencyKey = None,
            **recording: Unpack[Recording]) -> RecordedFact:
        """Record the value of a key. It supersedes the key's earlier value in the same scope."""
    def current(self, *, key: Name | None = None, limit: Limit = 100, offset: Offset = 0,
            **reading: Unpack[Weighing]) -> KeyedPage[Fact]:
        """List the facts that hold now, or at `as_of`, by key."""
    def history(self, *, key: Key, limit: Limit = 100, offset: Offset = 0,
            **reading: Unpack[Reading]) -> KeyedPage[Fact]:
        """List every value that a key has had, oldest first, each with its state."""
    def record_facts(self, *, facts: Sequence[NewFact], episode: InEpisode = None,
            idempotency_key: IdempotencyKey = None,
            **recording: Unpack[Recording]) -> RecordedFacts:
        """Record many facts of one scope, in order and all or nothing."""
    def record_summary(self, *, text: Text, episode: InEpisode = None, title: Name | None = None,
            covers: Sequence[Name] = ..., carries: Sequence[Name] = ...,
            idempotency_key: IdempotencyKey = None, **recording: Unpack[Recording]) -> Summary:
        """Record a summary of turns or of earlier summaries."""
    def extract(self, *, command: Text | None = None, url: Name | None = None,
            model: Name | None = None, allow_remote: bool = False,
            timeout_seconds: float | None = None, rules: bool = False, save: bool = False,
            project: OnlyProject = None, user: OnlyUser = None, episode: OnlyEpisode = None,
            limit: int | None = None, hubs: int | None = None) -> Extraction:
        """Read the turns that have not been extracted, and record what they state, citing them."""
    def remember(self, *, text: Text, type: Name = 'note', key: Name | None = None,
            tags: Sequence[Name] = ..., metadata: dict[str, Any] | None = None,
            pinned: bool | None = None, valid_from: ValidFrom = None, valid_to: ValidTo = None,
            episode: InEpisode = None, idempotency_key: IdempotencyKey = None,
            **recording: Unpack[Recording]) -> Memory:
        """Remember free text, such as a preference or a procedure."""
    def memories(self, *, key: Name | None = None, type: Name | None = None,
            tags: Sequence[Name] = ..., since: Time | None = None, until: Time | None = None,
            metadata: dict[str, Any] | None = None, include_past: bool = False, limit: Limit = 50,
            offset: Offset = 0, **reading: Unpack[Reading]) -> KeyedPage[Memory]:
        """List memories, newest first."""
    def retract(self, *, id: Name | None = None, key: Name | None = None,
            reason: Text | None = None, at: Time | None = None,
            idempotency_key: IdempotencyKey = None, **recording: Unpack[Recording]) -> Record:
        """Mark a record as no longer true, and return it. History keeps it; no older value comes
        back."""
    def temporal(self, *, key: Name | None = None, limit: Limit = 50, offset: Offset = 0,
            **reading: Unpack[Reading]) -> Page[Interval]:
        """List when each value of a key held, marking gaps, overlaps and late corrections."""
    def versions(self, *, id: RecordId, as_of: AsOf = None, known_at: KnownAt = None,
            limit: Limit = 50, offset: Offset = 0) -> Page[Record]:
        """List a record with those that it replaced and that replaced it, oldest first."""
    def explain(self, *, id: RecordId, as_of: AsOf = None, known_at: KnownAt = None,
            limit: Limit = 20, offset: Offset = 0) -> Explanation:
        """Explain one record: its state, why it no longer holds, what it replaced and what
        replaced it."""
    def evidence(self, *, id: RecordId, limit: Limit = 20, offset: Offset = 0) -> Evidence:
        """Show what a record rests on: the turns and records that it cites, verbatim, and its
        sources."""
    def content(self, *, id: RecordId, limit: int = 8000, offset: Offset = 0) -> Content:
        """Read a long record's text in parts."""
    def impact(self, *, id: RecordId, as_of: AsOf = None, known_at: KnownAt = None,
            limit: Limit = 50, offset: Offset = 0) -> Impact:
        """List all that rests on a fact or another record, directly or through other records."""
    def record_shown(self, *, ids: Sequence[Name], episode: Name | None = None,
            afresh: bool = False, actor: Actor = None, idempotency_key: IdempotencyKey = None,
            **scope: Unpack[InScope]) -> Showing:
        """Record which records an agent was shown, by id only, in the scope that it read in."""
    def recall(self, *, query: str | None = None, kinds: Sequence[Name] = ...,
            tags: Sequence[Name] = ..., episode: OnlyEpisode = None, since: Time | None = None,
            until: Time | None = None, include_past: bool = False, min_score: MinScore = None,
            limit: Limit = 10, offset: Offset = 0, **weighing: Unpack[Weighing]) -> Recalled:
        """Search the turns, facts, memories and other records in view, best match first, with
        reasons."""
    def context(self, *, query: str | None = None, episode: Name | None = None, budget: int = 2000,
            recent_turns: int = ..., min_score: float | None = None, new_to: Name | None = None,
            **reading: Unpack[Reading]) -> Context:
        """Build the memory block for a prompt: what is pinned, turns, values, decisions and
        memories."""
    def coverage(self, *, questions: Sequence[Text | Question] = ..., probe: Name | None = None,
            top: Limit = 10, with_hits: bool = False, limit: Limit = 50, offset: Offset = 0,
            **reading: Unpack[Reading]) -> Coverage:
        """Ask many questions, and report which ones miss and which records none of them
        reaches."""
    def reinforce(self, *, ids: Sequence[Name], helpful: bool = True, at: Time | None = None,
            idempotency_key: IdempotencyKey = None) -> Reinforcement:
        """Report that recalled records helped, or misled, so that they rank higher or lower next
        time."""
    def consolidation(self, *, since: Time | None = None, limit: Limit = 20, offset: Offset = 0,
            **reading: Unpack[Reading]) -> Consolidation:
        """Report which records rose or faded with use, which are linked, and which look
        duplicated."""
    def embed(self, *, model_folder: FilePath | None = None, url: Name | None = None,
            function: EmbeddingFunction | None = None, model: Name | None = None,
            allow_remote: bool = False, off: bool = False) -> Embeddings:
        """Let recall match by meaning: switch embeddings on, and embed every record that has no
        vector."""
    def record_decision(self, *, title: Name, chosen: Text,
            alternatives: Sequence[AlternativeInput | Name] = ..., goal: str = '',
            assumptions: Sequence[Text] = ..., confidence: Share = 0.5,
            status: Literal['proposed', 'planned', 'in_progress', 'executed'] = 'proposed',
            review_after: ReviewAfter = None, at: HappenedAt = None, metadata: Metadata = None,
            episode: InEpisode = None, idempotency_key: IdempotencyKey = None,
            **deciding: Unpack[Deciding]) -> Decision:
        """Record a choice, the alternatives that were rejected, and the facts that would reopen
        each."""
    def record_attempt(self, *, approach: Text, result: AttemptResult, observed: str = '',
            environment: str = '', lesson: str = '',
            reusable_when: Sequence[RuleInput | Text] = ..., decision: Name | None = None,
            at: HappenedAt = None, metadata: Metadata = None, episode: InEpisode = None,
            idempotency_key: IdempotencyKey = None, **recording: Unpack[Recording]) -> Attempt:
        """Record something that was tried and how it went, so that nobody repeats a failure."""
    def update_decision(self, *, id: Name, status: NewStatus = None,
            superseded_by: Name | None = None, outcome: NewOutcome = None,
            lessons: Sequence[Text] = ..., new_evidence: NewEvidence = None,
            evidence_key: Name | None = None, review_after: ReviewAfter = None,
            acknowledge: bool = False, breaches: Sequence[Name] = ..., reason: Text | None = None,
            at: HappenedAt = None, idempotency_key: IdempotencyKey = None,
            **attribution: Unpack[Attribution]) -> Decision:
        """Change a decision: its status, outcome, evidence or review date, or supersede it."""
    def review(self, *, facts: SuppliedFacts = None, changed_facts: ChangedFacts = ...,
            include_acknowledged: bool = False, limit: Limit = 50, offset: Offset = 0,
            **filtering: Unpack[Filtering]) -> Review:
        """List the decisions that are due: a rule is true, the date has passed or the outcome
        failed."""
    def decisions(self, *, query: Query = None, status: Status | None = None, limit: Limit = 50,
            offset: Offset = 0, **reading: Unpack[Reading]) -> Page[Decision]:
        """List decisions, each with its status, confidence and outcome."""
    def decision_history(self, *, id: Name, as_of: AsOf = None, known_at: KnownAt = None,
            limit: Limit = 100, offset: Offset = 0) -> Page[DecisionChange]:
        """List a decision's changes, oldest first: who made each, and how it moved the
        confidence."""
    def attempts(self, *, query: Query = None, result: AttemptResult | None = None,
            decision: Name | None = None, facts: SuppliedFacts = None,
            changed_facts: ChangedFacts = ..., limit: Limit = 20, offset: Offset = 0,
            **reading: Unpack[Reading]) -> Page[Attempt]:
        """Find what was tried before, how it went, and whether it is `reusable` now."""
    def record_todo(self, *, text: Text, due: Due = None, priority: TodoPriority = 'medium',
            status: Literal['backlog', 'todo', 'in_progress', 'blocked'] = 'todo',
            list: InList = None, recurrence: Repeats = None, contexts: Sequence[Name] = ...,
            tags: Sequence[Name] = ..., notes: Notes = None, parent: Parent = None,
            blocked_by: Sequence[Name] = ..., blocked_on: BlockedOn = None,
            time_zone: TimeZone = None, valid_from: Time | None = None, episode: InEpisode = None,
            idempotency_key: IdempotencyKey = None, **recording: Unpack[Recording]) -> Todo:
        """Record something that is to be done. It gets a short key, such as TODO-3."""
    def update_todo(self, *, id: Name, status: TodoStatus | None = None, text: Text | None = None,
            due: Due = None, priority: TodoPriority | None = None, list: InList = None,
            recurrence: Repeats = None, contexts: Sequence[str] | None = None,
            tags: Sequence[str] | None = None, notes: Notes = None, parent: Parent = None,
            blocked_by: Sequence[str] | None = None, blocked_on: BlockedOn = None,
            move: Move | None = None, comment: Text | None = None,
            comment_type: CommentType | None = None, edit_comment: Name | None = None,
            time_zone: TimeZone = None, at: Time | None = None,
            idempotency_key: IdempotencyKey = None, **provenance: Unpack[Provenance]) -> Todo:
        """Complete or change a to-do, or comment on it. An empty text or list clears its field."""
    def todos(self, *, query: str | None = None, id: Name | None = None,
            status: Sequence[TodoStatus] = ..., due: DueWithin = 'all', list: Name | None = None,
            priority: TodoPriority | None = None, context: Name | None = None,
            tags: Sequence[Name] = ..., parent: Name | None = None, include_closed: bool = False,
            time_zone: Name | None = None, limit: Limit = 50, offset: Offset = 0,
            **reading: Unpack[Reading]) -> TodoPage:
        """List to-dos by status, then manual order, priority and due date, with counts and
        lists."""
    def record_todo_list(self, *, name: Name, description: str | None = None,
            prefix: Name | None = None, parent: str | None = None, archived: bool | None = None,
            remove: Literal['list', 'list_and_todos'] | None = None,
            **recording: Unpack[Recording]) -> TodoList:
        """Make a list of to-dos, or change, archive or remove the one of that name."""
    def record_reminder(self, *, text: Text, at: Time | None = None,
            after: int | str | None = None, keywords: Sequence[Name] = ..., threshold: Share = 0.7,
            priority: int = 3, tags: Sequence[Name] = ..., time_zone: TimeZone = None,
            valid_from: Time | None = None, episode: InEpisode = None,
            idempotency_key: IdempotencyKey = None, **recording: Unpack[Recording]) -> Reminder:
        """Set a reminder for a time, a delay or keywords. Once due, it leads `context`."""
    def reminders(self, *, query: str | None = None,
            status: ReminderStatus | Literal['all'] | None = None, tags: Sequence[Name] = ...,
            limit: Limit = 50, offset: Offset = 0, **reading: Unpack[Reading]) -> Page[Reminder]:
        """List reminders: the triggered ones by priority, then those to come, soonest first."""
    def trust_verifier(self, *, name: Name, key: Name, reason: Reason = None,
            actor: Actor = None) -> Verifier:
        """Trust a verifier, so that the facts it attests become verified."""
    def revoke_verifier(self, *, verifier: Name, reason: Reason = None,
            actor: Actor = None) -> Verifier:
        """Stop trusting a verifier. The facts that only it attested are no longer verified."""
    def verifiers(self, *, limit: Limit = 100, offset: Offset = 0) -> Page[Verifier]:
        """List the verifiers that this ledger trusts, or once trusted."""
    def attest(self, *, id: FactId, key_file: KeyFile, reference: Reference = None,
            actor: Actor = None) -> Fact:
        """Sign a fact as a trusted verifier and record the signature, which makes the fact
        verified."""
    def sign_fact(self, *, id: FactId, key_file: KeyFile,
            reference: Reference = None) -> SignedFact:
        """Sign a fact as a verifier, without writing to the ledger."""
    def submit_attestation(self, *, attestation: Submission, actor: Actor = None) -> Fact:
        """Record a trusted verifier's signature, which makes its fact verified."""
    def record_entity(self, *, name: Name, type: Name | None = None,
            observations: Sequence[Text] = ..., aliases: Sequence[Name] = ...,
            properties: Properties = None, relations: Sequence[NewRelation] = ...,
            valid_from: ValidFrom = None, valid_to: ValidTo = None, episode: InEpisode = None,
            idempotency_key: IdempotencyKey = None, **recording: Unpack[Recording]) -> Entity:
        """Record a person, place or thing, or add to one. Its id never changes."""
    def retract_entity(self, *, entity: EntityName, reason: Why = None, at: EndedAt = None,
            **recording: Unpack[Recording]) -> Page[Record]:
        """Retract an entity with its observations, aliases, relations and merged duplicates."""
    def merge(self, *, entity: Name, into: Name, reason: Text | None = None,
            valid_from: ValidFrom = None, **recording: Unpack[Recording]) -> Merge:
        """Make two entities one. The duplicate's name becomes an alias, and nothing is lost."""
    def link(self, *, subject: NodeName, type: RelationType, object: NodeName,
            properties: Properties = None, valid_from: ValidFrom = None, valid_to: ValidTo = None,
            episode: InEpisode = None, idempotency_key: IdempotencyKey = None,
            **recording: Unpack[Recording]) -> Relation:
        """Relate two entities, or any two records: `subject` `type` `object`."""
    def unlink(self, *, subject: NodeName, object: NodeName, type: Name | None = None,
            reason: Why = None, at: EndedAt = None,
            **recording: Unpack[Recording]) -> Page[Relation]:
        """Retract the relations from `subject` to `object`, and return them. History keeps
        them."""
    def confirm(self, *, id: RecordId, note: Text | None = None, at: Time | None = None,
            actor: Actor = None, source_class: SourceClass = 'agent_claimed',
            evidence: Sequence[Name] = ..., sources: Sequence[Name] = ...,
            idempotency_key: IdempotencyKey = None) -> Confirmation:
        """Record that something is still true. Its trust goes back to its confidence."""
    def entities(self, *, name: Name | None = None, type: Name | None = None, limit: Limit = 50,
            offset: Offset = 0, **weighing: Unpack[Weighing]) -> Page[Entity]:
        """List entities with their aliases and observations, oldest first."""
    def observations(self, *, entity: EntityName, limit: Limit = 100, offset: Offset = 0,
            **weighing: Unpack[Weighing]) -> Page[Observation]:
        """List an entity's observations, oldest first, each with its own provenance and trust."""
    def neighbors(self, *, node: NodeName, direction: Direction = 'both', types: Types = None,
            limit: Limit = 50, offset: Offset = 0, **weighing: Unpack[Weighing]) -> Neighbors:
        """Show an entity with its observations, and list its relations with the record at each
        end."""
    def traverse(self, *, node: NodeName, depth: Depth = 2, direction: Direction = 'both',
            types: Types = None, limit: Limit = 100, offset: Offset = 0,
            **weighing: Unpack[Weighing]) -> Walk:
        """List every record within `depth` relations of a node, nearest first, each once."""
    def path(self, *, start: NodeName, end: NodeName, depth: Depth = 100,
            direction: Direction = 'both', types: Types = None,
            **weighing: Unpack[Weighing]) -> Route:
        """Find a shortest run of relations between two records."""
    def graph(self, *, kinds: Kinds = None, types: Types = None, evidence: bool = False,
            max_nodes: Most = 1000, max_edges: Most = 20000,
            **weighing: Unpack[Weighing]) -> Overview:
        """Return the graph's nodes and edges, the best connected nodes first."""
    def worklist(self, *, since: int | Time | None = None, trend: bool = False,
            kinds: Kinds = None, stale_days: float | None = None, half_life_days: HalfLife = None,
            all_projects: bool = False, as_of: AsOf = None, known_at: KnownAt = None,
            limit: Limit = 25, offset: Offset = 0, **scope: Unpack[InScope]) -> Worklist:
        """List what needs tidying: duplicates, conflicts, stale facts, hubs, islands, unlinked
        records."""
    def tidy(self, *, root: Name | None = None, apply: Name | None = None, actor: Actor = None,
            limit: Limit = 100, offset: Offset = 0, **scope: Unpack[InScope]) -> Repairs:
        """Preview the safe repairs, then make them in one commit. Nothing is erased."""
    def store_info(self) -> StoreInfo:
        """Describe the ledger: where it is, how much it holds and when it was last written."""
    def list_episodes(self, *, project: OnlyProject = None, user: OnlyUser = None,
            limit: Limit = 50, offset: Offset = 0) -> Page[Episode]:
        """List the episodes (conversations), oldest first, with how many records each has."""
    def tombstones(self, *, project: OnlyProject = None, user: OnlyUser = None,
            episode: OnlyEpisode = None, limit: Limit = 50, offset: Offset = 0) -> Page[Tombstone]:
        """List the erased records: what kind each was, and when, why and by whom it was erased."""
    def events(self, *, kind: Name | None = None, actor: Name | None = None,
            record: Name | None = None, since: Time | None = None, until: Time | None = None,
            project: OnlyProject = None, user: OnlyUser = None, episode: OnlyEpisode = None,
            newest_first: bool = False, limit: Limit = 50, offset: Offset = 0) -> Page[Record]:
        """List the raw events in the order that they were recorded, each proved against the
        head."""
    def diff(self, *, since: int | Time, until: int | Time | None = None,
            project: OnlyProject = None, user: OnlyUser = None, limit: Limit = 50,
            offset: Offset = 0) -> Diff:
        """List what was added, changed, retracted and erased between two points, oldest first."""
    def verify(self, *, project: OnlyProject = None, user: OnlyUser = None,
            episode: OnlyEpisode = None, only: Only = ...,
            min_completeness: MinCompleteness = None, expect: FilePath | None = None,
            probe: Sequence[Text] = ..., checkpoint: Sequence[FilePath] = ...,
            since: FilePath | None = None, key: FilePath | None = None,
            tsa_root: FilePath | None = None, checks: Sequence[OwnCheck] = ...,
            limit: FindingsLimit = 50, offset: Offset = 0) -> Report:
        """Run the eight checks on the whole ledger, or on one project, user or episode."""
    def audit(self, *, project: OnlyProject = None, user: OnlyUser = None,
            episode: OnlyEpisode = None, only: Only = ...,
            min_completeness: MinCompleteness = None, limit: FindingsLimit = 10,
            offset: Offset = 0) -> Report:
        """Check that nothing was lost, edited, made up or left behind by an erasure."""
    def audit_summary(self, *, project: OnlyProject = None, user: OnlyUser = None,
            limit: Limit = 20, offset: Offset = 0) -> Page[EpisodeAudit]:
        """Audit each episode on its own, and give one line for each."""
    def dismiss(self, *, finding: Name, reason: Text, actor: Actor = None) -> Record:
        """Record that a warning was reviewed, so that reports count it apart."""
    def checkpoint(self) -> SignedHead:
        """Get the ledger's signed head, to keep somewhere else."""
    def prove(self, *, id: Name | None = None, header_only: bool = False,
            since: Text | None = None, until: Text | None = None) -> Proof:
        """Prove one record, one erasure, or that one checkpoint extends another."""
    def timestamp(self, *, url: Text, tsa_root: FilePath | None = None) -> Timestamp:
        """Have an outside authority stamp the head, and record its answer. Only a hash is sent."""
    def subject(self, *, user: Name | None = None, identifiers: Sequence[Name] = ...,
            without_others: bool = False, limit: Limit | None = 100,
            offset: Offset = 0) -> Subject:
        """Find all that is held on one person, in every field of every project, with its
        history."""
    def erase(self, *, ids: Sequence[Name] | None = None, key: Name | None = None,
            text: Text | None = None, episode: Name | None = None, project: Name | None = None,
            user: Name | None = None, agent: Name | None = None, run: Name | None = None,
            all_projects: bool = False, cascade: bool = True, reason: CaseReference = None,
            actor: Actor = None, dry_run: DryRun = False, previewed: Previewed = None) -> Erasure:
        """Destroy records for good, with what was drawn from them. Selectors combine with AND."""
    def redact(self, *, id: RecordId, text: Text, also: Sequence[Name] = ...,
            reason: CaseReference = None, actor: Actor = None,
            dry_run: DryRun = False) -> Redaction:
        """Take some words out of one record for good, and keep the rest of it."""
    def erasures(self, *, known_at: KnownAt = None, limit: Limit = 20,
            offset: Offset = 0) -> Page[PastErasure]:
        """List the erasures, newest first, each with what its receipt says."""
    def hold(self, *, reason: Name, ids: Sequence[Name] | None = None, key: Name | None = None,
            text: Text | None = None, episode: Name | None = None, project: OnlyProject = None,
            user: Name | None = None, agent: Name | None = None, run: Name | None = None,
            actor: Actor = None) -> Hold:
        """Place a legal hold: what it covers, now or later, cannot be erased until it is
        released."""
    def release_hold(self, *, id: Name, reason: Reason = None, actor: Actor = None) -> Hold:
        """Release a legal hold, so that what it covered can be erased again."""
    def holds(self, *, include_released: bool = False, limit: Limit = 50,
            offset: Offset = 0) -> Page[Hold]:
        """List the legal holds that stand, oldest first."""
    def create_token(self, *, name: Name, role: TokenRole, user: Name | None = None,
            project: Name | None = None, expires: Time | None = None, reason: Reason = None,
            actor: Actor = None) -> NewToken:
        """Create a token for a server's client, with a name, a role and optionally a scope."""
    def revoke_token(self, *, name: Name, reason: Reason = None,
            actor: Actor = None) -> Page[Token]:
        """Revoke a token. Running servers refuse its next call, and no restore brings it back."""
    def tokens(self, *, limit: Limit = 100, offset: Offset = 0) -> Page[Token]:
        """List the named tokens, oldest first, with those that have ended."""
    def set_retention(self, *, days: Days | None = None, remove: bool = False,
            project: Project = ..., kind: Name | None = None, reason: Reason = None,
            actor: Actor = None) -> RetentionRule:
        """Record how long a project keeps a kind of record, in place of any earlier rule."""
    def retention_rules(self, *, project: OnlyProject = None, limit: Limit = 50,
            offset: Offset = 0) -> Page[RetentionRule]:
        """List the retention rules in force."""
    def apply_retention(self, *, project: OnlyProject = None, reason: CaseReference = None,
            actor: Actor = None, dry_run: DryRun = False, previewed: Previewed = None) -> Erasure:
        """Erase the records that are older than their retention rule allows."""
    def import_file(self, *, path: FilePath | Sequence[FilePath], format: Format | None = None,
            project: Name = ..., user: Name | None = None, mapping: FilePath | None = None,
            encoding: Name | None = None, date_order: DateOrder | None = None,
            skip_invalid: bool = False, if_shifted: IfShifted = 'stop',
            retract_missing: bool = False, dry_run: bool = False,
            offset: Offset = 0) -> ImportReport:
        """Import another memory store, notes, a transcript, a table or source code, all or
        nothing."""
    def export(self, *, file: FilePath, format: Format_ | None = None, headers_only: bool = False,
            mask: bool = False, kinds: Sequence[Kind] | None = None, project: OnlyProject = None,
            user: OnlyUser = None, agent: Name | None = None, run: Name | None = None,
            as_of: AsOf = None, known_at: KnownAt = None, overwrite: bool = False,
            reason: Reason = None, actor: Actor = None) -> Export:
        """Write out the whole ledger, or its current state as JSON, CSV, GraphML or MCP memory."""
    def markdown_sync(self, *, folder: FilePath, mode: Mode = 'both', project: OnlyProject = None,
            user: OnlyUser = None, agent: Name | None = None, run: Name | None = None,
            dry_run: bool = False, actor: Actor = None) -> MarkdownSync:
        """Push memories to a folder as Markdown files, and pull edits back as events."""
    def backup(self, *, file: FilePath, reason: Reason = None, actor: Actor = None) -> Backup:
        """Take a consistent, verified copy in one file, while writers run."""
    def backups(self, *, verify: Name | None = None, all_copies: bool = False, limit: Limit = 50,
            offset: Offset = 0) -> Page[CopyState]:
        """List the backups, newest first, each with its state. Or verify one."""
    def purge_backups(self, *, keep: int, reason: Reason = None, actor: Actor = None,
            dry_run: bool = False) -> Purge:
        """Delete all but the newest backups, and record each deletion."""
    def record_destruction(self, *, copy: Name, reason: Reason = None,
            actor: Actor = None) -> CopyState:
        """Record that a backup, export or import source was destroyed, so that later receipts say
        so."""
    def restore(self, *, file: FilePath, erasures: FilePath | None = None,
            key: FilePath | None = None, reason: Reason = None, actor: Actor = None,
            dry_run: bool = False, if_unsure: IfUnsureArgument = 'stop') -> Restore:
        """Replace the ledger with a backup, and erase again all that was erased since."""
    def erasure_list(self) -> ErasureList:
        """Get a signed list of all that was erased, to keep with your backups. It holds no
        content."""
    def key(self) -> Keys:
        """Get the public key that signed the head, in C2SP form, for a reviewer to keep."""
    def request_key(self) -> Key_:
        """Make this home's key for the ledger, for a writer that has one to enrol."""
    def enrol_key(self, *, key: FilePath, reason: Reason = None, actor: Actor = None) -> Key_:
        """Let a second writer sign, by endorsing its key with this home's."""
    def rotate_key(self, *, reason: Reason = None, actor: Actor = None) -> Key_:
        """Retire this home's key for a new one that it endorses."""
    def share(self, *, url: Url, schema: Schema = ..., name: ReplicaName = None) -> Sharing:
        """Move the ledger's log to PostgreSQL, so that other hosts can join it."""
    def unshare(self, *, force: bool = False, reason: Reason = None,
            actor: Actor = None) -> Unsharing:
        """Take a shared ledger back into this one file."""
    def replicas(self) -> Replicas:
        """List the replicas of a shared ledger, and whether each has checked every erasure."""
    def remove_replica(self, *, replica: Name, reason: Reason = None,
            actor: Actor = None) -> ReplicaState:
        """Record that a replica is out of use, so that receipts no longer wait for it."""
    def adopt(self, *, reason: Reason = None, actor: Actor = None,
            if_unsure: IfUnsureArgument = 'stop') -> Adoption:
        """Accept this file and its keys although they are not what this home witnessed."""
    def rebuild(self) -> Rebuilt:
        """Remake every projection and the search index from the events."""

class AsyncMethods:
    async def record_turn(self, *, episode: Name, text: str, role: Name = 'user',
            author: Name | None = None, at: Time | None = None, reply: Text | None = None,
            facts: Sequence[DrawnFact] = ..., metadata: dict[str, Any] | None = None,
            idempotency_key: IdempotencyKey = None,
            **recording: Unpack[Recording]) -> RecordedTurn:
        """Record a message, and optionally its reply and the facts drawn from it, in one
        commit."""
    async def record_fact(self, *, key: Key, value: Value, valid_from: ValidFrom = None,
            valid_to: ValidTo = None, episode: InEpisode = None,
            idempotency_key: IdempotencyKey = None,
            **recording: Unpack[Recording]) -> RecordedFact:
        """Record the value of a key. It supersedes the key's earlier value in the same scope."""
    async def current(self, *, key: Name | None = None, limit: Limit = 100, offset: Offset = 0,
            **reading: Unpack[Weighing]) -> KeyedPage[Fact]:
        """List the facts that hold now, or at `as_of`, by key."""
    async def history(self, *, key: Key, limit: Limit = 100, offset: Offset = 0,
            **reading: Unpack[Reading]) -> KeyedPage[Fact]:
        """List every value that a key has had, oldest first, each with its state."""
    async def record_facts(self, *, facts: Sequence[NewFact], episode: InEpisode = None,
            idempotency_key: IdempotencyKey = None,
            **recording: Unpack[Recording]) -> RecordedFacts:
        """Record many facts of one scope, in order and all or nothing."""
    async def record_summary(self, *, text: Text, episode: InEpisode = None,
            title: Name | None = None, covers: Sequence[Name] = ..., carries: Sequence[Name] = ...,
            idempotency_key: IdempotencyKey = None, **recording: Unpack[Recording]) -> Summary:
        """Record a summary of turns or of earlier summaries."""
    async def extract(self, *, command: Text | None = None, url: Name | None = None,
            model: Name | None = None, allow_remote: bool = False,
            timeout_seconds: float | None = None, rules: bool = False, save: bool = False,
            project: OnlyProject = None, user: OnlyUser = None, episode: OnlyEpisode = None,
            limit: int | None = None, hubs: int | None = None) -> Extraction:
        """Read the turns that have not been extracted, and record what they state, citing them."""
    async def remember(self, *, text: Text, type: Name = 'note', key: Name | None = None,
            tags: Sequence[Name] = ..., metadata: dict[str, Any] | None = None,
            pinned: bool | None = None, valid_from: ValidFrom = None, valid_to: ValidTo = None,
            episode: InEpisode = None, idempotency_key: IdempotencyKey = None,
            **recording: Unpack[Recording]) -> Memory:
        """Remember free text, such as a preference or a procedure."""
    async def memories(self, *, key: Name | None = None, type: Name | None = None,
            tags: Sequence[Name] = ..., since: Time | None = None, until: Time | None = None,
            metadata: dict[str, Any] | None = None, include_past: bool = False, limit: Limit = 50,
            offset: Offset = 0, **reading: Unpack[Reading]) -> KeyedPage[Memory]:
        """List memories, newest first."""
    async def retract(self, *, id: Name | None = None, key: Name | None = None,
            reason: Text | None = None, at: Time | None = None,
            idempotency_key: IdempotencyKey = None, **recording: Unpack[Recording]) -> Record:
        """Mark a record as no longer true, and return it. History keeps it; no older value comes
        back."""
    async def temporal(self, *, key: Name | None = None, limit: Limit = 50, offset: Offset = 0,
            **reading: Unpack[Reading]) -> Page[Interval]:
        """List when each value of a key held, marking gaps, overlaps and late corrections."""
    async def versions(self, *, id: RecordId, as_of: AsOf = None, known_at: KnownAt = None,
            limit: Limit = 50, offset: Offset = 0) -> Page[Record]:
        """List a record with those that it replaced and that replaced it, oldest first."""
    async def explain(self, *, id: RecordId, as_of: AsOf = None, known_at: KnownAt = None,
            limit: Limit = 20, offset: Offset = 0) -> Explanation:
        """Explain one record: its state, why it no longer holds, what it replaced and what
        replaced it."""
    async def evidence(self, *, id: RecordId, limit: Limit = 20, offset: Offset = 0) -> Evidence:
        """Show what a record rests on: the turns and records that it cites, verbatim, and its
        sources."""
    async def content(self, *, id: RecordId, limit: int = 8000, offset: Offset = 0) -> Content:
        """Read a long record's text in parts."""
    async def impact(self, *, id: RecordId, as_of: AsOf = None, known_at: KnownAt = None,
            limit: Limit = 50, offset: Offset = 0) -> Impact:
        """List all that rests on a fact or another record, directly or through other records."""
    async def record_shown(self, *, ids: Sequence[Name], episode: Name | None = None,
            afresh: bool = False, actor: Actor = None, idempotency_key: IdempotencyKey = None,
            **scope: Unpack[InScope]) -> Showing:
        """Record which records an agent was shown, by id only, in the scope that it read in."""
    async def recall(self, *, query: str | None = None, kinds: Sequence[Name] = ...,
            tags: Sequence[Name] = ..., episode: OnlyEpisode = None, since: Time | None = None,
            until: Time | None = None, include_past: bool = False, min_score: MinScore = None,
            limit: Limit = 10, offset: Offset = 0, **weighing: Unpack[Weighing]) -> Recalled:
        """Search the turns, facts, memories and other records in view, best match first, with
        reasons."""
    async def context(self, *, query: str | None = None, episode: Name | None = None,
            budget: int = 2000, recent_turns: int = ..., min_score: float | None = None,
            new_to: Name | None = None, **reading: Unpack[Reading]) -> Context:
        """Build the memory block for a prompt: what is pinned, turns, values, decisions and
        memories."""
    async def coverage(self, *, questions: Sequence[Text | Question] = ...,
            probe: Name | None = None, top: Limit = 10, with_hits: bool = False, limit: Limit = 50,
            offset: Offset = 0, **reading: Unpack[Reading]) -> Coverage:
        """Ask many questions, and report which ones miss and which records none of them
        reaches."""
    async def reinforce(self, *, ids: Sequence[Name], helpful: bool = True, at: Time | None = None,
            idempotency_key: IdempotencyKey = None) -> Reinforcement:
        """Report that recalled records helped, or misled, so that they rank higher or lower next
        time."""
    async def consolidation(self, *, since: Time | None = None, limit: Limit = 20,
            offset: Offset = 0, **reading: Unpack[Reading]) -> Consolidation:
        """Report which records rose or faded with use, which are linked, and which look
        duplicated."""
    async def embed(self, *, model_folder: FilePath | None = None, url: Name | None = None,
            function: EmbeddingFunction | None = None, model: Name | None = None,
            allow_remote: bool = False, off: bool = False) -> Embeddings:
        """Let recall match by meaning: switch embeddings on, and embed every record that has no
        vector."""
    async def record_decision(self, *, title: Name, chosen: Text,
            alternatives: Sequence[AlternativeInput | Name] = ..., goal: str = '',
            assumptions: Sequence[Text] = ..., confidence: Share = 0.5,
            status: Literal['proposed', 'planned', 'in_progress', 'executed'] = 'proposed',
            review_after: ReviewAfter = None, at: HappenedAt = None, metadata: Metadata = None,
            episode: InEpisode = None, idempotency_key: IdempotencyKey = None,
            **deciding: Unpack[Deciding]) -> Decision:
        """Record a choice, the alternatives that were rejected, and the facts that would reopen
        each."""
    async def record_attempt(self, *, approach: Text, result: AttemptResult, observed: str = '',
            environment: str = '', lesson: str = '',
            reusable_when: Sequence[RuleInput | Text] = ..., decision: Name | None = None,
            at: HappenedAt = None, metadata: Metadata = None, episode: InEpisode = None,
            idempotency_key: IdempotencyKey = None, **recording: Unpack[Recording]) -> Attempt:
        """Record something that was tried and how it went, so that nobody repeats a failure."""
    async def update_decision(self, *, id: Name, status: NewStatus = None,
            superseded_by: Name | None = None, outcome: NewOutcome = None,
            lessons: Sequence[Text] = ..., new_evidence: NewEvidence = None,
            evidence_key: Name | None = None, review_after: ReviewAfter = None,
            acknowledge: bool = False, breaches: Sequence[Name] = ..., reason: Text | None = None,
            at: HappenedAt = None, idempotency_key: IdempotencyKey = None,
            **attribution: Unpack[Attribution]) -> Decision:
        """Change a decision: its status, outcome, evidence or review date, or supersede it."""
    async def review(self, *, facts: SuppliedFacts = None, changed_facts: ChangedFacts = ...,
            include_acknowledged: bool = False, limit: Limit = 50, offset: Offset = 0,
            **filtering: Unpack[Filtering]) -> Review:
        """List the decisions that are due: a rule is true, the date has passed or the outcome
        failed."""
    async def decisions(self, *, query: Query = None, status: Status | None = None,
            limit: Limit = 50, offset: Offset = 0, **reading: Unpack[Reading]) -> Page[Decision]:
        """List decisions, each with its status, confidence and outcome."""
    async def decision_history(self, *, id: Name, as_of: AsOf = None, known_at: KnownAt = None,
            limit: Limit = 100, offset: Offset = 0) -> Page[DecisionChange]:
        """List a decision's changes, oldest first: who made each, and how it moved the
        confidence."""
    async def attempts(self, *, query: Query = None, result: AttemptResult | None = None,
            decision: Name | None = None, facts: SuppliedFacts = None,
            changed_facts: ChangedFacts = ..., limit: Limit = 20, offset: Offset = 0,
            **reading: Unpack[Reading]) -> Page[Attempt]:
        """Find what was tried before, how it went, and whether it is `reusable` now."""
    async def record_todo(self, *, text: Text, due: Due = None, priority: TodoPriority = 'medium',
            status: Literal['backlog', 'todo', 'in_progress', 'blocked'] = 'todo',
            list: InList = None, recurrence: Repeats = None, contexts: Sequence[Name] = ...,
            tags: Sequence[Name] = ..., notes: Notes = None, parent: Parent = None,
            blocked_by: Sequence[Name] = ..., blocked_on: BlockedOn = None,
            time_zone: TimeZone = None, valid_from: Time | None = None, episode: InEpisode = None,
            idempotency_key: IdempotencyKey = None, **recording: Unpack[Recording]) -> Todo:
        """Record something that is to be done. It gets a short key, such as TODO-3."""
    async def update_todo(self, *, id: Name, status: TodoStatus | None = None,
            text: Text | None = None, due: Due = None, priority: TodoPriority | None = None,
            list: InList = None, recurrence: Repeats = None, contexts: Sequence[str] | None = None,
            tags: Sequence[str] | None = None, notes: Notes = None, parent: Parent = None,
            blocked_by: Sequence[str] | None = None, blocked_on: BlockedOn = None,
            move: Move | None = None, comment: Text | None = None,
            comment_type: CommentType | None = None, edit_comment: Name | None = None,
            time_zone: TimeZone = None, at: Time | None = None,
            idempotency_key: IdempotencyKey = None, **provenance: Unpack[Provenance]) -> Todo:
        """Complete or change a to-do, or comment on it. An empty text or list clears its field."""
    async def todos(self, *, query: str | None = None, id: Name | None = None,
            status: Sequence[TodoStatus] = ..., due: DueWithin = 'all', list: Name | None = None,
            priority: TodoPriority | None = None, context: Name | None = None,
            tags: Sequence[Name] = ..., parent: Name | None = None, include_closed: bool = False,
            time_zone: Name | None = None, limit: Limit = 50, offset: Offset = 0,
            **reading: Unpack[Reading]) -> TodoPage:
        """List to-dos by status, then manual order, priority and due date, with counts and
        lists."""
    async def record_todo_list(self, *, name: Name, description: str | None = None,
            prefix: Name | None = None, parent: str | None = None, archived: bool | None = None,
            remove: Literal['list', 'list_and_todos'] | None = None,
            **recording: Unpack[Recording]) -> TodoList:
        """Make a list of to-dos, or change, archive or remove the one of that name."""
    async def record_reminder(self, *, text: Text, at: Time | None = None,
            after: int | str | None = None, keywords: Sequence[Name] = ..., threshold: Share = 0.7,
            priority: int = 3, tags: Sequence[Name] = ..., time_zone: TimeZone = None,
            valid_from: Time | None = None, episode: InEpisode = None,
            idempotency_key: IdempotencyKey = None, **recording: Unpack[Recording]) -> Reminder:
        """Set a reminder for a time, a delay or keywords. Once due, it leads `context`."""
    async def reminders(self, *, query: str | None = None,
            status: ReminderStatus | Literal['all'] | None = None, tags: Sequence[Name] = ...,
            limit: Limit = 50, offset: Offset = 0, **reading: Unpack[Reading]) -> Page[Reminder]:
        """List reminders: the triggered ones by priority, then those to come, soonest first."""
    async def trust_verifier(self, *, name: Name, key: Name, reason: Reason = None,
            actor: Actor = None) -> Verifier:
        """Trust a verifier, so that the facts it attests become verified."""
    async def revoke_verifier(self, *, verifier: Name, reason: Reason = None,
            actor: Actor = None) -> Verifier:
        """Stop trusting a verifier. The facts that only it attested are no longer verified."""
    async def verifiers(self, *, limit: Limit = 100, offset: Offset = 0) -> Page[Verifier]:
        """List the verifiers that this ledger trusts, or once trusted."""
    async def attest(self, *, id: FactId, key_file: KeyFile, reference: Reference = None,
            actor: Actor = None) -> Fact:
        """Sign a fact as a trusted verifier and record the signature, which makes the fact
        verified."""
    async def sign_fact(self, *, id: FactId, key_file: KeyFile,
            reference: Reference = None) -> SignedFact:
        """Sign a fact as a verifier, without writing to the ledger."""
    async def submit_attestation(self, *, attestation: Submission, actor: Actor = None) -> Fact:
        """Record a trusted verifier's signature, which makes its fact verified."""
    async def record_entity(self, *, name: Name, type: Name | None = None,
            observations: Sequence[Text] = ..., aliases: Sequence[Name] = ...,
            properties: Properties = None, relations: Sequence[NewRelation] = ...,
            valid_from: ValidFrom = None, valid_to: ValidTo = None, episode: InEpisode = None,
            idempotency_key: IdempotencyKey = None, **recording: Unpack[Recording]) -> Entity:
        """Record a person, place or thing, or add to one. Its id never changes."""
    async def retract_entity(self, *, entity: EntityName, reason: Why = None, at: EndedAt = None,
            **recording: Unpack[Recording]) -> Page[Record]:
        """Retract an entity with its observations, aliases, relations and merged duplicates."""
    async def merge(self, *, entity: Name, into: Name, reason: Text | None = None,
            valid_from: ValidFrom = None, **recording: Unpack[Recording]) -> Merge:
        """Make two entities one. The duplicate's name becomes an alias, and nothing is lost."""
    async def link(self, *, subject: NodeName, type: RelationType, object: NodeName,
            properties: Properties = None, valid_from: ValidFrom = None, valid_to: ValidTo = None,
            episode: InEpisode = None, idempotency_key: IdempotencyKey = None,
            **recording: Unpack[Recording]) -> Relation:
        """Relate two entities, or any two records: `subject` `type` `object`."""
    async def unlink(self, *, subject: NodeName, object: NodeName, type: Name | None = None,
            reason: Why = None, at: EndedAt = None,
            **recording: Unpack[Recording]) -> Page[Relation]:
        """Retract the relations from `subject` to `object`, and return them. History keeps
        them."""
    async def confirm(self, *, id: RecordId, note: Text | None = None, at: Time | None = None,
            actor: Actor = None, source_class: SourceClass = 'agent_claimed',
            evidence: Sequence[Name] = ..., sources: Sequence[Name] = ...,
            idempotency_key: IdempotencyKey = None) -> Confirmation:
        """Record that something is still true. Its trust goes back to its confidence."""
    async def entities(self, *, name: Name | None = None, type: Name | None = None,
            limit: Limit = 50, offset: Offset = 0, **weighing: Unpack[Weighing]) -> Page[Entity]:
        """List entities with their aliases and observations, oldest first."""
    async def observations(self, *, entity: EntityName, limit: Limit = 100, offset: Offset = 0,
            **weighing: Unpack[Weighing]) -> Page[Observation]:
        """List an entity's observations, oldest first, each with its own provenance and trust."""
    async def neighbors(self, *, node: NodeName, direction: Direction = 'both',
            types: Types = None, limit: Limit = 50, offset: Offset = 0,
            **weighing: Unpack[Weighing]) -> Neighbors:
        """Show an entity with its observations, and list its relations with the record at each
        end."""
    async def traverse(self, *, node: NodeName, depth: Depth = 2, direction: Direction = 'both',
            types: Types = None, limit: Limit = 100, offset: Offset = 0,
            **weighing: Unpack[Weighing]) -> Walk:
        """List every record within `depth` relations of a node, nearest first, each once."""
    async def path(self, *, start: NodeName, end: NodeName, depth: Depth = 100,
            direction: Direction = 'both', types: Types = None,
            **weighing: Unpack[Weighing]) -> Route:
        """Find a shortest run of relations between two records."""
    async def graph(self, *, kinds: Kinds = None, types: Types = None, evidence: bool = False,
            max_nodes: Most = 1000, max_edges: Most = 20000,
            **weighing: Unpack[Weighing]) -> Overview:
        """Return the graph's nodes and edges, the best connected nodes first."""
    async def worklist(self, *, since: int | Time | None = None, trend: bool = False,
            kinds: Kinds = None, stale_days: float | None = None, half_life_days: HalfLife = None,
            all_projects: bool = False, as_of: AsOf = None, known_at: KnownAt = None,
            limit: Limit = 25, offset: Offset = 0, **scope: Unpack[InScope]) -> Worklist:
        """List what needs tidying: duplicates, conflicts, stale facts, hubs, islands, unlinked
        records."""
    async def tidy(self, *, root: Name | None = None, apply: Name | None = None,
            actor: Actor = None, limit: Limit = 100, offset: Offset = 0,
            **scope: Unpack[InScope]) -> Repairs:
        """Preview the safe repairs, then make them in one commit. Nothing is erased."""
    async def store_info(self) -> StoreInfo:
        """Describe the ledger: where it is, how much it holds and when it was last written."""
    async def list_episodes(self, *, project: OnlyProject = None, user: OnlyUser = None,
            limit: Limit = 50, offset: Offset = 0) -> Page[Episode]:
        """List the episodes (conversations), oldest first, with how many records each has."""
    async def tombstones(self, *, project: OnlyProject = None, user: OnlyUser = None,
            episode: OnlyEpisode = None, limit: Limit = 50, offset: Offset = 0) -> Page[Tombstone]:
        """List the erased records: what kind each was, and when, why and by whom it was erased."""
    async def events(self, *, kind: Name | None = None, actor: Name | None = None,
            record: Name | None = None, since: Time | None = None, until: Time | None = None,
            project: OnlyProject = None, user: OnlyUser = None, episode: OnlyEpisode = None,
            newest_first: bool = False, limit: Limit = 50, offset: Offset = 0) -> Page[Record]:
        """List the raw events in the order that they were recorded, each proved against the
        head."""
    async def diff(self, *, since: int | Time, until: int | Time | None = None,
            project: OnlyProject = None, user: OnlyUser = None, limit: Limit = 50,
            offset: Offset = 0) -> Diff:
        """List what was added, changed, retracted and erased between two points, oldest first."""
    async def verify(self, *, project: OnlyProject = None, user: OnlyUser = None,
            episode: OnlyEpisode = None, only: Only = ...,
            min_completeness: MinCompleteness = None, expect: FilePath | None = None,
            probe: Sequence[Text] = ..., checkpoint: Sequence[FilePath] = ...,
            since: FilePath | None = None, key: FilePath | None = None,
            tsa_root: FilePath | None = None, checks: Sequence[OwnCheck] = ...,
            limit: FindingsLimit = 50, offset: Offset = 0) -> Report:
        """Run the eight checks on the whole ledger, or on one project, user or episode."""
    async def audit(self, *, project: OnlyProject = None, user: OnlyUser = None,
            episode: OnlyEpisode = None, only: Only = ...,
            min_completeness: MinCompleteness = None, limit: FindingsLimit = 10,
            offset: Offset = 0) -> Report:
        """Check that nothing was lost, edited, made up or left behind by an erasure."""
    async def audit_summary(self, *, project: OnlyProject = None, user: OnlyUser = None,
            limit: Limit = 20, offset: Offset = 0) -> Page[EpisodeAudit]:
        """Audit each episode on its own, and give one line for each."""
    async def dismiss(self, *, finding: Name, reason: Text, actor: Actor = None) -> Record:
        """Record that a warning was reviewed, so that reports count it apart."""
    async def checkpoint(self) -> SignedHead:
        """Get the ledger's signed head, to keep somewhere else."""
    async def prove(self, *, id: Name | None = None, header_only: bool = False,
            since: Text | None = None, until: Text | None = None) -> Proof:
        """Prove one record, one erasure, or that one checkpoint extends another."""
    async def timestamp(self, *, url: Text, tsa_root: FilePath | None = None) -> Timestamp:
        """Have an outside authority stamp the head, and record its answer. Only a hash is sent."""
    async def subject(self, *, user: Name | None = None, identifiers: Sequence[Name] = ...,
            without_others: bool = False, limit: Limit | None = 100,
            offset: Offset = 0) -> Subject:
        """Find all that is held on one person, in every field of every project, with its
        history."""
    async def erase(self, *, ids: Sequence[Name] | None = None, key: Name | None = None,
            text: Text | None = None, episode: Name | None = None, project: Name | None = None,
            user: Name | None = None, agent: Name | None = None, run: Name | None = None,
            all_projects: bool = False, cascade: bool = True, reason: CaseReference = None,
            actor: Actor = None, dry_run: DryRun = False, previewed: Previewed = None) -> Erasure:
        """Destroy records for good, with what was drawn from them. Selectors combine with AND."""
    async def redact(self, *, id: RecordId, text: Text, also: Sequence[Name] = ...,
            reason: CaseReference = None, actor: Actor = None,
            dry_run: DryRun = False) -> Redaction:
        """Take some words out of one record for good, and keep the rest of it."""
    async def erasures(self, *, known_at: KnownAt = None, limit: Limit = 20,
            offset: Offset = 0) -> Page[PastErasure]:
        """List the erasures, newest first, each with what its receipt says."""
    async def hold(self, *, reason: Name, ids: Sequence[Name] | None = None,
            key: Name | None = None, text: Text | None = None, episode: Name | None = None,
            project: OnlyProject = None, user: Name | None = None, agent: Name | None = None,
            run: Name | None = None, actor: Actor = None) -> Hold:
        """Place a legal hold: what it covers, now or later, cannot be erased until it is
        released."""
    async def release_hold(self, *, id: Name, reason: Reason = None, actor: Actor = None) -> Hold:
        """Release a legal hold, so that what it covered can be erased again."""
    async def holds(self, *, include_released: bool = False, limit: Limit = 50,
            offset: Offset = 0) -> Page[Hold]:
        """List the legal holds that stand, oldest first."""
    async def create_token(self, *, name: Name, role: TokenRole, user: Name | None = None,
            project: Name | None = None, expires: Time | None = None, reason: Reason = None,
            actor: Actor = None) -> NewToken:
        """Create a token for a server's client, with a name, a role and optionally a scope."""
    async def revoke_token(self, *, name: Name, reason: Reason = None,
            actor: Actor = None) -> Page[Token]:
        """Revoke a token. Running servers refuse its next call, and no restore brings it back."""
    async def tokens(self, *, limit: Limit = 100, offset: Offset = 0) -> Page[Token]:
        """List the named tokens, oldest first, with those that have ended."""
    async def set_retention(self, *, days: Days | None = None, remove: bool = False,
            project: Project = ..., kind: Name | None = None, reason: Reason = None,
            actor: Actor = None) -> RetentionRule:
        """Record how long a project keeps a kind of record, in place of any earlier rule."""
    async def retention_rules(self, *, project: OnlyProject = None, limit: Limit = 50,
            offset: Offset = 0) -> Page[RetentionRule]:
        """List the retention rules in force."""
    async def apply_retention(self, *, project: OnlyProject = None, reason: CaseReference = None,
            actor: Actor = None, dry_run: DryRun = False, previewed: Previewed = None) -> Erasure:
        """Erase the records that are older than their retention rule allows."""
    async def import_file(self, *, path: FilePath | Sequence[FilePath],
            format: Format | None = None, project: Name = ..., user: Name | None = None,
            mapping: FilePath | None = None, encoding: Name | None = None,
            date_order: DateOrder | None = None, skip_invalid: bool = False,
            if_shifted: IfShifted = 'stop', retract_missing: bool = False, dry_run: bool = False,
            offset: Offset = 0) -> ImportReport:
        """Import another memory store, notes, a transcript, a table or source code, all or
        nothing."""
    async def export(self, *, file: FilePath, format: Format_ | None = None,
            headers_only: bool = False, mask: bool = False, kinds: Sequence[Kind] | None = None,
            project: OnlyProject = None, user: OnlyUser = None, agent: Name | None = None,
            run: Name | None = None, as_of: AsOf = None, known_at: KnownAt = None,
            overwrite: bool = False, reason: Reason = None, actor: Actor = None) -> Export:
        """Write out the whole ledger, or its current state as JSON, CSV, GraphML or MCP memory."""
    async def markdown_sync(self, *, folder: FilePath, mode: Mode = 'both',
            project: OnlyProject = None, user: OnlyUser = None, agent: Name | None = None,
            run: Name | None = None, dry_run: bool = False, actor: Actor = None) -> MarkdownSync:
        """Push memories to a folder as Markdown files, and pull edits back as events."""
    async def backup(self, *, file: FilePath, reason: Reason = None,
            actor: Actor = None) -> Backup:
        """Take a consistent, verified copy in one file, while writers run."""
    async def backups(self, *, verify: Name | None = None, all_copies: bool = False,
            limit: Limit = 50, offset: Offset = 0) -> Page[CopyState]:
        """List the backups, newest first, each with its state. Or verify one."""
    async def purge_backups(self, *, keep: int, reason: Reason = None, actor: Actor = None,
            dry_run: bool = False) -> Purge:
        """Delete all but the newest backups, and record each deletion."""
    async def record_destruction(self, *, copy: Name, reason: Reason = None,
            actor: Actor = None) -> CopyState:
        """Record that a backup, export or import source was destroyed, so that later receipts say
        so."""
    async def restore(self, *, file: FilePath, erasures: FilePath | None = None,
            key: FilePath | None = None, reason: Reason = None, actor: Actor = None,
            dry_run: bool = False, if_unsure: IfUnsureArgument = 'stop') -> Restore:
        """Replace the ledger with a backup, and erase again all that was erased since."""
    async def erasure_list(self) -> ErasureList:
        """Get a signed list of all that was erased, to keep with your backups. It holds no
        content."""
    async def key(self) -> Keys:
        """Get the public key that signed the head, in C2SP form, for a reviewer to keep."""
    async def request_key(self) -> Key_:
        """Make this home's key for the ledger, for a writer that has one to enrol."""
    async def enrol_key(self, *, key: FilePath, reason: Reason = None,
            actor: Actor = None) -> Key_:
        """Let a second writer sign, by endorsing its key with this home's."""
    async def rotate_key(self, *, reason: Reason = None, actor: Actor = None) -> Key_:
        """Retire this home's key for a new one that it endorses."""
    async def share(self, *, url: Url, schema: Schema = ..., name: ReplicaName = None) -> Sharing:
        """Move the ledger's log to PostgreSQL, so that other hosts can join it."""
    async def unshare(self, *, force: bool = False, reason: Reason = None,
            actor: Actor = None) -> Unsharing:
        """Take a shared ledger back into this one file."""
    async def replicas(self) -> Replicas:
        """List the replicas of a shared ledger, and whether each has checked every erasure."""
    async def remove_replica(self, *, replica: Name, reason: Reason = None,
            actor: Actor = None) -> ReplicaState:
        """Record that a replica is out of use, so that receipts no longer wait for it."""
    async def adopt(self, *, reason: Reason = None, actor: Actor = None,
            if_unsure: IfUnsureArgument = 'stop') -> Adoption:
        """Accept this file and its keys although they are not what this home witnessed."""
    async def rebuild(self) -> Rebuilt:
        """Remake every projection and the search index from the events."""
