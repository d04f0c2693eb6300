// Small controls and marks that several panes share.

import { termColour } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { clamp, degreeText, typedNumber } from "../lib/numbers.js";
import { arrowKeys } from "../lib/pointer.js";
import { fold, isFolded } from "../preferences.js";
import { refuseEdit } from "../server.js";
import { change, isCurrent, state, ui } from "../state.js";

export const LINE_HEIGHT = 20; // pixels, in the source pane

const ICONS = {
  undo: "M6 3 2.5 6.5 6 10M3 6.5h6.5a3.5 3.5 0 0 1 0 7H7",
  redo: "m10 3 3.5 3.5L10 10M13 6.5H6.5a3.5 3.5 0 0 0 0 7H9",
  play: "M4.5 2.8v10.4L13 8z",
  pause: "M5 3v10M11 3v10",
  back: "M4 3.5v9M12 3.5v9L6 8z",
  forward: "M12 3.5v9M4 3.5v9L10 8z",
  reset: "M2.8 2.5v3.3h3.3M3 5.8A5.4 5.4 0 1 1 2.7 9",
  fold: "m4.5 2.5 3.5 3.5 3.5-3.5M4.5 13.5 8 10l3.5 3.5",
  unfold: "M4.5 6 8 2.5 11.5 6M4.5 10 8 13.5l3.5-3.5",
  remove: "m4 4 8 8M12 4l-8 8",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M10.5 3v10",
};

export function iconButton(icon, label, onclick, props = {}) {
  const picture = h(
    "svg",
    { viewBox: "0 0 16 16", "aria-hidden": true },
    h("path", { d: ICONS[icon] }),
  );
  return h("button.icon", { "aria-label": label, title: label, onclick, ...props }, picture);
}

const typing = new WeakMap(); // for each box that is being typed in, its `commit` as that began

/**
 * It commits on Enter or on losing the focus, and Escape takes back what was typed.
 * The arrows add 1, or else what `nudge(value, steps)` gives.
 */
export function numberBox(
  label,
  value,
  commit,
  { nudge = null, disabled = false, placeholder = null } = {},
) {
  const onchange = ({ target }) => {
    const number = typedNumber(target.value);
    const commitTyped = typing.get(target) ?? commit;
    typing.delete(target);
    if (Number.isFinite(number)) commitTyped(number);
    else if (target.value.includes(",")) refuseEdit("Write that number without the comma.");
    else refuseEdit("That is not a number.");
  };
  const oninput = ({ target }) => {
    if (!typing.has(target)) typing.set(target, commit);
    target.style.setProperty("--typed", target.value.length);
  };
  const onblur = ({ target }) => {
    typing.delete(target);
    target.style.removeProperty("--typed");
    change({});
  };
  const onkeydown = (event) => {
    if (!["Escape", "ArrowUp", "ArrowDown"].includes(event.key)) return;
    const from = typedNumber(event.target.value) || 0;
    event.target.value = value ?? ""; // so that it follows the new value, as if not typed in
    typing.delete(event.target);
    const add = (_, up) => commit(nudge ? nudge(from, up) : Number((from + up).toPrecision(15)));
    arrowKeys(add)(event);
  };
  // A browser's own number box drops a comma without a word, so that 2,5 would be 25.
  return h("input.numeric", {
    key: `${state.brain.document} ${label}`, // so that typing cannot pass to another value's box
    role: "spinbutton",
    autocomplete: "off",
    "aria-label": label,
    "--letters": String(value ?? "").length,
    disabled: disabled || !isCurrent(),
    placeholder,
    value,
    onchange,
    oninput,
    onblur,
    onkeydown,
  });
}

export function menu(label, options, value, choose, textOf = (option) => option) {
  const onchange = ({ target }) => choose(target.value);
  const items = options.map((option) => h("option", { value: option }, textOf(option)));
  return h("select", { "aria-label": label, disabled: !isCurrent(), value, onchange }, items);
}

export function switchFor(label, value, set) {
  return h("button.switch", {
    role: "switch",
    disabled: !isCurrent(),
    "aria-label": label,
    "aria-checked": value >= 0.5,
    onclick: () => set(value >= 0.5 ? 0 : 1),
  });
}

/** A search looks inside folds, so it opens them all. */
export const isShut = (key, atFirst = false) => isFolded(key, atFirst) && !ui.search.trim();

export function foldButton(key, shut, props, ...content) {
  const onclick = () => fold([key], !shut);
  return h("button.fold", { "aria-expanded": !shut, onclick, ...props }, content);
}

export function showLine(line) {
  const pane = document.querySelector(".source");
  pane.scrollTop = line * LINE_HEIGHT - pane.clientHeight / 2;
  change({ line, sourceTop: pane.scrollTop });
}

export function lineLink(line) {
  return (
    line &&
    h("button.line", { onclick: () => showLine(line), title: "Show in the source" }, `line ${line}`)
  );
}

export const swatch = (index) => h("span.swatch", { "--colour": termColour(index) });

/** A number beside a bar of its size. */
export function meter(degree, fraction = degree) {
  const fill = typeof fraction === "number" ? clamp(fraction, 0, 1) : 0;
  return h(
    "span.meter",
    {},
    h("span.bar", { "--fill": fill }),
    h("span.degree", {}, degreeText(degree)),
  );
}

export function card({ kind, name, line, key }, { detail, isWide = false }, ...body) {
  const shut = isShut(key);
  const title = h("h2", {}, foldButton(key, shut, {}, h("span.kind", {}, kind), " ", name));
  return h(
    "section.card",
    { class: { wide: isWide && !shut, shut }, "aria-label": `${kind} ${name}`.trim() },
    h("header", {}, title, h("span.detail", {}, detail), lineLink(line)),
    !shut && body,
  );
}
