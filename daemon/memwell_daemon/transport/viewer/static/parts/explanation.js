// A result's score, taken apart into the signals that made it.

import { h } from "../lib/dom.js";
import { capital, words } from "../lib/format.js";

const GROUPS = [
  {
    name: "Meaning",
    hue: 190,
    signals: {
      vector: "Closest passage",
      late: "Each word's sense, in one passage",
      spread: "Each word's sense, overall",
    },
  },
  {
    name: "Words",
    hue: 285,
    signals: {
      keyword: "Keywords (BM25)",
      coverage: "Share of the query's words",
      nearness: "Words close together",
      title: "In the title, key or tags",
      phrase: "The exact phrase",
      name: "Named by id, key or title",
    },
  },
  { name: "Reranker", hue: 65, signals: { reranker: "The cross-encoder" } },
  { name: "Dates", hue: 350, signals: { date: "Names the date", observed: "Observed then" } },
  {
    name: "Other",
    hue: null,
    signals: {
      update: "It is the later note",
      importance: "Importance",
      recency: "Recency",
      use: "Use by agents",
      long: "Length",
      connected: "Linked to others",
      conflict: "Its side of a conflict",
      facts_ended: "Its facts have ended",
      files: "Its files are being worked on",
      stale: "Its code has changed",
    },
  },
];

const sum = (shares) => shares.reduce((total, [, share]) => total + share, 0);
const signed = (share) => `${share < 0 ? "−" : "+"}${Math.abs(share).toFixed(2)}`;
const tint = (group) =>
  group.hue === null ? { "--chroma": 0, "--hue": 0 } : { "--hue": group.hue };

/** The `beside` and `below` of a result's row. Bars are to one scale in all of `results`. */
export function explanation(hit, results, isOpen) {
  const groups = grouped(hit);
  const longest = Math.max(...results.map((each) => gains(grouped(each))), 0.01);
  const below = h("div.signals", { hidden: !isOpen }, groups.map(signals));
  const onclick = () => {
    below.hidden = !below.hidden;
    beside.ariaExpanded = !below.hidden;
  };
  const beside = h(
    "button.score",
    { onclick, title: "Why this score?", "aria-expanded": String(isOpen) },
    h(
      "span.bar",
      groups
        .filter(({ total }) => total > 0)
        .map(({ group, total }) =>
          h("span.swatch", { ...tint(group), "--share": total / longest }),
        ),
    ),
    h("b", hit.score.toFixed(1)),
  );
  return { beside, below };
}

export function legend(results) {
  const used = new Set(results.flatMap(grouped).map(({ group }) => group));
  return h(
    "span.legend",
    GROUPS.filter((group) => used.has(group)).map((group) =>
      h("span", h("span.swatch", tint(group)), group.name),
    ),
  );
}

function grouped(hit) {
  const groupOf = (name) => GROUPS.find((group) => name in group.signals) ?? GROUPS.at(-1);
  const all = Object.entries(hit.explain ?? {}).sort((a, b) => b[1] - a[1]);
  return GROUPS.map((group) => {
    const shares = all.filter(([name]) => groupOf(name) === group);
    return { group, shares, total: sum(shares) };
  }).filter(({ shares }) => shares.length);
}

function gains(groups) {
  return groups.reduce((gained, { total }) => gained + Math.max(total, 0), 0);
}

function signals({ group, shares, total }) {
  return h(
    "section",
    h("h3", h("span.swatch", tint(group)), group.name, h("span.share", signed(total))),
    shares.map(([name, share]) =>
      h(
        "p",
        { title: name },
        group.signals[name] ?? capital(words(name)),
        h("span.share", signed(share)),
      ),
    ),
  );
}
