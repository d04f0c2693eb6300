// A fuzzy output: its terms, the shape that rules cut from them, and the value taken from that.

import { h } from "../lib/dom.js";
import { shown } from "../lib/numbers.js";
import { card, meter } from "../parts/controls.js";
import { termList, termPlot } from "../parts/terms.js";
import { chosenItem, degreeIn, own, state } from "../state.js";

const SIZE = { width: 330, height: 124 };

/** @type {(part: import("./all.js").Card, node: messages.Node) => any} */
export function shapeCard(part, outcome) {
  const variable = state.named.get(part.name);
  if (variable.field_of) return fieldCard(part, variable);
  const reading = state.readings.get(part.name);
  const { detail, ...drawn } = variable.method ? concluded(variable, outcome) : measured(reading);
  const kind = state.brain.outputs.includes(part.name) ? "output" : "value";
  if (!variable.terms.length) return card({ ...part, kind }, { detail }, blended(outcome));
  return card(
    { ...part, kind },
    { detail },
    termPlot(variable, { ...SIZE, ...drawn }),
    termList(variable, drawn.degrees),
  );
}

/** The terms of an item's field, with the degrees of the chosen item. */
function fieldCard(part, /** @type {messages.Variable} */ variable) {
  const item = chosenItem(variable.field_of);
  const node = item?.children.find(({ label }) => label === variable.name);
  const degrees = variable.terms.map((term) => degreeIn(node, term.name));
  return card(
    { ...part, kind: "field" },
    { detail: node && `${shown(node.value)} for ${item.label}` },
    termPlot(variable, { ...SIZE, value: node?.value, degrees }),
    termList(variable, degrees),
  );
}

/** @type {(variable: messages.Variable, outcome?: messages.Node) => any} */
function concluded({ name, terms, method }, outcome) {
  const pulls = outcome?.children ?? [];
  const isKnown = ({ degree }) => degree !== null;
  const pullsOn = terms.map((term) =>
    pulls.filter(({ label }) => label === term.name || label.endsWith(` ${term.name}`)),
  );
  const strongest = (some) => Math.max(0, ...some.map(({ degree }) => degree));
  const found = `${shown(outcome?.value)} by ${method.replaceAll("_", " ")}`;
  return {
    value: outcome?.value,
    degrees: pullsOn.map((some) => (some.every(isKnown) ? strongest(some) : null)),
    positions: pullsOn.map((some) => some[0]?.value),
    outline: own(state.decision.outlines, name) ?? [[0, 0]],
    detail: outcome?.status === "fired" ? found : pulls.every(isKnown) && "no rule fired",
  };
}

/** An output with no terms has only the values that its rules name. */
function blended(/** @type {messages.Node} */ outcome) {
  return outcome?.children.map(({ label, value, degree }) => {
    const worth = label !== shown(value) && h("span.note", {}, ` = ${shown(value)}`);
    return h("div.score", {}, h("span", { title: label }, label, worth), meter(degree));
  });
}

function measured(/** @type {messages.Node} */ { value, children }) {
  return { value, degrees: children.map(({ degree }) => degree), detail: shown(value) };
}
