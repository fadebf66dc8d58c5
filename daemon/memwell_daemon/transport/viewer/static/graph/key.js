// The key: what the shapes, colours and lines in the graph stand for.

import { h, stored } from "../lib/dom.js";
import { capital, hue } from "../lib/format.js";

const SHAPES = ["project", "session", "entity"];
const LINES = { stated: "Link", mentions: "Names" };

export function key({ nodes }) {
  const memories = [...nodes.values()].filter(({ type }) => type === "memory");
  const kinds = [...new Set(memories.map(({ kind }) => kind))].sort();
  return [
    SHAPES.map((type) => h("span", h(`i.${type}`), capital(type))),
    Object.entries(LINES).map(([line, name]) => h("span", h(`i.${line}`), name)),
    kinds.length > 0 && h("b", "Memories:"),
    kinds.map((kind) => h("span", h("i.memory", { "--hue": hue(kind) }), stored(kind))),
    h("span.hint", "Double-click or Space expands"),
  ];
}
