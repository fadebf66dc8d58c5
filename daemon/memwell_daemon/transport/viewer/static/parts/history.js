// A memory's revisions as diffs, among the other things that happened to it.

import { diff } from "../lib/diff.js";
import { h, stored } from "../lib/dom.js";
import { asText, capital, counted, moment, preview, when, words } from "../lib/format.js";
import { tagLine } from "../lib/tags.js";
import { isCode } from "../lib/text.js";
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
  "metadata_text",
  "valid_from",
  "valid_to",
  "expires_at",
  "review_at",
  "thread",
  "speaker",
  "private_to",
  "personal",
];
const TIME = /^valid_|_at$/;
const AT_A_TIME = 15;
const CONTEXT = 200; // characters on each side of a change

export const ownRevisions = ({ id, history }) => history.filter((each) => each.id === id);

/** The ids of the memories that it replaced, and of those that they had. */
export function eldersOf({ id, history }) {
  const chain = new Set([id]);
  for (const later of chain)
    for (const each of history) if (each.superseded_by === later) chain.add(each.id);
  return [...chain].slice(1);
}

export function history(memory, events) {
  const revisions = ownRevisions(memory).map((after, index, all) => ({
    at: after.recorded_at,
    draw: () => revision(all[index - 1], after, memory),
  }));
  const elders = eldersOf(memory);
  const relatives = [...new Map(memory.history.map((each) => [each.id, each])).values()]
    .filter(({ id }) => id !== memory.id)
    .map((other) => ({ at: other.recorded_at, draw: () => relative(other, memory, elders) }));
  const others = events
    .filter(({ event }) => !event.startsWith("revision "))
    .map((told) => ({ at: told.at, draw: () => happening(told, memory.id) }));
  const entries = [...relatives, ...revisions, ...others];
  entries.sort((a, b) => a.at.localeCompare(b.at)).reverse();
  const list = h("ol.timeline", { "data-quotes": memory.id, "data-quietly": true });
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
    old !== text && difference(old, text, after.kind),
    FIELDS.map((name) => fieldChange(name, before[name], after[name])),
  ];
}

export function difference(before, after, kind, only) {
  const runs = diff(before, after).filter(
    ({ change }) => !only || change === "same" || change === only,
  );
  return h(
    isCode(after, kind) ? "div.diff.code" : "div.diff",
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

/** The person behind a revision, wherever there is more than one that it could be. */
export const reviser = ({ revised_by }, { shared }) =>
  (revised_by || shared) && h("span.chip", "by ", revised_by ? stored(revised_by) : "you");

function revision(before, after, memory) {
  const text = asText(after.content);
  return h(
    "li.major",
    h(
      "p.line",
      h("b", `Revision ${after.revision}`),
      agentName(after.author),
      reviser(after, memory),
      when(after.recorded_at),
    ),
    before ? changes(before, after) : difference(text, text, after.kind),
  );
}

/** Another memory in the same chain of supersessions. */
function relative(other, memory, elders) {
  const text = asText(other.content);
  const how = elders.includes(other.id)
    ? "which this one replaced"
    : other.id === memory.superseded_by
      ? "which replaced this one"
      : "in the same line of replacements";
  return h(
    "li.relative",
    { "data-quotes": other.id },
    h(
      "p.line",
      h("span", h("b", "Another memory"), ", ", memoryLink(other.id), `, ${how}`),
      agentName(other.author),
      teammate(other),
      when(other.recorded_at),
    ),
    difference(text, text, other.kind),
  );
}

function fieldChange(name, before, after) {
  const [old, now] = [before, after].map((value) => spelled(value, name));
  return (
    old !== now &&
    h(
      "p.changed",
      h("span.muted", capital(words(name.replace(/_text$/, "")))),
      old && h("del", stored(old)),
      now && h("ins", stored(now)),
    )
  );
}

function spelled(value, name) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return tagLine(value);
  return value && TIME.test(name) ? moment(value) : String(value ?? "");
}

function happening({ at, event, id, text }, own) {
  const isAboutPair = /^(link|merged|unmerged)/.test(event);
  const name = (each) => (each === own ? "this" : memoryLink(each));
  const [relation, other] = text.split(" ");
  const told = isAboutPair
    ? [name(id), " ", stored(words(relation)), " ", name(other)]
    : stored(preview(text));
  const line = h("p.line", h("b", capital(words(event))), h("span.muted", told), when(at));
  return h("li", { "data-quotes": id }, line);
}
