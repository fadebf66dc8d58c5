// Adding a memory.

import { look } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { EVERY_PROJECT } from "../lib/route.js";
import { Draft, NEW, draftOf } from "../parts/drafts.js";
import { editor } from "../parts/editor.js";
import { heading } from "../parts/pieces.js";

export async function newMemory({ project }) {
  const draft = draftOf(NEW) ?? new Draft({ id: NEW });
  const { memory } = draft;
  memory.project ||= project === EVERY_PROJECT ? "" : project;
  // A draft is shown even while the daemon is away.
  const { projects } = await look("overview").catch((error) => {
    if (!draftOf(NEW)) throw error;
    return { projects: [] };
  });
  const names = new Set(["", ...projects.map(({ name }) => name), "global", memory.project]);
  const called = new Map(Object.entries({ "": "Choose one", global: "global (every project)" }));
  const picker = h(
    "select",
    { required: true, onchange: () => (memory.project = picker.value) },
    [...names].map((value) =>
      h("option", { value, selected: value === memory.project }, called.get(value) ?? value),
    ),
  );
  return [
    heading("New memory", "One statement that stands by itself, with its reason."),
    editor(draft, h("label.project-field", h("span", "Project"), picker)),
  ];
}
