// Takes erased words off the screen, and leaves all else where it is.
//
// An element that shows stored text says whose, as ids in `data-quotes`.

import { h } from "../lib/dom.js";
import { draftOf } from "./drafts.js";

const gone = new Set(); // the ids that have been blanked out

const quoting = () => [...document.querySelectorAll("[data-quotes]")];
const idsOf = (element) => element.dataset.quotes.split(" ");
const holdsDraft = (element) => element.querySelector("textarea") && idsOf(element).some(draftOf);

export const isErased = (id) => gone.has(id);
export const quotedIds = () => [...new Set(quoting().flatMap(idsOf))];

/** Each blank keeps its height, so that no other button comes to lie under the pointer. */
export function blankOut(erased) {
  for (const id of erased) gone.add(id);
  const doomed = quoting()
    .filter((element) => idsOf(element).some(isErased) && !holdsDraft(element))
    .map((element) => [element, element.getBoundingClientRect().height]);
  for (const [element, height] of doomed) {
    const tag = element.matches("li") ? "li" : "div";
    const words = !element.matches("[data-quietly]") && "This has been erased.";
    element.replaceWith(h(`${tag}.erased`, { "--height": `${height}px` }, words));
  }
}
