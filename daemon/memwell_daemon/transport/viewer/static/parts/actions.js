// What can be done to a memory.

import { change } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { asText, counted } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { swap, to } from "../lib/route.js";
import { acting, complain, confirmed } from "./dialog.js";
import { beginEdit, dropDraft } from "./editor.js";
import { showErased } from "./remains.js";

const restore = (id) => change("forget", { ids: [id], action: "restore" });

export const archiving = (id) =>
  acting(
    () => change("forget", { ids: [id] }),
    "Archived.",
    () => restore(id),
  );

export function actions(memory) {
  const { id, pinned, state } = memory;
  const button = (symbol, label, key, onclick) =>
    h(
      "button.button",
      { id: `key-${key}`, "data-key": key, title: `${label} (${key})`, onclick },
      icon(symbol),
      label,
    );
  const pin = acting(
    () => change("revise", { id, pinned: !pinned }),
    pinned ? "Unpinned." : "Pinned to the brief.",
  );
  const revive = memory.merged_into
    ? button(
        "undo",
        "Unmerge",
        "a",
        acting(() => change("unmerge", { ids: [id] }), "Unmerged."),
      )
    : button(
        "undo",
        "Restore",
        "a",
        acting(() => restore(id), "Restored."),
      );
  return h(
    "div.controls",
    state === "active"
      ? [
          button("edit", "Edit", "e", beginEdit),
          button("pin", pinned ? "Unpin" : "Pin", "p", pin),
          button("archive", "Archive", "a", archiving(id)),
        ]
      : revive,
    button("erase", "Erase", "x", () => erase(memory).catch(complain)),
  );
}

async function erase({ id, content, kind, revision }) {
  const question = [
    kind !== "credential" && h("blockquote.text", { dir: "auto" }, asText(content)),
    h(
      "p",
      `This destroys it and its ${counted(revision, "revision")}, and cannot be undone. Archiving can be.`,
    ),
  ];
  if (!(await confirmed("Erase this memory for good?", question, "Erase"))) return;
  const erased = await change("forget", { ids: [id], action: "erase" });
  dropDraft(id);
  swap(to("browse"));
  showErased(erased);
}
