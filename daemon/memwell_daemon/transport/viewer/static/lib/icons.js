// Line icons on a grid of 20.

import { svg } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  search: `${ring(9, 9, 5.5)}M13 13l4 4`,
  browse: "M7.5 5H17M7.5 10H17M7.5 15H17M3.5 5H4M3.5 10H4M3.5 15H4",
  review: `${ring(10, 10, 7)}M7 10.2l2.1 2.1L13.2 8`,
  sessions: `${ring(10, 10, 7)}M10 6v4.2l2.6 1.6`,
  brief: "M5 2.8h6.5L15.5 7v10.2H5zM11 3v4.5h4.3M7.8 11h5M7.8 14h3",
  graph: `${ring(5, 6, 2)}${ring(15, 5, 2)}${ring(11, 15, 2.4)}M7 5.8l6-.6M6.1 7.7l3.5 5.3M14.3 7l-2.4 5.7`,
  edit: "M3.5 16.5l.8-3.6 9-9 2.8 2.8-9 9zM11.3 5.9l2.8 2.8",
  pin: "M7 3h6M8 3v5l-3 4h10l-3-4V3M10 12v5.5",
  archive: "M3 4h14v3.5H3zM4.5 7.5V16h11V7.5M8.3 10.8h3.4",
  undo: "M7 4L3.5 7.5 7 11M3.5 7.5h8.2a4.3 4.3 0 0 1 0 8.6H8",
  refresh: "M16.5 10a6.5 6.5 0 1 1-2-4.7M15 2.5v3.3h-3.3",
  erase: "M3.5 5.5h13M8 5.5V3h4v2.5M5.2 5.5L6 17h8l.8-11.5M8.5 9v4.5M11.5 9v4.5",
  tag: "M3 3h6.5l7.5 7.5-6.5 6.5L3 9.5zM6.5 6.5h.1",
  captured: "M2.8 11l2.4-7h9.6l2.4 7v5H2.8zM2.8 11H7l1 2h4l1-2h4.2",
  check: "M4 10.5l4 4L16 6",
  alert: "M10 3l7.5 13.5h-15zM10 8.3V12M10 14.3v.1",
  theme: `${ring(10, 10, 6.8)}M10 3.2v13.6M10 6.5l3-2.4M10 10.5l5.5-4.3M10 14.5l6.7-5.2`,
  keys: "M2.5 5h15v10h-15zM5.5 8h.1M8.5 8h.1M11.5 8h.1M14.5 8h.1M7 12h6",
  lock: "M4.5 9h11v8h-11zM7 9V6a3 3 0 0 1 6 0v3",
  close: "M5.5 5.5l9 9M14.5 5.5l-9 9",
  plus: "M10 4.5v11M4.5 10h11",
  minus: "M4.5 10h11",
  fit: "M3.5 7.5v-4h4M12.5 3.5h4v4M16.5 12.5v4h-4M7.5 16.5h-4v-4",
  branch: `${ring(6, 15, 1.8)}${ring(14, 6, 1.8)}M6 3v10.2M14 7.8c0 3.5-4 3.2-7.5 5.4`,
  copy: "M7.5 7.5h9v9h-9zM12.5 7.5v-4h-9v9h4",
};

export function icon(name) {
  return svg(
    "svg.icon",
    { viewBox: "0 0 20 20", "aria-hidden": true },
    svg("path", { d: PATHS[name] }),
  );
}
