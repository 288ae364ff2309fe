// The channels, the app's two tabs, and the choice of person. On a narrow screen it is a drawer.

import { h, redraw } from "./dom.js";
import { avatar, icon, standing } from "./icons.js";
import { pathOf } from "./place.js";

const [sidebar, drawer, panes] = ["sidebar", "drawer", "panes"].map((id) => document.getElementById(id));

export const isDrawerOpen = () => drawer.getAttribute("aria-expanded") === "true";

export function setDrawer(open) {
  if (open === isDrawerOpen()) return;
  drawer.setAttribute("aria-expanded", open);
  sidebar.classList.toggle("open", open);
  panes.inert = open;
  (open ? sidebar.querySelector("[aria-current]") : drawer)?.focus();
}

drawer.addEventListener("click", () => setDrawer(!isDrawerOpen()));
sidebar.parentElement.addEventListener("click", (event) => sidebar.contains(event.target) || setDrawer(false));
matchMedia("(min-width: 1060px)").addEventListener("change", () => setDrawer(false));

export function showSidebar({ channels, channel, people, me }, atHome, onPerson) {
  const current = pathOf({ home: atHome, channel: channel.id });
  const entry = (href, kind, name, waiting) =>
    h(
      "li",
      {},
      h(
        "a",
        { href, "data-key": href, "aria-current": href === current && "page" },
        icon(kind),
        h("span.label", {}, name),
        waiting > 0 && h("span.badge", {}, String(waiting), h("span.unseen", {}, " waiting")),
      ),
    );
  const entries = (wanted, nameOf) =>
    channels.filter(wanted).map((c) => entry(pathOf({ channel: c.id }), c.kind, nameOf(c), c.waiting));
  const choice = (person) => {
    const radio = { type: "radio", name: "person", value: person.name, "data-key": person.id, checked: person.id === me.id };
    return h(
      "label",
      {},
      h("input", { ...radio, onchange: () => onPerson(person.id) }),
      avatar(person),
      h("span.label", {}, person.real_name),
      standing(person),
    );
  };

  redraw(document.getElementById("channels"), [channels, current], () => entries((c) => c.kind !== "im", (c) => c.name));
  redraw(document.getElementById("app"), [channels, current], () => [
    entry("/home", "home", "Home"),
    entries((c) => c.kind === "im", () => "Direct messages"),
  ]);
  redraw(document.getElementById("people"), [people, me], () => people.map(choice));
  redraw(drawer, me, () => [avatar(me), icon("menu")]);
  drawer.setAttribute("aria-label", `Channels and people. You are ${me.real_name}`);
}
