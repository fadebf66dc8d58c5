// One session: where its work stands, what happened in it, and what it was told.

import { look } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, counted, moment, preview } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { here, to } from "../lib/route.js";
import { memoryText } from "../lib/text.js";
import { agentName, pager, tabs } from "../parts/pieces.js";
import { progress, sessionLabels } from "../parts/progress.js";
import { whatWasTold } from "../parts/told.js";

const PAGE = 50;
const NAMES = { memory: "Remembered", injected: "Was told" };

export async function session({ id, offset, query }) {
  const showsTold = query.get("show") === "told";
  const paging = showsTold ? { limit: 1 } : { limit: PAGE, offset };
  const [timeline, told] = await Promise.all([
    look("explore", { view: "timeline", session: id, ...paging }),
    showsTold && whatWasTold(id, offset),
  ]);
  const shown = timeline.session;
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
    tabs("show", [
      ["", "Timeline"],
      ["told", "What it was told"],
    ]),
    told || [
      h("ol.timeline", timeline.events.map(event)),
      pager({ size: PAGE, shown: timeline.events.length, hasMore: Boolean(timeline.next_offset) }),
    ],
  ];
}

function event({ at, what, text, id, checkpoint, ids = [] }) {
  const line = h(
    "p.line",
    h("b", NAMES[what] ?? capital(what)),
    h("time", moment(at)),
  );
  if (checkpoint) return h("li.major", line, progress(checkpoint));
  if (what === "injected") {
    const count = ids.length > 0 && `: ${counted(ids.length, "memory", "memories")}`;
    const href = here({ show: "told" });
    return h("li", line, h("a", { href }, capital(text.split(":")[0]), count));
  }
  if (!id) return h("li", line, text && h("p", { dir: "auto" }, text));
  return h(
    "li",
    { "data-item": true, "data-quotes": id },
    line,
    h(
      "a.open",
      { href: to(`memory/${id}`), "data-open": true, dir: "auto" },
      h("span", memoryText(preview(text))),
    ),
  );
}
