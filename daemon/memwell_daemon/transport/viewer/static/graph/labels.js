// The words in the graph. They keep their size at any zoom, and no two of them ever overlap.

import { fill, svg } from "../lib/dom.js";
import { preview, words } from "../lib/format.js";
import { hueOf, isStated, wordsOf } from "./shapes.js";

const RANKS = { project: 3000, entity: 200, memory: 4, session: 0 }; // and one for each edge;
const RELATION_RANK = 150;
const LONGEST = 26;
const GAP = 2;
const AIR = { x: 30, y: 22 }; // around a label that lies over dots, so that most dots stay in view

export class Labels {
  element = svg("g", { "aria-hidden": true });
  #texts = new Map(); // by node or edge
  #sizes = new WeakMap(); // by text

  write({ nodes, edges, start }) {
    const ofNode = (node) =>
      svg(`text.label.${node.type}`, { "--hue": hueOf(node) }, shortened(wordsOf(node)));
    const ofEdge = (edge) => svg("text.label.relation", shortened(words(edge.relation)));
    this.#texts = new Map([
      ...[...nodes.values()].map((node) => [node, ofNode(node)]),
      ...[...edges.values()].filter(isStated).map((edge) => [edge, ofEdge(edge)]),
    ]);
    for (const node of start) this.#texts.get(node).classList.add("start");
    fill(this.element, [...this.#texts.values()]);
  }

  /**
   * Shows as many as there is room for, the weightiest first. `places` has each node's place and
   * radius on the screen, parts of which are `covered`. While some are `lit`, only those get one.
   */
  place(places, screen, { start, selected, lit, covered }) {
    const isWanted = (item) =>
      lit ? lit.has(item) : !item.relation || [item.source, item.target].includes(start[0]);
    const rank = (item) =>
      (item === selected ? 9000 : start.includes(item) ? 5000 : 0) +
      (item.relation ? RELATION_RANK : RANKS[item.type] + item.degree);
    const wanted = [...this.#texts.keys()].filter(isWanted).sort((a, b) => rank(b) - rank(a));
    const spots = new Map(wanted.map((item) => [item, this.#spots(item, places, screen)]));
    const bodies = [...places]
      .filter(([node]) => isWanted(node))
      .map(([node, at]) => ({ ...at, node, halfWidth: at.r, halfHeight: at.r }));
    const landmarks = bodies.filter(({ node }) => node.type !== "memory");
    const taken = new Map();

    function put(item, obstacles, air) {
      const isFree = (box) =>
        !covered.some((part) => overlap(box, part)) &&
        !obstacles.some((body) => overlap(box, body)) &&
        ![...taken.values()].some((other) => overlap(box, other, air));
      const box = taken.has(item) ? null : spots.get(item).find(isFree);
      if (box) taken.set(item, box);
    }

    for (const item of wanted) {
      put(item, bodies);
      if (rank(item) >= RELATION_RANK) put(item, landmarks);
      if (rank(item) >= RANKS.project) put(item, []);
    }
    for (const item of wanted) put(item, landmarks, AIR);
    for (const [item, text] of this.#texts) {
      const box = taken.get(item);
      text.classList.toggle("crowded", !box);
      if (box) text.setAttribute("transform", `translate(${box.x} ${box.y})`);
    }
  }

  /** The boxes that a label may take, the best first: all of them wholly on the screen. */
  #spots(item, places, screen) {
    const text = this.#texts.get(item);
    if (!this.#sizes.has(text)) this.#sizes.set(text, text.getBBox());
    const { width, height } = this.#sizes.get(text);
    const [halfWidth, halfHeight] = [width / 2 + GAP, height / 2 + GAP / 2];
    const isInside = ({ x, y }) =>
      Math.abs(x - screen.width / 2) + halfWidth <= screen.width / 2 &&
      Math.abs(y - screen.height / 2) + halfHeight <= screen.height / 2;
    const centres = item.relation
      ? along(places.get(item.source), places.get(item.target))
      : around(places.get(item), halfWidth + GAP, halfHeight + GAP);
    return centres.filter(isInside).map((centre) => ({ ...centre, halfWidth, halfHeight }));
  }
}

const around = ({ x, y, r }, aside, apart) => [
  { x, y: y + r + apart },
  { x, y: y - r - apart },
  { x: x + r + aside, y },
  { x: x - r - aside, y },
  ...[1, -1].flatMap((down) =>
    [1, -1].map((right) => ({ x: x + right * (aside - r), y: y + down * (r + apart) })),
  ),
];

const along = (from, to) =>
  [0.5, 0.35, 0.65].map((share) => ({
    x: from.x + (to.x - from.x) * share,
    y: from.y + (to.y - from.y) * share,
  }));

const overlap = (a, b, air = { x: 0, y: 0 }) =>
  Math.abs(a.x - b.x) < a.halfWidth + b.halfWidth + air.x &&
  Math.abs(a.y - b.y) < a.halfHeight + b.halfHeight + air.y;

function shortened(label) {
  const letters = [...preview(label).replace(/\s+/g, " ")];
  if (letters.length <= LONGEST) return letters.join("");
  const kept = letters.slice(0, LONGEST - 1).join("");
  return `${kept.trimEnd()}…`;
}
