// The keyboard. A control with `data-key` is pressed by that key, and j and k visit `data-item`s.

import { h } from "../lib/dom.js";
import { current, go, to } from "../lib/route.js";
import { switchTheme } from "../lib/theme.js";
import { dialog } from "./dialog.js";

const AFTER_G = {
  b: "browse",
  s: "search",
  c: "captured",
  r: "review",
  t: "sessions",
  i: "brief",
  g: "graph",
};
export const FILTERS = "main :is(.facets a, .facets input, .filters select)";
const SECOND_KEY_MS = 1500;
const HELP = {
  Everywhere: [
    ["/", "Search"],
    ["n", "New memory"],
    ["j k", "Next, previous item"],
    ["Enter", "Open it"],
    ["Esc", "Close, or go back"],
    ["[ ]", "Previous, next page"],
    ["u", "Undo, while it is offered"],
    [".", "Refresh, while it is offered"],
    ["d", "Light or dark"],
    ["?", "This help"],
  ],
  "Go to": [
    ["g b", "Browse"],
    ["g s", "Search"],
    ["g c", "Captured"],
    ["g r", "Review"],
    ["g t", "Sessions"],
    ["g i", "Brief"],
    ["g g", "Graph"],
  ],
  "A list": [
    ["f", "Go to the filters"],
    ["s", "Select this row"],
    ["*", "Select all, or none"],
    ["a", "Archive or drop them"],
    ["r", "Restore them"],
    ["y", "Keep them"],
    ["t", "Tag or untag them"],
    ["x", "Erase them"],
  ],
  "A memory": [
    ["e", "Edit"],
    ["Ctrl Enter", "Save"],
    ["p", "Pin or unpin"],
    ["a", "Archive or restore"],
    ["x", "Erase"],
  ],
  "The graph": [
    ["← ↑ → ↓", "Move between nodes"],
    ["Shift →", "Pan"],
    ["Space", "Expand"],
    ["f", "Find"],
    ["m", "Show more"],
    ["+ -", "Zoom"],
    ["0", "Fit"],
  ],
};

const ACTIONS = {
  "/": () => document.querySelector("#query").select(),
  j: () => step(1),
  k: () => step(-1),
  s: () => document.activeElement.closest("[data-item]")?.querySelector("[type=checkbox]")?.click(),
  f: () => document.querySelector(FILTERS)?.focus(),
  d: switchTheme,
  "?": showHelp,
  Escape: () => current().id && history.back(),
};

let gPressedAt = -Infinity;

export function onKey(event) {
  if (event.defaultPrevented || event.isComposing || event.ctrlKey || event.metaKey || event.altKey)
    return;
  if (document.querySelector("dialog[open]") || !document.querySelector("#query")) return;
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) {
    if (event.key !== "Escape") return;
    event.preventDefault();
    return document.querySelector("main").focus({ preventScroll: true });
  }
  const page = event.timeStamp - gPressedAt < SECOND_KEY_MS && AFTER_G[event.key];
  gPressedAt = event.key === "g" && !page ? event.timeStamp : -Infinity;
  const control = [...document.querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key === event.key,
  );
  if (page) go(to(page));
  else if (control) control.click();
  else if (ACTIONS[event.key]) ACTIONS[event.key]();
  else return;
  event.preventDefault();
}

export function showHelp() {
  const group = ([title, keys]) =>
    h(
      "section",
      h("h3", title),
      h(
        "dl",
        keys.map(([pressed, does]) => [
          h(
            "dt",
            pressed.split(" ").map((key) => h("kbd", key)),
          ),
          h("dd", does),
        ]),
      ),
    );
  dialog("Keyboard", h("div.help", Object.entries(HELP).map(group)), h("button.button", "Close"));
}

function step(by) {
  const items = [...document.querySelectorAll("[data-item]")];
  const at = items.findIndex((item) => item.contains(document.activeElement));
  const next = items[at < 0 ? 0 : at + by];
  (next?.querySelector("[data-open]") ?? next)?.focus();
  if (next instanceof HTMLElement) next.scrollIntoView({ block: "nearest" });
}
