// The decision itself, above the reasons for it.

import { h } from "../lib/dom.js";
import { shown } from "../lib/numbers.js";
import { own, state } from "../state.js";

const MOST_IN_LARGE_TYPE = 5;

export function outputs() {
  const names = state.sheet.outputs;
  const props = { "aria-label": "Outputs", class: { many: names.length > MOST_IN_LARGE_TYPE } };
  return h("section.outputs", props, names.map(output));
}

/** Room for its longest value, so that nothing shifts as the values change. */
function lettersFor({ name, options }) {
  return Math.min(Math.max(6.5, name.length * 0.75, ...options.map(({ length }) => length)), 16);
}

function output(name) {
  const { inputs, outputs, recorded, gaps } = state.frame;
  const lacksASensor = Object.values(inputs).some(({ value }) => value === null);
  const text = (values) => shown(own(values, name) ?? (lacksASensor ? "?" : "NaN"));
  const differs = recorded && text(recorded) !== text(outputs);
  const remark = differs ? `was ${text(recorded)}` : gaps.includes(name) && "no rule fired";
  const value = h(
    "output",
    { "aria-label": name, "aria-live": "off", title: text(outputs) },
    text(outputs),
  );
  return h(
    "div.output",
    { "--letters": lettersFor(state.sheet.named.get(name)) },
    h("span.name", { title: name }, name),
    value,
    h("span.remark", {}, remark),
  );
}
