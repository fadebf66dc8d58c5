// Search, with the reasons for each result's place.

import { look } from "../lib/api.js";
import { h, stored } from "../lib/dom.js";
import { counted, day, prose, words } from "../lib/format.js";
import { KINDS } from "../lib/kinds.js"; // which routes.py writes
import { here, to } from "../lib/route.js";
import { ON_MEMORIES } from "../parts/bulk.js";
import { explanation, legend } from "../parts/explanation.js";
import { chosenTags, tagField } from "../parts/facets.js";
import { hitRow, hitText, marks } from "../parts/hit.js";
import {
  chooser,
  empty,
  fact,
  heading,
  notice,
  pager,
  projectName,
  toggle,
} from "../parts/pieces.js";
import { selectable } from "../parts/selection.js";

const PAGE = 20;
const MODES = [
  ["", "Default mode"],
  ["fast", "Fast"],
  ["quality", "Quality (reranked)"],
];
const CONFIDENCE = {
  strong: ["good", "Strong confidence", "The answer is probably here."],
  weak: ["warn", "Weak confidence", "These are related, but may not hold the answer."],
  none: ["bad", "No confidence", "Nothing here seems to be relevant."],
};
const TIPS = [
  ["why did we drop GraphQL?", "A question finds memories by meaning"],
  ['"connection pool"', "Quotes prefer a phrase"],
  ["kuber*", "A star finds words that begin so"],
  ["deploy last Tuesday", "A date favours those days"],
];

export async function search({ project, query, offset }) {
  const asked = query.get("q")?.trim();
  if (!asked) return tips();
  const found = await look("search", {
    project,
    query: asked,
    kind: query.get("kind"),
    tags: query.getAll("tag"),
    offset,
    limit: PAGE + 1, // the last only tells that there is another page
    explain: true,
    mode: query.get("mode"),
    include_weak: query.has("weak"),
    state: query.has("all") ? "all" : "active",
  });
  const [tone, verdict, meaning] = CONFIDENCE[found.confidence];
  const show = highlighter(asked);
  const [results, hasMore] = [found.results.slice(0, PAGE), found.results.length > PAGE];
  const laterNotes = laterNotesAmong(found);
  const extras = (hit, rank) => ({
    show,
    under: laterNotes(hit),
    ...explanation(hit, results, offset + rank === 0),
  });
  const amount = counted(offset + results.length, "result");
  return [
    heading(
      "Search",
      [hasMore ? `More than ${amount}` : amount, " in ", projectName(found.project)],
      toggle("weak", "Weak matches"),
      toggle("all", "Archived too"),
      chooser("mode", "Mode", MODES),
    ),
    filters(query, results),
    found.warnings.map((warning) => notice("warn", prose(warning.message))),
    h(
      "div.verdict",
      h(`span.chip.${tone}`, verdict),
      h(
        "span.muted",
        meaning,
        dates(found.dates),
        found.reranked > 0 && ` The best ${found.reranked} were reranked.`,
      ),
      legend(results),
    ),
    results.length ? selectable(results, ON_MEMORIES, extras) : nothing(query),
    pager({ size: PAGE, shown: results.length, hasMore }),
    found.facts && [h("h2.section", "Facts"), h("ul.card.facts", found.facts.map(fact))],
    found.related && [
      h("h2.section", "Linked to these"),
      h(
        "ul.hits",
        found.related.map((each) => related(each, laterNotes(each.memory))),
      ),
    ],
  ];
}

function filters(query, results) {
  const kinds = new Set([...KINDS, ...results.map(({ kind }) => kind), ...query.getAll("kind")]);
  const tags = new Set(results.flatMap(({ tags = [] }) => tags));
  return h(
    "div.filters",
    chooser("kind", "Kind", [["", "Any kind"], ...[...kinds].sort().map((kind) => [kind, kind])]),
    tagField("With the tag", [...tags]),
    chosenTags(),
  );
}

/** Gives a function that draws a hit's later notes, of which an agent is told too. */
function laterNotesAmong({ results, later = [], related = [] }) {
  const linked = related.flatMap((each) => [each.memory, ...(each.later ?? [])]);
  const known = new Map([...linked, ...later, ...results].map((hit) => [hit.id, hit]));
  const note = (hit) =>
    h(
      "a.text",
      { href: to(`memory/${hit.id}`), dir: "auto", "data-quotes": hit.id },
      h("b", `Later on this subject, ${day(hit.observed_at)}: `),
      hitText(hit),
      " ",
      marks(hit),
    );
  return ({ later: ids = [] }) => {
    const notes = ids.filter((id) => known.has(id)).map((id) => note(known.get(id)));
    return notes.length > 0 && h("div.aside.later", notes);
  };
}

function related({ memory, path }, under) {
  const step = path.at(-1);
  const relation = stored(words(step.relation));
  const stated =
    step.source === memory.id ? ["this ", relation, " a result"] : ["a result ", relation, " this"];
  // Nobody has stated an inferred relation, so only its ground is told.
  const told = step.inferred_from ? ["also names ", stored(step.inferred_from)] : stated;
  return hitRow(memory, { under, beside: h("span.muted.small", told) });
}

function dates(read) {
  return [
    read?.windows && ` It favours ${read.windows.join(", ")}.`,
    read?.known_at && ` As known at ${read.known_at}.`,
  ];
}

/** Marks the words that begin as the query's longer ones do. */
function highlighter(query) {
  const stems = (query.match(/[\p{L}\p{N}]+/gu) ?? [])
    .filter((word) => word.length > 3 || !/^[a-z]+$/.test(word))
    .filter((word) => !/^(what|when|where|which|does|have|with|that|this|from|about)$/i.test(word))
    .map((word) => word.replace(/(?<=[a-z]{4})(ing|ed|es|s)$/, ""))
    .map((stem) => (/^\w+$/.test(stem) ? `\\b${stem}[a-z]*` : stem));
  if (!stems.length) return (text) => text;
  const pattern = new RegExp(`(${stems.join("|")})`, "iu");
  return (text) => text.split(pattern).map((part, index) => (index % 2 ? h("mark", part) : part));
}

function nothing(query) {
  return empty(
    "search",
    "Nothing relevant",
    "An agent that asked this would get no results.",
    h(
      "div.controls",
      !query.has("weak") && h("a.button", { href: here({ weak: "1" }) }, "Show the nearest anyway"),
      (query.has("kind") || query.has("tag")) &&
        h("a.button", { href: here({ kind: null, tag: null }) }, "Clear the filters"),
      query.has("project") &&
        h("a.button", { href: here({ project: null }) }, "Search all projects"),
    ),
  );
}

function tips() {
  return empty(
    "search",
    "Search as your agents do",
    "Press `/` and ask. Each result shows why it ranks where it does.",
    h(
      "ul.steps",
      TIPS.map(([q, what]) =>
        h("li", h("a", { href: to("search", { q }) }, h("code", q)), h("span", what)),
      ),
    ),
  );
}
