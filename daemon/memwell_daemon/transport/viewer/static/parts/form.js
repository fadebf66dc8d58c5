// The fields of a draft, and the arguments that they stand for.

import { fill, h } from "../lib/dom.js";
import { DAY, dateOf, day } from "../lib/format.js";
// routes.py writes kinds.js.
import { LIFETIME_DAYS, NEVER_SHARED_KINDS, NOTE_KINDS, PERSONAL_KINDS } from "../lib/kinds.js";
import { tagsIn } from "../lib/tags.js";
import { isCode } from "../lib/text.js";
import { ownRevisions } from "./history.js";
import { notice } from "./pieces.js";

const LIFETIMES = new Map(Object.entries(LIFETIME_DAYS));

const lifetimeOf = (kind) => LIFETIMES.get(kind.trim().toLowerCase());
const usualExpiry = (kind) => (lifetimeOf(kind) ? dateOf(Date.now() + lifetimeOf(kind) * DAY) : "");
const endOf = (date) => new Date(`${date}T23:59:59`);

export function fields(draft) {
  const { values, memory } = draft;
  const field = (label, control) => {
    control.value = values[control.name];
    control.addEventListener("input", () => set(control.name, control.value));
    return h(`label.${control.name}-field`, h("span", label), control);
  };
  const expiry = h("input", { name: "expiry", type: "date", max: "9999-12-30" });
  const lifetime = h("p.lifetime", { role: "status" });
  const showExpiry = () => {
    const onclick = () => set("expiry", (expiry.value = ""));
    const clear = h("button.link", { type: "button", onclick }, "Never expire");
    fill(lifetime, toldExpiry(draft), " ", values.expiry && clear);
    lifetime.classList.toggle("changing", values.expiry !== draft.saved.expiry);
  };
  const leaving = h("div", { role: "status" });
  const showLeaving = () => fill(leaving, leavesTeam(draft) && notice("warn", toldLeaving(values)));
  function set(name, value) {
    values[name] = value;
    draft.isExpiryChosen ||= name === "expiry";
    if (name === "kind" && !draft.isExpiryChosen) expiry.value = values.expiry = broughtBy(draft);
    showExpiry();
    showLeaving();
    draft.keep();
  }
  showExpiry();
  showLeaving();
  const inferred = (name) =>
    draft.saved[name] ? { name, required: true } : { name, placeholder: "Inferred" };
  return [
    field("Title", h("input", { name: "title", dir: "auto", maxlength: 256 })),
    field(
      memory.content_type === "json" ? "Content (JSON)" : "Content",
      h(isCode(values.content, values.kind) ? "textarea.code" : "textarea", {
        name: "content",
        dir: "auto",
        required: true,
        "data-first": true,
      }),
    ),
    field("Kind", h("input", { ...inferred("kind"), list: "kinds" })),
    h(
      "datalist",
      { id: "kinds" },
      NOTE_KINDS.map((kind) => h("option", kind)),
    ),
    field("Importance", h("input", { ...inferred("importance"), type: "number", min: 1, max: 5 })),
    field("Expires", expiry),
    lifetime,
    leaving,
    field(
      "Tags, with commas",
      h("input", { name: "tags", dir: "auto", placeholder: 'billing, "one, with a comma"' }),
    ),
  ];
}

/** The arguments for these of a draft's fields. The expiry that is stored is the one shown. */
export function argumentsOf({ values, saved, memory }, names) {
  const { title, content, kind, importance, tags, expiry } = values;
  let expires_at = expiry ? endOf(expiry).toISOString() : "never";
  // As a span, the daemon knows it for the usual one, which a pin holds off.
  if (expiry && expiry === usualExpiry(kind)) expires_at = `+${lifetimeOf(kind)}d`;
  if (expiry && expiry === saved.expiry) expires_at = memory.expires_at;
  const given = {
    title: { title },
    content: { content, content_type: memory.content_type, origin: "user" },
    kind: { kind, expires_at },
    importance: importance && { importance: Number(importance) },
    tags: { tags: tagsIn(tags) },
    expiry: { expires_at },
  };
  return Object.assign({}, ...names.map((name) => given[name]));
}

/** The expiry that goes with the kind that has been typed. One that someone stated stays. */
function broughtBy({ values, saved, memory }) {
  const isStated = saved.expiry && !lifetimeOf(saved.kind);
  if (values.kind === saved.kind || isStated) return saved.expiry;
  return memory.pinned ? "" : usualExpiry(values.kind);
}

function toldExpiry({ values: { kind, expiry }, saved, isExpiryChosen }) {
  if (!expiry) return saved.expiry ? "It will no longer expire." : "It does not expire.";
  const isBrought = expiry !== saved.expiry && !isExpiryChosen;
  const why = isBrought ? `A ${kind.trim()} expires after ${lifetimeOf(kind)} days. ` : "";
  return `${why}It leaves search on ${day(endOf(expiry))}.`;
}

/** Only its author takes a note from the team, and not with a kind that a teammate gave it. */
function leavesTeam({ values, memory }) {
  const kind = values.kind.trim().toLowerCase();
  const keptBack = memory.personal === false ? NEVER_SHARED_KINDS : PERSONAL_KINDS;
  if (!memory.shared || !keptBack.includes(kind)) return false;
  return !ownRevisions(memory).some(
    (each) => each.revised_by && (each.revision === 1 || each.kind === kind),
  );
}

const toldLeaving = ({ kind }) =>
  `The kind ${kind.trim()} is personal. Saving takes this note from your team for good.`;
