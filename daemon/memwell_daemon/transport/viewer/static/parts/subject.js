// The notes on one subject over time, and saying which of them replaces which.

import { h, stored } from "../lib/dom.js";
import { day, moment } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { current, to } from "../lib/route.js";
import { linking } from "./actions.js";
import { hitText, isActive, marks } from "./hit.js";
import { agentName, kindChip } from "./pieces.js";

/** Each note is settled against the one whose id is given, which the list calls `name`. */
export function subject({ id, notes }, name) {
  const at = notes.findIndex(({ memory }) => memory.id === id);
  const own = notes[at].memory;
  const row = (note, index) => {
    const { memory, author } = note;
    const { observed_at } = memory;
    return h(
      `li${index === at ? ".major" : ""}${isActive(memory) ? "" : ".ended"}`,
      { "data-item": true, "data-quotes": memory.id },
      h(
        "div.labels",
        h("time", { datetime: observed_at, title: moment(observed_at) }, day(observed_at)),
        agentName(author),
        kindChip(memory.kind),
        marks(memory),
        index === at && own.project !== current().project && h("span.project", stored(own.project)),
        note.is_distinct && h("span.chip.good", "both are true"),
        index === at && h("span.chip.pinned", name),
      ),
      h(
        "a.open",
        { href: to(`memory/${memory.id}`), "data-open": true },
        memory.title && h("strong", { dir: "auto" }, memory.title),
        h("span.said", { dir: "auto" }, hitText(memory)),
      ),
      index !== at && h("div.controls", choices(own, note, index < at, name)),
    );
  };
  return h("ol.card.timeline.subject", notes.map(row));
}

function choices(own, { memory: other, is_distinct }, isEarlier, name) {
  const button = (symbol, label, ...link) =>
    h("button.button", { onclick: linking(...link) }, symbol && icon(symbol), label);
  const takeBack = (label, ...pair) => button("undo", label, ...pair, "Taken back.", "end");
  if (other.superseded_by === own.id) return takeBack("Bring it back", own, "supersedes", other);
  if (!isActive(own) || !isActive(other)) return null;
  if (is_distinct) return takeBack("Take that back", own, "distinct", other);
  return [
    isEarlier
      ? button("check", `Replace it with ${name}`, own, "supersedes", other, "Replaced.")
      : button("check", `It replaces ${name}`, other, "supersedes", own, "Replaced."),
    button(null, "Both are true", own, "distinct", other, "Both stand."),
  ];
}
