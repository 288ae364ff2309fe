// Making elements. Strings only ever become text nodes, so nobody's words are read as HTML.

/** `h("p.hint", {id: "x", onclick}, "words", child)`. Null, false and empty children are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

let lastId = 0;
export const newId = () => `id-${++lastId}`;

const drawnFrom = new WeakMap();

/** Refill `element` only if `data` has changed. Focus goes back to the control with the same `data-key`. */
export function redraw(element, data, draw) {
  const signature = JSON.stringify(data);
  if (drawnFrom.get(element) === signature) return;
  drawnFrom.set(element, signature);
  const focused = element.contains(document.activeElement) && document.activeElement;
  element.replaceChildren(...[draw()].flat(Infinity).filter(Boolean));
  if (focused) {
    const twin = [...element.querySelectorAll("[data-key]")].find((e) => e.dataset.key === focused.dataset.key);
    (twin ?? element).focus({ preventScroll: true });
  }
}

/** Like `textContent =`, but it spares a selection, and a screen reader, when nothing has changed. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
