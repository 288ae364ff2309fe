// Holds who the visitor plays and where they are, and hands each new screen to the parts that draw it.

import { Connection } from "./connection.js";
import { toast } from "./dialogs.js";
import { setText } from "./dom.js";
import { closeMenu } from "./menu.js";
import { Modal } from "./modal.js";
import { ChannelPane, HomePane, ThreadPane, nameOf } from "./panes.js";
import { pathOf, placeOf } from "./place.js";
import { isDrawerOpen, setDrawer, showSidebar } from "./sidebar.js";

const sideBySide = matchMedia("(min-width: 760px)");

// For each tab, so that two tabs can be two people.
let person = sessionStorage.getItem("person");
let place = placeOf(new URL(location)) ?? {};
let screen = null;
// Until a visitor goes somewhere, they are taken to the newest card. It may come after they do.
let isNewcomer = !place.channel && !place.home;
let hasMoved = true;
let afterNextScreen = null;

const connection = new Connection(show, () => showStatus("stopped", "Sandbox stopped"));
const channel = new ChannelPane(act, showEarlier);
const thread = new ThreadPane(act, closeThread);
const home = new HomePane(act);
const modal = new Modal(act);

/** Resolves to the action's result, or to null once the visitor has been told why it failed. */
async function act(verb, fields) {
  const { result = null, error } = await connection.act({ do: verb, person: screen.me.id, ...fields });
  if (error) toast(error);
  return result;
}

function look() {
  hasMoved = true;
  document.body.setAttribute("aria-busy", "true");
  connection.look({ ...place, person });
}

function go(to, then) {
  isNewcomer = false;
  place = to.channel === place.channel ? { ...to, pages: place.pages } : to;
  afterNextScreen = then;
  if (pathOf(to) !== location.pathname + location.search) history.pushState(null, "", pathOf(to));
  setDrawer(false);
  look();
}

function actAs(id) {
  person = id;
  sessionStorage.setItem("person", id);
  look();
}

function showEarlier() {
  place = { ...place, pages: (place.pages ?? 1) + 1 };
  look();
}

function closeThread() {
  const opener = `a[href="${pathOf({ channel: screen.channel.id, thread: screen.thread.ts })}"]`;
  go({ channel: screen.channel.id }, () => (channel.element.querySelector(opener) ?? channel.title).focus());
}

function show(next) {
  screen = next;
  if (isNewcomer && screen.newest_card && channel.composer.isEmpty) {
    isNewcomer = false;
    place = sideBySide.matches ? screen.newest_card : { channel: screen.newest_card.channel };
    history.replaceState(null, "", pathOf(place));
    return look();
  }
  showStatus(...(screen.connected ? ["connected", "Bot connected"] : ["alone", "No bot connected"]));
  showSidebar(screen, place.home, actAs);
  // The thread goes first, as it decides how wide the channel is.
  for (const pane of [thread, channel, home]) pane.show(screen, place);
  modal.show(screen.modal);
  document.title = `${place.home ? "Home" : nameOf(screen.channel)} · hilbot sandbox`;
  if (hasMoved) arrive();
}

function arrive() {
  hasMoved = false;
  document.body.removeAttribute("aria-busy");
  if (place.home) act("home");
  else if (place.channel && place.channel !== screen.channel.id && screen.channel.kind !== "im") {
    toast(`${screen.me.real_name} is not in that channel.`);
  } else if (place.thread && !screen.thread) toast("That message is not here. A sandbox forgets when it stops.");
  afterNextScreen?.();
  afterNextScreen = null;
}

function showStatus(state, words) {
  const status = document.getElementById("status");
  status.dataset.state = state;
  setText(status, words);
}

function focusArrival() {
  const pane = place.home ? home : screen.thread ? thread : channel;
  // On a phone, focus in the message box would raise the keyboard over what they came to read.
  (sideBySide.matches && pane.composer ? pane.composer : pane.title).focus();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // Permalinks name 127.0.0.1, and the visitor may have come by localhost or a forwarded port.
  const isOurs = link.origin === location.origin || link.href.startsWith(screen.url);
  const to = isOurs && placeOf(new URL(link.href));
  if (!to) return;
  event.preventDefault();
  link.closest("dialog")?.close(); // Or it would cover the place that the link leads to.
  go(to, focusArrival);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.defaultPrevented || document.querySelector("dialog[open]")) return;
  if (isDrawerOpen()) setDrawer(false);
  else if (screen?.thread) closeThread();
});

document.getElementById("skip").addEventListener("click", () => (screen.thread ? thread : channel).composer.focus());

addEventListener("popstate", () => {
  // These belong to the place that is being left. A choice in one would act on a card that is out of sight.
  closeMenu();
  document.querySelector("dialog[role=alertdialog]")?.close();
  setDrawer(false);
  place = placeOf(new URL(location)) ?? {};
  look();
});

look();
