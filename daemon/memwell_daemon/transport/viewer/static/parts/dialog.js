// Dialogs, and the messages that follow an action.

import { fill, h } from "../lib/dom.js";
import { prose } from "../lib/format.js";
import { spendGesture } from "../lib/gesture.js";
import { refresh } from "../lib/route.js";

const TOAST_MS = 8000;

export const toasts = h("div.toasts", { role: "status" });

/** Resolves to the value of the button that closed it. */
export function dialog(title, body, ...buttons) {
  const form = h("form", { method: "dialog" }, h("h2", title), body, h("div.buttons", buttons));
  const onclick = (event) => event.target.closest("a") && element.close();
  const element = h("dialog", { "aria-label": title, onclick }, form);
  document.body.append(element);
  element.showModal();
  spendGesture();
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      element.remove();
      spendGesture();
      resolve(element.returnValue);
    });
  });
}

export async function confirmed(title, body, verb) {
  const cancel = h("button.button", { autofocus: true }, "Cancel");
  return (
    (await dialog(title, body, cancel, h("button.button.danger", { value: "yes" }, verb))) === "yes"
  );
}

export function toast(message, undo) {
  const undoing =
    undo && h("button.link", { "data-key": "u", onclick: acting(undo, "Undone.") }, "Undo");
  const element = h("div.toast", h("span", message), undoing);
  fill(toasts, element);
  setTimeout(() => element.remove(), TOAST_MS);
  return element;
}

/** A dialog that asks nothing. */
export function inform(title, body, ...buttons) {
  const close = h("button.button", { autofocus: true }, "Close");
  return dialog(title, h("div.told", body), buttons, close);
}

export function complain(error) {
  if (error.details) inform(error.message, error.details);
  else toast(prose(`${error.message} ${error.hint ?? ""}`)).classList.add("bad");
}

/** A click handler that makes a change once, says so, and shows the page as it then is. */
export function acting(action, message, undo) {
  let isUnderWay = false;
  return async (event) => {
    spendGesture();
    // The first half of a double click may have been on a link that led here.
    if (isUnderWay || event?.detail > 1) return;
    isUnderWay = true;
    try {
      const result = await action();
      toast(typeof message === "function" ? message(result) : message, undo);
    } catch (error) {
      complain(error);
      isUnderWay = false;
    }
    refresh();
  };
}
