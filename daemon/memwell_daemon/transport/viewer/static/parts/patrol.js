// Patrol's plan, to apply in whole or in part, and its runs, to undo.

import { change } from "../lib/api.js";
import { fill, h, stored } from "../lib/dom.js";
import { counted, number, preview, prose, when } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { memoryText } from "../lib/text.js";
import { acting, inform } from "./dialog.js";
import { ownRevisions } from "./history.js";
import { agentName, empty, memoryLink, notice } from "./pieces.js";
import { latestOf, whatChanged } from "./seen.js";

const MOST_ACTIONS = 200;
const MOST_RUNS = 10;
const SHOWN_IDS = 6;
const PATIENCE_MS = 1000;
const VERBS = {
  archive: "Archive",
  lower: "Lower the importance of",
  merge: "Merge",
  condense: "Condense",
  promote: "Promote",
  unlink: "End",
  drop_entity: "Drop",
};
const OBJECTS = { unlink: ["link"], drop_entity: ["entity", "entities"] };

const underWay = new Map(); // by project, so that coming back does not start a second plan
const spared = new Set(); // the ids in unticked actions, which outlast a change of the plan

/** A plan reads every memory, so the page waits for it only a moment. */
export async function patrol(project) {
  const planned = h(
    "div",
    { "aria-busy": true },
    h("p.card.waiting", "Reading every memory. In a large store this takes a while…"),
  );
  const planning = planFor(project)
    .then(
      (found) => plan(found, project),
      (error) => notice("bad", prose(error.message)),
    )
    .then((shown) => (fill(planned, shown).ariaBusy = false));
  const { runs } = await change("patrol", { action: "runs", limit: MOST_RUNS });
  await Promise.race([planning, new Promise((over) => setTimeout(over, PATIENCE_MS))]);
  return [
    planned,
    runs.length > 0 && [
      h("h2.section", "Earlier runs, in all projects"),
      h("ul.hits", runs.map(run)),
    ],
  ];
}

function planFor(project) {
  if (!underWay.has(project)) {
    const planning = change("patrol", { action: "plan", project, limit: MOST_ACTIONS });
    underWay.set(
      project,
      planning.finally(() => underWay.delete(project)),
    );
  }
  return underWay.get(project);
}

function plan({ actions, total, memories, now }, project) {
  if (!total) {
    return empty(
      "review",
      "Nothing to tidy",
      `Patrol looked at ${counted(memories, "memory", "memories")} for duplicates, expired ones and old notes to condense.`,
    );
  }
  const list = h("ul.hits", { onchange: show }, actions.map(action));
  const summary = h("span");
  const chosen = () => actions.filter(isTicked);
  const applying = acting(
    () => applied(chosen(), project, now),
    (changes) => `Applied ${counted(changes, "change")}.`,
  );
  const apply = h("button.button.primary", { onclick: applying }, "Apply the ticked ones");
  const all = (label, isOn) => {
    const onclick = () => {
      for (const each of actions) tick(each, isOn);
      show();
    };
    return h("button.button", { onclick }, label);
  };
  function show() {
    list.querySelectorAll("input").forEach((box, at) => (box.checked = isTicked(actions[at])));
    apply.disabled = !chosen().length;
    fill(
      summary,
      h("b", counted(chosen().flatMap(({ ids }) => ids).length, "change")),
      h(
        "span.muted",
        ` in ${number(chosen().length)} of ${counted(total, "action")}.`,
        total > actions.length && ` These are the first ${number(actions.length)}.`,
        " Nothing is erased, and a run can be undone.",
      ),
    );
  }
  show();
  const controls = h("div.controls", all("Tick all", true), all("Untick all", false), apply);
  return [h("div.verdict", summary, controls), list];
}

const isTicked = ({ ids }) => !ids.some((id) => spared.has(id));

function tick({ ids }, isOn) {
  for (const id of ids) spared[isOn ? "delete" : "add"](id);
}

/** Resolves to the number of changes in the run, and tells of the actions that it left out. */
async function applied(chosen, project, plannedAt) {
  const only = chosen.map(({ fingerprint }) => fingerprint);
  const done = await change("patrol", { action: "apply", project, only, limit: only.length });
  const refusal = ({ ids }) => done.applied.skips.find((skip) => skip.ids[0] === ids[0])?.why;
  const standing = new Set(done.actions.map(({ fingerprint }) => fingerprint));
  const left = chosen.filter((each) => !standing.has(each.fingerprint) || refusal(each));
  if (left.length) {
    const ids = left.filter(isOfMemories).flatMap((each) => each.ids);
    const latest = ids.length ? await latestOf(ids.slice(0, MOST_ACTIONS)) : new Map();
    const told = (each) => [
      h("p", h("b", named(each)), refusal(each) && [" · ", stored(refusal(each))]),
      each.ids.filter((id) => latest.has(id)).map((id) => changedSince(plannedAt, latest.get(id))),
    ];
    const why =
      done.warnings[0]?.message ?? "What they rely on has changed since the plan was drawn.";
    inform(`Left out ${counted(left.length, "action")}`, [h("p", prose(why)), left.map(told)]);
  }
  if (!done.run) return 0;
  return (await change("patrol", { action: "runs", run: done.run, limit: 0 })).runs[0].changes;
}

function changedSince(at, latest) {
  const then = ownRevisions(latest).findLast(({ recorded_at }) => recorded_at <= at) ?? latest;
  return whatChanged({ id: latest.id, revision: then.revision, state: latest.state }, latest);
}

const isOfMemories = ({ verb }) => !OBJECTS[verb];

const named = ({ verb, ids }) =>
  `${VERBS[verb]} ${counted(ids.length, ...(OBJECTS[verb] ?? ["memory", "memories"]))}`;

function action(planned) {
  const { step, ids, reason, preview: text } = planned;
  const what = named(planned);
  return h(
    "li.hit.action",
    { "data-item": true, "data-quotes": ids.join(" ") },
    h("input", {
      type: "checkbox",
      onchange: (event) => tick(planned, event.target.checked),
      "aria-label": what,
      "data-open": true,
    }),
    h(
      "div.body",
      h("p", h("b", what), h("span.muted", " · ", stored(reason))),
      text && h("p.text", { dir: "auto" }, memoryText(preview(text))),
      h(
        "div.labels",
        h("span.chip", step),
        isOfMemories(planned) && ids.slice(0, SHOWN_IDS).map(memoryLink),
        ids.length > SHOWN_IDS && `and ${number(ids.length - SHOWN_IDS)} more`,
      ),
    ),
  );
}

function run({ id, started_at, author, changes, undone }) {
  const undoing = acting(
    () => change("patrol", { action: "undo", run: id }),
    (result) => undid(result.undone),
  );
  return h(
    "li.hit.run",
    h(
      "p.line",
      h("b", counted(changes, "change")),
      agentName(author),
      when(started_at),
      undone > 0 && h("span.chip", undone === changes ? "undone" : `${number(undone)} undone`),
    ),
    undone < changes && h("button.button", { onclick: undoing }, icon("undo"), "Undo"),
  );
}

function undid({ done, skipped }) {
  return `Undid ${counted(done, "change")}.${skipped ? ` Skipped ${number(skipped)} that had changed meanwhile.` : ""}`;
}
