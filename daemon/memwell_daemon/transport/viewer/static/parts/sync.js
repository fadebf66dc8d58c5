// How sync stands, for the side bar.

import { h, stored } from "../lib/dom.js";
import { number, prose, when } from "../lib/format.js";

/** The members are those of the project on view, if it is shared. */
export function syncState(state, project) {
  const members = state.spaces.find((space) => space.project === project)?.members;
  const troubles = state.spaces.flatMap((space) => [space.problem, ...space.reasons]);
  return [
    h("h2", "Sync"),
    h("p", state.last_success ? ["Last success ", when(state.last_success)] : "No success yet"),
    h("p", `${number(state.pending)} pending, ${number(state.set_aside)} set aside`),
    members && h("p", "Members: ", stored(Object.keys(members).join(", "))),
    [...new Set([state.problem, ...troubles])].map((text) => text && h("p.trouble", prose(text))),
  ];
}
