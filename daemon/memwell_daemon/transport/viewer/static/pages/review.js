// What needs a person's judgement: conflicts, subjects, memories in doubt, and patrol's plan.

import { change, look } from "../lib/api.js";
import { h, stored } from "../lib/dom.js";
import { asText, capital, preview, when, words } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { to } from "../lib/route.js";
import { archiving, linking } from "../parts/actions.js";
import { acting } from "../parts/dialog.js";
import { difference } from "../parts/history.js";
import { hitRow, labels } from "../parts/hit.js";
import { patrol } from "../parts/patrol.js";
import { agentName, empty, heading, pager, projectName, tabs } from "../parts/pieces.js";
import { asSeen } from "../parts/seen.js";
import { subject } from "../parts/subject.js";

const PAGE = 20;
const OF_PAIRS = ["contradiction", "duplicate"];

export async function review({ project, query, offset }) {
  const tab = query.get("show");
  const [listed, pairs] = await Promise.all([
    look("explore", {
      view: "review",
      project,
      limit: PAGE,
      offset: tab === "doubts" ? offset : 0,
    }),
    look("explore", { view: "conflicts", project, limit: PAGE, offset: tab ? 0 : offset }),
  ]);
  const doubted = listed.total - pairs.total;
  const shown = {
    subjects: () => subjects(project, offset),
    doubts: () => doubts(listed, doubted, offset),
    patrol: () => patrol(project),
  };
  return [
    heading("Review", ["What needs your judgement in ", projectName(listed.project)]),
    tabs("show", [
      ["", "Conflicts", pairs.total],
      ["subjects", "Subjects"],
      ["doubts", "Stale and doubted", doubted],
      ["patrol", "Patrol"],
    ]),
    await (Object.hasOwn(shown, tab) ? shown[tab]() : conflicts(pairs)),
  ];
}

async function conflicts({ conflicts: pairs, total, next_offset }) {
  const paging = pager({ size: PAGE, shown: pairs.length, total, hasMore: Boolean(next_offset) });
  if (!pairs.length) {
    const why =
      "When a new memory repeats or contradicts an old one, the two are shown here side by side.";
    return paging ?? empty("review", "No open conflicts", why);
  }
  const { memories } = await look("get", {
    ids: pairs.flatMap(({ newer, older }) => [newer.id, older.id]),
  });
  const whole = new Map(memories.map((memory) => [memory.id, memory]));
  return [
    pairs.map((pair) => conflict(pair, whole.get(pair.older.id), whole.get(pair.newer.id))),
    paging,
  ];
}

function conflict({ kind, found_by, found_at }, older, newer) {
  const side = (age, memory, other, only) =>
    h(
      "section",
      h(
        "p.line",
        h("a", { href: to(`memory/${memory.id}`) }, h("b", age)),
        agentName(memory.author),
      ),
      memory.title && h("strong", { dir: "auto" }, memory.title),
      difference(asText(older.content), asText(newer.content), memory.kind, only),
      labels({ ...memory, contradicts: null }),
      h(
        "button.button",
        { onclick: linking(memory, "supersedes", other, `The ${age.toLowerCase()} one stands.`) },
        icon("check"),
        `Keep the ${age.toLowerCase()}`,
      ),
    );
  const merging = acting(
    asSeen([older, newer], () =>
      change("revise", {
        id: older.id,
        expected_revision: older.revision,
        merge: [`${newer.id}@${newer.revision}`],
      }),
    ),
    "Merged.",
    () => change("unmerge", { ids: [newer.id] }),
  );
  return h(
    "article.card.conflict",
    { "data-item": true, "data-quotes": `${older.id} ${newer.id}`, tabindex: -1 },
    h(
      "header",
      h(`span.chip.${kind === "duplicate" ? "warn" : "bad"}`, capital(kind)),
      h("span.muted", `Found by ${found_by}, `, when(found_at)),
      h(
        "div.controls",
        kind === "duplicate" &&
          h(
            "button.button",
            { onclick: merging, title: "The older one stays, and gets the links of both" },
            "Merge",
          ),
        h(
          "button.button",
          { onclick: linking(newer, "distinct", older, "Both stand.") },
          "Keep both",
        ),
      ),
    ),
    h("div.sides", side("Older", older, newer, "removed"), side("Newer", newer, older, "added")),
  );
}

async function subjects(project, offset) {
  const { subjects: found, has_more } = await look("subjects", { project, limit: PAGE, offset });
  const paging = pager({ size: PAGE, shown: found.length, hasMore: has_more });
  if (!found.length) {
    const why = "When several notes are on one subject, they are shown here in the order of time.";
    return paging ?? empty("review", "No subject is unsettled", why);
  }
  return [
    h(
      "p.asking",
      "These notes seem to share a subject. Does the latest make an earlier one untrue?",
    ),
    found.map((each) => subject(each, "the latest")),
    paging,
  ];
}

function doubts({ items }, total, offset) {
  const own = items.filter(({ reasons }) => !OF_PAIRS.includes(reasons[0]));
  const paging = pager({ size: PAGE, shown: own.length, total, hasMore: offset + PAGE < total });
  if (!own.length) {
    const why =
      "A memory comes here when its code changes, an agent doubts it, or its review date passes.";
    return paging ?? empty("review", "Nothing is in doubt", why);
  }
  return [h("ul.hits", own.map(doubt)), paging];
}

function doubt({ id, reasons, detail, memory }) {
  const verifying = acting(
    asSeen([memory], () =>
      change("feedback", { id, signal: "verified", revision: memory.revision }),
    ),
    "Verified.",
  );
  const why = preview(detail).replace(`${reasons[0]}, says`, "says");
  const named = words([...new Set(reasons)].join(", "));
  const below = h(
    "div.doubt",
    h("p", icon("alert"), h("span", h("b", capital(named)), " · ", stored(why))),
    h(
      "div.controls",
      h("button.button", { onclick: verifying }, icon("check"), "Still true"),
      h("a.button", { href: to(`memory/${id}`, { edit: "1" }) }, icon("edit"), "Edit"),
      h("button.button", { onclick: archiving(memory) }, icon("archive"), "Archive"),
    ),
  );
  return hitRow({ ...memory, stale: false, review: [] }, { below });
}
