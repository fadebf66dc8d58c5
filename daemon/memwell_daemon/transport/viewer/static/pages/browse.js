// A project's memories, narrowed by state, kind, tag and teammate.

import { look } from "../lib/api.js";
import { h, stored } from "../lib/dom.js";
import { capital, counted } from "../lib/format.js";
import { EVERY_PROJECT, to } from "../lib/route.js";
import { ON_MEMORIES } from "../parts/bulk.js";
import { facets } from "../parts/facets.js";
import {
  chooser,
  empty,
  heading,
  pageAt,
  pager,
  projectName,
  skip,
  tabs,
  toggle,
} from "../parts/pieces.js";
import { selectable } from "../parts/selection.js";

const PAGE = 30;

export async function browse({ project, query, offset: asked }) {
  const found = await pageAt(asked, PAGE, (offset) =>
    look("browse", {
      project,
      offset,
      limit: PAGE,
      kind: query.get("kind"),
      tags: query.getAll("tag"),
      person: query.get("person"),
      state: query.get("state") ?? "active",
      order: query.get("order") ?? "recent",
      pinned: query.has("pinned"),
    }),
  );
  if (found.is_empty) return welcome(project);
  const { total, offset } = found;
  const shown = found.results.length;
  const states = ["archived", "superseded", "expired"].map((state) => [
    state,
    capital(state),
    found.states[state],
  ]);
  return [
    heading(
      project === EVERY_PROJECT ? "All projects" : stored(found.project),
      counted(total, "memory", "memories"),
      toggle("pinned", "Pinned only"),
      chooser("order", "Order", [
        ["", "Newest first"],
        ["importance", "Most important first"],
      ]),
    ),
    tabs("state", [["", "Active", found.states.active], ...states]),
    h(
      "div.columns",
      h("aside.facets", shown > 0 && skip("to the list", "#select-all"), facets(found)),
      h(
        "div",
        shown ? selectable(found.results, ON_MEMORIES) : nothingMatches(),
        pager({ size: PAGE, shown, total, offset, hasMore: offset + PAGE < total }),
      ),
    ),
  ];
}

function nothingMatches() {
  return empty(
    "browse",
    "Nothing matches",
    h("a.button", { href: to("browse") }, "Clear the filters"),
  );
}

function welcome(project) {
  const step = (command, what) => h("li", h("code", command), h("span", what));
  return empty(
    "browse",
    [
      "Nothing is remembered in ",
      project === EVERY_PROJECT ? "any project" : projectName(project),
      " yet",
    ],
    "Agents add memories as they work. You can also start things off from a terminal.",
    h(
      "ul.steps",
      step("memctl setup", "Connect your agents"),
      step('memctl add "We deploy on Tuesdays"', "Store something yourself"),
      step("memctl import FILE", "Bring in notes, transcripts or another tool's memory"),
    ),
  );
}
