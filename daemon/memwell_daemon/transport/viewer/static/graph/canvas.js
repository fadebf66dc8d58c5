// Draws a layout, and lets the pointer and the keyboard move about in it.

import { svg } from "../lib/dom.js";
import { Labels } from "./labels.js";
import { dress, edgeShape, nodeShape, placeEdge, radius } from "./shapes.js";
import { View } from "./view.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PAN_STEP = 60;
const LEAST_DRAG = 4;
const [FULL_SIZE_SCALE, LEAST_SIZE] = [0.7, 0.6]; // further out than that, nodes shrink a little
const READABLE_SCALE = 0.6; // on a small screen, a part of the graph says more than the whole

export class Canvas {
  #shapes = new Map(); // by node or edge
  #nodeOf = new WeakMap(); // by shape
  #edges = svg("g");
  #nodes = svg("g");
  #labels = new Labels();
  #selected = null;
  #marked = null; // the nodes that a search has found
  #lit = null; // the nodes and edges that stand out, if any do
  #frame = null;

  constructor(layout, { signal, ...handlers }) {
    Object.assign(this, { layout, handlers });
    this.element = svg(
      "svg.canvas",
      {
        tabindex: 0,
        role: "application",
        "aria-label": "The graph. Arrow keys move between nodes, Space expands, Enter opens.",
        onpointerdown: (event) => this.#press(event),
        ondblclick: () => this.#selected && handlers.onexpand(this.#selected),
        onkeydown: (event) => this.#key(event),
        onwheel: (event) => {
          event.preventDefault();
          this.view.zoom(
            Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)),
            this.view.under(event),
          );
        },
      },
      this.#edges,
      this.#nodes,
      this.#labels.element,
    );
    this.view = new View(this.element, () => this.#draw());
    const resizing = new ResizeObserver(() => {
      const isFirst = !this.view.width;
      this.view.measure();
      if (!isFirst) return this.#draw();
      this.fit();
      this.view.zoom(Math.max(READABLE_SCALE / this.view.scale, 1));
    });
    resizing.observe(this.element);
    signal.addEventListener("abort", () => resizing.disconnect());
    this.update();
  }

  /** After the layout has changed. */
  update() {
    const { nodes, edges, start } = this.layout;
    const present = new Set([...nodes.values(), ...edges.values()]);
    for (const [item, shape] of this.#shapes) {
      if (present.has(item)) continue;
      if (shape === document.activeElement) this.element.focus();
      shape.remove();
      this.#shapes.delete(item);
    }
    for (const edge of edges.values()) {
      if (!this.#shapes.has(edge)) this.#shapes.set(edge, this.#edges.appendChild(edgeShape(edge)));
    }
    for (const node of nodes.values()) {
      const shape = this.#shapes.get(node) ?? this.#addNode(node);
      dress(shape, node);
      shape.classList.toggle("start", start.includes(node));
    }
    this.#labels.write(this.layout);
    this.select(present.has(this.#selected) ? this.#selected : null);
    this.#animate();
  }

  /** Makes these nodes stand out while none is selected. Null ends that. */
  mark(nodes) {
    this.#marked = nodes && new Set(nodes);
    this.#light();
  }

  fit() {
    this.view.fit([...this.layout.nodes.values()]);
  }

  focus(node) {
    this.#shapes.get(node).focus({ preventScroll: true });
    this.view.reveal(node, this.handlers.uncovered());
  }

  select(node) {
    this.#selected = node;
    this.handlers.onselect(node);
    this.#light();
  }

  #addNode(node) {
    const shape = this.#nodes.appendChild(nodeShape(node));
    shape.addEventListener("focus", () => this.select(node));
    this.#shapes.set(node, shape);
    this.#nodeOf.set(shape, node);
    return shape;
  }

  #light() {
    const node = this.#selected;
    const around = node && this.layout.around(node).flatMap(({ edge, other }) => [edge, other]);
    this.#lit = node ? new Set([node, ...around]) : this.#marked;
    this.element.classList.toggle("dimmed", Boolean(this.#lit));
    for (const [item, shape] of this.#shapes) {
      shape.classList.toggle("lit", Boolean(this.#lit?.has(item)));
      shape.classList.toggle("selected", item === node);
    }
    this.#draw();
  }

  #animate() {
    cancelAnimationFrame(this.#frame);
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) this.layout.settle();
    if (this.layout.step()) this.#frame = requestAnimationFrame(() => this.#animate());
    this.#draw();
  }

  #draw() {
    if (!this.view.width) return;
    const { nodes, edges, start } = this.layout;
    const size = Math.min(Math.max(this.view.scale / FULL_SIZE_SCALE, LEAST_SIZE), 1);
    const placeOf = (node) => ({ ...this.view.project(node), r: radius(node) * size });
    const places = new Map([...nodes.values()].map((node) => [node, placeOf(node)]));
    const covered = this.handlers.covers().map(boxOf);
    for (const edge of edges.values())
      placeEdge(this.#shapes.get(edge), edge, places.get(edge.source), places.get(edge.target));
    for (const [node, { x, y }] of places)
      this.#shapes.get(node).setAttribute("transform", `translate(${x} ${y}) scale(${size})`);
    const [selected, lit] = [this.#selected, this.#lit];
    this.#labels.place(places, this.view, { start, selected, lit, covered });
  }

  /** Drags a node, which then stays where it is put, or else the whole graph. */
  #press(pressed) {
    if (pressed.button || !pressed.isPrimary) return;
    const node = this.#nodeOf.get(pressed.target.closest(".node"));
    const dragging = new AbortController();
    let last = null;
    const on = (type, listener) => addEventListener(type, listener, { signal: dragging.signal });
    on("pointermove", (event) => {
      const { clientX, clientY } = last ?? pressed;
      const [dx, dy] = [event.clientX - clientX, event.clientY - clientY];
      if (!event.isPrimary || (!last && Math.hypot(dx, dy) < LEAST_DRAG)) return;
      last = event;
      if (!node) return this.view.pan(dx, dy);
      Object.assign(node, this.view.under(event), { isHeld: true });
      this.layout.warm();
      this.#animate();
    });
    on("pointercancel", () => dragging.abort());
    on("pointerup", () => {
      dragging.abort();
      if (!last) this.select(node ?? null);
    });
  }

  #key(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const [arrow, node] = [ARROWS[event.key], this.#selected];
    if (arrow && event.shiftKey) this.view.pan(-arrow[0] * PAN_STEP, -arrow[1] * PAN_STEP);
    else if (arrow) this.focus(node ? this.#nextFrom(node, arrow) : this.layout.start[0]);
    else if (node && event.key === " ") this.handlers.onexpand(node);
    else if (node && event.key === "Enter") this.handlers.onopen(node);
    else if (node && event.key === "Escape") {
      this.element.focus();
      this.select(null);
    } else return;
    event.preventDefault();
  }

  /** The nearest node in that direction, where straying to the side counts double. */
  #nextFrom(node, [right, down]) {
    const cost = ({ x, y }) => {
      const [ahead, aside] = [
        (x - node.x) * right + (y - node.y) * down,
        (x - node.x) * down + (y - node.y) * right,
      ];
      return ahead > 0 ? ahead + 2 * Math.abs(aside) : Infinity;
    };
    return [...this.layout.nodes.values()].reduce(
      (best, other) => (cost(other) < cost(best) ? other : best),
      node,
    );
  }
}

function boxOf({ offsetLeft, offsetTop, offsetWidth, offsetHeight }) {
  const [halfWidth, halfHeight] = [offsetWidth / 2, offsetHeight / 2];
  return { x: offsetLeft + halfWidth, y: offsetTop + halfHeight, halfWidth, halfHeight };
}
