// Keeps the open page up to date. A page needs no code for this.
//
// While the tab is visible, it asks the daemon every two seconds for the store's pulse, a short
// mark that differs once something has changed. That counts as no use, and renews no sign-in.
// What follows a change depends on the page:
//
// - A page in FOLLOWING is built again off the screen, and put in place if it differs. That waits
//   for as long as it would disturb the reader, and meanwhile a button offers it.
// - A page that `isCostly` is never built unasked, so the button is offered after any change.
// - A page that has called `onChange` is told, and sees to itself.
// - Any other page is one on which the user judges what they read. If it would differ, the button
//   is offered. With an editor open, nothing is.
//
// On every page, what has been erased is blanked out at once.
//
// Building a page renews the sign-in, so after an hour without input every page counts as costly.

import { pulse } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { HOUR, MINUTE, retime } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { twin, typed, typeAgain } from "../lib/place.js";
import { current, refresh } from "../lib/route.js";
import { blankOut, quotedIds } from "./quotes.js";

const PULSE_MS = 2000;
const STILL_MS = 1500; // how long the reader's hands must have rested
const REST_PER_WORK = 10; // in a large store, it looks less often
const FOLLOWING = ["browse", "captured", "sessions", "session", "sync"];

const isCostly = ({ page, query }) =>
  ["search", "brief", "graph"].includes(page) || query.get("show") === "patrol";

export const news = h("div.news", { "aria-live": "polite" });

const listeners = new Map(); // by the signal of the page that listens
let touchedAt = Date.now();
let carried = []; // what was typed when the button was pressed

/** Has `listener` called after each change, in place of a redraw, until the page is left. */
export function onChange(signal, listener) {
  listeners.set(signal, listener);
  signal.addEventListener("abort", () => listeners.delete(signal));
}

/**
 * Watches the page that has just been drawn in `main`, until `signal` says that it is left.
 * `mark` is the pulse from before it was read. `build` resolves to the page as it would be now,
 * as its `content` and the functions `show` and `drop`; `beside` updates what stands around it.
 */
export async function watch(main, { mark, signal, build, beside }) {
  fill(news);
  typeAgain(carried.splice(0));
  let drawn = likeness(main);
  let [checkedAt, rest] = [Date.now(), PULSE_MS];
  let waiting = null; // the page as it is now, if that differs
  let isBehind = false; // it may differ, and has not been built

  async function look() {
    const { mark: latest, erased } = await pulse(quotedIds());
    if (signal.aborted) return;
    if (erased.length) {
      const isAsDrawn = likeness(main) === drawn;
      blankOut(erased);
      if (isAsDrawn) drawn = likeness(main);
    }
    const hasChanged = latest !== mark;
    if (Date.now() - touchedAt > HOUR) return (isBehind ||= hasChanged);
    // Time alone expires a memory, and code is not in the pulse.
    if (!hasChanged && Date.now() - checkedAt < MINUTE) return;
    [mark, checkedAt] = [latest, Date.now()];
    await beside();
    if (signal.aborted || main.querySelector("textarea")) return;
    if (listeners.has(signal)) {
      isBehind = false;
      return hasChanged && listeners.get(signal)();
    }
    if (isCostly(current())) return (isBehind ||= hasChanged);
    waiting?.drop();
    [waiting, isBehind] = [{ ...(await build()), mark }, false];
    if (likeness(waiting.content) !== drawn) return;
    waiting.drop();
    waiting = null;
  }

  while (await waited(rest, signal)) {
    const started = Date.now();
    try {
      await look();
    } catch (error) {
      if (!error.code) reportError(error);
      if (!signal.aborted) fill(news, h("span.trouble", icon("alert"), error.message));
      if (error.code === "unauthorized") break;
      continue;
    }
    rest = Math.max(PULSE_MS, (Date.now() - started) * REST_PER_WORK);
    if (signal.aborted) break;
    main.querySelectorAll("time[data-recent]").forEach(retime);
    const mayFollow = waiting && FOLLOWING.includes(current().page);
    if (mayFollow && !wouldDisturb(main, drawn, waiting.content)) return waiting.show(waiting.mark);
    if (waiting || isBehind) offer(main);
    else fill(news);
  }
  waiting?.drop();
}

/** Resolves once the time is up and the tab is visible, to whether the page is still open. */
async function waited(ms, signal) {
  await new Promise((over) => setTimeout(over, ms));
  while (document.hidden && !signal.aborted)
    await new Promise((seen) => addEventListener("visibilitychange", seen, { once: true }));
  return !signal.aborted;
}

function offer(main) {
  const onclick = () => {
    carried = typed(main);
    refresh();
  };
  // A click must leave the focus where it is, for the redraw to keep it.
  const onmousedown = (event) => event.preventDefault();
  const pressing = { onclick, onmousedown, "data-key": ".", title: "Refresh (.)" };
  if (!news.querySelector("button"))
    fill(news, h("button", pressing, icon("refresh"), "Something has changed. Refresh"));
}

function wouldDisturb(main, drawn, fresh) {
  const focused = document.activeElement;
  const hasFocus = focused !== main && main.contains(focused);
  return (
    Date.now() - touchedAt < STILL_MS ||
    !getSelection().isCollapsed ||
    document.querySelector("dialog[open]") ||
    main.querySelector(":is([data-item], a, button, label, input, select):hover") ||
    [...main.querySelectorAll("[type=checkbox]")].some((box) => box.checked !== box.defaultChecked) ||
    typed(main).length > 0 ||
    likeness(main) !== drawn || // the reader has unfolded something
    (hasFocus && (focused.matches("input:not([type=checkbox]), select") || !twin(focused, fresh)))
  );
}

/** Its markup, without the words for times and without what is marked `data-passing`. */
function likeness(element) {
  const copy = element.cloneNode(true);
  for (const part of copy.querySelectorAll("time, [data-passing]")) fill(part);
  return copy.innerHTML;
}

for (const type of ["pointermove", "pointerdown", "keydown", "wheel"])
  addEventListener(type, () => (touchedAt = Date.now()), { capture: true, passive: true });
