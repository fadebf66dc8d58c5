// How nodes and edges look. They never grow, so zooming in makes room for labels.

import { svg } from "../lib/dom.js";
import { hue, preview } from "../lib/format.js";

const PLAIN_RELATIONS = ["in", "wrote", "mentions"];

/** Whether someone said so, as of a link or a fact. */
export const isStated = ({ relation }) => !PLAIN_RELATIONS.includes(relation);

export const hueOf = ({ type, label, kind }) => hue(type === "session" ? label : kind);

/** A session's goal tells it from the others; its colour tells its agent. */
export const wordsOf = ({ type, label, text }) => (type === "session" && text) || label;

export function radius({ type, degree }) {
  return { project: 15, session: 8, memory: 6.5, entity: 5 + Math.min(Math.sqrt(degree) * 1.6, 7) }[
    type
  ];
}

export function nodeShape(node) {
  const attributes = { tabindex: -1, role: "button", "data-item": true };
  return svg(`g.node.${node.type}`, attributes);
}

/** Makes a shape say what its node does now. */
export function dress(shape, node) {
  const r = radius(node);
  const body =
    {
      session: () => svg("rect.body", { x: -r, y: -r, width: 2 * r, height: 2 * r, rx: 4 }),
      entity: () => svg("path.body", { d: `M0 ${-r}L${r} 0L0 ${r}L${-r} 0z` }),
    }[node.type]?.() ?? svg("circle.body", { r });
  const title = svg("title", preview(wordsOf(node)));
  shape.replaceChildren(title, svg("circle.halo", { r: r + 6 }), body);
  shape.ariaLabel = `${node.type}: ${preview(node.label)}`;
  shape.style.setProperty("--hue", hueOf(node));
}

export const edgeShape = (edge) => svg(`path.edge.${isStated(edge) ? "stated" : edge.relation}`);

/** `from` and `to` are on the screen. A stated link gets an arrow's head. */
export function placeEdge(shape, edge, from, to) {
  let d = `M${from.x} ${from.y}L${to.x} ${to.y}`;
  if (isStated(edge)) {
    const [angle, gap] = [Math.atan2(from.y - to.y, from.x - to.x), to.r];
    const back = (length, turn) =>
      `${to.x + length * Math.cos(angle + turn)} ${to.y + length * Math.sin(angle + turn)}`;
    d += `M${back(gap + 9, 0.22)}L${back(gap + 2, 0)}L${back(gap + 9, -0.22)}`;
  }
  shape.setAttribute("d", d);
}
