// A checkpoint, and the labels of a session.

import { h, stored } from "../lib/dom.js";
import { counted, span } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { current } from "../lib/route.js";
import { memoryText } from "../lib/text.js";

const PARTS = {
  task: "Working on",
  state: "State",
  summary: "Summary",
  completed: "Done",
  pending: "To do",
  blockers: "Blocked by",
  next_action: "Next",
};
const STATES = {
  interrupted: ["span.chip.warn", "interrupted"],
  elsewhere: ["span.chip", "on another machine"],
};

export function progress(checkpoint) {
  const said = Object.entries(PARTS).filter(([name]) => checkpoint[name]?.length);
  return (
    said.length > 0 &&
    h(
      "dl.progress",
      said.map(([name, label]) => [
        h(`dt.${name}`, label),
        h(
          "dd",
          [checkpoint[name]].flat().map((line) => h("p", { dir: "auto" }, memoryText(line))),
        ),
      ]),
    )
  );
}

export function sessionLabels({ state, project, branch, started_at, ended_at, memories }) {
  const length = span((ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at));
  return h(
    "div.labels",
    STATES[state] && h(...STATES[state]),
    project !== current().project && h("span.project", stored(project)),
    branch && h("span.branch", icon("branch"), stored(branch)),
    state !== "elsewhere" && h("span", length),
    h("span", counted(memories, "memory", "memories")),
  );
}
