// What stands around every page: the side bar, and the search box.

import { leave, look } from "../lib/api.js";
import { fill, h, stored, update } from "../lib/dom.js";
import { capital, number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { EVERY_PROJECT, current, go, here, to } from "../lib/route.js";
import { switchTheme } from "../lib/theme.js";
import { toasts } from "./dialog.js";
import { unsaved } from "./drafts.js";
import { adding } from "./editor.js";
import { FILTERS, showHelp } from "./keys.js";
import { news } from "./live.js";
import { skip } from "./pieces.js";
import { syncState } from "./sync.js";

const SECTIONS = ["browse", "search", "captured", "review", "sessions", "brief", "graph"];
const SECTION_OF = { memory: "browse", session: "sessions" };
const SHOWN_AGENTS = 5;

export const main = h("main", { tabindex: -1 });
const picker = h("select", { id: "project", "aria-label": "Project", onchange: pickProject });
const sections = h("nav.sections", { "aria-label": "Sections" });
const agents = h("section.agents", { "aria-label": "Live now" });
const sync = h("section.sync", { "aria-label": "Sync" });
const waiting = { captured: h("span.count"), review: h("span.count") };
const skips = [
  skip("to the page", "main"),
  skip("to the filters", FILTERS),
  skip("to the list", "main :is(#select-all, [data-open], [data-item][tabindex])"),
  skip("to the details", "main .details"),
];
const query = h("input", {
  id: "query",
  type: "search",
  dir: "auto",
  autocomplete: "off",
  "aria-label": "Search",
  placeholder: "Search by meaning, words or dates",
});

let overview = { projects: [], live: [] };

export function shell() {
  const tool = (symbol, label, onclick) =>
    h("button.tool", { title: label, "aria-label": label, onclick }, icon(symbol));
  const signOut = () => leave().finally(() => location.reload());
  return h(
    "div.shell",
    skips,
    h(
      "aside.side",
      h(
        "a.brand",
        { href: "#/browse" },
        h("img", { src: import.meta.resolve("../icon.svg"), alt: "" }),
        "Memwell",
      ),
      picker,
      sections,
      agents,
      sync,
      h(
        "div.tools",
        tool("theme", "Light or dark", switchTheme),
        tool("keys", "Keyboard", showHelp),
        tool("lock", "Sign out", signOut),
      ),
    ),
    h(
      "div.stage",
      h("form.find", { role: "search", onsubmit: search }, icon("search"), query, h("kbd", "/"), adding),
      news,
      unsaved,
      main,
    ),
    toasts,
  );
}

export function showPlace(route) {
  const section = SECTION_OF[route.page] ?? route.page;
  fill(
    sections,
    SECTIONS.map((name) =>
      h(
        "a",
        { href: to(name), "aria-current": name === section && "page" },
        icon(name),
        h("span.name", capital(name)),
        waiting[name],
      ),
    ),
  );
  query.value = route.page === "search" ? (route.query.get("q") ?? "") : "";
  showProjects();
}

/** Offers the skips that lead somewhere on this page. */
export function showSkips() {
  for (const button of skips) button.hidden = !document.querySelector(button.dataset.to);
}

/** A failure is left for the page to report. */
export async function showCounts() {
  const { project } = current();
  const [all, review, captured] = await Promise.allSettled([
    look("overview"),
    look("explore", { view: "review", project, limit: 1 }),
    look("captured", { project, limit: 0 }),
  ]);
  overview = all.value ?? overview;
  if (project === current().project) {
    for (const [name, { value }] of Object.entries({ review, captured }))
      fill(waiting[name], value?.total > 0 && number(value.total));
  }
  showProjects();
  update(sync, overview.sync && syncState(overview.sync));
  update(
    agents,
    overview.live.length > 0 && h("h2", "Live now"),
    overview.live
      .slice(0, SHOWN_AGENTS)
      .map((session) =>
        h(
          "a",
          { href: to(`session/${session.id}`) },
          h("span.pulse"),
          h("span", stored(session.agent), h("small", stored(session.project))),
        ),
      ),
  );
}

function showProjects() {
  const { project } = current();
  const sizes = new Map(
    overview.projects.map(({ name, memories }) => [name, ` (${number(memories)})`]),
  );
  const names = new Set([EVERY_PROJECT, ...sizes.keys(), project]);
  update(
    picker,
    [...names].map((name) =>
      h(
        "option",
        { value: name },
        name === EVERY_PROJECT ? "All projects" : name + (sizes.get(name) ?? ""),
      ),
    ),
  );
  picker.value = project;
}

function pickProject() {
  const { page, id } = current();
  const project = picker.value;
  go(id || page === "graph" ? to(SECTION_OF[page] ?? page, { project }) : here({ project }));
}

function search(event) {
  event.preventDefault();
  const q = query.value.trim();
  main.focus({ preventScroll: true });
  go(current().page === "search" ? here({ q }) : to("search", { q }));
}
