// What still holds the words of erased memories, and how to remove each.

import { h, stored } from "../lib/dom.js";
import { capital, counted } from "../lib/format.js";
import { to } from "../lib/route.js";
import { dialog, toast } from "./dialog.js";
import { memoryLink } from "./pieces.js";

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
export function showErased({ ids = [], count = ids.length, remaining = [], only_here = [] }) {
  const erased = count === 1 ? "Erased" : `Erased ${counted(count, "memory", "memories")}`;
  toast(`${erased}.`);
  if (!remaining.length && !only_here.length) return;
  const onclick = (event) => event.target.matches("a") && event.target.closest("dialog").close();
  const body = [
    only_here.length > 0 &&
      h("p", `Your teammates keep their copy of ${counted(only_here.length, "note")}.`),
    h("ul.remains", { onclick }, remaining.map(holder)),
  ];
  dialog(`${erased}, but the words are also elsewhere`, body, h("button.button", "Close"));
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
