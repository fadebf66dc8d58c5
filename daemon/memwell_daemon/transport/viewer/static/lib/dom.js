// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

const SVG = "http://www.w3.org/2000/svg";

/** h("a.chip", {href}, "text", child, [more]). Children that are null or false are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElementNS(SVG, tag), classes, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/** Fills it only if that changes it, so that the focus and an open menu stay. */
export function update(element, ...children) {
  const fresh = fill(element.cloneNode(), children);
  if (!fresh.isEqualNode(element)) fill(element, [...fresh.childNodes]);
}

/** Stored text, which may run in either direction and must not turn its neighbours round. */
export function stored(text) {
  return h("bdi", text);
}

function filled(element, classes, rest) {
  element.classList.add(...classes);
  if (rest[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(rest.shift())) set(element, name, value);
  }
  return fill(element, rest);
}

function set(element, name, value) {
  if (value === null || value === undefined || value === false) return;
  if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
  else if (name.startsWith("--")) element.style.setProperty(name, value);
  else element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
}

function present(children) {
  return children.flat(Infinity).filter((child) => child || child === 0);
}
