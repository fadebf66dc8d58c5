// Who is at work now, and who has been.

import { look } from "../lib/api.js";
import { h, stored } from "../lib/dom.js";
import { clock, counted, day } from "../lib/format.js";
import { EVERY_PROJECT, to } from "../lib/route.js";
import { lanes } from "../parts/lanes.js";
import { agentName, empty, heading, pager, projectName } from "../parts/pieces.js";
import { progress, sessionLabels } from "../parts/progress.js";

const PAGE = 30;

export async function sessions({ project, offset }) {
  const [listed, overview] = await Promise.all([
    look("explore", { view: "sessions", project, limit: PAGE, offset }),
    look("overview"),
  ]);
  const live = overview.live.filter(
    (each) => project === EVERY_PROJECT || listed.project.split(",").includes(each.project),
  );
  if (!listed.sessions.length && !offset) {
    return empty(
      "sessions",
      "No sessions yet",
      "A session begins when an agent calls `recall`, or a hook does so for it. `memctl setup` connects your agents.",
    );
  }
  const past = listed.sessions.filter(({ id }) => !live.some((each) => each.id === id));
  return [
    heading("Sessions", [
      live.length ? `${counted(live.length, "agent")} at work` : "No agent is at work",
      " in ",
      projectName(listed.project),
    ]),
    live.length > 0 && h("div.live", live.map(liveCard)),
    listed.sessions.length > 0 && lanes(listed.sessions),
    [...Map.groupBy(past, ({ started_at }) => day(started_at))].map(([date, those]) => [
      h("h2.section", date),
      h("ol.timeline", those.map(entry)),
    ]),
    pager({ size: PAGE, shown: listed.sessions.length, hasMore: Boolean(listed.next_offset) }),
  ];
}

function goal(session) {
  return h(
    "a.goal",
    { href: to(`session/${session.id}`), "data-open": true, dir: "auto" },
    session.goal || "No goal given",
  );
}

function liveCard(session) {
  const { task, blockers, next_action } = session.checkpoint ?? {};
  return h(
    "article.card",
    { "data-item": true },
    h("p.line", h("span.pulse"), h("b", stored(session.agent))),
    goal(session),
    progress({ task, blockers, next_action }),
    sessionLabels(session),
  );
}

function entry(session) {
  const { summary, blockers, next_action } = session.checkpoint ?? {};
  return h(
    "li.major",
    { "data-item": true },
    h("p.line", goal(session), agentName(session.agent), h("time", clock(session.started_at))),
    progress({ summary, blockers, next_action }),
    sessionLabels(session),
  );
}
