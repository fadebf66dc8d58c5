// Small things that several pages show.

import { h, stored } from "../lib/dom.js";
import { hue, number, prose, words } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { EVERY_PROJECT, current, go, here, to } from "../lib/route.js";

export const kindChip = (kind) => h("span.chip.tinted", { "--hue": hue(kind) }, stored(kind));

export const tagLink = (tag) => h("a.tag", { href: to("browse", { tag }) }, "#", stored(tag));

export const memoryLink = (id) => h("a.id", { href: to(`memory/${id}`) }, id);

export const memoryLinks = (ids) => ids.map((id, index) => [index > 0 && ", ", memoryLink(id)]);

export const agentName = (agent) => h("span.agent", { "--hue": hue(agent) }, stored(agent));

export const projectName = (project) =>
  project === EVERY_PROJECT ? "all projects" : stored(project);

export function fact({ id, subject, predicate, object, person }) {
  return h(
    "li",
    { "data-quotes": id },
    h("b", stored(subject)),
    " ",
    h("span.muted", stored(words(predicate))),
    " ",
    h("b", stored(object)),
    person && h("span.muted", " · by ", stored(person)),
  );
}

/** A button that shows only while it has the focus, and hands that to the first match. */
export function skip(where, selector) {
  const onclick = () => {
    const target = document.querySelector(selector);
    if (target.tabIndex < 0) target.tabIndex = -1;
    target.focus();
  };
  return h("button.skip", { onclick, "data-to": selector }, `Skip ${where}`);
}

export function heading(title, subtitle, ...controls) {
  return h(
    "header.heading",
    h("div", h("h1", title), h("p.muted", subtitle)),
    h("div.controls", controls),
  );
}

export function empty(symbol, title, ...advice) {
  const lines = advice.map((line) => (typeof line === "string" ? h("p", prose(line)) : line));
  return h("div.empty", icon(symbol), h("h2", title), lines);
}

export function notice(tone, ...content) {
  return h(`div.notice.${tone}`, icon("alert"), h("div", content));
}

/** Links that each set one value of the address. `choices` are [value, label, count]. */
export function tabs(name, choices) {
  const chosen = current().query.get(name) ?? "";
  return h(
    "nav.tabs",
    { "aria-label": name },
    choices.map(([value, label, count]) =>
      h(
        "a",
        { href: here({ [name]: value }), "aria-current": value === chosen },
        label,
        count > 0 && h("span.count", number(count)),
      ),
    ),
  );
}

export function chooser(name, label, choices) {
  const chosen = current().query.get(name) ?? "";
  const onchange = (event) => go(here({ [name]: event.target.value }));
  return h(
    "select",
    { id: `choose-${name}`, "aria-label": label, onchange },
    choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

export function toggle(name, label) {
  const onchange = (event) => go(here({ [name]: event.target.checked && "1" }));
  const checked = current().query.has(name);
  return h(
    "label.toggle",
    h("input", { id: `toggle-${name}`, type: "checkbox", checked, onchange }),
    label,
  );
}

/** Reads a page by `read(offset)`, or the last one if the list no longer reaches so far. */
export async function pageAt(offset, size, read) {
  const found = await read(offset);
  const last = Math.max(Math.ceil(found.total / size) - 1, 0) * size;
  return offset && offset >= found.total ? pageAt(last, size, read) : { ...found, offset };
}

export function pager({ size, shown, hasMore, total, offset = current().offset }) {
  if (!offset && !hasMore) return null;
  const link = (label, key, start, isOpen) =>
    h(
      "a.button",
      isOpen ? { href: here({ offset: start }), "data-key": key } : { "aria-disabled": true },
      label,
    );
  const range = shown ? `${number(offset + 1)}–${number(offset + shown)}` : "None";
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    h("span.muted", range, total !== undefined && ` of ${number(total)}`),
    link("Previous", "[", Math.max(offset - size, 0), offset > 0),
    link("Next", "]", offset + size, hasMore),
  );
}
