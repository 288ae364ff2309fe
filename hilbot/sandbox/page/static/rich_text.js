// Text objects and rich text. The server has already turned mrkdwn into rich text.

import { formatDate } from "./dates.js";
import { h } from "./dom.js";

const STYLE_TAGS = { code: "code", bold: "strong", italic: "em", strike: "s", underline: "u" };
const MARKERS = { bullet: ["disc", "circle", "square"], ordered: ["decimal", "lower-alpha", "lower-roman"] };

/** A link that could run a script is shown, and leads nowhere. */
export function link(url, ...content) {
  if (!/^(https?|mailto|tel):/i.test(url)) return h("span", {}, content);
  return h("a", { href: url, title: url, target: "_blank", rel: "noreferrer" }, content);
}

const LEAVES = {
  // Slack draws an empty line at less than its full height.
  text: (leaf) => leaf.text.split("\n\n").map((part, at) => [at > 0 && ["\n", h("span.blank-line", {}, "\n")], part]),
  link: (leaf) => link(leaf.url, leaf.text ?? leaf.url),
  user: (leaf) => h("span.mention", {}, `@${leaf.name}`),
  usergroup: (leaf) => h("span.mention", {}, `@${leaf.name}`),
  broadcast: (leaf) => h("span.mention.loud", {}, `@${leaf.range}`),
  channel: (leaf) => h("a.mention", { href: `/archives/${encodeURIComponent(leaf.channel_id)}` }, `#${leaf.name}`),
  date(leaf) {
    const datetime = new Date(leaf.timestamp * 1000).toISOString();
    const time = h("time", { datetime, title: leaf.fallback }, formatDate(leaf.timestamp, leaf.format));
    return leaf.url ? link(leaf.url, time) : time;
  },
};

function leaves(element) {
  return element.elements.map((leaf) =>
    Object.entries(STYLE_TAGS).reduce(
      (inner, [style, tag]) => (leaf.style?.[style] ? h(tag, {}, inner) : inner),
      LEAVES[leaf.type](leaf),
    ),
  );
}

function list(element) {
  const { style, indent = 0, offset = 0 } = element;
  const items = element.elements.map((item) => h("li", {}, leaves(item)));
  const drawn = style === "ordered" ? h("ol", { start: offset + 1 }, items) : h("ul", {}, items);
  drawn.style.listStyleType = MARKERS[style][indent % 3];
  drawn.style.setProperty("--indent", indent);
  return drawn;
}

const ELEMENTS = {
  rich_text_section: (element) => h("p", {}, leaves(element)),
  rich_text_quote: (element) => h("blockquote", {}, leaves(element)),
  rich_text_preformatted: (element) => h("pre", {}, leaves(element)),
  rich_text_list: list,
};

export function drawText(text) {
  if (text.type === "plain_text") return h("div.rich", {}, h("p", {}, text.text));
  const elements = text.elements.map((element) => {
    const drawn = ELEMENTS[element.type](element);
    return element.border ? h("blockquote", {}, drawn) : drawn;
  });
  return h("div.rich", {}, elements);
}
