"""Placing an outside recall's hits on the graph, and measuring what it finds and misses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, get_args

import msgspec

from ...ledger.base.errors import Conflict, OutOfScope
from ...memory.core.arguments import Text
from ...memory.graph.nodes import Node
from ...memory.graph.overview import NODE_KINDS
from ...memory.search.coverage import Question
from ...operations import OPERATIONS
from ...recall.endpoint import ModelFailed
from ...text.folding import Phrases
from ..core.service import Service
from .outside_recall import OutsideRecall, Returned

# The worst first.
Verdict = Literal["missed", "only_in_answer", "not_judged", "answered"]
_MOST_HITS = 10


class Asking(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`reading` says which records are in view, as for `graph`."""

    questions: Annotated[list[Text | Question], msgspec.Meta(min_length=1, max_length=1_000)]
    reading: dict[str, Any] = {}


class OutsideHit(msgspec.Struct, frozen=True):
    """`id`, `kind` and `label` are null if no record in view has the name."""

    name: str
    text: str
    id: str | None = None
    kind: str | None = None
    label: str | None = None


class Asked(msgspec.Struct, frozen=True):
    """`missing` is in none of the hits. `unanswered` is not in the composed answer, if any."""

    question: str
    verdict: Verdict
    missing: list[str]
    unanswered: list[str]
    answer: str | None
    hits: list[OutsideHit]


class Measured(msgspec.Struct, frozen=True):
    """`reach` has, for each kind, how many records were reached and how many there are."""

    address: str
    asked: list[Asked]
    reach: dict[str, dict[str, int]]
    hits: dict[str, int]


def measure(service: Service, recall: OutsideRecall, asking: Asking) -> Measured:
    if service.is_masked:
        raise Conflict("The outside recall is not asked under a mask: its replies have none.")
    if within := service.client().within:
        raise OutOfScope(f"The outside recall cannot be confined to {within}.")
    whole = {"kinds": NODE_KINDS, "max_nodes": 1_000_000, "max_edges": 1}
    nodes: list[Node] = service.run(OPERATIONS["graph"], asking.reading | whole).nodes
    # A record's whole name goes before another's short one, and then the best connected first.
    by_name = {name: node for node in nodes[::-1] for name in _short_names(node)}
    by_name |= {name: node for node in nodes[::-1] for name in (node.label.casefold(), node.id)}
    asked = []
    for one in asking.questions:
        question = Question(question=one) if isinstance(one, str) else one
        try:
            returned, answer = recall.ask(question["question"])
        except ModelFailed as cause:
            # The other program's fault, which a client must not take for this server's.
            raise Conflict(str(cause)) from None
        hits = [_placed(hit, by_name) for hit in returned[:_MOST_HITS]]
        asked.append(_judged(question, hits, answer))
    asked.sort(key=lambda one: get_args(Verdict).index(one.verdict))
    counts = Counter(id for one in asked for id in {hit.id for hit in one.hits} if id)
    reached = Counter(node.kind for node in nodes if node.id in counts)
    reach = {
        kind: {"reached": reached[kind], "total": total}
        for kind, total in Counter(node.kind for node in nodes).items()
    }
    return Measured(recall.address, asked, reach, dict(counts))


def _short_names(node: Node) -> Iterator[str]:
    label = node.label.casefold()
    if node.kind == "fact":
        yield label.partition(" = ")[0]
    elif node.kind == "memory":
        yield label.rpartition("/")[2]


def _placed(hit: Returned, by_name: dict[str, Node]) -> OutsideHit:
    name = hit.name.strip().casefold()
    if node := by_name.get(name) or by_name.get(name.removesuffix(".md")):
        return OutsideHit(hit.name, hit.text, node.id, node.kind, node.label)
    return OutsideHit(hit.name, hit.text)


def _judged(question: Question, hits: list[OutsideHit], answer: str | None) -> Asked:
    groups = [[one] if isinstance(one, str) else one for one in question.get("expected", ())]

    def absent(wanted: Sequence[Sequence[str]], texts: list[str]) -> list[Sequence[str]]:
        return [group for group in wanted if not Phrases(group).found_in_any(texts)]

    missing = absent(groups, [text for hit in hits for text in (hit.text, hit.name)])
    verdict: Verdict = "answered" if groups else "not_judged" if hits else "missed"
    if missing:
        verdict = "missed" if absent(missing, [answer or ""]) else "only_in_answer"
    unanswered = absent(groups, [answer]) if answer else []
    said = ([" or ".join(group) for group in one] for one in (missing, unanswered))
    return Asked(question["question"], verdict, next(said), next(said), answer, hits)
