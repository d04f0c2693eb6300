// The decision itself, above the reasons for it.

import { h } from "../lib/dom.js";
import { longest, pointText, shown } from "../lib/numbers.js";
import { grouped, own, state } from "../state.js";

const MOST_IN_LARGE_TYPE = 5;

export function outputs() {
  const groups = grouped(state.brain.outputs);
  const props = { "aria-label": "Outputs", class: { many: groups.length > MOST_IN_LARGE_TYPE } };
  return h(
    "section.outputs",
    props,
    groups.map((group) => output(...group)),
  );
}

const widths = new WeakMap(); // room for an output's longest value so far, so that others hold still

/** @param {messages.Variable[]} variables */
function output(name, variables) {
  const { outputs, recorded, shows_game, gaps, step } = state.decision;
  const isUnknown =
    (step === null && !state.status.sandbox) ||
    state.brain.inputs.some((name) => state.readings.get(name).value === null);
  const text = (values, others) =>
    pointText(
      variables.map(({ name }) => {
        const [value, other] = [own(values, name), own(others, name)];
        const differs = typeof other === "number" && shown(other) === shown(value);
        const digits = differs && shown(other, 7) !== shown(value, 7) ? 7 : 4;
        return shown(value ?? (isUnknown ? "?" : "NaN"), digits);
      }),
    );
  const [first] = variables;
  const ofBrain = text(outputs, recorded);
  let [large, remark] = [
    ofBrain,
    variables.some(({ name }) => gaps.includes(name)) ? "no rule fired" : "",
  ];
  if (recorded) {
    const ofGame = text(recorded, outputs);
    if (own(recorded, first.name) === null && own(outputs, first.name) !== null) remark = "new";
    else if (ofGame !== ofBrain && shows_game) [large, remark] = [ofGame, `this edit: ${ofBrain}`];
    else if (ofGame !== ofBrain) remark = `was ${ofGame}`;
  }
  widths.set(first, Math.max(widths.get(first) ?? 5, large.length, longest(first.options)));
  return h(
    "div.output",
    { "--letters": widths.get(first) },
    h("span.name", {}, name),
    h("output", { "aria-label": name, "aria-live": "off" }, large),
    h("span.remark", {}, remark),
  );
}
