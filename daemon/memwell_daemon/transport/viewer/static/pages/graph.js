// Projects, sessions, memories and entities, and how they hang together.

import { Canvas } from "../graph/canvas.js";
import { beingSought, finder } from "../graph/finder.js";
import { key } from "../graph/key.js";
import { Layout } from "../graph/layout.js";
import { described, pageOf, tally } from "../graph/panel.js";
import { look } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { twin } from "../lib/place.js";
import { go, refresh } from "../lib/route.js";
import { complain, toast } from "../parts/dialog.js";
import { onChange } from "../parts/live.js";
import { chooser, empty } from "../parts/pieces.js";

const AT_FIRST = 36;
const PER_EXPANSION = 20;
const MOST_MEMORIES = 500;
const FULL = "The graph is full. Choose a kind, or start afresh from a node.";

let last = {}; // so that coming back from a node's page finds the graph as it was left

export async function graph({ project, query }, signal) {
  const [id, session, entity, kind] = ["memory", "session", "entity", "kind"].map((name) =>
    query.get(name),
  );
  const start = JSON.stringify([project, id, session, entity]);
  const sought = start === last.start ? beingSought() : "";
  if (start !== last.start || kind !== last.asked.kind)
    last = { start, asked: { project, id, session, entity, kind, limit: AT_FIRST, expanded: {} } };
  const kept = last;
  const drawn = await look("surroundings", kept.asked);
  if (!drawn.start.length) {
    onChange(signal, refresh);
    return empty(
      "graph",
      "Nothing to draw yet",
      "Once there are memories, this shows the sessions that wrote them and the technologies, files and components that they name.",
    );
  }
  kept.layout ??= new Layout();
  kept.layout.show(drawn);
  return board(kept, drawn, sought, signal);
}

/** The page. It asks for the whole picture again whenever it or the store has changed. */
function board({ asked, layout }, drawn, sought, signal) {
  const panel = h("aside.card.panel", { hidden: true, "aria-live": "polite" });
  const kinds = chooser("kind", "Kind", []);
  const count = h("span.tally", { role: "status" });
  const more = h("button.button", { onclick: showMore, "data-key": "m" }, "Show more");
  const legend = h("div.legend", { role: "group", "aria-label": "Key" });
  const canvas = new Canvas(layout, {
    onselect: describe,
    onexpand: expand,
    onopen: (node) => go(pageOf(node)),
    covers: () => [zoom, panel],
    uncovered: () => uncovered(canvas.view, panel),
    signal,
  });
  const zoom = zoomTools(canvas);
  const find = finder(layout, canvas, sought);
  let turns = Promise.resolve();

  /** Resolves to whether anything was added. One waits for another, so the latest answer stays. */
  function reload() {
    const load = async () => {
      const before = layout.nodes.size + layout.edges.size;
      drawn = await look("surroundings", asked);
      if (signal.aborted) return true;
      if (!drawn.start.length) refresh();
      const isAfresh = layout.show(drawn);
      canvas.update();
      if (isAfresh) canvas.fit();
      find.update();
      showFrame();
      return layout.nodes.size + layout.edges.size > before;
    };
    const fail = (error) => {
      if (error.code === "not_found") refresh(); // what it started from has been erased
      else complain(error);
      return true;
    };
    return (turns = turns.then(load).catch(fail));
  }

  async function expand(node) {
    if (drawn.is_full) return toast(FULL);
    const most = (asked.expanded[node.id] ?? 0) + PER_EXPANSION;
    asked.expanded[node.id] = Math.min(most, MOST_MEMORIES);
    if (await reload()) return;
    // What it brought may have been drawn already, for a node that was expanded after it.
    const { shown, total } = drawn.shares[node.id] ?? {};
    if (shown < total && most < MOST_MEMORIES) return expand(node);
    toast(`${asked.kind ? "No more of this kind" : "Nothing more"} is connected to it.`);
  }

  function showMore() {
    if (drawn.is_full) return toast(FULL);
    asked.limit = Math.min(Math.max(asked.limit, drawn.share.shown) * 2, MOST_MEMORIES);
    reload();
  }

  function describe(node) {
    const focused = panel.contains(document.activeElement) && document.activeElement;
    const handlers = { onexpand: expand, onfocus: (other) => canvas.focus(other) };
    fill(panel, node && described(node, layout.around(node), drawn.shares[node.id], handlers));
    panel.hidden = !node;
    if (focused) (twin(focused, panel) ?? canvas.element).focus();
  }

  function showFrame() {
    const { share } = drawn;
    const memories = [...layout.nodes.values()].filter(({ type }) => type === "memory");
    const others = memories.length - share.shown;
    fill(count, tally(share), others > 0 && `, and ${counted(others, "other")}`);
    if (share.shown >= share.total && document.activeElement === more) canvas.element.focus();
    more.hidden = share.shown >= share.total;
    fill(kinds, kindOptions(drawn.kinds, asked.kind));
    fill(legend, key(layout));
  }

  showFrame();
  onChange(signal, reload);
  return h(
    "div.graph",
    h("header.controls", find.element, kinds, count, more),
    h("div.board", canvas.element, zoom, panel),
    legend,
  );
}

function kindOptions(counts, chosen) {
  const sizes = new Map(Object.entries(counts));
  if (chosen && !sizes.has(chosen)) sizes.set(chosen, 0);
  const option = ([kind, size]) =>
    h("option", { value: kind, selected: kind === chosen }, `${kind} (${number(size)})`);
  return [h("option", { value: "" }, "All kinds"), [...sizes].map(option)];
}

/** The panel lies over the right of the board, or on a narrow screen over its foot. */
function uncovered({ width, height }, panel) {
  const isBeside = panel.offsetLeft > panel.offsetTop;
  return isBeside ? { width: panel.offsetLeft, height } : { width, height: panel.offsetTop };
}

function zoomTools(canvas) {
  const tool = (symbol, label, key, onclick) =>
    h(
      "button.tool",
      { title: `${label} (${key})`, "aria-label": label, "data-key": key, onclick },
      icon(symbol),
    );
  return h(
    "div.card.zoom",
    tool("plus", "Zoom in", "+", () => canvas.view.zoom(1.3)),
    tool("minus", "Zoom out", "-", () => canvas.view.zoom(1 / 1.3)),
    tool("fit", "Fit", "0", () => canvas.fit()),
  );
}
