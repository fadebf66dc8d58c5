// What has been typed and not saved. It lives in this tab's memory and never in the browser's
// storage, where it would outlast an erasure.

import { fill, h } from "../lib/dom.js";
import { asText, dateOf } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { current, to } from "../lib/route.js";
import { tagLine } from "../lib/tags.js";

export const NEW = "new"; // in place of an id

const drafts = new Map(); // by id

/** Leads back to each draft, from any other page. */
export const unsaved = h("nav.unsaved", { "aria-label": "Unsaved" });

export class Draft {
  trouble = h("div", { role: "alert" }); // why it is not saved yet
  isSaving = false;
  isExpiryChosen = false;

  constructor(memory) {
    this.memory = memory; // as the user last saw it
    this.saved = valuesOf(memory);
    this.values = { ...this.saved };
  }

  get changed() {
    return Object.keys(this.values).filter((name) => this.values[name] !== this.saved[name]);
  }

  /** Holds on to it for as long as there is something to lose. */
  keep() {
    if (this.changed.length || this.isSaving) drafts.set(this.memory.id, this);
    else drafts.delete(this.memory.id);
    showUnsaved();
  }

  /** Goes on from a later revision, whose values fill the fields that were left alone. */
  rebase(latest) {
    const typed = this.changed.map((name) => [name, this.values[name]]);
    this.memory = latest;
    this.saved = valuesOf(latest);
    Object.assign(this.values, this.saved, Object.fromEntries(typed));
  }
}

export const draftOf = (id) => drafts.get(id);

export function dropDraft(id) {
  drafts.delete(id);
  showUnsaved();
}

/** As the form's fields hold them, which is without carriage returns. */
function valuesOf({ title, content = "", kind = "", importance = "", tags = [], expires_at }) {
  return {
    title: title ?? "",
    content: asText(content).replace(/\r\n?/g, "\n"),
    kind,
    importance: String(importance),
    tags: tagLine(tags),
    expiry: expires_at ? dateOf(expires_at) : "",
  };
}

function showUnsaved() {
  const { page, id: open } = current();
  const link = (id) =>
    h(
      "a.chip.warn",
      { href: id === NEW ? to(NEW) : to(`memory/${id}`, { edit: "1" }) },
      icon("edit"),
      id === NEW ? "Unsaved new memory" : `Unsaved edit of ${id}`,
    );
  fill(unsaved, [...drafts.keys()].filter((id) => id !== (open || page)).map(link));
}

addEventListener("hashchange", showUnsaved);
addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());
