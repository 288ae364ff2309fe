// Input blocks: drawing them, reading what was entered, and showing their errors.

import { h, newId } from "./dom.js";
import { drawText } from "./rich_text.js";

const TICKS = { radio_buttons: "radio", checkboxes: "checkbox", multi_static_select: "checkbox" };

export function drawInput(block) {
  const { element } = block;
  const id = newId();
  const title = [block.label.text, block.optional && h("span.optional", {}, " (optional)")];
  const notes = h("div", { id: `${id}-notes` }, h("p.error"), block.hint && h("p.hint", {}, block.hint.text));
  const marks = { "data-block": block.block_id, "data-type": element.type };
  if (element.type in TICKS) {
    const attributes = { ...marks, "aria-describedby": notes.id };
    return h("fieldset.input", attributes, h("legend", {}, title), ticks(element, id), notes);
  }
  const attributes = {
    id,
    "data-key": block.block_id,
    "aria-describedby": notes.id,
    required: !block.optional,
    autofocus: element.focus_on_load,
  };
  const box = element.type === "static_select" ? select(element, attributes) : textBox(element, attributes);
  return h("div.input", marks, h("label", { for: id }, title), box, notes);
}

function textBox(element, attributes) {
  const box = h(element.multiline ? "textarea" : "input", {
    ...attributes,
    type: element.type === "datepicker" && "date",
    inputmode: element.type === "number_input" && "decimal",
    placeholder: element.placeholder?.text,
    autocomplete: "off",
  });
  box.value = element.initial_value ?? element.initial_date ?? "";
  return box;
}

function select(element, attributes) {
  const option = ({ value, text }) => h("option", { value, selected: value === element.initial_option?.value }, text.text);
  return h(
    "select",
    attributes,
    h("option", { value: "" }, element.placeholder?.text ?? "Select an item"),
    element.options?.map(option),
    element.option_groups?.map((group) => h("optgroup", { label: group.label.text }, group.options.map(option))),
  );
}

function ticks(element, name) {
  const chosen = (element.initial_options ?? [element.initial_option]).map((option) => option?.value);
  const options = element.options ?? element.option_groups.flatMap((group) => group.options);
  const tick = ({ value, text, description }) =>
    h(
      "label",
      {},
      h("input", { type: TICKS[element.type], name, value, checked: chosen.includes(value) }),
      h("div", {}, drawText(text), description && h("div.hint", {}, drawText(description))),
    );
  return h("div.ticks", {}, options.map(tick));
}

const inputsOf = (root) => [...root.querySelectorAll(".input")];
const boxesOf = (input) => [...input.querySelectorAll("input, textarea, select")];

/** Values by block id: a list where several can be chosen, and otherwise a string or null. */
export function readValues(root) {
  const read = (input) => {
    const kind = TICKS[input.dataset.type];
    const values = boxesOf(input).filter((box) => !kind || box.checked).map((box) => box.value);
    return kind === "checkbox" ? values : values[0] || null;
  };
  return Object.fromEntries(inputsOf(root).map((input) => [input.dataset.block, read(input)]));
}

export function writeValues(root, values) {
  for (const input of inputsOf(root).filter((input) => Object.hasOwn(values, input.dataset.block))) {
    const value = values[input.dataset.block];
    for (const box of boxesOf(input)) {
      if (input.dataset.type in TICKS) box.checked = [value].flat().includes(box.value);
      else box.value = value ?? "";
    }
  }
}

export function showErrors(root, errors) {
  for (const input of inputsOf(root)) {
    const error = Object.hasOwn(errors, input.dataset.block) ? errors[input.dataset.block] : "";
    input.querySelector(".error").textContent = error;
    for (const box of boxesOf(input)) box.setAttribute("aria-invalid", Boolean(error));
  }
  root.querySelector("[aria-invalid=true]")?.focus();
}
