// Block Kit's blocks, buttons and menus.

import { confirmed } from "./dialogs.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { drawInput } from "./inputs.js";
import { pickFrom } from "./menu.js";
import { drawText, link } from "./rich_text.js";

/** `onClick({block, action, option})` is called once a control is used, and confirmed if it asks for that. */
export function drawBlocks(blocks, onClick) {
  return h("div.blocks", {}, blocks.map((block) => drawBlock(block, (element) => control(block, element, onClick))));
}

function drawBlock(block, drawControl) {
  switch (block.type) {
    case "header":
      return h("h3.header", {}, block.text.text);
    case "divider":
      return h("hr");
    case "context":
      return h("div.context", {}, block.elements.map(drawText));
    case "actions":
      return h("div.actions", {}, block.elements.map(drawControl));
    case "table":
      return table(block);
    case "input":
      return drawInput(block);
    case "section": {
      const fields = block.fields && h("div.fields", {}, block.fields.map(drawText));
      const words = h("div", {}, block.text && drawText(block.text), fields);
      return h("div.section", {}, words, block.accessory && drawControl(block.accessory));
    }
    default:
      return drawText(block);
  }
}

function table({ rows, column_settings: columns = [] }) {
  const cell = (tag) => (content, at) => {
    const { align = "left", is_wrapped: wrapped } = columns[at] ?? {};
    return h(`${tag}.${align}${wrapped ? ".wrapped" : ""}`, {}, content.type === "raw_text" ? content.text : drawText(content));
  };
  const drawn = rows.map((row, at) => h("tr", {}, row.map(cell(at ? "td" : "th"))));
  return h("div.table", { tabindex: 0 }, h("table", {}, drawn));
}

function control(block, element, onClick) {
  const drawn = element.type === "button" ? button(element, use) : menuButton(element, use);
  drawn.dataset.key = element.action_id;
  return drawn;

  async function use(option) {
    if (element.confirm && !(await confirmed(element.confirm))) return;
    if (element.url) link(element.url).click();
    drawn.setAttribute("aria-busy", "true");
    await onClick({ block: block.block_id, action: element.action_id, option: option?.value });
    drawn.removeAttribute("aria-busy");
  }
}

function button(element, use) {
  const attributes = { type: "button", "aria-label": element.accessibility_label, onclick: () => use() };
  return h(`button.button.${element.style ?? "plain"}`, attributes, h("span", {}, element.text.text));
}

// Not a <select>: there an arrow key makes a choice at once, and here a choice is final.
function menuButton(element, use) {
  const label = h("span", {}, (element.initial_option?.text ?? element.placeholder)?.text ?? "Select an item");
  const onclick = (event) => pickFrom(event.currentTarget, element.option_groups ?? [element], use);
  return h("button.button.select", { type: "button", "aria-haspopup": "menu", onclick }, label, icon("down"));
}
