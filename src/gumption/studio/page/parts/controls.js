// Small controls and marks that several panes share.

import { termColour } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { clamp, degreeText } from "../lib/numbers.js";
import { change } from "../state.js";

export const LINE_HEIGHT = 20; // pixels, in the source pane

const ICONS = {
  undo: "M6 3 2.5 6.5 6 10M3 6.5h6.5a3.5 3.5 0 0 1 0 7H7",
  redo: "m10 3 3.5 3.5L10 10M13 6.5H6.5a3.5 3.5 0 0 0 0 7H9",
  play: "M4.5 2.8v10.4L13 8z",
  pause: "M5 3v10M11 3v10",
  back: "M4 3.5v9M12 3.5v9L6 8z",
  forward: "M12 3.5v9M4 3.5v9L10 8z",
  reset: "M2.8 2.5v3.3h3.3M3 5.8A5.4 5.4 0 1 1 2.7 9",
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

export function numberBox(label, value, commit, props = {}) {
  const onchange = ({ target }) => {
    if (Number.isFinite(target.valueAsNumber)) commit(target.valueAsNumber);
  };
  const onblur = () => change({});
  return h("input", {
    type: "number",
    step: "any",
    "aria-label": label,
    value,
    onchange,
    onblur,
    ...props,
  });
}

export function menu(label, options, value, choose) {
  const onchange = ({ target }) => choose(target.value);
  const items = options.map((option) => h("option", { value: option }, option));
  return h("select", { "aria-label": label, value, onchange }, items);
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

export function card({ kind, name, line }, { detail, isWide = false }, ...body) {
  const title = h("h2", {}, h("span.kind", {}, kind), name);
  const heading = h(
    "header",
    {},
    title,
    h("span.detail", { title: typeof detail === "string" && detail }, detail),
    lineLink(line),
  );
  return h(
    "section.card",
    { class: { wide: isWide }, "aria-label": `${kind} ${name}`.trim() },
    heading,
    body,
  );
}
