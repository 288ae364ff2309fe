// Line icons on a 20 × 20 grid, and people's avatars.

import { h } from "./dom.js";

const PATHS = {
  channel: "M8 3.5 6.5 16.5M13.5 3.5 12 16.5M4 7.5h12.5M3.5 12.5H16",
  group: "M5 9h10v7.5H5zM7 9V6.5a3 3 0 0 1 6 0V9",
  im: "M3.5 4.5h13v9H10l-3.5 3v-3h-3z",
  home: "M3.5 9.5 10 3.5l6.5 6v7h-4.5v-4.5H8v4.5H3.5z",
  close: "m5 5 10 10M15 5 5 15",
  menu: "M3.5 5.5h13M3.5 10h13M3.5 14.5h13",
  down: "m6 8 4 4 4-4",
  send: "M10 16V4.5M5 9.5l5-5 5 5",
  attach: "m15.5 9.5-5.5 5.5a3.5 3.5 0 0 1-5-5l6-6a2.3 2.3 0 0 1 3.3 3.3l-6 6a1.1 1.1 0 0 1-1.6-1.6L12 6.5",
  edit: "m4 16 .8-3.5 8.7-8.7 2.7 2.7-8.7 8.7zM11.5 5.8l2.7 2.7",
  delete: "M4 6h12M8 6V3.5h4V6M5.5 6l.7 10.5h7.6L14.5 6",
  eye: "M2 10s3-5.5 8-5.5 8 5.5 8 5.5-3 5.5-8 5.5S2 10 2 10zM8 10a2 2 0 1 0 4 0 2 2 0 1 0-4 0",
  file: "M5 3h6.5L15 6.5V17H5zM11 3v4h4M7.5 10.5h5M7.5 13.5h5",
};
const SVG = "http://www.w3.org/2000/svg";
const TINTS = 9;

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}

export function iconButton(name, label, onclick) {
  return h("button.tool", { type: "button", "aria-label": label, title: label, "data-key": label, onclick }, icon(name));
}

export function avatar(person) {
  if (person.id === "UBOT") return h("img.avatar", { src: "/page/logo.svg", alt: "" });
  const initial = [...person.real_name][0] ?? "?";
  // The initial is drawn by CSS, which keeps it out of copied text.
  return h(`span.avatar.tint-${initial.codePointAt(0) % TINTS}`, { "aria-hidden": "true", "data-initial": initial });
}

/** What sets a person apart from a full member, if anything does. */
export function standing(person) {
  const label = (person.bot && "app") || (person.external && "outsider") || (person.guest && "guest");
  return label && h(`span.tag.${label}`, {}, label);
}
