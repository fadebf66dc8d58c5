// One memory: what it says, its fields, what it is linked to, and its history.

import { look } from "../lib/api.js";
import { h, stored } from "../lib/dom.js";
import { moment, words } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { to } from "../lib/route.js";
import { isCode, memoryText } from "../lib/text.js";
import { actions } from "../parts/actions.js";
import { Draft, draftOf } from "../parts/drafts.js";
import { beginEdit, editor, showTrouble } from "../parts/editor.js";
import { history, reviser } from "../parts/history.js";
import { hitText, marks } from "../parts/hit.js";
import {
  agentName,
  fact,
  heading,
  kindChip,
  memoryLink,
  memoryLinks,
  notice,
  tagLink,
} from "../parts/pieces.js";
import { subject } from "../parts/subject.js";

const NEIGHBOURS = 2;
const MOST_LINKS = 20;
const MOST_EVENTS = 1000;

export async function memory({ id, query }) {
  try {
    return await page(id, query);
  } catch (error) {
    const draft = draftOf(id);
    if (!draft || !error.code) throw error;
    await showTrouble(draft, error);
    return [heading("Your unsaved edit", ["Of the memory ", h("span.id", id)]), editor(draft)];
  }
}

async function page(id, query) {
  const [got, around, story, { subjects }] = await Promise.all([
    look("get", { ids: [id], history: true, neighbours: NEIGHBOURS }),
    look("explore", { view: "graph", id, depth: 1, limit: MOST_LINKS }),
    look("explore", { view: "timeline", id, limit: MOST_EVENTS }),
    look("subjects", { id, also: query.getAll("like") }),
  ]);
  const [shown] = got.memories;
  const isEditing = query.has("edit");
  const own = { "data-quotes": shown.id, "data-quietly": true }; // the heading says it for all
  return [
    h(
      "header.heading",
      { "data-quotes": shown.id },
      h(
        "div",
        h("div.labels", kindChip(shown.kind), marks(shown), sharing(shown)),
        h(
          "h1",
          { dir: "auto" },
          shown.title ?? h("span.untitled", "Memory ", h("span.id", shown.id)),
        ),
      ),
      !isEditing && actions(shown),
    ),
    h(
      "div.columns.wide",
      h(
        "div",
        isEditing
          ? editor(draftOf(shown.id) ?? new Draft(shown))
          : [
              h("div", own, warnings(shown), content(shown)),
              conversation(shown),
              overTime(subjects[0], query),
            ],
        h("h2.section", "History"),
        history(shown, story.events),
      ),
      h("aside.details", own, fields(shown), !shown.merged_into && links(shown, around)),
    ),
  ];
}

function content({ kind, content, content_type }) {
  const text =
    content_type === "json" || isCode(content, kind)
      ? h("div.card.content.code", { dir: "auto" }, content)
      : h("div.card.content", { dir: "auto" }, memoryText(content, kind));
  return kind === "credential" ? h("details", h("summary", "Show the credential"), text) : text;
}

/** In a shared project, a note may be personal without having been marked so. */
function sharing({ shared, personal }) {
  if (shared) return h("span.chip", "shared");
  return shared === false && !personal && h("span.chip", icon("lock"), "personal");
}

function overTime(found, query) {
  return (
    found.notes.length > 1 && [
      h("h2.section", "Its subject over time"),
      query.has("like") &&
        h("p.asking", "Does your new memory make one of these earlier notes untrue?"),
      subject(found, "the open memory"),
    ]
  );
}

function warnings(shown) {
  const { verdict } = shown;
  return [
    draftOf(shown.id) &&
      notice(
        "warn",
        "You have an unsaved edit. ",
        h("button.link", { onclick: beginEdit }, "Go on with it"),
      ),
    shown.superseded_by && notice("warn", "Superseded by ", memoryLink(shown.superseded_by), "."),
    shown.merged_into && notice("warn", "Merged into ", memoryLink(shown.merged_into), "."),
    shown.capsule && notice("warn", "Condensed into ", memoryLink(shown.capsule), "."),
    shown.contradicts &&
      notice(
        "bad",
        "It may contradict ",
        memoryLinks(shown.contradicts),
        ". ",
        h("a", { href: to("review", { project: shown.project }) }, "Settle it"),
      ),
    shown.changed && notice("warn", "Its code has changed: ", stored(shown.changed.join("; "))),
    shown.moved && notice("warn", stored(shown.moved.join("; "))),
    verdict &&
      verdict.signal !== "verified" &&
      notice(
        "warn",
        verdict.origin === "user" && !verdict.person
          ? "You"
          : stored(verdict.person ?? verdict.author),
        ` marked it ${verdict.signal}`,
        verdict.note ? [": ", stored(verdict.note)] : ".",
      ),
  ];
}

