// A memory's revisions as diffs, among the other things that happened to it.

import { diff } from "../lib/diff.js";
import { h, stored } from "../lib/dom.js";
import { asText, capital, counted, preview, when, words } from "../lib/format.js";
import { teammate } from "./hit.js";
import { agentName, memoryLink } from "./pieces.js";

const FIELDS = [
  "title",
  "kind",
  "key",
  "tags",
  "importance",
  "confidence",
  "pinned",
  "origin",
  "files",
  "sources",
  "metadata",
  "valid_from",
  "valid_to",
  "expires_at",
  "review_at",
  "thread",
  "speaker",
  "private_to",
];
const AT_A_TIME = 15;
const CONTEXT = 200; // characters on each side of a change

export function history(memory, events) {
  const revisions = memory.history.map((after, index, all) => ({
    at: after.recorded_at,
    draw: () => revision(all[index - 1], after),
  }));
  const others = events
    .filter(({ event }) => !event.startsWith("revision "))
    .map((told) => ({ at: told.at, draw: () => happening(told, memory.id) }));
  const entries = [...revisions, ...others].sort((a, b) => a.at.localeCompare(b.at)).reverse();
  const list = h("ol.timeline");
  const earlier = h("button.button", { onclick: showMore }, "Earlier");
  function showMore() {
    list.append(...entries.splice(0, AT_A_TIME).map(({ draw }) => draw()));
    earlier.hidden = !entries.length;
  }
  showMore();
  return [list, earlier];
}

export function changes(before, after) {
  const [old, text] = [asText(before.content), asText(after.content)];
  return [
    old !== text && difference(old, text),
    FIELDS.map((name) => fieldChange(name, before[name], after[name])),
  ];
}

export function difference(before, after, only) {
  const runs = diff(before, after).filter(
    ({ change }) => !only || change === "same" || change === only,
  );
  return h(
    "div.diff",
    { dir: "auto" },
    runs.map(({ change, text }) =>
      change === "same" ? folded(text) : h(change === "added" ? "ins" : "del", text),
    ),
  );
}

function folded(text) {
  if (text.length < 4 * CONTEXT) return text;
  const middle = text.slice(CONTEXT, -CONTEXT);
  const onclick = (event) => event.target.replaceWith(middle);
  const fold = h(
    "button.fold",
    { type: "button", onclick },
    counted(middle.length, "unchanged character"),
  );
  return [text.slice(0, CONTEXT), fold, text.slice(-CONTEXT)];
}

function revision(before, after) {
  const text = asText(after.content);
  return h(
    "li.major",
    h(
      "p.line",
      h("b", `Revision ${after.revision}`),
      agentName(after.author),
      teammate(after),
      when(after.recorded_at),
    ),
    before ? changes(before, after) : difference(text, text),
  );
}

function fieldChange(name, before, after) {
  const [old, now] = [before, after].map(spelled);
  return (
    old !== now &&
    h(
      "p.changed",
      h("span.muted", capital(words(name))),
      old && h("del", stored(old)),
      now && h("ins", stored(now)),
    )
  );
}

function spelled(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.join(", ");
  return value && typeof value === "object"
    ? JSON.stringify(value).replace(/^\{\}$/, "")
    : String(value ?? "");
}

function happening({ at, event, id, text }, own) {
  const isAboutPair = /^(link|merged|unmerged)/.test(event);
  const name = (each) => (each === own ? "this" : memoryLink(each));
  const [relation, other] = text.split(" ");
  const told = isAboutPair
    ? [name(id), " ", stored(words(relation)), " ", name(other)]
    : stored(preview(text));
  return h("li", h("p.line", h("b", capital(words(event))), h("span.muted", told), when(at)));
}
