// The three panes: a channel, a thread, and App Home.

import { drawBlocks } from "./blocks.js";
import { Composer } from "./composer.js";
import { h, redraw, setText } from "./dom.js";
import { Feed } from "./feed.js";
import { icon, iconButton } from "./icons.js";

export const nameOf = (channel) => (channel.kind === "im" ? "hilbot" : `#${channel.name}`);

class Conversation {
  constructor(id, act, inThread) {
    this.element = document.getElementById(id);
    this.title = this.element.querySelector("h2");
    this.subtitle = this.element.querySelector("header p");
    this.feed = new Feed(act, inThread);
    const send = (fields) => {
      this.feed.toEnd();
      return act("say", { ...this.address, ...fields });
    };
    this.composer = new Composer(send, inThread);
    const onclick = () => act("join", this.address).then(() => this.title.focus());
    this.join = h("button.button.primary.join", { onclick }, "Join channel");
    this.element.append(this.feed.element, this.composer.element, this.join);
  }

  /** Returns the conversation's key. */
  open({ me, channel }, thread, verb) {
    this.address = { channel: channel.id, thread };
    const key = [me.id, channel.id, thread].join();
    const label = channel.archived ? "This channel is archived" : `${verb} as ${me.real_name}`;
    this.composer.show(key, { label, channelName: nameOf(channel), disabled: channel.archived });
    this.composer.element.hidden = !channel.joined;
    this.join.hidden = channel.joined;
    return key;
  }
}

export class ChannelPane extends Conversation {
  #lead = h("div.lead");
  #onEarlier;

  constructor(act, onEarlier) {
    super("channel", act, false);
    this.#onEarlier = onEarlier;
  }

  show(screen, place) {
    this.element.hidden = Boolean(place.home);
    if (place.home) return this.feed.forget();
    const { messages, ...channel } = screen.channel;
    setText(this.title, nameOf(channel));
    setText(this.subtitle, about(channel));
    redraw(this.#lead, channel, () =>
      channel.has_earlier ? h("button.button", { onclick: this.#onEarlier }, "Show earlier messages") : welcome(channel),
    );
    const key = this.open(screen, undefined, `Message ${nameOf(channel)}`);
    this.feed.show(key, messages, { lead: this.#lead, target: place.message });
  }
}

function about(channel) {
  if (channel.archived) return "Archived";
  if (!channel.has_bot) return "hilbot has not been invited";
  return { im: "Direct messages", group: "Private channel" }[channel.kind] ?? "";
}

function welcome(channel) {
  return [
    icon(channel.kind),
    h("h3", {}, channel.kind === "im" ? "You and hilbot" : `This is the start of ${nameOf(channel)}`),
    h("p", {}, "When an agent needs a person, its card appears here. Click a button or reply in the thread, and the agent goes on."),
  ];
}

export class ThreadPane extends Conversation {
  constructor(act, onClose) {
    super("thread", act, true);
    this.subtitle.after(iconButton("close", "Close thread", onClose));
  }

  show(screen, place) {
    const { thread, channel } = screen;
    this.element.hidden = !thread;
    if (!thread) return this.feed.forget();
    setText(this.subtitle, nameOf(channel));
    this.feed.show(this.open(screen, thread.ts, "Reply"), thread.messages, { target: place.message });
  }
}

export class HomePane {
  element = document.getElementById("home");
  title = this.element.querySelector("h2");
  #act;

  constructor(act) {
    this.#act = act;
  }

  show({ home }, place) {
    this.element.hidden = !place.home;
    redraw(this.element.querySelector(".feed"), home, () =>
      home
        ? drawBlocks(home.blocks, (control) => this.#act("click", { view: home.id, ...control }))
        : h("p.aside", {}, "hilbot has not published anything here yet."),
    );
  }
}