function conversation(shown) {
  const turns = [...(shown.before ?? []), shown, ...(shown.after ?? [])];
  return (
    turns.length > 1 && [
      h("h2.section", "In its conversation"),
      h(
        "ul.card.turns",
        turns.map((turn) =>
          h(
            "li",
            { "data-quotes": turn.id },
            h(
              "a",
              { href: to(`memory/${turn.id}`), "aria-current": turn === shown },
              h("b", stored(turn.speaker ?? turn.author)),
              h("span.text", { dir: "auto" }, memoryText(turn.content)),
            ),
          ),
        ),
      ),
    ]
  );
}

function fields(shown) {
  const text = (value) => value && stored(value);
  const time = (at) => at && moment(at);
  const each = (values, show) => values?.length > 0 && h("div.values", values.map(show));
  const code = (value) => h("code", { dir: "auto" }, value);
  const rows = {
    Project: h("a", { href: to("browse", { project: shown.project }) }, stored(shown.project)),
    Id: h("span.id", shown.id),
    Key: shown.key && code(shown.key),
    Tags: each(shown.tags, tagLink),
    Importance: h(
      "span.importance",
      { role: "img", "aria-label": `${shown.importance} of 5` },
      [1, 2, 3, 4, 5].map((level) => h(level <= shown.importance ? "i.on" : "i")),
    ),
    Confidence: shown.confidence !== null && `${Math.round(shown.confidence * 100)}%`,
    Origin: shown.from_file
      ? stored(`The text of ${shown.from_file}`)
      : shown.person
        ? stored(`Your teammate ${shown.person}`)
        : shown.origin === "user" && !shown.origin_by
          ? "The user said so"
          : "An agent's own",
    Author: h("div.values", agentName(shown.author), reviser(shown, shown)),
    Team: shown.shared
      ? "It is shared with your team"
      : (shown.shared === false || shown.personal) && "It is personal, and no team gets it",
    Session: shown.session && h("a.id", { href: to(`session/${shown.session}`) }, shown.session),
    Branch: shown.branch && code(shown.branch),
    Thread: text(shown.thread),
    Speaker: text(shown.speaker),
    Observed: time(shown.observed_at),
    "True from": time(shown.valid_from),
    "True until": time(shown.valid_to),
    Expires: time(shown.expires_at),
    Review: time(shown.review_at),
    Files: each(shown.files, code),
    Sources: each(shown.sources, code),
    Duplicates: each(shown.duplicates, memoryLink),
    Originals: each(shown.originals, memoryLink),
    Metadata: shown.metadata_text && h("pre", shown.metadata_text),
  };
  return h(
    "dl.fields",
    Object.entries(rows).map(([name, value]) => value && [h("dt", name), h("dd", value)]),
  );
}

function links(shown, { nodes, entities, facts }) {
  const linked = ({ memory, path: [step] }) =>
    h(
      "li",
      { "data-item": true, "data-quotes": memory.id },
      h(
        "a",
        { href: to(`memory/${memory.id}`), "data-open": true },
        h(
          "small",
          step.source === shown.id
            ? ["this ", relation(step), " →"]
            : ["← ", relation(step), " this"],
          step.inferred_from && [" · both name ", stored(step.inferred_from)],
          step.person && [" · by ", stored(step.person)],
        ),
        h("span.text", { dir: "auto" }, memory.title ?? hitText(memory)),
      ),
    );
  const relation = (step) => h("b", stored(words(step.relation)));
  return [
    entities &&
      h(
        "section",
        h("h2", "Names"),
        h(
          "div.cloud",
          entities.map(({ name, type }) =>
            h(
              "a.chip",
              { href: to("graph", { entity: name, project: shown.project }), title: type },
              stored(name),
            ),
          ),
        ),
      ),
    facts && h("section", h("h2", "Facts"), h("ul.facts", facts.map(fact))),
    h(
      "section",
      h("h2", "Links", h("a", { href: to("graph", { memory: shown.id }) }, "Open in the graph")),
      nodes.length ? h("ul.links", nodes.map(linked)) : h("p.muted", "None yet."),
    ),
  ];
}
