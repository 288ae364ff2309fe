// A scrolling list of messages. It changes only those that changed, and keeps the reader's place.

import { h } from "./dom.js";
import { MessageView } from "./message.js";

const NEAR_THE_END = 40;

export class Feed {
  element = h("div.feed", { tabindex: 0, role: "group", "aria-label": "Messages" });
  #act;
  #inThread;
  #key = null;
  #log = null;
  #views = new Map();
  #target = null;

  constructor(act, inThread) {
    this.#act = act;
    this.#inThread = inThread;
    // A growing message box, or a phone's keyboard, must not push the newest message out of sight.
    let following = true;
    this.element.addEventListener("scroll", () => (following = this.#isAtEnd()));
    new ResizeObserver(() => following && !this.#target && this.toEnd()).observe(this.element);
  }

  /** A new `key` is another conversation. `lead` goes above it, and `target` is a `ts` to point out. */
  show(key, messages, { lead, target }) {
    const isNew = key !== this.#key;
    const keepPlace = isNew || this.#isAtEnd() ? () => this.toEnd() : this.#bookmark();
    if (isNew) {
      this.#key = key;
      this.#views.clear();
      this.#target = null;
      // A screen reader reads out what is added to a log, but not a log that arrives full.
      this.#log = h("div.log", { role: "log" });
    }
    this.#update(messages);
    if (isNew) this.element.replaceChildren(...[lead, this.#log].filter(Boolean));
    keepPlace();
    this.#pointOut(this.#views.get(target)?.element ?? null);
  }

  forget() {
    this.#key = null;
  }

  toEnd() {
    this.element.scrollTop = this.element.scrollHeight;
  }

  #update(messages) {
    const present = new Set(messages.map((message) => message.ts));
    for (const [ts, view] of this.#views) {
      if (present.has(ts)) continue;
      if (view.element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
      view.element.remove();
      this.#views.delete(ts);
    }
    let next = this.#log.firstChild;
    for (const message of messages) {
      if (!this.#views.has(message.ts)) this.#views.set(message.ts, new MessageView(this.#act, this.#inThread));
      const view = this.#views.get(message.ts);
      view.show(message);
      if (view.element === next) next = next.nextSibling;
      else this.#log.insertBefore(view.element, next);
    }
  }

  #isAtEnd() {
    const { scrollHeight, scrollTop, clientHeight } = this.element;
    return scrollHeight - scrollTop - clientHeight < NEAR_THE_END;
  }

  /** Returns a function that puts the first message in sight back where it is now. */
  #bookmark() {
    const edge = this.element.getBoundingClientRect().top;
    const places = [...this.#log.children].map((element) => [element, element.getBoundingClientRect().top]);
    return () => {
      const [element, top] = places.find(([element, top]) => top >= edge && element.isConnected) ?? [];
      if (element) this.element.scrollTop += element.getBoundingClientRect().top - top;
    };
  }

  #pointOut(element) {
    if (element === this.#target) return;
    this.#target?.removeAttribute("aria-current");
    this.#target = element;
    element?.setAttribute("aria-current", "true");
    element?.scrollIntoView({ block: "start" });
  }
}
