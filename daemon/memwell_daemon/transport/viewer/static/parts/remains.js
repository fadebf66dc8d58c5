// What still holds the words of erased memories, and how to remove each.

import { change } from "../lib/api.js";
import { h, stored } from "../lib/dom.js";
import { capital, counted } from "../lib/format.js";
import { to } from "../lib/route.js";
import { inform, toast } from "./dialog.js";
import { dropDraft } from "./drafts.js";
import { memoryLink } from "./pieces.js";

const CLEANS_BACKUPS = "memctl backup --erase";

const sessionLink = (id) => h("a.id", { href: to(`session/${id}`) }, id);
const plain = (name) => h("code", stored(name));

// By sort: what it is called, and how its name is drawn.
const SORTS = {
  memory: ["Another memory", memoryLink],
  superseded: ["A memory that it replaced", memoryLink],
  turn: ["A turn of a conversation", memoryLink],
  exchange: ["An exchange of a conversation", memoryLink],
  checkpoint: ["The checkpoints of a session", sessionLink],
  scratch: ["The scratch notes of a session", sessionLink],
  fact: ["A fact", plain],
  waiting: ["Records that wait for sync", plain],
  file: ["A file", plain],
  backup: ["A backup", plain],
  export: ["An export", plain],
  hub: ["The hub", plain],
};

/** Tells what an erasure did and what it left. It takes the reply of `forget` or `forget_matching`. */
export async function showErased(reply) {
  const { ids = [], count = ids.length, remaining = [], only_here = [] } = reply;
  const erased = count === 1 ? "Erased" : `Erased ${counted(count, "memory", "memories")}`;
  ids.forEach(dropDraft);
  toast(`${erased}.`);
  if (!remaining.length && !only_here.length) return;
  const body = [
    only_here.length > 0 &&
      h("p", `Your teammates keep their copy of ${counted(only_here.length, "note")}.`),
    h("ul.remains", remaining.map(holder)),
  ];
  const cleaning =
    remaining.some(({ command }) => command === CLEANS_BACKUPS) &&
    h("button.button.danger", { value: "backups" }, "Erase from the backups");
  if (await inform(`${erased}, but the words are also elsewhere`, body, cleaning))
    showErased(await erasedFromBackups(reply));
}

/** Erases from Memwell's backups all that is erased here. Gives the reply with what then remains. */
export async function erasedFromBackups(reply) {
  const remaining = reply.remaining ?? [];
  const named = remaining.filter(({ sort }) => sort === "backup");
  const others = remaining.filter(({ sort }) => sort !== "backup");
  // Also a backup that was not named, which holds only what was erased earlier.
  const left = (name, note) => ({
    ...(named.find((each) => each.name === name) ?? { sort: "backup", command: CLEANS_BACKUPS }),
    name,
    note,
  });
  toast("Erasing from the backups…");
  try {
    const { skipped } = await change("erase_copies", { backups: true });
    return { ...reply, remaining: [...others, ...skipped.map(({ path, why }) => left(path, why))] };
  } catch (error) {
    const why = `erasing from it failed: ${error.message.replace(/\.$/, "")}`;
    const names = named.length ? named.map(({ name }) => name) : ["backups/"];
    return { ...reply, remaining: [...others, ...names.map((name) => left(name, why))] };
  }
}

function holder({ sort, name, command, note }) {
  const [called, drawn] = SORTS[sort] ?? [capital(sort), plain];
  return h(
    "li",
    h("p", h("b", called), " ", drawn(name)),
    command && h("p.muted", "To remove the words: ", h("code.command", command)),
    note && h("p.muted", capital(note), "."),
  );
}
