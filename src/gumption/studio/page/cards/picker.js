// Choosing what one cell of a table concludes.

import { editor } from "../actions.js";
import { find, h } from "../lib/dom.js";
import { clamp, longest } from "../lib/numbers.js";
import { arrowKeys } from "../lib/pointer.js";
import { numberBox, swatch } from "../parts/controls.js";
import { change, state, ui } from "../state.js";

const WIDTH = 170;
const ROW = 30;

export function labelsOf(name) {
  const { options, terms } = state.named.get(name);
  return options.length ? options : terms.map((term) => term.name);
}

/** @type {(name: string, cell: messages.Cell) => any} */
export function cellPicker(name, cell) {
  const edit = editor();
  const opened = ui.cell;
  const labels = labelsOf(name);
  const close = () => {
    change({ cell: null });
    opened.button.focus();
  };
  const pick = (value) => {
    if (value !== cell.value) edit([[cell.address, value]]);
    close();
  };
  const option = (value, ...content) =>
    h("button", { onclick: () => pick(value), "aria-pressed": value === cell.value }, content);
  const onkeydown = (event) => {
    if (event.key === "Escape") close();
    else if (event.target.localName === "button")
      arrowKeys((right, up) => moveFocus(event, right - up))(event);
  };
  if (!opened.hasFocus) queueMicrotask(focusChoice);
  opened.hasFocus = true;

  const box = opened.button.getBoundingClientRect();
  const height = ROW * (Math.max(labels.length, 1) + 1) + 12;
  const width = Math.max(WIDTH, 8 * longest(labels) + 44);
  const place = {
    "--width": `${width}px`,
    "--left": `${clamp(box.left, 8, innerWidth - width - 8)}px`,
    "--top": `${box.bottom + height < innerHeight ? box.bottom + 4 : Math.max(8, box.top - height)}px`,
  };
  const number = typeof cell.value === "number" ? cell.value : "";
  return [
    h("div.backdrop", { onpointerdown: close }),
    h(
      "div.picker",
      {
        role: "dialog",
        "aria-label": `${name} for ${cell.labels.join(", ")}`,
        onkeydown,
        ...place,
      },
      labels.map((label, k) => option(label, swatch(k), label)),
      !labels.length && numberBox("Value", number, pick),
      option(null, h("span.note", {}, "no rule")),
    ),
  ];
}

function focusChoice() {
  const picker = find(".picker");
  (
    picker.querySelector("input") ??
    picker.querySelector("[aria-pressed=true]") ??
    picker.firstElementChild
  ).focus();
  picker.querySelector("input")?.select();
}

function moveFocus({ currentTarget, target }, by) {
  const items = [...currentTarget.children];
  items[clamp(items.indexOf(target) + by, 0, items.length - 1)].focus();
}
