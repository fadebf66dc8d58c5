// Saving a draft, as a revision or as a new memory, and the ways on when that is refused.

import { change } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { day, prose } from "../lib/format.js";
import { spendGesture } from "../lib/gesture.js";
import { icon } from "../lib/icons.js";
import { backToList, current, go, here, refresh, swap, to } from "../lib/route.js";
import { complain, confirmed, toast } from "./dialog.js";
import { NEW, dropDraft } from "./drafts.js";
import { argumentsOf, fields } from "./form.js";
import { notice } from "./pieces.js";
import { latestOf, whatChanged } from "./seen.js";

export const adding = h(
  "button.button.adding",
  { type: "button", "data-key": "n", title: "New memory (n)", onclick: beginNew },
  icon("plus"),
  h("span", "New memory"),
);

function beginNew() {
  spendGesture();
  go(to(NEW));
}

export function beginEdit() {
  spendGesture();
  swap(here({ edit: "1" }));
}

/** `first` are fields of the page's own. */
export function editor(draft, ...first) {
  const onsubmit = (event) => {
    event.preventDefault();
    save(draft, draft.memory.id === NEW ? remember : revise);
  };
  const onkeydown = (event) =>
    event.key === "Enter" &&
    (event.ctrlKey || event.metaKey) &&
    event.currentTarget.requestSubmit();
  return h(
    "form.card.editor",
    { onsubmit, onkeydown, "data-quotes": draft.memory.id, "data-quietly": true },
    draft.trouble,
    first,
    fields(draft),
    h(
      "div.buttons",
      h(
        "button.button",
        { type: "button", "data-key": "Escape", onclick: () => cancel(draft) },
        "Cancel",
      ),
      h("button.button.primary", "Save"),
    ),
  );
}

/** Says what a write has led to, with all that the user might not expect of it. */
export function toldWritten(what, { expires_at, warnings }) {
  const unforeseen = warnings.filter(
    ({ code }) => !["contradiction", "near_duplicate"].includes(code),
  );
  const expiry = expires_at ? [`It expires on ${day(expires_at)}.`] : [];
  return prose([what, ...expiry, ...unforeseen.map(({ message }) => message)].join(" "));
}

/** Says in the editor why a draft cannot be saved, and what can be done instead. */
export async function showTrouble(draft, error) {
  const { memory } = draft;
  const mayBeOvertaken = memory.id !== NEW && ["conflict", "not_found"].includes(error.code);
  const found = mayBeOvertaken && (await latestOf([memory.id]).catch(() => null));
  const latest = found && found.get(memory.id);
  const isEnded = found && (!latest || ["archived", "superseded"].includes(latest.state));
  const choice = (label, onclick) => h("button.button", { type: "button", onclick }, label);
  const saving = (label, write) => choice(label, () => save(draft, write));
  const copying = choice("Copy my text", () => copy(draft));
  const say = (tone, told, ...choices) =>
    fill(
      draft.trouble,
      notice(tone, h("p", h("b", "Not saved yet.")), told, h("div.controls", choices)),
    );
  if (isEnded) {
    say(
      "warn",
      whatChanged(memory, latest),
      latest && !latest.merged_into && saving("Restore it and save", restoreAndRevise),
      saving("Save as a new memory", remember),
      copying,
    );
  } else if (latest && latest.revision !== memory.revision) {
    const advice = "Work that into your text if you want it, and save again. History keeps both.";
    say("warn", [whatChanged(memory, latest), h("p", advice)]);
  } else {
    const isCutOff = ["unreachable", "unauthorized"].includes(error.code);
    const advice = isCutOff
      ? "Open it in another tab, and then save here again. If it has another port, copy your text over."
      : "Your text is still here.";
    say("bad", h("p", prose(`${error.message} ${error.hint} ${advice}`)), isCutOff && copying);
  }
  if (latest && latest.revision !== memory.revision) {
    draft.rebase(latest);
    refresh();
  }
}

/** Only what was typed is sent, so that someone else's change to another field stays. */
function revise(draft) {
  const { id, revision } = draft.memory;
  return change("revise", {
    ...argumentsOf(draft, draft.changed),
    id,
    expected_revision: revision,
  });
}

async function restoreAndRevise(draft) {
  const { id, revision } = draft.memory;
  await change("forget", { ids: [id], action: "restore", expected_revision: revision });
  return revise(draft);
}

function remember(draft) {
  const { project, shared, private_to } = draft.memory;
  const personal = shared === false || draft.memory.personal; // it need not be marked so
  const given = argumentsOf(draft, Object.keys(draft.values));
  return change("remember", { ...given, project, personal, private_to });
}

async function save(draft, write) {
  spendGesture();
  if (draft.isSaving) return;
  if (write !== remember && !draft.changed.length) return close(draft);
  const sent = { ...draft.values };
  draft.isSaving = true;
  draft.keep();
  try {
    carryOn(draft, sent, await write(draft));
  } catch (error) {
    if (!error.code) reportError(error);
    await showTrouble(draft, error);
    draft.trouble.scrollIntoView({ block: "nearest" });
    if (!isOpen(draft)) complain(error);
  }
  draft.isSaving = false;
  draft.keep();
}

/** What has been typed since `sent` stays in the editor, as a draft of the next revision. */
function carryOn(draft, sent, written) {
  const { id, revision, expires_at, status, project, similar } = written;
  const [isAnother, wasOpen] = [id !== draft.memory.id, isOpen(draft)];
  dropDraft(draft.memory.id);
  draft.memory = { ...draft.memory, id, revision, expires_at };
  draft.saved = sent;
  fill(draft.trouble);
  const edit = draft.changed.length > 0 && "1";
  const stored = status === "duplicate" ? "It was stored already." : "Added.";
  const what = isAnother ? stored : `Saved as revision ${revision}.`;
  toast(toldWritten(edit ? `${what} What you typed since is not saved yet.` : what, written));
  const like = similar?.map((hit) => hit.id);
  if (wasOpen && isAnother) swap(to(`memory/${id}`, { project, like, edit }));
  else if (!edit) close(draft);
}

async function copy({ values, trouble }) {
  trouble.closest("form").elements.content.select();
  try {
    await navigator.clipboard.writeText(values.content);
    toast("Copied.");
  } catch {
    toast("The browser would not copy it. It is selected, for you to copy.");
  }
}

async function cancel(draft) {
  const question = ["Drop your edit?", h("p", "What you typed will be lost."), "Drop it"];
  if (!draft.changed.length || (await confirmed(...question))) close(draft);
}

function close(draft) {
  dropDraft(draft.memory.id);
  if (!isOpen(draft)) return;
  const href = draft.memory.id === NEW ? backToList() : here({ edit: null });
  if (href === location.hash) refresh();
  else swap(href);
}

const isOpen = ({ memory }) => memory.id === (current().id || current().page);
