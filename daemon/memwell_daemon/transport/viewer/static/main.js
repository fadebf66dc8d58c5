// Lets the browser in, and draws the page that the address names.

import { enter, hasToken, pulse } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { capital } from "./lib/format.js";
import { placeIn, returnTo } from "./lib/place.js";
import { arrive, current, refresh } from "./lib/route.js";
import { applyTheme } from "./lib/theme.js";
import { brief } from "./pages/brief.js";
import { browse } from "./pages/browse.js";
import { captured } from "./pages/captured.js";
import { graph } from "./pages/graph.js";
import { memory } from "./pages/memory.js";
import { newMemory } from "./pages/new.js";
import { review } from "./pages/review.js";
import { search } from "./pages/search.js";
import { session } from "./pages/session.js";
import { sessions } from "./pages/sessions.js";
import { sync } from "./pages/sync.js";
import { onKey } from "./parts/keys.js";
import { watch } from "./parts/live.js";
import { empty } from "./parts/pieces.js";
import { main, shell, showCounts, showPlace, showSkips } from "./parts/shell.js";

// Each takes the route and a signal that tells when it is left, and gives its elements.
const PAGES = new Map(
  Object.entries({
    browse,
    search,
    captured,
    memory,
    new: newMemory,
    review,
    sessions,
    session,
    brief,
    graph,
    sync,
  }),
);

let drawing = new AbortController();
let shown = null; // the address of what is on the screen
const places = new Map(); // by address: where the reader was when they left it

async function draw() {
  drawing.abort();
  const { signal } = (drawing = new AbortController());
  if (current().page === "enter" && !(await admit())) return;
  if (!hasToken()) return showDoor("Open the viewer from a terminal");
  const route = current();
  if (!main.isConnected) fill(document.body, shell());
  arrive();
  showPlace(route);
  main.ariaBusy = true;
  const { mark } = await pulse().catch(() => ({})); // the page reports a failure
  if (signal.aborted) return;
  const content = await contentOf(route, signal);
  if (signal.aborted) return;
  showCounts();
  show(content, mark);
}

function show(content, mark) {
  const [{ page }, focused] = [current(), document.activeElement];
  const isSamePage = shown?.split("?")[0] === location.hash.split("?")[0];
  const isKept = focused.id || (isSamePage && focused !== main && main.contains(focused));
  places.set(shown, placeIn(main));
  fill(main, content);
  Object.assign(main, { className: `${page}-page`, ariaBusy: false });
  document.title = `${capital(page)} · Memwell`; // no stored text: the browser's history keeps it
  returnTo(main, places.get(location.hash), isKept ? focused : null);
  shown = location.hash;
  showSkips();
  watch(main, { mark, signal: drawing.signal, build, beside: showCounts });
}

/** The page as it would be now, off the screen. */
async function build() {
  const next = new AbortController();
  const content = h("div", await contentOf(current(), next.signal));
  return {
    content,
    drop: () => next.abort(),
    show(mark) {
      const focused = document.activeElement;
      drawing.abort();
      drawing = next;
      show([...content.childNodes], mark);
      if (focused.isConnected) focused.focus({ preventScroll: true });
    },
  };
}

async function admit() {
  const { id: code, query } = current();
  try {
    await enter(code);
  } catch (error) {
    if (!hasToken()) return showDoor(error.message);
  }
  history.replaceState(null, "", `#/browse${query.size ? `?${query}` : ""}`);
  return true;
}

function showDoor(title) {
  const advice =
    "Run `memctl ui` for a new link. Each link works once, and only for a few minutes.";
  fill(document.body, h("div.door", empty("lock", title, advice)));
}

async function contentOf(route, signal) {
  try {
    if (PAGES.has(route.page)) return await PAGES.get(route.page)(route, signal);
    return empty("alert", "There is no such page", h("a.button", { href: "#/browse" }, "Browse"));
  } catch (error) {
    if (!error.code) reportError(error);
    const again = h("button.button", { onclick: refresh }, "Try again");
    return empty(
      error.code === "unauthorized" ? "lock" : "alert",
      error.message,
      error.hint ?? "",
      again,
    );
  }
}

history.scrollRestoration = "manual";
addEventListener("hashchange", draw);
addEventListener("refresh", draw);
addEventListener("keydown", onKey);
addEventListener("storage", () => {
  applyTheme();
  if (hasToken() !== main.isConnected) draw(); // another tab has signed in or out
});
applyTheme();
draw();
