// Numbers, times and stored values as words.

import { h } from "./dom.js";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const number = (count) => count.toLocaleString("en");

export const counted = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;

export const capital = (word) => word.charAt(0).toUpperCase() + word.slice(1);

export const words = (name) => name.replaceAll("_", " ");

export const asText = (value) =>
  typeof value === "string" ? value : JSON.stringify(value, null, 2);

/** The daemon ends a cut text with how much is left, which is for agents. */
export const preview = (text) => text.replace(/…\[\+\d+ chars\]$/, "…");

export const day = (at) => new Date(at).toLocaleDateString(undefined, { dateStyle: "medium" });

/** As a date field holds it, in local time. */
export const dateOf = (at) => new Date(at).toLocaleDateString("sv").padStart(10, "0");

export const clock = (at) => new Date(at).toLocaleTimeString(undefined, { timeStyle: "short" });

export const moment = (at) => `${day(at)}, ${clock(at)}`;

export function span(ms) {
  if (ms < HOUR) return `${Math.max(Math.round(ms / MINUTE), 1)} min`;
  return ms < DAY ? `${Math.round(ms / HOUR)} h` : counted(Math.round(ms / DAY), "day");
}

/** Recent times are counted from now. */
export function when(at) {
  return h("time", { datetime: at, title: moment(at), "data-recent": true }, since(at));
}

/** Brings what `when` made up to date. */
export function retime(time) {
  const text = since(time.dateTime);
  if (text !== time.textContent) time.textContent = text;
}

function since(at) {
  const age = Date.now() - Date.parse(at);
  const isRecent = age > -MINUTE && age < 30 * DAY;
  return !isRecent ? day(at) : age < MINUTE ? "just now" : `${span(age)} ago`;
}

/** A message, with what stands in backticks as code. */
export function prose(text) {
  return text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
}

const HUES = new Map([
  ["decision", 290],
  ["architecture", 255],
  ["fact", 200],
  ["preference", 345],
  ["pattern", 170],
  ["snippet", 225],
  ["bug", 25],
  ["problem", 50],
  ["todo", 85],
  ["milestone", 145],
  ["note", 110],
]);

/** A steady colour for a kind or an agent. */
export function hue(name) {
  return HUES.get(name) ?? [...name].reduce((sum, c) => (sum * 31 + c.codePointAt(0)) % 360, 7);
}
