// The statements that were taken from conversations or other text, for the user to keep or drop.

import { look } from "../lib/api.js";
import { h, stored } from "../lib/dom.js";
import { counted, preview } from "../lib/format.js";
import { to } from "../lib/route.js";
import { DROP, ERASE, KEEP, TAG } from "../parts/bulk.js";
import { agentName, empty, heading, pageAt, pager, projectName } from "../parts/pieces.js";
import { selectable } from "../parts/selection.js";

const PAGE = 30;

export async function captured({ project, offset: asked }) {
  const { items, total, offset, ...queue } = await pageAt(asked, PAGE, (offset) =>
    look("captured", { project, offset, limit: PAGE }),
  );
  if (!total) {
    return empty(
      "captured",
      "Nothing captured awaits you",
      "The rules and decisions that are taken from your conversations and your agents' reports come here, for you to keep or drop.",
    );
  }
  return [
    heading("Captured", [
      counted(total, "statement"),
      " captured in ",
      projectName(queue.project),
      ". Agents can find them already. Keeping verifies one, and dropping archives it.",
    ]),
    selectable(
      items.map(({ memory }) => memory),
      [KEEP, DROP, TAG, ERASE],
      (_, at) => ({ under: source(items[at]) }),
    ),
    pager({ size: PAGE, shown: items.length, total, offset, hasMore: offset + PAGE < total }),
  ];
}

function source({ agent, session, turn }) {
  const speaker = turn?.speaker === "user" ? "You said" : "The agent said";
  return h(
    "div.aside",
    turn &&
      h(
        "a.text",
        { href: to(`memory/${turn.id}`), dir: "auto", "data-quotes": turn.id },
        h("b", `${speaker}: `),
        stored(preview(turn.text)),
      ),
    session
      ? h("a", { href: to(`session/${session}`) }, "In a session of ", agentName(agent))
      : h("span", "Captured by ", agentName(agent)),
  );
}
