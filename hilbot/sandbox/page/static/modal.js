// The modal that the bot has opened for the current person.

import { drawBlocks } from "./blocks.js";
import { frame } from "./dialogs.js";
import { h } from "./dom.js";
import { readValues, showErrors, writeValues } from "./inputs.js";

export class Modal {
  #act;
  #dialog = null;
  #view = null;

  constructor(act) {
    this.#act = act;
  }

  show(view) {
    if (view?.hash === this.#view?.hash) return;
    const isUpdate = view?.id === this.#view?.id;
    this.#view = view;
    if (!isUpdate) this.#remove();
    if (!view) return;
    const dialog = (this.#dialog ??= this.#create(view));
    // As in Slack, an update keeps what was entered in the blocks that it keeps.
    const entered = readValues(dialog);
    dialog.replaceChildren(this.#form(dialog, view));
    writeValues(dialog, entered);
    if (!isUpdate) dialog.showModal();
    (dialog.querySelector("[autofocus]") ?? dialog.querySelector("input, textarea, select, footer button")).focus();
  }

  #create(view) {
    const dialog = h("dialog", { onclose: () => dialog === this.#dialog && this.#act("dismiss", { view: view.id }) });
    return document.body.appendChild(dialog);
  }

  #remove() {
    const dialog = this.#dialog;
    this.#dialog = null;
    dialog?.close(); // This gives focus back to whatever had it.
    dialog?.remove();
  }

  #form(dialog, view) {
    const submit = view.submit && h("button.button.primary", {}, view.submit.text);
    const onsubmit = async (event) => {
      event.preventDefault();
      if (!submit || submit.hasAttribute("aria-busy")) return;
      submit.setAttribute("aria-busy", "true");
      const errors = await this.#act("submit", { view: view.id, values: readValues(dialog) });
      submit.removeAttribute("aria-busy");
      showErrors(dialog, errors ?? {});
    };
    const blocks = drawBlocks(view.blocks, (control) => this.#act("click", { view: view.id, ...control }));
    const cancel = h("button.button", { type: "button", onclick: () => dialog.close() }, view.close?.text ?? "Cancel");
    // The sandbox checks the fields, with the same words that a test gets.
    return h("form", { novalidate: true, onsubmit }, frame(dialog, view.title.text, blocks, [cancel, submit]));
  }
}
