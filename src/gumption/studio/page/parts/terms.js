// A variable's terms: their curves, their degrees, and the numbers of the chosen one.

import { editor } from "../actions.js";
import { termColour } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { clamp, degreeText, longest, scale, snapped, stepFor, ticks } from "../lib/numbers.js";
import { dragging } from "../lib/pointer.js";
import { heldOr } from "../server.js";
import { change, own, state, ui } from "../state.js";
import { numberBox, swatch } from "./controls.js";
import { handles } from "./handles.js";

const MARGIN = { side: 8, top: 8, bottom: 18 };

const isChosen = (variable, term) =>
  ui.term?.variable === variable.name && ui.term.name === term.name;

/**
 * `degrees` has one number for each term. An `outline` is what rules made of the terms; without
 * one, dots mark the degrees at `value`. `positions` places spikes that move.
 * @param {messages.Variable} variable
 */
export function termPlot(
  variable,
  { width, height, value, degrees, outline = null, positions = [], onslide = null },
) {
  const { low, high, terms } = variable;
  const curves =
    own(state.decision.curves, variable.name) ?? own(state.brain.curves, variable.name) ?? [];
  const tallest = Math.max(
    1,
    ...terms.map((term) => term.height),
    ...(outline ?? []).map(([, y]) => y),
  );
  const x = scale(low, high, MARGIN.side, width - MARGIN.side);
  const y = scale(0, tallest, height - MARGIN.bottom, MARGIN.top);
  const place = ([across, degree]) => `${x(low + across * (high - low))},${y(degree)}`;
  const filled = (path) => `M${[[0, 0], ...path, [1, 0]].map(place).join("L")}Z`;
  // The pen lifts where a term is 0, or the axis would take the colour of the last one.
  const stroked = (path) =>
    path.map((point, k) => (k && (point[1] || path[k - 1][1]) ? "L" : "M") + place(point)).join("");
  const number = { inf: high, "-inf": low }[value] ?? value;
  const at = typeof number === "number" ? x(clamp(number, low, high)) : null;

  const shapes = terms.map((term, k) => {
    const props = { "--colour": termColour(k), class: { chosen: isChosen(variable, term) } };
    if (term.shape === "singleton")
      return h("g.term", props, spike(positions[k] ?? term.spike, degrees[k], x, y));
    const area = !outline && h("path.area", { d: filled(curves[k]), "--degree": degrees[k] ?? 0 });
    return h("g.term", props, area, h("path.curve", { d: stroked(curves[k]) }));
  });
  const dots = terms.map((_, k) => {
    const isSeen = !outline && at !== null && degrees[k] > 0;
    return (
      isSeen && h("circle.dot", { cx: at, cy: y(degrees[k]), r: 3, "--colour": termColour(k) })
    );
  });
  const slide = (point) =>
    onslide(clamp(snapped(x.invert(point.x), stepFor(high - low)), low, high));
  const props = {
    viewBox: `0 0 ${width} ${height}`,
    role: "group",
    "aria-label": `Terms of ${variable.name}`,
  };
  return h(
    "svg.plot",
    { ...props, class: { slides: onslide }, onpointerdown: onslide && dragging(slide) },
    axis(low, high, x, y),
    outline && h("path.outline", { d: filled(outline) }),
    shapes,
    at !== null && h("path.needle", { d: `M${at},${y(0)}V${MARGIN.top - 5}` }),
    at !== null && outline && h("path.fulcrum", { d: `M${at},${y(0)}l-5,8h10z` }),
    dots,
    handles(variable, x, y),
  );
}

function spike(position, strength, x, y) {
  if (typeof position !== "number") return null;
  const stem = (degree) => `M${x(position)},${y(0)}V${y(Math.min(degree, 1))}`;
  return [h("path.curve", { d: stem(1) }), h("path.pull", { d: stem(strength ?? 0) })];
}

function axis(low, high, x, y) {
  const isCrowded = longest(ticks(low, high).map(String)) > 7;
  const labels = ticks(low, high, isCrowded ? 2 : 5).map((tick) => {
    const anchor = x(tick) - x(low) < 8 ? "start" : x(high) - x(tick) < 8 ? "end" : "middle";
    return h("text", { x: x(tick), y: y(0) + 16, "text-anchor": anchor }, tick);
  });
  const across = (degree) => `M${x(low)},${y(degree)}H${x(high)}`;
  return h("g.axis", {}, h("path.faint", { d: across(1) }), h("path", { d: across(0) }), labels);
}

export function termList(variable, degrees) {
  const chips = variable.terms.map((term, k) => {
    const chosen = isChosen(variable, term);
    const onclick = () =>
      change({ term: chosen ? null : { variable: variable.name, name: term.name } });
    const props = {
      onclick,
      "aria-pressed": chosen,
      title: "Edit this term",
      class: { idle: !(degrees[k] > 0) },
    };
    return h(
      "button.chip",
      props,
      swatch(k),
      h("span.name", {}, term.name),
      h("span.degree", {}, degreeText(degrees[k])),
    );
  });
  const chosen = variable.terms.find((term) => isChosen(variable, term));
  return [h("div.chips", {}, chips), chosen ? termNumbers(variable, chosen) : null];
}

/** @type {(variable: messages.Variable, term: messages.Term) => any} */
function termNumbers(variable, term) {
  const edit = editor();
  const boxes = term.points.filter(Boolean).map(({ name, value, address }) => {
    const words = name.replaceAll("_", " ");
    const commit = (number) => edit([[address, number]]);
    return h(
      "label",
      {},
      words,
      numberBox(`${variable.name} ${term.name} ${words} value`, heldOr(address, value), commit),
    );
  });
  const note = `This ${term.shape.replaceAll("_", " ")} has no plain numbers in this file to change.`;
  return h("div.numbers", {}, boxes.length ? boxes : h("p.note", {}, note));
}
