// How sync stands: the hub, what waits or was set aside, and who shares each project.

import { look } from "../lib/api.js";
import { h, stored } from "../lib/dom.js";
import { counted, number, prose, when } from "../lib/format.js";
import { to } from "../lib/route.js";
import { empty, heading, notice } from "../parts/pieces.js";
import { standing } from "../parts/sync.js";

const NEVER = "None since the start";
const RETRIED = "That blocks nothing, and Memwell tries again each time that it starts.";

export async function sync() {
  const { sync: state } = await look("overview");
  if (!state) {
    return empty(
      "lock",
      "This machine does not sync",
      "Its memories stay here. `memctl sync connect URL` connects it to a hub, for a team or for your own machines.",
    );
  }
  const [tone, name] = standing(state);
  const place = ["As ", h("b", stored(state.role)), state.hub && [" at ", stored(state.hub)]];
  const figure = (label, value) => h("div.card", h("dt", label), h("dd", value));
  const inSpaces = state.spaces.reduce((sum, space) => sum + space.set_aside, 0);
  return [
    heading("Sync", place, h(`span.chip.${tone}`, name)),
    state.problem &&
      notice(
        "bad",
        h("p", prose(state.problem)),
        prose("Changes wait here meanwhile. `memctl sync now` tries again at once."),
      ),
    h(
      "dl.figures",
      figure("Last success", state.last_success ? when(state.last_success) : NEVER),
      figure("Pending", number(state.pending)),
      figure("Set aside", number(state.set_aside)),
      state.waiting > 0 && figure("Waiting for earlier records", number(state.waiting)),
    ),
    setAside(state.set_aside - inSpaces, state.reasons),
    state.unshared.map(unshared),
    h("h2.section", "What is shared"),
    state.spaces.length
      ? h("div.spaces", state.spaces.map((each) => space(each, state.role)))
      : h("p.muted", prose("Nothing yet. Run `memctl sync share`, `join` or `devices`.")),
  ];
}

function space({ project, members, excluded, pending, set_aside, reasons, problem }, role) {
  const member = ([name, level]) =>
    h("li", h("span", stored(name), name === role && " (you)"), h("span.chip", level));
  const href = to("browse", { project });
  const leftOut = excluded.length > 0 && [" Left out: ", stored(excluded.join(", ")), "."];
  return h(
    "article.card",
    h(
      "div.line",
      h("h3", project ? h("a", { href }, stored(project)) : "Your devices"),
      pending > 0 && h("span.muted", `${number(pending)} pending`),
    ),
    project
      ? h("ul.members", { "aria-label": "Members" }, Object.entries(members).map(member))
      : h("p.muted", "Only you can read this.", leftOut),
    problem && notice("bad", prose(problem)),
    setAside(set_aside, reasons),
  );
}

function unshared(project) {
  return notice(
    "warn",
    h("p", h("b", "An admin has ended the sharing of ", stored(project), ".")),
    prose("What you have stays here. `memctl sync leave PROJECT` ends this warning."),
  );
}

function setAside(count, reasons) {
  return (
    count > 0 &&
    notice(
      "warn",
      h("p", h("b", `${counted(count, "record")} set aside.`), ` ${RETRIED}`),
      h(
        "ul.reasons",
        reasons.map((reason) => h("li", prose(reason))),
      ),
    )
  );
}
