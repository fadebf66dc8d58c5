// Addresses: #/PAGE/ID?NAME=VALUE. All of it is in the fragment, which no server is sent.

export const EVERY_PROJECT = "*";

export function current() {
  const [, page = "", id = "", search = ""] =
    location.hash.match(/^#\/(\w*)\/?([\w-]*)\??(.*)/s) ?? [];
  const query = new URLSearchParams(search);
  return {
    page: page || "browse",
    id,
    query,
    project: query.get("project") || EVERY_PROJECT,
    offset: Math.max(Number.parseInt(query.get("offset")) || 0, 0),
  };
}

/** Another page, in the same project unless `values` names one. */
export function to(path, values = {}) {
  return address(path, new URLSearchParams(), { project: current().project, ...values });
}

/** This page with some values changed, from its first item. An empty value is removed. */
export function here(values) {
  const { page, id, query } = current();
  return address(id ? `${page}/${id}` : page, query, { offset: null, ...values });
}

const LISTS = ["browse", "search", "captured", "review", "session"];
let lastList = null;

/** Takes note of each page that is drawn. A list is left behind by any page but a memory's. */
export function arrive() {
  const { page, query } = current();
  const isList = LISTS.includes(page) && (page !== "search" || query.has("q"));
  if (!["memory", "new"].includes(page)) lastList = isList ? location.hash : null;
}

/** The address of the list that led here, with its filter and its page, or else `otherwise`. */
export const backToList = (otherwise = to("browse")) => lastList ?? otherwise;

export function go(href) {
  if (href === location.hash) refresh();
  else location.hash = href;
}

/** In place of this entry of the browser's history. */
export function swap(href) {
  location.replace(href);
}

/** Draws this page again from fresh data, in place. */
export function refresh() {
  dispatchEvent(new Event("refresh"));
}

function address(path, query, values) {
  for (const [name, value] of Object.entries(values)) {
    query.delete(name);
    for (const each of [value].flat()) if (each) query.append(name, each);
  }
  if (query.get("project") === EVERY_PROJECT) query.delete("project");
  return `#/${path}${query.size ? `?${query}` : ""}`;
}
