"""Coverage: which questions recall misses, and which records no question reaches."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, NotRequired, TypedDict, Unpack

from msgspec import Meta

from ...ledger.base import progress
from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import Scoped
from ...ledger.snapshot import Snapshot
from ...projections.state.view import View
from ...recall import ranking
from ...text.folding import Phrases
from ..core.arguments import Limit, Name, Offset, Reading, Text, doc, view_of
from ..core.operation import operation
from ..core.results import Page, Result, page

_MOST_QUESTIONS = 10_000
_LABEL_CHARS = 120
_PROBE_WORDS = 12


class Question(TypedDict):
    """Every entry of `expected` must be found. An entry that is a list needs one item."""

    question: Text
    expected: NotRequired[Sequence[Text | Sequence[Text]]]


class Miss(Result, frozen=True, kw_only=True):
    """`missing` lists what was expected and is in none of the hits. `top_ids` are the best hits."""

    question: str
    missing: list[str]
    top_ids: list[str]


class Unreached(Result, frozen=True, kw_only=True):
    id: str
    kind: str
    text: str


class Reach(Result, frozen=True, kw_only=True):
    reached: int
    total: int


class Coverage(Result, frozen=True, kw_only=True):
    """A question with no expected answer is not judged, unless it has no hit at all.

    `hits` counts, for each record that was reached, the questions that reached it.
    """

    questions: int
    answered: int
    not_judged: int
    misses: Page[Miss]
    reach: dict[str, Reach]
    unreached: Page[Unreached]
    hits: dict[str, int]
    notes: list[str]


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
    misses, not_judged = [], 0
    for done, (question, target) in enumerate(work, 1):
        seqs = [seq for seq, _ in ranking.rank(view, question["question"], limit=top)]
        hits.update(seqs)
        if miss := _judge(view, question, target, seqs):
            misses.append(miss)
        elif target is None and not question.get("expected"):
            not_judged += 1
        progress.report("Asking", done, len(work))
    unreached = sorted(seq for seqs in findable.values() for seq in seqs if seq not in hits)
    return Coverage(
        questions=len(work),
        answered=len(work) - len(misses) - not_judged,
        not_judged=not_judged,
        misses=page(misses[offset : offset + limit], len(misses), offset),
        reach={
            kind: Reach(reached=sum(seq in hits for seq in seqs), total=len(seqs))
            for kind, seqs in findable.items()
        },
        unreached=page(
            [_unreached(view, seq) for seq in unreached[offset:][:limit]], len(unreached), offset
        ),
        hits={snapshot.event(seq).id: count for seq, count in hits.most_common()},
        notes=notes,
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


def _judge(view: View, question: Question, target: int | None, seqs: list[int]) -> Miss | None:
    loaded = [view.load(seq, Scoped) for seq in seqs]
    texts = [body.display_text() for _, body, _ in loaded]
    ids = [event.id for event, _, _ in loaded]
    groups = [[one] if isinstance(one, str) else one for one in question.get("expected", ())]
    missing = [
        " or ".join(group)
        for group in groups
        if set(group).isdisjoint(ids) and not Phrases(group).found_in_any(texts)
    ]
    if target is not None and target not in seqs:
        missing.append(view.snapshot.event(target).id)
    if missing or not seqs:
        return Miss(question=question["question"], missing=missing, top_ids=ids[:3])
    return None


def _unreached(view: View, seq: int) -> Unreached:
    event, body, _ = view.load(seq, Scoped)
    text = body.display_text()
    if len(text) > _LABEL_CHARS:
        text = f"{text[:_LABEL_CHARS]} (cut; `content` gives all of it)"
    return Unreached(id=event.id, kind=body.KIND, text=text)
