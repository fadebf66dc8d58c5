// A memory's text, with its code in a monospaced font. Every character stays, as a text node.

import { h } from "./dom.js";
import { asText } from "./format.js";

const OF_CODE = ["snippet", "chunk", "json"];
const JSON_START = /^\s*(\{\s*"|\[\s*[[{"])/;
// A fenced block, which a preview may have cut short, or a span within one line.
const CODE = /(```[^]*?(?:```|$)|`[^`\n]+`)/;

/** Whether all of it is code. `content` is a text, a preview, or a JSON value. */
export const isCode = (content, kind) =>
  typeof content !== "string" ||
  JSON_START.test(content) ||
  (OF_CODE.includes(kind) && !content.includes("```"));

/** The nodes that draw `content`. `show` turns each stretch of its text into nodes. */
export function memoryText(content, kind, show = (text) => text) {
  const text = asText(content);
  if (isCode(content, kind)) return h("code.whole", show(text));
  return text.split(CODE).map((part, index) => {
    if (index % 2 === 0) return show(part);
    return h(part.includes("\n") ? "code.block" : "code", show(part));
  });
}
