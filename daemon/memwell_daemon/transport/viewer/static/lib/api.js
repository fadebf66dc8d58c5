// Calls to the daemon. The token is in localStorage, which belongs to this port alone; a cookie
// would be sent to every program that listens on this host.

const TOKEN = "memwell.token";

export class Refusal extends Error {
  constructor({ code, message, hint, field }) {
    super(message);
    Object.assign(this, { code, hint, field });
  }
}

export const hasToken = () => localStorage.getItem(TOKEN) !== null;

/** Trades a link's code for a token. */
export async function enter(code) {
  localStorage.setItem(TOKEN, (await post("enter", { code })).token);
}

export async function leave() {
  try {
    await post("leave", {});
  } finally {
    localStorage.removeItem(TOKEN);
  }
}

/** An operation that leaves no trace: it counts as no use, and opens no session. */
export const look = (name, given = {}) => post("look", { name, arguments: given });

export const change = (name, given) => post("change", { name, arguments: given });

/**
 * Gives a `mark` that differs once the store has changed, and those of `ids` that are `erased`.
 * Asking for it renews no sign-in.
 */
export const pulse = (ids = []) => post("pulse", { ids });

async function post(route, body) {
  const headers = { "Content-Type": "application/json" };
  if (hasToken()) headers.Authorization = `Bearer ${localStorage.getItem(TOKEN)}`;
  let answer;
  try {
    const reply = await fetch(`api/${route}`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    });
    answer = JSON.parse(await reply.text(), exactly);
  } catch {
    throw new Refusal({
      code: "unreachable",
      message: "Memwell is not answering.",
      hint: "It may have stopped. Run `memctl ui` for a new link.",
    });
  }
  if (answer.error) throw new Refusal(answer.error);
  return answer;
}

/** An integer in stored JSON that a double cannot hold keeps its digits. */
function exactly(key, value, context) {
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return isRounded && context ? JSON.rawJSON(context.source) : value;
}
