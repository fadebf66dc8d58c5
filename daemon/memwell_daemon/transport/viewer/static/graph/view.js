// The part of the graph that is on the screen: panning and zooming.

const [LEAST_SCALE, MOST_SCALE, MOST_FITTED] = [0.15, 4, 1.7];

const margin = (size) => Math.min(size / 12, 84);

export class View {
  x = 0; // the point of the graph that is in the middle
  y = 0;
  scale = 1;

  constructor(element, onchange) {
    this.element = element;
    this.onchange = onchange;
  }

  /** A node's place in the element. */
  project({ x, y }) {
    return {
      x: (x - this.x) * this.scale + this.width / 2,
      y: (y - this.y) * this.scale + this.height / 2,
    };
  }

  /** The point of the graph that is under the pointer. */
  under({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    const [x, y] = [clientX - left - this.width / 2, clientY - top - this.height / 2];
    return { x: this.x + x / this.scale, y: this.y + y / this.scale };
  }

  measure() {
    ({ width: this.width, height: this.height } = this.element.getBoundingClientRect());
  }

  pan(dx, dy) {
    this.x -= dx / this.scale;
    this.y -= dy / this.scale;
    this.onchange();
  }

  /** `fixed` stays where it is on the screen. */
  zoom(factor, fixed = { x: this.x, y: this.y }) {
    const scale = Math.min(Math.max(this.scale * factor, LEAST_SCALE), MOST_SCALE);
    this.x = fixed.x + ((this.x - fixed.x) * this.scale) / scale;
    this.y = fixed.y + ((this.y - fixed.y) * this.scale) / scale;
    this.scale = scale;
    this.onchange();
  }

  fit(nodes) {
    const extent = (values) => [Math.min(...values), Math.max(...values)];
    const [[left, right], [top, bottom]] = [
      extent(nodes.map(({ x }) => x)),
      extent(nodes.map(({ y }) => y)),
    ];
    const room = (size, span) => (size - 2 * margin(size)) / (span || 1);
    const fitting = Math.min(
      room(this.width, right - left),
      room(this.height, bottom - top),
      MOST_FITTED,
    );
    Object.assign(this, {
      x: (left + right) / 2,
      y: (top + bottom) / 2,
      scale: Math.max(fitting, LEAST_SCALE),
    });
    this.onchange();
  }

  /** Pans until a node is in the part that is so wide and high, from the top left. */
  reveal(node, { width, height }) {
    const { x, y } = this.project(node);
    const outside = (at, size) =>
      Math.max(margin(size) - at, 0) + Math.min(size - margin(size) - at, 0);
    this.pan(outside(x, width), outside(y, height));
  }
}
