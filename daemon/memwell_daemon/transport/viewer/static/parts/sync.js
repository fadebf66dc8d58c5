// How sync stands, in a few words: for the side bar, and the head of its own page.

import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { to } from "../lib/route.js";

/** Its tone, and what to call it. */
export function standing({ problem, last_success, pending, set_aside, spaces, unshared }) {
  if (problem) return ["bad", "Not connected"];
  if (!last_success) return ["warn", "Connecting"];
  const isTroubled = set_aside || unshared.length || spaces.some((space) => space.problem);
  if (isTroubled) return ["warn", "Needs attention"];
  return ["good", pending ? "Sending" : "Up to date"];
}

export function syncState(state) {
  const [tone, name] = standing(state);
  const counts = [
    state.pending > 0 && `${number(state.pending)} pending`,
    state.set_aside > 0 && `${number(state.set_aside)} set aside`,
  ];
  return h(
    "a",
    { href: to("sync") },
    h(`span.dot.${tone}`),
    h("span", `Sync: ${name.toLowerCase()}`, h("small", counts.filter(Boolean).join(", "))),
  );
}
