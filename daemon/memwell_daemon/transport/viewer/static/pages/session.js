// One session: where its work stands, and what happened in it.

import { look } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, moment, preview } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { to } from "../lib/route.js";
import { agentName, pager } from "../parts/pieces.js";
import { progress, sessionLabels } from "../parts/progress.js";

const PAGE = 50;

export async function session({ id, offset }) {
  const told = await look("explore", { view: "timeline", session: id, limit: PAGE, offset });
  const shown = told.session;
  const standing = progress(shown.checkpoint ?? {});
  return [
    h(
      "header.heading",
      h(
        "div",
        h(
          "div.labels",
          agentName(shown.agent),
          shown.state === "open" && h("span.chip.good", "live"),
        ),
        h("h1", { dir: "auto" }, shown.goal || "A session with no goal given"),
        sessionLabels(shown),
      ),
      h("a.button", { href: to("graph", { session: id }) }, icon("graph"), "Open in the graph"),
    ),
    standing && [h("h2.section", "Where it stands"), h("div.card.standing", standing)],
    h("h2.section", "Timeline"),
    h("ol.timeline", told.events.map(event)),
    pager({ size: PAGE, shown: told.events.length, hasMore: Boolean(told.next_offset) }),
  ];
}

function event({ at, what, text, id, checkpoint, ids }) {
  const line = h(
    "p.line",
    h("b", what === "memory" ? "Remembered" : capital(what)),
    h("time", moment(at)),
  );
  if (checkpoint) return h("li.major", line, progress(checkpoint));
  if (ids) {
    const links = ids.map((each) => [" ", h("a", { href: to(`memory/${each}`) }, each)]);
    return h("li", line, h("p", text.split(":")[0], ":", links));
  }
  if (!id) return h("li", line, text && h("p", { dir: "auto" }, text));
  return h(
    "li",
    { "data-item": true },
    line,
    h("a.open", { href: to(`memory/${id}`), "data-open": true, dir: "auto" }, preview(text)),
  );
}
