// What the page itself puts on top: confirmations, the file viewer, and word of a failure.

import { h, newId } from "./dom.js";
import { iconButton } from "./icons.js";
import { drawText } from "./rich_text.js";

const TOAST_MS = 8000;

/** A dialog's title, body and footer. */
export function frame(dialog, title, body, footer) {
  const id = newId();
  dialog.setAttribute("aria-labelledby", id);
  return [
    h("header", {}, h("h2", { id }, title), iconButton("close", "Close dialog", () => dialog.close())),
    h("div.body", {}, body),
    h("footer", {}, footer),
  ];
}

function show(dialog, ...parts) {
  document.body.appendChild(dialog).append(...frame(dialog, ...parts));
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", resolve)).then(() => dialog.remove());
}

/** Takes Block Kit's confirm object. Focus starts on the way out, so a second Enter decides nothing. */
export async function confirmed({ title, text, confirm, deny, style = "primary" }) {
  const dialog = h("dialog.narrow", { role: "alertdialog" });
  await show(dialog, title.text, drawText(text), [
    h("button.button", { autofocus: true, onclick: () => dialog.close() }, deny.text),
    h(`button.button.${style}`, { onclick: () => dialog.close("yes") }, confirm.text),
  ]);
  return dialog.returnValue === "yes";
}

export async function viewFile(file) {
  const href = `/files/${file.id}`;
  const content = file.image
    ? h("img.whole", { src: href, alt: file.name })
    : h("pre", { tabindex: 0, autofocus: true }, "Loading…");
  show(h("dialog.wide"), file.name, content, h("a.button", { href, download: file.name }, "Download"));
  if (file.image) return;
  try {
    content.textContent = file.preview === null ? "This file is not text." : await (await fetch(href)).text();
  } catch {
    content.textContent = "The file could not be loaded. Is the sandbox still running?";
  }
}

export function toast(text) {
  document.querySelector(".toast")?.remove();
  const note = h("p.toast", { role: "alert" }, text);
  (document.querySelector("dialog[open]") ?? document.body).append(note);
  setTimeout(() => note.remove(), TOAST_MS);
}
