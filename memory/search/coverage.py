"""Coverage: which questions recall misses, and which records no question reaches."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, NotRequired, TypedDict, Unpack

from msgspec import Meta

from ...ledger.base import progress
from ...ledger.base.errors import InvalidInput
from ...ledger.base.values import value_text
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.records import FactBody, TurnBody
from ...ledger.snapshot import Snapshot
from ...projections.state.outdated import changed_since
from ...projections.state.view import View
from ...recall import ranking
from ...text.folding import Phrases
from ..core.arguments import Limit, Name, Offset, Reading, Text, doc, view_of
from ..core.operation import operation
from ..core.results import Page, Result, page
from ..graph.nodes import label_of

_MOST_QUESTIONS = 10_000
_LABEL_CHARS = 120
_PROBE_WORDS = 12
_WORST_FIRST = ("missed", "not_judged", "answered")


class Question(TypedDict):
    """Every entry of `expected` must be found. An entry that is a list needs one item."""

    question: Text
    expected: NotRequired[Sequence[Text | Sequence[Text]]]


class Miss(Result, frozen=True, kw_only=True):
    """`missing` lists what was expected and is in none of the hits. `top_ids` are the best hits."""

    question: str
    missing: list[str]
    top_ids: list[str]


class QuestionHit(Result, frozen=True, kw_only=True):
    """It is `outdated` if it is a turn, and something drawn from it no longer holds."""

    id: str
    kind: str
    label: str
    outdated: bool


class AskedQuestion(Result, frozen=True, kw_only=True):
    """Of what is `missing`, `outdated` has what is only in a turn that no longer holds."""

    question: str
    verdict: Literal["missed", "not_judged", "answered"]
    missing: list[str]
    outdated: list[str]
    hits: list[QuestionHit]


class Unreached(Result, frozen=True, kw_only=True):
    id: str
    kind: str
    text: str


class Reach(Result, frozen=True, kw_only=True):
    reached: int
    total: int


class Coverage(Result, frozen=True, kw_only=True):
    """A question with no expected answer is not judged, unless it has no hit at all.

    `hits` counts, for each record that was reached, the questions that reached it. `asked` has
    every question, the missed ones first, if `with_hits` was set.
    """

    questions: int
    answered: int
    not_judged: int
    misses: Page[Miss]
    reach: dict[str, Reach]
    unreached: Page[Unreached]
    hits: dict[str, int]
    notes: list[str]
    asked: Page[AskedQuestion] | None = None


@operation("read")
def coverage(
    snapshot: Snapshot,
    *,
    questions: Annotated[
        Sequence[Text | Question],
        Meta(max_length=_MOST_QUESTIONS, description="Each is text, or {question, expected}."),
    ] = (),
    probe: Annotated[Name | None, doc("Ask for each record of this kind by its own words.")] = None,
    top: Annotated[Limit, doc("How many hits of each question count.")] = 10,
    with_hits: Annotated[bool, doc("Also list every question with its hits.")] = False,
    limit: Limit = 50,
    offset: Offset = 0,
    **reading: Unpack[Reading],
) -> Coverage:
    """Ask many questions, and report which ones miss and which records none of them reaches.

    Call it to find the blind spots of recall before a user does.
    """
    if not questions and probe is None:
        raise InvalidInput("coverage needs `questions`, or a kind to `probe`, such as fact.")
    view = view_of(snapshot, reading)
    findable = _by_kind(view, ranking.findable(view))
    asked = [Question(question=one) if isinstance(one, str) else one for one in questions]
    probes, notes = _probes(view, findable, probe)
    work = [(one, None) for one in asked] + probes
    hits: Counter[int] = Counter()
    judged = []
    for done, (question, target) in enumerate(work, 1):
        seqs = [seq for seq, _ in ranking.rank(view, question["question"], limit=top)]
        hits.update(seqs)
        judged.append(_judge(view, question, target, seqs))
        progress.report("Asking", done, len(work))
    judged.sort(key=lambda one: _WORST_FIRST.index(one.verdict))
    verdicts = Counter(one.verdict for one in judged)
    shown = judged[offset : offset + limit]
    misses = [
        Miss(question=one.question, missing=one.missing, top_ids=[hit.id for hit in one.hits[:3]])
        for one in shown
        if one.verdict == "missed"
    ]
    unreached = sorted(seq for seqs in findable.values() for seq in seqs if seq not in hits)
    return Coverage(
        questions=len(work),
        answered=verdicts["answered"],
        not_judged=verdicts["not_judged"],
        misses=page(misses, verdicts["missed"], offset),
        reach={
            kind: Reach(reached=sum(seq in hits for seq in seqs), total=len(seqs))
            for kind, seqs in findable.items()
        },
        unreached=page(
            [_unreached(view, seq) for seq in unreached[offset:][:limit]], len(unreached), offset
        ),
        hits={snapshot.event(seq).id: count for seq, count in hits.most_common()},
        notes=notes,
        asked=page(shown, len(judged), offset) if with_hits else None,
    )


def _by_kind(view: View, seqs: list[int]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for seq in seqs:
        found.setdefault(view.load_live(seq, Scoped)[1].KIND, []).append(seq)
    return found


def _probes(
    view: View, findable: dict[str, list[int]], kind: str | None
) -> tuple[list[tuple[Question, int | None]], list[str]]:
    if kind is None:
        return [], []
    if kind not in findable:
        raise InvalidInput(
            f"There is no {kind!r} record in view to probe. "
            f"In view: {', '.join(findable) or 'none'}."
        )
    seqs = findable[kind]
    probes: list[tuple[Question, int | None]] = []
    for seq in seqs[-_MOST_QUESTIONS:]:
        _, body, _ = view.load(seq, Scoped)
        words = body.slot_key() or " ".join(body.display_text().split()[:_PROBE_WORDS])
        probes.append((Question(question=words), seq))
    is_cut = len(probes) < len(seqs)
    return probes, [
        f"Only the newest {len(probes):,} of {len(seqs):,} were probed."
    ] if is_cut else []


class _Found(NamedTuple):
    """A hit, with the values drawn from it that no longer hold."""

    id: str
    body: Scoped
    changed: list[str]

    def has(self, answers: Sequence[str]) -> bool:
        return self.id in answers or Phrases(answers).found_in(self.body.display_text())

    def still_gives(self, answer: str) -> bool:
        """The rest of a turn counts only where the part that has changed can be told from it."""
        if answer == self.id or not self.has([answer]):
            return answer == self.id
        return all(
            self.has([value])
            and not Phrases([value]).found_in(answer)
            and not Phrases([answer]).found_in(value)
            for value in self.changed
        )


def _found(view: View, seq: int) -> _Found:
    event, body, _ = view.load(seq, Scoped)
    changed = changed_since(view, event) if isinstance(body, TurnBody) else ()
    return _Found(event.id, body, [*map(_value_of, changed)])


def _value_of(event: Event) -> str:
    if isinstance(body := event.body, FactBody):
        return value_text(body.value)
    return body.display_text() if isinstance(body, Scoped) else ""


def _judge(view: View, question: Question, target: int | None, seqs: list[int]) -> AskedQuestion:
    found = [_found(view, seq) for seq in seqs]
    groups = [[one] if isinstance(one, str) else one for one in question.get("expected", ())]
    unmet = [
        group for group in groups if not any(hit.still_gives(one) for hit in found for one in group)
    ]
    missing = [*map(" or ".join, unmet)]
    if target is not None and target not in seqs:
        missing.append(view.snapshot.event(target).id)
    is_judged = bool(groups) or target is not None
    return AskedQuestion(
        question=question["question"],
        verdict="missed" if missing or not seqs else "answered" if is_judged else "not_judged",
        missing=missing,
        outdated=[" or ".join(group) for group in unmet if any(hit.has(group) for hit in found)],
        hits=[
            QuestionHit(
                id=hit.id,
                kind=hit.body.KIND,
                label=label[:_LABEL_CHARS] + "…" * (len(label) > _LABEL_CHARS),
                outdated=bool(hit.changed),
            )
            for hit in found
            for label in [label_of(hit.body)]
        ],
    )


def _unreached(view: View, seq: int) -> Unreached:
    event, body, _ = view.load(seq, Scoped)
    text = body.display_text()
    if len(text) > _LABEL_CHARS:
        text = f"{text[:_LABEL_CHARS]} (cut; `content` gives all of it)"
    return Unreached(id=event.id, kind=body.KIND, text=text)
