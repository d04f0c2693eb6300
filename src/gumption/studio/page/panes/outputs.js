// The decision itself, above the reasons for it.

import { h } from "../lib/dom.js";
import { longest, pointText, shown } from "../lib/numbers.js";
import { grouped, own, state } from "../state.js";

const MOST_IN_LARGE_TYPE = 5;

export function outputs() {
  const groups = grouped(state.sheet.outputs);
  const props = { "aria-label": "Outputs", class: { many: groups.length > MOST_IN_LARGE_TYPE } };
  return h(
    "section.outputs",
    props,
    groups.map((group) => output(...group)),
  );
}

function output(name, variables) {
  const { inputs, outputs, recorded, gaps, step } = state.frame;
  const isUnknown =
    (step === null && !state.status.sandbox) ||
    Object.values(inputs).some(({ value }) => value === null);
  const text = (values, others) =>
    pointText(
      variables.map(({ name }) => {
        const [value, other] = [own(values, name), own(others, name)];
        const differs = typeof other === "number" && shown(other) === shown(value);
        const digits = differs && shown(other, 10) !== shown(value, 10) ? 10 : 4;
        return shown(value ?? (isUnknown ? "?" : "NaN"), digits);
      }),
    );
  const [now, before] = [text(outputs, recorded), recorded && text(recorded, outputs)];
  const isNew = recorded && !Object.hasOwn(recorded, variables[0].name);
  const isGap = variables.some(({ name }) => gaps.includes(name));
  const change = isNew ? "new" : recorded && before !== now && `was ${before}`;
  // Room for its longest value so far, so that its neighbours hold still.
  const [first] = variables;
  first.letters = Math.max(first.letters ?? 5, now.length, longest(first.options));
  return h(
    "div.output",
    { "--letters": first.letters },
    h("span.name", {}, name),
    h("output", { "aria-label": name, "aria-live": "off" }, now),
    h("span.remark", {}, change || (isGap && "no rule fired")),
  );
}
