// Finds nodes by their words, and the memories that match but are not drawn.

import { look } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number, preview } from "../lib/format.js";
import { current, to } from "../lib/route.js";
import { complain } from "../parts/dialog.js";
import { hueOf, wordsOf } from "./shapes.js";

const MOST_LISTED = 6;
const PAUSE_MS = 300; // in typing, before the store is searched

export const beingSought = () => document.getElementById("find-node")?.value ?? "";

/** Gives its `element`, and `update` for when the graph has changed. */
export function finder(layout, canvas, sought) {
  const field = h("input", {
    id: "find-node",
    type: "search",
    value: sought,
    dir: "auto",
    autocomplete: "off",
    "aria-label": "Find in the graph",
    placeholder: "Find a node",
    title: "Find a node (f)",
    "data-key": "f",
    onclick: () => field.focus(),
    onfocus: () => canvas.select(null),
    oninput: update,
  });
  // Safari gives no focus to a button that is pressed, and without the focus the list closes.
  const results = h("div.card", { onmousedown: (event) => event.preventDefault() });
  let timer;

  function update() {
    const text = field.value.trim();
    const found = text ? matching(layout, text) : null;
    canvas.mark(found);
    const row = (node) =>
      h("button", { onclick: () => canvas.focus(node) }, entry(node, wordsOf(node)));
    fill(
      results,
      found && h("h3", { role: "status" }, `${number(found.length)} in the graph`),
      found?.slice(0, MOST_LISTED).map(row),
    );
    clearTimeout(timer);
    if (text) timer = setTimeout(() => addUndrawn(text, timer).catch(complain), PAUSE_MS);
  }

  async function addUndrawn(query, turn) {
    const found = await look("search", { project: current().project, query, limit: 30 });
    const undrawn = found.results.filter(({ id }) => !layout.nodes.has(`memory:${id}`));
    if (turn !== timer || !field.value.trim() || !undrawn.length) return;
    const row = (hit) =>
      h("a", { href: to("graph", { memory: hit.id }) }, entry(hit, hit.title ?? hit.text));
    results.append(h("h3", "Not drawn. Start from:"), ...undrawn.slice(0, MOST_LISTED).map(row));
  }

  function onkeydown(event) {
    const stops = [field, ...results.querySelectorAll("a, button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step) stops[stops.indexOf(event.target) + step]?.focus();
    else if (event.key === "Enter" && event.target === field) stops[1]?.click();
    else if (event.key === "Escape") {
      field.value = "";
      update();
      canvas.element.focus();
    } else return;
    event.preventDefault();
  }

  update();
  return { element: h("div.finder", { onkeydown }, field, results), update };
}

/** The nodes that have each word, the best connected first. */
function matching(layout, text) {
  const wanted = text.toLowerCase().split(/\s+/);
  const isFound = ({ label, text, name }) =>
    name === wanted[0] || wanted.every((word) => `${label} ${text}`.toLowerCase().includes(word));
  return [...layout.nodes.values()].filter(isFound).sort((a, b) => b.degree - a.degree);
}

function entry(node, label) {
  return [h("span.dot", { "--hue": hueOf(node) }), h("span.text", { dir: "auto" }, preview(label))];
}
