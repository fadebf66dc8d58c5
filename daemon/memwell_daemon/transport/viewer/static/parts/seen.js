// Acting only on what the user saw, and telling them what has changed since.

import { look } from "../lib/api.js";
import { h, stored } from "../lib/dom.js";
import { changes, ownRevisions } from "./history.js";
import { memoryLink } from "./pieces.js";

/**
 * Makes an action fail, with what has changed, unless these memories or hits are as they were drawn.
 * The action should send their revisions too, for a change in the moment between.
 */
export function asSeen(memories, action) {
  return async () => {
    await refuseIfChanged(memories);
    try {
      return await action();
    } catch (error) {
      if (["conflict", "not_found"].includes(error.code)) await refuseIfChanged(memories);
      throw error;
    }
  };
}

/** Maps ids to memories, with their history. One that has been erased is left out. */
export async function latestOf(ids) {
  try {
    const { memories } = await look("get", { ids, history: true });
    return new Map(memories.map((memory) => [memory.id, memory]));
  } catch (error) {
    if (error.code === "not_found") return new Map();
    throw error;
  }
}

export function whatChanged({ id, revision, state = "active" }, latest) {
  if (!latest) return h("p", "The memory ", h("span.id", id), " has been erased.");
  const own = ownRevisions(latest);
  const seen = own.find((each) => each.revision === revision);
  const isEnded = ["archived", "superseded"].includes(latest.state);
  return [
    latest.revision !== revision && [
      h(
        "p",
        stored(latest.revised_by ?? latest.author),
        ` made revision ${latest.revision} of `,
        memoryLink(id),
        " meanwhile:",
      ),
      seen && h("div", { "data-quotes": id }, changes(seen, own.at(-1))),
    ],
    (isEnded || latest.state !== state) && h("p", "The memory ", memoryLink(id), fate(latest), "."),
  ];
}

function fate({ state, superseded_by, merged_into }) {
  if (merged_into) return [" has been merged into ", memoryLink(merged_into)];
  if (superseded_by) return [" has been superseded by ", memoryLink(superseded_by)];
  return { active: " has been restored", expired: " has expired" }[state] ?? ` has been ${state}`;
}

async function refuseIfChanged(memories) {
  const found = await latestOf(memories.map(({ id }) => id));
  const changed = memories.filter(({ id, revision, state = "active" }) => {
    const latest = found.get(id);
    return latest?.revision !== revision || latest.state !== state;
  });
  if (!changed.length) return;
  const details = changed.map((seen) => whatChanged(seen, found.get(seen.id)));
  throw Object.assign(new Error("Nothing was done, as this has changed"), { details });
}
