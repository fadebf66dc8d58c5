// What can be done to the ticked rows of a list. Each change names the revisions that were shown.

import { change } from "../lib/api.js";
import { h, stored } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { refresh } from "../lib/route.js";
import { acting, complain, confirmed, dialog, toast } from "./dialog.js";
import { hitText, isActive } from "./hit.js";
import { isErased } from "./quotes.js";
import { showErased } from "./remains.js";
import { latestOf } from "./seen.js";

const MOST_QUOTED = 3;

const memories = (some) => counted(some.length, "memory", "memories");

/** With a `state`, those that are no longer in it are left out. */
function send(action, hits, tag, state) {
  const seen = hits.map(({ id, revision }) => ({ id, revision, state }));
  return change("bulk", { action, memories: seen, tag });
}

/** A click handler. `opposite` is the action that undoes it, if one does. */
function changing(hits, settled, { action, opposite, past, tag }) {
  let reply;
  const act = async () => settled((reply = await send(action, hits, tag)), Boolean(tag));
  const undo = async () => {
    if (!reply.done.length) throw new Error("Nothing had been changed.");
    const state = action === "archive" ? "archived" : undefined;
    const undone = await send(opposite, reply.done, tag, state);
    settled(undone, Boolean(tag));
    if (undone.left_out.length)
      throw new Error(`Undone for ${number(undone.done.length)} of ${memories(reply.done)}.`);
  };
  const told = () =>
    `${past} ${memories(reply.done)}` +
    (reply.left_out.length ? `, and left out ${number(reply.left_out.length)}.` : ".");
  return acting(act, told, opposite && undo);
}

export const ARCHIVE = {
  symbol: "archive",
  label: "Archive",
  key: "a",
  suits: ({ state = "active" }) => ["active", "expired"].includes(state),
  handler: (hits, settled) =>
    changing(hits, settled, {
      action: "archive",
      opposite: hits.some(({ state }) => state === "expired") ? null : "restore",
      past: "Archived",
    }),
};

// Restoring ends an expiry or a supersession, which archiving would not bring back.
export const RESTORE = {
  symbol: "undo",
  label: "Restore",
  key: "r",
  suits: (hit) => !isActive(hit),
  handler: (hits, settled) =>
    changing(hits, settled, {
      action: "restore",
      opposite: hits.every((hit) => isActive(hit) || hit.state === "archived") ? "archive" : null,
      past: "Restored",
    }),
};

export const KEEP = {
  symbol: "check",
  label: "Keep",
  key: "y",
  suits: isActive,
  handler: (hits, settled) =>
    changing(hits, settled, { action: "keep", opposite: "unkeep", past: "Kept" }),
};

export const DROP = {
  ...ARCHIVE,
  label: "Drop",
  handler: (hits, settled) =>
    changing(hits, settled, { action: "archive", opposite: "restore", past: "Dropped" }),
};

export const TAG = {
  symbol: "tag",
  label: "Tag",
  key: "t",
  suits: isActive,
  handler: (hits, settled) => async () => {
    const { action, tag } = await askForTag(hits);
    if (!action) return;
    const [opposite, past] = action === "tag" ? ["untag", "Tagged"] : ["tag", "Untagged"];
    await changing(hits, settled, { action, opposite, past, tag })();
  },
};

export const ERASE = {
  symbol: "erase",
  label: "Erase",
  key: "x",
  suits: () => true,
  handler: (hits, settled) => () => erase(hits, settled).catch(complain),
};

export const ON_MEMORIES = [ARCHIVE, RESTORE, TAG, ERASE];

async function askForTag(hits) {
  const field = h("input", {
    "aria-label": "Tag",
    placeholder: "A tag",
    dir: "auto",
    required: true,
    pattern: ".*\\S.*",
    autofocus: true,
  });
  const present = [...new Set(hits.flatMap(({ tags = [] }) => tags))].sort();
  const choice = (tag) =>
    h("button.chip", { type: "button", onclick: () => (field.value = tag) }, stored(tag));
  const cancel = (event) => event.target.closest("dialog").close();
  const action = await dialog(
    `Tag ${memories(hits)}`,
    [field, present.length > 0 && h("div.cloud", present.map(choice))],
    h("button.button", { type: "button", onclick: cancel }, "Cancel"),
    h("button.button.primary", { value: "tag" }, "Add the tag"), // the first to submit is Enter's
    h("button.button", { value: "untag" }, "Remove the tag"),
  );
  return { action, tag: field.value.trim() };
}

async function erase(hits, settled) {
  const quotable = hits.filter(({ id, kind }) => kind !== "credential" && !isErased(id));
  const quoted = quotable.slice(0, MOST_QUOTED);
  const question = [
    quoted.map((hit) => h("blockquote.text", { dir: "auto", "data-quotes": hit.id }, hitText(hit))),
    quoted.length > 0 &&
      hits.length > quoted.length &&
      h("p.muted", `And ${number(hits.length - quoted.length)} more.`),
    h(
      "p",
      "This destroys each one with all its revisions, and cannot be undone. Archiving can be.",
      hits.some(({ kind }) => kind === "turn") && " What was captured from a turn goes with it.",
    ),
    await toldOfTeam(hits),
    h("p.muted", "Backups, and other places that have the same words, are listed afterwards."),
  ];
  if (!(await confirmed(`Erase ${memories(hits)}?`, question, "Erase"))) return;
  const reply = await send("erase", hits);
  settled(reply);
  refresh();
  if (reply.done.length) showErased(reply.erased);
  else toast("Nothing was erased.");
}

/** Says how many of them the team loses too, and how many it keeps. */
async function toldOfTeam(hits) {
  const found = [...(await latestOf(hits.map(({ id }) => id))).values()];
  const lost = found.filter(({ shared, team_keeps }) => shared && !team_keeps);
  const kept = found.filter(({ team_keeps }) => team_keeps);
  return [
    lost.length > 0 && h("p", `Your team's copies of ${memories(lost)} go too, once they sync.`),
    kept.length > 0 && h("p", `Your teammates keep their copies of ${memories(kept)}.`),
  ];
}
