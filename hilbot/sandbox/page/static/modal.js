// The modal that the bot has opened for the current person.

import { drawBlocks } from "./blocks.js";
import { frame } from "./dialogs.js";
import { h } from "./dom.js";
import { readValues, showErrors, writeValues } from "./inputs.js";

const withKey = (root, key) => key && root.querySelector(`[data-key="${CSS.escape(key)}"]`);

function stateOf(dialog) {
  const key = document.activeElement.dataset.key;
  return { entered: readValues(dialog), top: dialog.querySelector(".body").scrollTop, key };
}

/** Returns a function that gives focus back. What has it now may be redrawn or gone by then. */
function bookmarkFocus() {
  const opener = document.activeElement;
  const [message, feed] = [opener.closest("article"), opener.closest(".feed")];
  return () => {
    const around = message?.isConnected ? message : feed;
    const target = opener.isConnected ? opener : around && (withKey(around, opener.dataset.key) ?? feed);
    if (target?.checkVisibility()) target.focus({ preventScroll: true });
  };
}

export class Modal {
  #act;
  #dialog = null;
  #view = null;
  #covered = new Map(); // By id, how the views under this one were left.
  #refocus = null;

  constructor(act) {
    this.#act = act;
  }

  show(view) {
    if (view?.hash === this.#view?.hash) return;
    const isUpdate = view?.id === this.#view?.id;
    if (!this.#view) this.#refocus = bookmarkFocus();
    else if (view?.previous_view_id === this.#view.id) this.#covered.set(this.#view.id, stateOf(this.#dialog));
    this.#view = view;
    if (!isUpdate) this.#remove();
    if (!view) {
      this.#covered.clear();
      return this.#refocus();
    }
    const dialog = (this.#dialog ??= this.#create(view));
    // As in Slack, what was entered outlasts an update, and a view that was pushed on top.
    const left = this.#covered.get(view.id);
    this.#covered.delete(view.id);
    const entered = left?.entered ?? readValues(dialog);
    dialog.replaceChildren(this.#form(dialog, view));
    writeValues(dialog, entered);
    if (!isUpdate) dialog.showModal();
    (dialog.querySelector("[autofocus]") ?? dialog.querySelector("input, textarea, select, footer button")).focus();
    if (!left) return;
    withKey(dialog, left.key)?.focus();
    dialog.querySelector(".body").scrollTop = left.top;
  }

  #create(view) {
    const dialog = h("dialog", { onclose: () => dialog === this.#dialog && this.#act("dismiss", { view: view.id }) });
    return document.body.appendChild(dialog);
  }

  #remove() {
    const dialog = this.#dialog;
    this.#dialog = null;
    dialog?.close();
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
