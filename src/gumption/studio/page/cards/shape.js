// A fuzzy output: its terms, the shape that rules cut from them, and the value taken from that.

import { shown } from "../lib/numbers.js";
import { card } from "../parts/controls.js";
import { termList, termPlot } from "../parts/terms.js";
import { own, readingOf, state, stepOf } from "../state.js";

const SIZE = { width: 330, height: 124 };

export function shapeCard(part) {
  const variable = state.sheet.named.get(part.name);
  const { detail, ...drawn } = variable.isFuzzy ? concluded(variable) : measured(variable);
  const kind = state.sheet.outputs.includes(part.name) ? "output" : "value";
  return card(
    { ...part, kind },
    { detail },
    termPlot(variable, { ...SIZE, ...drawn }),
    termList(variable, drawn.degrees),
  );
}

function concluded({ name, terms }) {
  const { pulls = [], value, found, method } = stepOf("outcome", name) ?? {};
  const pullsOn = terms.map((term) =>
    pulls.filter((pull) => pull.term === term.name || pull.term.endsWith(` ${term.name}`)),
  );
  return {
    value,
    degrees: pullsOn.map((some) => Math.max(0, ...some.map(({ strength }) => strength))),
    positions: pullsOn.map((some) => some[0]?.position),
    outline: own(state.frame.outlines, name) ?? [[0, 0]],
    detail: found ? `${method.replaceAll("_", " ")} ${shown(value)}` : "no rule fired",
  };
}

function measured({ name, terms }) {
  const { value, degrees } = readingOf(name);
  return { value, degrees: terms.map((term) => own(degrees, term.name)), detail: shown(value) };
}
