// The message box. It keeps a draft for each person in each conversation, also through a reload.

import { toast } from "./dialogs.js";
import { h } from "./dom.js";
import { icon, iconButton } from "./icons.js";

const MOST_FILE_BYTES = 20_000_000;
const BLANK = { text: "", broadcast: false, file: null };

export function sendsOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

// Files stay out of the tab's storage, which holds only a few megabytes.
function store(key, { text, broadcast }) {
  try {
    if (text) sessionStorage.setItem(`draft:${key}`, JSON.stringify({ text, broadcast }));
    else sessionStorage.removeItem(`draft:${key}`);
  } catch {
    // The storage is full. The draft still lasts until a reload.
  }
}

const stored = (key) => ({ ...BLANK, ...JSON.parse(sessionStorage.getItem(`draft:${key}`)) });

export class Composer {
  #send;
  #key = null;
  #drafts = new Map();
  #file = null;
  #box = h("textarea", { rows: 1, onkeydown: sendsOnEnter, oninput: () => this.#refresh() });
  #broadcast = h("input", { type: "checkbox", onchange: () => this.#refresh() });
  #broadcastLabel = h("span");
  #picker = h("input", { type: "file", hidden: true, onchange: () => this.#attach() });
  #attached = h("button.attached", { type: "button", onclick: () => this.#load({ ...this.#draft(), file: null }) });
  #submit = h("button.tool.send", { "aria-label": "Send", title: "Send" }, icon("send"));

  /** `send(fields)` resolves to null if the message was refused. */
  constructor(send, inThread) {
    this.#send = send;
    const attach = iconButton("attach", "Attach a file", () => this.#picker.click());
    const also = inThread && h("label", {}, this.#broadcast, this.#broadcastLabel);
    const row = h("div", {}, attach, this.#picker, also, this.#attached, this.#submit);
    this.element = h("form.composer", { onsubmit: (event) => this.#onSubmit(event) }, this.#box, row);
  }

  get isEmpty() {
    return !this.#box.value.trim() && !this.#file;
  }

  show(key, { label, channelName, disabled }) {
    this.#box.placeholder = label;
    this.#box.setAttribute("aria-label", label);
    this.#box.disabled = disabled;
    this.#broadcastLabel.textContent = `Also send to ${channelName}`;
    if (key === this.#key) return;
    this.#drafts.set(this.#key, this.#draft());
    this.#key = key;
    this.#load(this.#drafts.get(key) ?? stored(key));
  }

  focus() {
    this.#box.focus();
  }

  #draft() {
    return { text: this.#box.value, broadcast: this.#broadcast.checked, file: this.#file };
  }

  #load({ text, broadcast, file }) {
    this.#box.value = text;
    this.#broadcast.checked = broadcast;
    this.#file = file;
    this.#refresh();
  }

  #refresh() {
    store(this.#key, this.#draft());
    this.#submit.disabled = this.isEmpty;
    this.#attached.hidden = !this.#file;
    this.#attached.setAttribute("aria-label", `Remove ${this.#file?.filename}`);
    this.#attached.replaceChildren(h("span", {}, this.#file?.filename), icon("close"));
    this.#box.style.height = "";
    if (this.#box.value) this.#box.style.height = `${this.#box.scrollHeight}px`;
  }

  #attach() {
    const [file] = this.#picker.files;
    this.#picker.value = "";
    if (!file) return;
    if (file.size > MOST_FILE_BYTES) return toast("The sandbox takes files of up to 20 MB.");
    const reader = new FileReader();
    reader.onload = () => {
      this.#file = { filename: file.name, content: reader.result.split(",")[1] };
      this.#refresh();
    };
    reader.readAsDataURL(file);
  }

  async #onSubmit(event) {
    event.preventDefault();
    if (this.isEmpty) return;
    const [key, draft] = [this.#key, this.#draft()];
    this.#load(BLANK);
    this.focus();
    const sent = await this.#send({ text: draft.text, broadcast: draft.broadcast, ...draft.file });
    if (!sent && key === this.#key && this.isEmpty) this.#load(draft);
  }
}
