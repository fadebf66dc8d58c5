// Erasing one memory, after saying what goes and what stays.

import { change } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { backToList, refresh, swap } from "../lib/route.js";
import { memoryText } from "../lib/text.js";
import { complain, confirmed } from "./dialog.js";
import { eldersOf } from "./history.js";
import { memoryLinks } from "./pieces.js";
import { erasedFromBackups, showErased } from "./remains.js";
import { asSeen } from "./seen.js";

export async function erase(memory) {
  const backups = h("input", { type: "checkbox" });
  if (!(await confirmed("Erase this memory?", question(memory, backups), "Erase"))) return;
  const asked = { ids: [memory.id], action: "erase", expected_revision: memory.revision };
  try {
    const erased = await asSeen([memory], () => change("forget", asked))();
    swap(backToList());
    showErased(backups.checked ? await erasedFromBackups(erased) : erased);
  } catch (error) {
    complain(error);
    refresh();
  }
}

function question(memory, backups) {
  const { kind, content, revision, duplicates, originals, shared, team_keeps } = memory;
  const others = (what, ids) => ids?.length > 0 && h("li", `${what}: `, memoryLinks(ids));
  return [
    kind !== "credential" &&
      h("blockquote.text", { dir: "auto", "data-quotes": memory.id }, memoryText(content, kind)),
    h(
      "p",
      `This destroys its ${counted(revision, "revision")}, and cannot be undone. Archiving can be.`,
      shared && !team_keeps && " Your team's copies go too, once they sync.",
    ),
    h(
      "div.staying",
      h("b", "What stays"),
      h(
        "ul",
        others("The memories that it replaced", eldersOf(memory)),
        others("The duplicates that were merged into it", duplicates),
        others("The memories that it condenses", originals),
        team_keeps && h("li", "Your teammates' copies, which only its author or an admin erases"),
        h("li", "Backups and exports that were made while it was here"),
        h("li", "Other memories, conversations and files that have the same words"),
      ),
      h("p.muted", "Those that Memwell can find are listed afterwards."),
    ),
    h(
      "label.choice",
      backups,
      "Also erase it from Memwell's own backups, with all that was erased before",
    ),
  ];
}
