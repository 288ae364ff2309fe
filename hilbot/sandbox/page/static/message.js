// One message: its author, content, files, thread summary and tools.

import { drawBlocks } from "./blocks.js";
import { sendsOnEnter } from "./composer.js";
import { formatDate } from "./dates.js";
import { confirmed, viewFile } from "./dialogs.js";
import { h, redraw } from "./dom.js";
import { avatar, icon, iconButton, standing } from "./icons.js";
import { pathOf } from "./place.js";

const plain = (text) => ({ type: "plain_text", text });
const DELETION = {
  title: plain("Delete message"),
  text: plain("Are you sure? This cannot be undone."),
  confirm: plain("Delete"),
  deny: plain("Cancel"),
  style: "danger",
};

export const countOf = (replies) => (replies.count === 1 ? "1 reply" : `${replies.count} replies`);

export class MessageView {
  element = h("article.message", { tabindex: -1 });
  #act;
  #inThread;
  #message;
  #editor = null;

  constructor(act, inThread) {
    this.#act = act;
    this.#inThread = inThread;
  }

  show(message = this.#message) {
    this.#message = message;
    const { element } = this;
    element.classList.toggle("waiting", Boolean(message.waiting));
    element.classList.toggle("private", Boolean(message.private));
    element.setAttribute("aria-label", `${message.author?.real_name ?? "Deleted"}: ${message.gist}`);
    // While its author edits it, nothing may replace the box that they type in.
    redraw(element, this.#editor ? "editing" : message, () => this.#draw(message));
  }

  #draw(message) {
    const body = message.deleted
      ? [h("span.avatar.gone", {}, icon("delete")), h("p.aside.tombstone", {}, "This message was deleted.")]
      : [avatar(message.author), h("div.content", {}, this.#byline(message), this.#content(message))];
    return [
      message.private && h("p.aside.only-you", {}, icon("eye"), "Only visible to you"),
      body,
      this.#inThread ? message.replies && h("p.count", {}, countOf(message.replies)) : threadLink(message),
      !message.private && !message.deleted && !this.#editor && this.#tools(message),
    ];
  }

  #byline(message) {
    const { author, ts } = message;
    const time = h("time", { title: formatDate(ts, "{date_long} at {time_secs}") }, formatDate(ts, "{time}"));
    return [
      h(
        "header",
        {},
        h("strong", {}, author.real_name),
        standing({ ...author, bot: message.via_app }),
        message.private ? time : h("a", { href: permalink(message), tabindex: -1 }, time),
        message.edited && h("span", {}, "(edited)"),
        message.waiting && h("span.tag.open", {}, "waiting"),
      ),
      "root_gist" in message && h("p.aside", {}, this.#broadcastNote(message)),
    ];
  }

  #broadcastNote(message) {
    if (this.#inThread) return "Also sent to the channel";
    return ["replied to a thread: ", h("a", { href: permalink(message), "data-key": "root" }, message.root_gist)];
  }

  #content({ blocks, files, ts, version }) {
    const onClick = (control) => this.#act("click", { ts, version, ...control });
    return [this.#editor ?? drawBlocks(blocks, onClick), files.map(drawFile)];
  }

  #tools(message) {
    const label = "Reply in thread";
    const attributes = { href: threadPath(message), "aria-label": label, title: label, "data-key": label };
    const hasThreadLink = message.replies || message.waiting;
    const tools = [
      !this.#inThread && !hasThreadLink && h("a.tool", attributes, icon("im")),
      "typed" in message && iconButton("edit", "Edit message", () => this.#edit()),
      "typed" in message && iconButton("delete", "Delete message", () => this.#delete()),
    ];
    return tools.some(Boolean) && h("div.tools", {}, tools);
  }

  async #delete() {
    if (await confirmed(DELETION)) await this.#act("delete", { ts: this.#message.ts });
  }

  #edit() {
    const { ts, typed } = this.#message;
    const box = h("textarea", { "aria-label": "Edited message", onkeydown: sendsOnEnter }, typed);
    const finish = () => {
      this.#editor = null;
      this.show();
    };
    const onsubmit = (event) => {
      event.preventDefault();
      finish();
      if (!box.value.trim()) this.#delete();
      else if (box.value !== typed) this.#act("edit", { ts, text: box.value });
    };
    const onkeydown = (event) => {
      if (event.key !== "Escape") return;
      event.preventDefault();
      finish();
    };
    const cancel = h("button.button", { type: "button", onclick: finish }, "Cancel");
    const buttons = h("div.actions", {}, cancel, h("button.button.primary", {}, "Save"));
    this.#editor = h("form.editor", { onsubmit, onkeydown }, box, buttons);
    this.show();
    box.focus();
    box.setSelectionRange(typed.length, typed.length);
  }
}

const permalink = ({ channel, thread, ts }) => pathOf({ channel, thread, message: ts });
const threadPath = ({ channel, thread }) => pathOf({ channel, thread });

function threadLink(message) {
  const { replies, waiting } = message;
  if (!replies && !waiting) return null;
  const content = replies
    ? [
        replies.authors.map(avatar),
        h("strong", {}, countOf(replies)),
        replies.waiting && h("span.tag.open", {}, "waiting"),
        h("span.latest", {}, `Last reply ${formatDate(replies.latest, "{date_short_pretty} at {time}")}`),
      ]
    : [icon("im"), h("strong", {}, "Reply in thread")];
  return h("a.replies", { href: threadPath(message), "data-key": "replies" }, content);
}

function drawFile(file) {
  const size = file.size < 1000 ? `${file.size} bytes` : `${Math.round(file.size / 1000).toLocaleString()} kB`;
  return h(
    "button.file",
    { "aria-label": `View ${file.name}`, "data-key": file.id, onclick: () => viewFile(file) },
    h("span.name", {}, icon("file"), h("strong", {}, file.name), h("small", {}, size)),
    file.image ? h("img", { src: `/files/${file.id}`, alt: file.name }) : file.preview && h("span.preview", {}, file.preview),
  );
}
