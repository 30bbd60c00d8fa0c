// The records in the list beside the graph, and the nodes that stand for them.

import { h } from "../dom.js";
import { cut } from "../format.js";
import { opens } from "../route.js";
import { badge, kindTag, recordText } from "../widgets.js";

/** An observation is drawn as its entity, and a relation as its ends. */
export function drawn(stage, records) {
  const ids = records.flatMap((record) => record.nodes ?? [record.id]);
  return ids.map((id) => stage.scene.model.indexOf.get(id)).filter((node) => node !== undefined);
}

/** It opens the record, unless `attributes` say otherwise. */
export function entry(stage, record, attributes, ...more) {
  const node = () => drawn(stage, [record])[0] ?? -1;
  const [point, leave] = [() => stage.point(node()), () => stage.point(-1)];
  const pointing = { onpointerenter: point, onpointerleave: leave, onfocus: point, onblur: leave };
  return h(
    "li",
    h(
      "a.hit",
      { ...opens(record.id), ...pointing, ...attributes },
      h(
        "span.row",
        kindTag(record.kind),
        node() < 0 && badge("not drawn", "plain"),
        record.superseded_facts?.length > 0 && badge("outdated", "warn"),
      ),
      "label" in record ? h("bdi", cut(record.label, 130)) : recordText(record, 130),
      more,
    ),
  );
}
