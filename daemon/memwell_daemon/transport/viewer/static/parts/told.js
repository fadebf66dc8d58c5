// What a session was told and when, and what has become of each memory since.

import { look } from "../lib/api.js";
import { h, stored } from "../lib/dom.js";
import { moment, preview } from "../lib/format.js";
import { to } from "../lib/route.js";
import { memoryText } from "../lib/text.js";
import { empty, kindChip, pager } from "./pieces.js";

const PAGE = 20;
const MOMENTS = {
  brief: "The brief, from a hook",
  recall: "The brief, from recall",
  resume: "On resuming",
  prompt: "At a prompt",
  file: "At a file",
  failure: "At a failed command",
  rules: "The rules",
};
const FATES = {
  revised: "revised since",
  superseded: "superseded",
  merged: "merged",
  archived: "archived",
  expired: "expired",
};

export async function whatWasTold(session, offset) {
  const { occasions, has_more } = await look("told", { session, limit: PAGE, offset });
  if (!occasions.length && !offset) {
    return empty(
      "brief",
      "Nothing is on record",
      "This lists each brief, and what hooks put before the agent. The record stays on the machine where the session ran.",
    );
  }
  return [
    h("ol.timeline.told", occasions.map(occasion)),
    pager({ size: PAGE, shown: occasions.length, hasMore: has_more }),
  ];
}

function occasion({ at, moment: sort, is_subagent, items }) {
  return h(
    "li.major",
    h(
      "p.line",
      h("b", MOMENTS[sort]),
      is_subagent && h("span.chip", "for a subagent"),
      h("time", moment(at)),
    ),
    items.length ? h("ul.hits", items.map(item)) : h("p.muted", "It named no memory."),
  );
}

function item({ id, fate, text = "", title, kind, successor }) {
  const row = (body, ...labels) => [h("div.body", body), h("div.labels", labels)];
  if (fate === "erased")
    return h("li.hit", row(h("span.id.muted", id), h("span.chip.bad", "erased")));
  const lead = title && h("b", stored(title), ": ");
  const words = h("span.text", { dir: "auto" }, lead, memoryText(preview(text), kind));
  if (fate === "instruction")
    return h("li.hit", { "data-quotes": id }, row(words, h("span.chip", "standing instruction")));
  return h(
    FATES[fate] ? "li.hit.outdated" : "li.hit",
    { "data-item": true, "data-quotes": id },
    row(
      h("a.open", { href: to(`memory/${id}`), "data-open": true }, words),
      FATES[fate] && h("span.chip.warn", FATES[fate]),
      successor && h("a", { href: to(`memory/${successor}`) }, "What replaced it"),
      kindChip(kind),
    ),
  );
}
