// The left pane: params to tune, inputs to move, and the values that the brain keeps.

import { editor, inputValue, moveInputs } from "../actions.js";
import { h } from "../lib/dom.js";
import { clamp, inFull, pointText, shown, snapped, stepFor } from "../lib/numbers.js";
import { arrowKeys, newGesture } from "../lib/pointer.js";
import { foldButton, isShut, menu, numberBox, switchFor } from "../parts/controls.js";
import { termList, termPlot } from "../parts/terms.js";
import { heldOr } from "../server.js";
import { degreeIn, grouped, isCurrent, own, passesSearch, state } from "../state.js";
import { actions } from "./actions.js";

const MOST_ROOMY_INPUTS = 10;

let slide = newGesture();

export function inputs() {
  const { inputs, params, outputs } = state.brain;
  const values = [...state.readings.keys()].filter(
    (name) => !inputs.includes(name) && !outputs.includes(name),
  );
  return [
    section("Params", params, param),
    actions(),
    section("Inputs", inputs, input),
    section("Memory and working values", values, reading),
  ];
}

/** `draw(name, variables)` gets one variable, or the coordinates of a point. */
function section(title, names, draw) {
  const groups = grouped(names).filter(([, variables]) =>
    variables.some(({ name, terms }) => passesSearch(name, ...terms.map((term) => term.name))),
  );
  const shut = isShut(title);
  const count = h("span.tag", {}, groups.length);
  return (
    groups.length > 0 &&
    h(
      "section",
      { "aria-label": title },
      h("h2.caption", {}, foldButton(title, shut, {}, title, shut && count)),
      !shut && groups.map((group) => draw(...group)),
    )
  );
}

/** @param {messages.Variable[]} variables */
function input(name, variables) {
  const [variable] = variables;
  const { kind, terms } = variable;
  const value = inputValue(variable.name);
  const move = (to) => moveInputs([[name, to]]);
  const isUnread = variables.some(({ name }) => inputValue(name) == null);
  const note = isUnread && state.decision.step !== null && h("span.note", {}, " not read");
  const isMoved = variables.some(({ name }) => state.decision.moved.includes(name));
  const title = h("h3", { class: { moved: isMoved } }, name, note);
  const props = { key: name, class: { unread: isUnread } };
  const slim = (...controls) => h("div.control.slim", props, h("div.row", {}, title, controls));
  if (kind === "choice") return slim(menu(name, variable.options, value, move));
  const boxes = variables.map(inputBox);
  if (variable.point) return slim(h("span.coordinates", {}, boxes));
  if (kind === "flag") return slim(switchFor(name, value, move), boxes);
  if (!terms.length && state.brain.inputs.length > MOST_ROOMY_INPUTS)
    return slim(slider(variable, value, move), boxes);
  const degrees = terms.map((term) => degreeIn(state.readings.get(name), term.name));
  return h(
    "div.control",
    props,
    h("div.row", {}, title, boxes),
    terms.length > 0 &&
      termPlot(variable, { width: 264, height: 80, value, degrees, onslide: move }),
    slider(variable, value, move),
    terms.length > 0 && termList(variable, degrees),
  );
}

function nudgeFor({ low, high, is_bounded }) {
  const step = stepFor(high - low);
  return is_bounded && ((value, steps) => clamp(snapped(value + steps * step, step), low, high));
}

function inputBox(variable) {
  const { name } = variable;
  const value = inputValue(name);
  const move = (to) => moveInputs([[name, to]]);
  const text = typeof value === "number" ? inFull(value) : "";
  return numberBox(`${name} value`, text, move, {
    placeholder: value ?? "?",
    nudge: nudgeFor(variable),
  });
}

/** @param {messages.Variable[]} variables */
function param(name, variables) {
  const edit = editor();
  const valueOf = (/** @type {messages.Variable} */ { address, value }) =>
    address ? heldOr(address, value) : value;
  const boxes = variables.map((variable) =>
    numberBox(`${variable.name} value`, valueOf(variable), (to) => edit([[variable.address, to]]), {
      disabled: !variable.address,
      nudge: nudgeFor(variable),
    }),
  );
  const [variable] = variables;
  const { address, is_bounded, point, comment } = variable;
  const itsOwn = variables.map(({ name }) => own(state.decision.own_params, name));
  const ownText = pointText(itsOwn.map((value, k) => inFull(value ?? valueOf(variables[k]))));
  const props = { disabled: !address || !isCurrent(), onchange: () => (slide = newGesture()) };
  const move = (to) => edit([[address, to]], slide);
  return h(
    "div.control.slim",
    { key: name },
    h("div.row", {}, h("h3", {}, name), h("span.coordinates", {}, boxes)),
    comment && h("p.comment", {}, comment),
    is_bounded && !point && h("div", {}, slider(variable, valueOf(variable), move, props)),
    itsOwn.some((value) => value !== null) &&
      h("p.note", {}, `This character keeps its own value, ${ownText}.`),
  );
}

function slider({ name, low, high }, value, move, props = {}) {
  const step = stepFor(high - low);
  const at = value === "inf" ? high : typeof value === "number" ? value : low;
  const nudge = (right, up) => {
    move(clamp(snapped(at + (right + up) * step, step), low, high));
    props.onchange?.();
  };
  return h("input", {
    type: "range",
    disabled: !isCurrent(),
    min: low,
    max: high,
    step,
    "aria-label": name,
    value: at,
    oninput: ({ target }) => move(target.valueAsNumber),
    onkeydown: arrowKeys(nudge),
    ...props,
  });
}

function reading(name, variables) {
  const textOf = ({ name, kind }) => {
    const { value } = state.readings.get(name);
    return kind === "flag" && (value === 0 || value === 1) ? String(value === 1) : shown(value);
  };
  const text = pointText(variables.map(textOf));
  return h("div.reading", {}, h("span", {}, name), h("span.degree", {}, text));
}
