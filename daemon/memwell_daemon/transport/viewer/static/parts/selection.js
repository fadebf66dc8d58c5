// A list whose rows can be ticked, under a bar that acts on the ticked ones.

import { fill, h, stored } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { to } from "../lib/route.js";
import { hitRow, hitText } from "./hit.js";
import { notice, skip } from "./pieces.js";

// By address, so that both outlast a visit to a memory. A tick belongs to one revision.
const states = new Map();
const mark = ({ id, revision }) => `${id}@${revision}`;

/**
 * `actions` are from bulk.js. Each is given the ticked hits, and a function to call with the reply
 * of `bulk`. `extras` gives a hit's options for `hitRow`.
 */
export function selectable(hits, actions, extras = () => ({})) {
  if (!states.has(location.hash)) states.set(location.hash, { ticked: new Set(), leftOut: [] });
  const state = states.get(location.hash);
  const ticked = () => hits.filter((hit) => state.ticked.has(mark(hit)));
  let lastClicked = null;

  function tick(some, isOn) {
    for (const hit of some) state.ticked[isOn ? "add" : "delete"](mark(hit));
    showTicks();
  }

  function onclick(event, at) {
    const from = event.shiftKey ? (lastClicked ?? at) : at;
    lastClicked = at;
    tick(hits.slice(Math.min(from, at), Math.max(from, at) + 1), event.target.checked);
  }

  function settled({ done, left_out }, staysTicked = false) {
    state.ticked = new Set(staysTicked ? done.map(mark) : []);
    state.leftOut = left_out;
  }

  const boxes = hits.map((_, at) =>
    h("input", {
      type: "checkbox",
      "aria-label": "Select",
      onclick: (event) => onclick(event, at),
    }),
  );
  const all = h("input", {
    id: "select-all",
    type: "checkbox",
    "aria-label": "Select all on this page",
    "data-key": "*",
    onchange: () => tick(hits, all.checked),
  });
  const [count, buttons] = [h("span"), h("div.controls")];

  function showTicks() {
    const chosen = ticked();
    hits.forEach((hit, at) => (boxes[at].checked = chosen.includes(hit)));
    all.checked = chosen.length === hits.length;
    all.indeterminate = chosen.length > 0 && !all.checked;
    fill(count, chosen.length ? `${number(chosen.length)} selected` : "Select all");
    fill(
      buttons,
      actions
        .filter(({ suits }) => hits.some(suits))
        .map(({ symbol, label, key, suits, handler }) =>
          h(
            "button.button",
            {
              "data-key": key,
              title: `${label} (${key})`,
              disabled: !chosen.some(suits),
              onclick: handler(chosen, settled),
            },
            icon(symbol),
            h("span", label),
          ),
        ),
    );
  }

  showTicks();
  return [
    leftOutNotice(state, hits),
    h(
      "div.selection",
      { "data-passing": true },
      h("label", all, count),
      buttons,
      hits.length > 1 && skip("past the list", ".past-list"),
    ),
    h(
      "ul.hits.selectable",
      hits.map((hit, at) => hitRow(hit, { ...extras(hit, at), tick: h("label.tick", boxes[at]) })),
    ),
    h("div.past-list"),
  ];
}

function leftOutNotice(state, hits) {
  const { leftOut } = state;
  if (!leftOut.length) return null;
  const entry = ({ id, reason }) => {
    const hit = hits.find((each) => each.id === id);
    const link = { href: to(`memory/${id}`), "data-quotes": id };
    const name = hit ? h("a.text", link, hitText(hit)) : h("span.id", id);
    return h("li", name, h("span.muted", stored(reason)));
  };
  const dismiss = () => {
    state.leftOut = [];
    element.remove();
  };
  const element = notice(
    "warn",
    h(
      "p",
      h("b", `${counted(leftOut.length, "memory was", "memories were")} left out. `),
      h("button.link", { onclick: dismiss }, "Dismiss"),
    ),
    h("ul.left-out", leftOut.map(entry)),
  );
  return element;
}
