// Where the nodes go: they push each other away, edges pull them together, and it all cools down.

const REPULSION = 120;
const REACH = 320;
const ROOM = { width: 105, height: 58 };
const FIRMNESS = 0.12;
const GRAVITY = 0.011;
const WIDTH_OVER_HEIGHT = 3; // gravity is weaker sideways, as screens and labels are wide
const FRICTION = 0.6;
const COOLING = 0.985;
const WARM = 0.3; // above this, nodes may pass through each other and so untangle
const COLD = 0.01;
const MOST_FITTED_IN = 60; // new nodes; more would only make a tangle
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const CHARGES = { project: 2, session: 1, memory: 1, entity: 1 };
// What holds a project together is stiff, so that what crosses between projects does not tangle them.
const SPRINGS = new Map([
  ["in", { length: 80, stiffness: 1.2 }],
  ["wrote", { length: 50, stiffness: 0.9 }],
  ["mentions", { length: 70, stiffness: 0.16 }],
]);
const LINK = { length: 110, stiffness: 0.2 };

export class Layout {
  nodes = new Map();
  edges = new Map();
  heat = 0;

  /**
   * Holds what is given and nothing else. A node that stays keeps its place, unless so much is new
   * that all is laid out afresh. Returns whether it was.
   */
  show({ start, nodes, edges }) {
    const before = this.nodes;
    this.nodes = new Map(
      Object.entries(nodes).map(([id, node]) => [
        id,
        Object.assign(before.get(id) ?? { id, vx: 0, vy: 0 }, node, { degree: 0 }),
      ]),
    );
    this.start = start.map((id) => this.nodes.get(id));
    this.#connect(edges);
    const added = [...this.nodes.values()].filter(({ id }) => !before.has(id));
    const isAfresh = !before.size || added.length > MOST_FITTED_IN;
    if (isAfresh) this.#layOut();
    else this.#fitIn(added);
    return isAfresh;
  }

  around(node) {
    return [...this.edges.values()]
      .filter(({ source, target }) => source === node || target === node)
      .map((edge) => ({ edge, other: edge.source === node ? edge.target : edge.source }));
  }

  warm() {
    this.heat = Math.max(this.heat, WARM);
  }

  settle() {
    while (this.step());
  }

  /** False once it has come to rest. */
  step() {
    if (this.heat < COLD) return false;
    const nodes = [...this.nodes.values()];
    nodes.forEach((node, index) => {
      for (let other = 0; other < index; other++) this.#repel(node, nodes[other]);
    });
    for (const edge of this.edges.values()) this.#pull(edge);
    for (const node of nodes) {
      node.vx = (node.vx - node.x * GRAVITY * this.heat) * FRICTION;
      node.vy = (node.vy - node.y * GRAVITY * WIDTH_OVER_HEIGHT * this.heat) * FRICTION;
      if (node.isHeld) continue;
      node.x += node.vx;
      node.y += node.vy;
    }
    this.heat *= COOLING;
    return true;
  }

  #connect(edges) {
    const before = this.edges;
    this.edges = new Map();
    for (const edge of edges) {
      const id = JSON.stringify(edge);
      const [source, target] = [this.nodes.get(edge.source), this.nodes.get(edge.target)];
      this.edges.set(id, before.get(id) ?? { source, target, relation: edge.relation });
      source.degree++;
      target.degree++;
    }
  }

  #layOut() {
    [...this.nodes.values()].forEach((node, index) => {
      Object.assign(node, spiral({ x: 0, y: 0 }, index), { isHeld: false });
    });
    this.#spreadProjects();
    this.heat = 1;
    this.settle();
  }

  /** Each new node starts beside a neighbour that has a place. */
  #fitIn(added) {
    added.forEach((node, index) => {
      const placed = this.around(node).find(({ other }) => "x" in other)?.other;
      Object.assign(node, spiral(placed ?? { x: 0, y: 0 }, index));
      this.warm();
    });
  }

  /** Each project starts in a place of its own, on a ring. */
  #spreadProjects() {
    const names = [...new Set([...this.nodes.values()].map(({ project }) => project))].filter(
      Boolean,
    );
    for (const node of this.nodes.values()) {
      if (!node.project || names.length < 2) continue;
      const angle = (2 * Math.PI * names.indexOf(node.project)) / names.length;
      node.x = node.x / 3 + REACH * 2 * Math.cos(angle);
      node.y = node.y / 3 + REACH * Math.sin(angle);
    }
  }

  /** A push that fades with distance, and a firm one out of the room that each label needs. */
  #repel(a, b) {
    const [dx, dy] = [a.x - b.x || 0.1, a.y - b.y];
    const squared = Math.max(dx * dx + dy * dy, 100);
    if (squared > REACH * REACH) return;
    const fading =
      REPULSION * CHARGES[a.type] * CHARGES[b.type] * (1 / squared - 1 / (REACH * REACH));
    const apart = Math.max(Math.sqrt((dx / ROOM.width) ** 2 + (dy / ROOM.height) ** 2), 0.2);
    const firm =
      this.heat > WARM ? 0 : Math.max(1 / apart - 1, 0) * FIRMNESS * Math.sqrt(this.heat);
    const force = fading * this.heat + firm;
    push(a, dx, dy, force);
    push(b, dx, dy, -force);
  }

  #pull({ source, target, relation }) {
    const [dx, dy] = [source.x - target.x, source.y - target.y];
    const length = Math.hypot(dx, dy) || 1;
    const spring = SPRINGS.get(relation) ?? LINK;
    const force = ((spring.length - length) / length) * spring.stiffness * this.heat;
    // A hub yields less to each of its spokes, or together they would throw it about.
    push(source, dx, dy, force / source.degree);
    push(target, dx, dy, -force / target.degree);
  }
}

function spiral({ x, y }, index) {
  const [radius, angle] = [24 * Math.sqrt(index + 1), index * GOLDEN_ANGLE];
  return { x: x + radius * Math.cos(angle), y: y + radius * Math.sin(angle) };
}

function push(node, dx, dy, force) {
  node.vx += dx * force;
  node.vy += dy * force;
}
