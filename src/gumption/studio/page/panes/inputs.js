// The left pane: inputs to move, params to tune, and the values that the brain keeps.

import { edit, inputValue, moveInputs } from "../actions.js";
import { h } from "../lib/dom.js";
import { shown, stepFor } from "../lib/numbers.js";
import { newGesture } from "../lib/pointer.js";
import { menu, numberBox } from "../parts/controls.js";
import { termList, termPlot } from "../parts/terms.js";
import { heldOr } from "../server.js";
import { own, readingOf, state } from "../state.js";

const MOST_ROOMY_INPUTS = 10;

let slide = newGesture();

export function inputs() {
  const { inputs, params, outputs, named } = state.sheet;
  const values = Object.values(state.frame.values).filter(({ name }) => !outputs.includes(name));
  const section = (title, rows) =>
    rows.length > 0 && h("section", {}, h("h2.caption", {}, title), rows);
  return [
    section(
      "Inputs",
      inputs.map((name) => input(named.get(name))),
    ),
    section(
      "Params",
      params.map((name) => param(named.get(name))),
    ),
    section("Memory and working values", values.map(reading)),
  ];
}

function input(variable) {
  const { name, kind, terms } = variable;
  const value = inputValue(name);
  const move = (to) => moveInputs([[name, to]]);
  const title = h("h3", { title: name }, name, value == null && h("span.note", {}, " not read"));
  if (kind === "choice")
    return h(
      "div.control.slim",
      {},
      h("div.row", {}, title, menu(name, variable.options, value, move)),
    );
  const box = numberBox(`${name} value`, typeof value === "number" ? shown(value, 5) : "", move, {
    placeholder: value,
  });
  if (kind === "flag") {
    const props = {
      role: "switch",
      "aria-label": name,
      "aria-checked": value >= 0.5,
      onclick: () => move(value >= 0.5 ? 0 : 1),
    };
    return h("div.control.slim", {}, h("div.row", {}, title, h("button.switch", props), box));
  }
  if (!terms.length && state.sheet.inputs.length > MOST_ROOMY_INPUTS)
    return h("div.control.slim", {}, h("div.row", {}, title, slider(variable, value, move), box));
  const degrees = terms.map((term) => own(readingOf(name).degrees, term.name));
  return h(
    "div.control",
    {},
    h("div.row", {}, title, box),
    terms.length > 0 &&
      termPlot(variable, { width: 264, height: 80, value, degrees, onslide: move }),
    slider(variable, value, move),
    terms.length > 0 && termList(variable, degrees),
  );
}

function param(variable) {
  const { name, address } = variable;
  const value = address ? heldOr(address, variable.value) : variable.value;
  const itsOwn = own(state.frame.ownParams, name);
  const box = numberBox(`${name} value`, value, (to) => edit([[address, to]]), {
    disabled: !address,
  });
  const props = { disabled: !address, onchange: () => (slide = newGesture()) };
  return h(
    "div.control",
    {},
    h("div.row", {}, h("h3", { title: name }, name), box),
    variable.isBounded && slider(variable, value, (to) => edit([[address, to]], slide), props),
    itsOwn !== null && h("p.note", {}, `This character has its own value, ${shown(itsOwn)}.`),
  );
}

function slider({ name, low, high }, value, move, props = {}) {
  const oninput = ({ target }) => move(target.valueAsNumber);
  const range = { type: "range", min: low, max: high, step: stepFor(high - low) };
  return h("input", {
    ...range,
    "aria-label": name,
    value: value === "inf" ? high : typeof value === "number" ? value : low,
    oninput,
    ...props,
  });
}

function reading({ name, value }) {
  return h("div.reading", {}, h("span", { title: name }, name), h("span.degree", {}, shown(value)));
}
