// The brief that an agent would get from `recall`.

import { look } from "../lib/api.js";
import { fill, h, stored } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { go, here } from "../lib/route.js";
import { complain, toast } from "../parts/dialog.js";
import { onChange } from "../parts/live.js";
import { chooser, heading, memoryLink, notice, toggle } from "../parts/pieces.js";

const BUDGETS = [
  ["", "Default budget"],
  ...["500", "1000", "3000", "6000"].map((tokens) => [tokens, `${tokens} tokens`]),
];
const NO_SESSION = "Looking opens no session, so its id is left blank.";
const MEMORY_LINE = /^([a-z2-7]{13}) (\[.*?\])(.*)$/s;
const WHY = / \(why: [^()]*\)$/;

// The field outlives each drawing of the page, so that nothing takes away what is being typed.
const task = h("input", {
  id: "task",
  dir: "auto",
  maxlength: 4000,
  "aria-label": "Task",
  placeholder: "What is the agent about to do? The brief adds what is relevant to it.",
});
const form = h("form.task", { onsubmit: submit }, task, h("button.button", "Preview"));
let addressed = ""; // the task that the address last held

export async function brief({ project, query }, signal) {
  const asked = {
    project,
    task: taskOf(query),
    branch: query.get("branch"),
    agent: query.get("agent"),
    budget: query.get("budget"),
    compact: query.has("compact"),
    explain: query.has("why"),
  };
  const next = await look("next_brief", asked);
  const card = h("div.card.brief", worded(next));
  onChange(signal, async () => {
    const latest = await look("next_brief", asked);
    if (latest.text !== next.text) fill(card, worded(Object.assign(next, latest)));
  });
  return [
    heading("Brief", ["What the next agent to start work in ", stored(next.project), " is told"]),
    form,
    h(
      "div.controls.choices",
      next.branches.length > 0 && chooser("branch", "Branch", branches(next)),
      next.agents.length > 1 && chooser("agent", "Agent", agents(next)),
      chooser("budget", "Budget", BUDGETS),
      toggle("compact", "Compact"),
      toggle("why", "Explain"),
    ),
    caveat(next),
    card,
  ];
}

function worded({ text }) {
  const copy = () => navigator.clipboard.writeText(text).then(() => toast("Copied."), complain);
  return [
    h(
      "header",
      h("span.muted", `${counted(text.length, "character")}. ${NO_SESSION}`),
      navigator.clipboard && h("button.button", { onclick: copy }, icon("copy"), "Copy"),
    ),
    h("div.lines", text.split("\n").map(line)),
  ];
}

function submit(event) {
  event.preventDefault();
  go(here({ task: task.value.trim() }));
}

/** The address's task if that is new, or else what has been typed, which the address then takes. */
function taskOf(query) {
  const given = query.get("task") ?? "";
  if (given !== addressed || !task.isConnected) task.value = given;
  addressed = task.value.trim();
  if (addressed !== given) history.replaceState(null, "", here({ task: addressed }));
  return addressed;
}

/** The first choice follows the checkout, whichever branch that has. */
function branches({ branches, checked_out, own_branch }) {
  const others = branches.filter((name) => name !== own_branch);
  return [
    ["", own_branch ? `${own_branch} (checked out)` : "No branch"],
    ...others.map((name) => [name, checked_out.includes(name) ? `${name} (worktree)` : name]),
  ];
}

const agents = ({ agents }) => agents.map((name, index) => [index ? name : "", name]);

function caveat({ branch, checked_out }) {
  if (!branch || checked_out.includes(branch)) return null;
  return notice(
    "warn",
    stored(branch),
    " is not checked out, so the marks for stale notes and unmerged branches may differ there.",
  );
}

/** The text stays as it is; only its colours are added. */
function line(whole) {
  const [why = ""] = whole.match(WHY) ?? [];
  const text = whole.slice(0, whole.length - why.length);
  const [, id, labels, rest] = text.match(MEMORY_LINE) ?? [];
  const sort = /^<\/?memwell\b/.test(text) ? ".fence" : !id && text.endsWith(":") ? ".head" : "";
  return h(
    `p${sort}`,
    { "data-quotes": id },
    id ? [memoryLink(id), " ", h("span.muted", labels), rest] : text,
    why && h("i", why),
  );
}
