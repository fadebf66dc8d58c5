// What is said about the selected node.

import { h, stored } from "../lib/dom.js";
import { capital, counted, number, preview, words } from "../lib/format.js";
import { to } from "../lib/route.js";
import { memoryText } from "../lib/text.js";
import { kindChip } from "../parts/pieces.js";

const MOST_LISTED = 12;

export function pageOf({ type, name }) {
  if (type === "project") return to("browse", { project: name });
  return type === "entity" ? to("search", { q: name }) : to(`${type}/${name}`);
}

export const tally = ({ shown, total, is_cut }) =>
  `${number(shown)} of ${is_cut ? "at least " : ""}${counted(total, "memory", "memories")} shown`;

/** `share` says how much of what is around it is drawn, once it has been expanded. */
export function described(node, around, share, { onexpand, onfocus }) {
  const neighbour = ({ other, edge }) => {
    const relation = stored(words(edge.relation));
    return h(
      "li",
      h(
        "button",
        { onclick: () => onfocus(other) },
        h("small", edge.source === node ? [relation, " →"] : ["← ", relation]),
        h("span.text", { dir: "auto" }, preview(other.label)),
      ),
    );
  };
  const first = around.length > MOST_LISTED && `The first ${MOST_LISTED} of `;
  return [
    h(
      "div.labels",
      node.kind && kindChip(node.kind),
      capital(node.type),
      node.type !== "project" && node.project && h("span.project", stored(node.project)),
    ),
    node.label !== node.text && h("h2", { dir: "auto" }, node.label),
    node.text && h("p", { dir: "auto" }, memoryText(preview(node.text), node.kind)),
    h(
      "div.controls",
      h("a.button.primary", { href: pageOf(node) }, node.type === "entity" ? "Search" : "Open"),
      h("button.button", { onclick: () => onexpand(node) }, "Expand"),
      h("a.button", { href: to("graph", { [node.type]: node.name }) }, "Start here"),
    ),
    share && h("p.muted", `Around it: ${tally(share)}`),
    h("h3", first, counted(around.length, "connection"), " drawn"),
    h("ul.links", around.slice(0, MOST_LISTED).map(neighbour)),
  ];
}
