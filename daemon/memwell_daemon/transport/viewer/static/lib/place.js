// Where the reader is in a page, so that it can be found again once the page is drawn anew.

const CONTROLS = "a[href], button:enabled, input, select, textarea, summary, [tabindex]";

const itemsOf = (page) => [...page.querySelectorAll("[data-item]")];
const nameOf = (control) =>
  control.id || control.getAttribute("href") || control.ariaLabel || control.textContent;
const keyOf = (item) => item?.querySelector("a[href]")?.getAttribute("href");

/** The control in `page` that stands for `control`, which is of an earlier drawing. */
export function twin(control, page) {
  const item = control.closest("[data-item]");
  const within = item ? itemsOf(page).find((each) => keyOf(each) === keyOf(item)) : page;
  if (control === item) return within;
  const controls = [...(within?.querySelectorAll(CONTROLS) ?? [])];
  return controls.find((each) => nameOf(each) === nameOf(control));
}

/** It holds no element and no stored text, as it is kept for each address that has been seen. */
export function placeIn(page) {
  const items = itemsOf(page);
  const index = items.findIndex((item) => item.contains(document.activeElement));
  const first = items.find((item) => item.getBoundingClientRect().top >= 0);
  return {
    top: scrollY,
    item: { index, key: keyOf(items[index]) },
    anchor: scrollY > 0 && first && { key: keyOf(first), y: first.getBoundingClientRect().top },
  };
}

/** `focused` is the control that had the focus before the page was drawn. */
export function returnTo(page, { top = 0, item, anchor } = {}, focused = null) {
  const items = itemsOf(page);
  const withKey = (key) => key && items.find((each) => keyOf(each) === key);
  const row = withKey(item?.key) || items[item?.index];
  const kept = focused && (document.getElementById(focused.id) ?? twin(focused, page));
  const target =
    page.querySelector("[data-first]") ?? kept ?? row?.querySelector("[data-open]") ?? row ?? page;
  target.focus({ preventScroll: true });
  scrollTo(0, top);
  // Rows may have come or gone above the one that was being read.
  const read = withKey(anchor?.key);
  if (read) scrollBy(0, read.getBoundingClientRect().top - anchor.y);
}

/** The id and text of each field that has been typed in. */
export function typed(page) {
  return [...page.querySelectorAll("input:not([type=checkbox], [type=radio])")]
    .filter((field) => field.value !== field.defaultValue)
    .map((field) => [field.id, field.value]);
}

export function typeAgain(texts) {
  for (const [id, value] of texts) Object.assign(document.getElementById(id) ?? {}, { value });
}
