// A memory as one row of a list.

import { h, stored } from "../lib/dom.js";
import { preview, when } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { current, to } from "../lib/route.js";
import { memoryText } from "../lib/text.js";
import { kindChip, tagLink } from "./pieces.js";

const SHOWN_TAGS = 6;

/** A hit leaves out its state if that is "active". */
export const isActive = ({ state = "active" }) => state === "active";

/** `show` turns the text into nodes. The rest are the page's own additions, by their places. */
export function hitRow(hit, { show = (text) => text, tick, under, beside, below } = {}) {
  return h(
    "li.hit",
    { "data-item": true, "data-quotes": hit.id },
    tick,
    h(
      "div.body",
      h(
        "a.open",
        { href: to(`memory/${hit.id}`), "data-open": true },
        hit.title && h("strong", { dir: "auto" }, show(hit.title)),
        h(
          "span.text",
          { dir: "auto" },
          hit.speaker && h("b", stored(hit.speaker), ": "),
          hitText(hit, show),
        ),
      ),
      labels(hit),
      under,
    ),
    beside,
    below,
  );
}

export const hitText = ({ text, kind, is_json }, show) =>
  memoryText(preview(text), is_json ? "json" : kind, show);

export function labels(hit) {
  return h(
    "div.labels",
    kindChip(hit.kind),
    marks(hit),
    hit.project !== current().project && h("span.project", stored(hit.project)),
    when(hit.observed_at),
    hit.earlier && h("span.chip", "a later note"),
    hit.by_former_words && h("span.chip", "replaces what matched"),
    hit.revision > 1 && h("span", `revision ${hit.revision}`),
    hit.tags?.slice(0, SHOWN_TAGS).map(passedOver),
  );
}

/** Tab passes a row's tags, which the filters offer too. */
const passedOver = (tag) => Object.assign(tagLink(tag), { tabIndex: -1 });

/** Names the teammate who wrote it, if one did. */
export const teammate = ({ person }) => person && h("span.chip", "by ", stored(person));

/** What a reader must know before trusting it. It takes a hit, or a whole memory. */
export function marks(shown) {
  const { pinned, state = "active", stale, contradicts, review = [], private_to } = shown;
  return [
    teammate(shown),
    shown.personal && h("span.chip", icon("lock"), "personal"),
    pinned && h("span.chip.pinned", icon("pin"), "pinned"),
    state !== "active" && h("span.chip", state),
    private_to && h("span.chip", icon("lock"), "private to ", stored(private_to)),
    stale && h("span.chip.warn", "stale"),
    contradicts && h("span.chip.bad", "in conflict"),
    review.map((mark) => h(`span.chip.${mark.endsWith("verified") ? "good" : "warn"}`, mark)),
  ];
}
