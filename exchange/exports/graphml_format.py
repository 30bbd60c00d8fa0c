"""Current state as GraphML: records are nodes, and relations and evidence are edges."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape

from ...ledger.base.values import value_text
from .state import Item, State, label_of

_ATTRIBUTES = (
    *("label", "kind", "type", "key", "value", "observations", "properties", "tags"),
    *("project", "user", "agent", "run", "valid_from", "valid_to", "recorded_at"),
    *("actor", "source_class", "confidence", "details"),
)
_STRUCTURE = ("id", "text", "name", "subject", "object", "subject_name", "object_name")
_EVIDENCE = {"evidence": "cites", "covers": "covers", "carries": "carries"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def lines(state: State) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for owner in ("node", "edge"):
        for name in _ATTRIBUTES:
            key = f'id="{owner}_{name}" for="{owner}" attr.name="{name}"'
            yield f'<key {key} attr.type="{"double" if name == "confidence" else "string"}"/>\n'
    yield '<graph id="tallybook" edgedefault="directed">\n'
    yield from _elements(state)
    yield "</graph>\n</graphml>\n"


def _elements(state: State) -> Iterator[str]:
    observed: defaultdict[str, list[str]] = defaultdict(list)
    # The records that something is said of, each with its name, until they have a node.
    wanted: dict[str, str] = {}
    for item in state.items("observation"):
        observed[item["about"]].append(item["content"])
        wanted[item["about"]] = item["name"]
    relations = list(state.items("relation"))
    for item in relations:
        wanted |= {item[end]: item.get(f"{end}_name", item[end]) for end in ("subject", "object")}
    nodes, evidence = set(), []
    for kind in state.kinds:
        for item in () if kind in ("observation", "relation") else state.items(kind):
            nodes.add(item["id"])
            for field, link in _EVIDENCE.items():
                evidence += [(item["id"], link, target) for target in item.get(field, ())]
            yield _node(item["id"], item | {"label": label_of(item)}, observed)
    for outside, name in wanted.items():
        if outside not in nodes:
            yield _node(outside, {"label": name}, observed)
    for item in relations:
        place = f'id="{item["id"]}" source="{item["subject"]}" target="{item["object"]}"'
        yield _element("edge", place, item | {"label": item["type"]})
    for source, link, target in evidence:
        if target in nodes:
            fields = {"label": link, "kind": "evidence", "type": link}
            yield _element("edge", f'source="{source}" target="{target}"', fields)


def _node(record_id: str, item: Item, observed: dict[str, list[str]]) -> str:
    if record_id in observed:
        item = item | {"observations": observed[record_id]}
    return _element("node", f'id="{record_id}"', item)


def _element(owner: str, place: str, item: Item) -> str:
    rest = {name: one for name, one in item.items() if name not in (*_ATTRIBUTES, *_STRUCTURE)}
    fields = item | {"details": rest} if rest else item
    data = "".join(
        f'<data key="{owner}_{name}">{_text(value_text(fields[name]))}</data>'
        for name in _ATTRIBUTES
        if name in fields
    )
    return f"<{owner} {place}>{data}</{owner}>\n"


def _text(text: str) -> str:
    spelled = _NOT_IN_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return escape(spelled, quote=False).replace("\r", "&#13;")
