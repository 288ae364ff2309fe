// A select's list of options. It lives outside its message, so it stays open when that is redrawn.

import { h } from "./dom.js";

const GAP = 6;

export function closeMenu() {
  document.querySelector(".menu:popover-open")?.hidePopover();
}

/** `groups` each have `options`, and may have a `label`. */
export function pickFrom(opener, groups, onPick) {
  const item = (option) =>
    h(
      "button",
      { type: "button", role: "menuitem", onclick: () => pick(option) },
      option.text.text,
      option.description && h("small", {}, option.description.text),
    );
  const menu = h(
    "div.menu",
    { role: "menu", popover: "auto", "aria-label": opener.textContent, onkeydown: move, ontoggle: tidy },
    groups.map((group) => [group.label && h("p", {}, group.label.text), group.options.map(item)]),
  );
  const items = [...menu.querySelectorAll("button")];
  // Outside an open dialog, everything is inert.
  (opener.closest("dialog") ?? document.body).append(menu);
  menu.showPopover();
  position(menu, opener.getBoundingClientRect());
  opener.setAttribute("aria-expanded", "true");
  items[0].focus();

  function close() {
    menu.hidePopover();
    opener.focus();
  }

  function pick(option) {
    close();
    onPick(option);
  }

  function tidy(event) {
    if (event.newState !== "closed") return;
    opener.removeAttribute("aria-expanded");
    menu.remove();
  }

  function move(event) {
    const at = items.indexOf(document.activeElement);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (to !== undefined) items.at(to % items.length).focus();
    else if (event.key === "Escape" || event.key === "Tab") close();
    else return;
    event.preventDefault();
  }
}

function position(menu, opener) {
  const { width, height } = menu.getBoundingClientRect();
  const fitsBelow = opener.bottom + height + 2 * GAP < innerHeight;
  menu.style.left = `${Math.max(GAP, Math.min(opener.left, innerWidth - width - GAP))}px`;
  menu.style.top = `${fitsBelow ? opener.bottom + GAP : Math.max(GAP, opener.top - height - GAP)}px`;
}
