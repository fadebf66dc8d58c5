// The filters of a list. A count is the length of the list that a click on it gives.

import { h, stored } from "../lib/dom.js";
import { hue, number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { current, go, here } from "../lib/route.js";

const commonestFirst = (counts) => Object.entries(counts).sort((a, b) => b[1] - a[1]);

/** It takes the reply of `browse`. */
export function facets({ kinds, tags, persons, tags_from_latest: latest }) {
  const { query } = current();
  const chosen = query.getAll("tag").map((tag) => tag.toLowerCase());
  const atLeast = (count) => `${number(count)}${latest ? "+" : ""}`;
  const narrower = ([tag, count]) =>
    h(
      "a.chip",
      { href: here({ tag: [...query.getAll("tag"), tag] }) },
      stored(tag),
      h("span.count", atLeast(count)),
    );
  const others = commonestFirst(tags).filter(([tag]) => !chosen.includes(tag));
  return [
    oneOf("kind", "Kinds", kinds, number),
    oneOf("person", "Teammates", persons, atLeast),
    h(
      "section",
      h("h2", "Tags"),
      h("div.cloud", chosenTags(), others.map(narrower)),
      tagField("Another tag"),
      latest && h("p.muted.small", `Counted in the newest ${number(latest)}.`),
    ),
  ];
}

/** Each takes its tag out of the filter. */
export function chosenTags() {
  const chosen = current().query.getAll("tag");
  return chosen.map((tag) =>
    h(
      "a.chip",
      { href: here({ tag: chosen.filter((other) => other !== tag) }), "aria-current": true },
      stored(tag),
      icon("close"),
    ),
  );
}

export function tagField(label, suggestions = []) {
  const field = h("input", {
    id: "tag",
    list: "known-tags",
    autocomplete: "off",
    "aria-label": label,
    placeholder: label,
    dir: "auto",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    go(here({ tag: [...new Set([...current().query.getAll("tag"), field.value.trim()])] }));
  };
  const options = suggestions.map((value) => h("option", { value }));
  return h("form", { onsubmit }, field, h("datalist", { id: "known-tags" }, options));
}

function oneOf(name, title, counts, written) {
  const chosen = current().query.get(name);
  const all = new Map([...(chosen ? [[chosen, 0]] : []), ...commonestFirst(counts)]);
  const link = ([value, count]) =>
    h(
      "a",
      {
        id: `${name}-${value}`, // its address changes once it is chosen, and the focus must stay
        href: here({ [name]: value !== chosen && value }),
        "aria-current": value === chosen,
        "--hue": hue(value),
      },
      h("span.dot"),
      stored(value),
      h("span.count", written(count)),
    );
  return all.size > 0 && h("section", h("h2", title), h("div.kinds", [...all].map(link)));
}
