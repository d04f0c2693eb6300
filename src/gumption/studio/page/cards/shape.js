// A fuzzy output: its terms, the shape that rules cut from them, and the value taken from that.

import { h } from "../lib/dom.js";
import { shown } from "../lib/numbers.js";
import { card, meter } from "../parts/controls.js";
import { termList, termPlot } from "../parts/terms.js";
import { own, readingOf, state, stepOf } from "../state.js";

const SIZE = { width: 330, height: 124 };

export function shapeCard(part) {
  const variable = state.sheet.named.get(part.name);
  const { detail, ...drawn } = variable.isFuzzy ? concluded(variable) : measured(variable);
  const kind = state.sheet.outputs.includes(part.name) ? "output" : "value";
  if (!variable.terms.length) return card({ ...part, kind }, { detail }, blended(part.name));
  return card(
    { ...part, kind },
    { detail },
    termPlot(variable, { ...SIZE, ...drawn }),
    termList(variable, drawn.degrees),
  );
}

function concluded({ name, terms }) {
  const { pulls = [], value, found, method } = stepOf("outcome", name) ?? {};
  const isGap = pulls.every(({ strength }) => strength !== null);
  const pullsOn = terms.map((term) =>
    pulls.filter((pull) => pull.term === term.name || pull.term.endsWith(` ${term.name}`)),
  );
  return {
    value,
    degrees: pullsOn.map((some) =>
      some.some(({ strength }) => strength === null)
        ? null
        : Math.max(0, ...some.map(({ strength }) => strength)),
    ),
    positions: pullsOn.map((some) => some[0]?.position),
    outline: own(state.frame.outlines, name) ?? [[0, 0]],
    detail: found ? `${shown(value)} by ${method.replaceAll("_", " ")}` : isGap && "no rule fired",
  };
}

/** An output with no terms has only the values that its rules name. */
function blended(name) {
  return (stepOf("outcome", name)?.pulls ?? []).map(({ term, position, strength }) => {
    const worth = term !== shown(position) && h("span.note", {}, ` = ${shown(position)}`);
    return h("div.score", {}, h("span", { title: term }, term, worth), meter(strength));
  });
}

function measured({ name, terms }) {
  const { value, degrees } = readingOf(name);
  return { value, degrees: terms.map((term) => own(degrees, term.name)), detail: shown(value) };
}
