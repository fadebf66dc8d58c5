// What can be done to a memory.

import { change } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { backToList, swap } from "../lib/route.js";
import { acting } from "./dialog.js";
import { beginEdit, toldWritten } from "./editor.js";
import { erase } from "./erasing.js";
import { asSeen } from "./seen.js";

const forget = ({ id, revision }, action) =>
  change("forget", { ids: [id], action, expected_revision: revision });

/** It takes a hit, or a whole memory, and calls `then` if it succeeds. */
export const archiving = (memory, then) =>
  acting(
    asSeen([memory], () => forget(memory, "archive").then(then)),
    "Archived.",
    asSeen([{ ...memory, state: "archived" }], () => forget(memory, "restore")),
  );

/** A click handler that says `source` supersedes `target`, or is distinct from it; or takes that back. */
export function linking(source, relation, target, message, action = "add") {
  const link = (action) => () =>
    change("link", {
      source: source.id,
      source_revision: source.revision,
      relation,
      target: target.id,
      target_revision: target.revision,
      action,
    });
  const undo = link(action === "add" ? "end" : "add");
  const told = (linked) => toldWritten(message, linked);
  return acting(asSeen([source, target], link(action)), told, undo);
}

export function actions(memory) {
  const { id, revision, pinned, state } = memory;
  const button = (symbol, label, key, onclick) =>
    h(
      "button.button",
      { id: `key-${key}`, "data-key": key, title: `${label} (${key})`, onclick },
      icon(symbol),
      label,
    );
  const doing = (action, message) => acting(asSeen([memory], action), message);
  const pin = doing(
    () => change("revise", { id, pinned: !pinned, expected_revision: revision }),
    (written) => toldWritten(pinned ? "Unpinned." : "Pinned to the brief.", written),
  );
  const [here, list] = [location.hash, backToList(null)];
  const leave = () => list && location.hash === here && swap(list);
  const unmerge = doing(() => change("unmerge", { ids: [id] }), "Unmerged.");
  const restore = doing(() => forget(memory, "restore"), "Restored.");
  return h(
    "div.controls",
    state === "active"
      ? [
          button("edit", "Edit", "e", beginEdit),
          button("pin", pinned ? "Unpin" : "Pin", "p", pin),
          button("archive", "Archive", "a", archiving(memory, leave)),
        ]
      : memory.merged_into
        ? button("undo", "Unmerge", "a", unmerge)
        : button("undo", "Restore", "a", restore),
    button("erase", "Erase", "x", () => erase(memory)),
  );
}
